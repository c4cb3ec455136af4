"""How sure a transform was of a one-word answer, from the log-probabilities that its server gave."""

import math

from _soma.completion import Json, member, objects

LOGPROBS = {"logprobs": True, "top_logprobs": 5}
_BEFORE_A_VALUE = ' \t\r\n":'


def probability(choice: Json, stated: str, rival: str) -> float | None:
    """The chance of the word `stated` against `rival`, where it was last written; None if the server does not say.

    Some servers give 0 and -9999 whatever the model thought, so a chance of exactly 0 or 1 is none.
    """
    tokens = objects(member(choice, "logprobs", "content"))
    texts = [str(token.get("token")) for token in tokens]
    offset = "".join(texts).rfind(stated)
    if offset < 0:
        return None
    for token, text in zip(tokens, texts, strict=True):
        if offset < len(text):
            options = {str(option.get("token")): option for option in [token, *objects(token.get("top_logprobs"))]}
            own, other = (_mass(list(options.values()), word) for word in (stated, rival))
            # A rival that is not listed has no more than what the listed tokens leave.
            chance = own / (own + (other or max(1 - _mass(list(options.values())), 0))) if own else 0
            return chance if 0 < chance < 1 else None
        offset -= len(text)
    return None


def _mass(options: list[Json], word: str | None = None) -> float:
    """The summed probability of the tokens that begin the word, or of all."""
    total = 0.0
    for option in options:
        start, logprob = str(option.get("token")).strip(_BEFORE_A_VALUE + "}").lower(), option.get("logprob")
        if (word is None or (start and word.startswith(start))) and isinstance(logprob, int | float):
            total += math.exp(max(min(logprob, 0), -1000))
    return total
