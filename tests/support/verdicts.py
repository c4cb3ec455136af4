"""A transform's verdicts with their log-probabilities."""

import math

from tests.support.upstream import says


def token(text, chance=1.0, **rivals):
    options = [{"token": name, "logprob": math.log(value)} for name, value in {text: chance, **rivals}.items()]
    return {**options[0], "top_logprobs": options}


def weighed(*tokens):
    completion = says("".join(one["token"] for one in tokens))
    completion["choices"][0]["logprobs"] = {"content": list(tokens)}
    return completion


def rewrite_at(chance):
    return weighed(token('{"decision": "'), token("re", chance, **{"pass": 1 - chance}), token('write"}'))


def declined(word, chance):
    rival = " true" if word == "false" else " false"
    return weighed(token('{"declined":'), token(f" {word}", chance, **{rival: 1 - chance}), token("}"))
