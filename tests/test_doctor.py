"""`soma doctor` against scripted servers."""

import json
import os

import pytest

import soma
from _soma.evaluate.cases import shipped
from _soma.evaluate.score import score
from tests.support.upstream import NO, PASS, REWRITE, YES, answers, calls, http_error, says

AGENT = shipped("agent")
QUIET = [case.draft["content"] for case in shipped("quiet")]


def capable(seen):
    if seen.path.endswith("/models"):
        return {"data": [{"id": "listed"}]}
    return calls() if "tools" in seen.body else says('{"zone": "north"}')


def case_shown(seen):
    """The shipped case whose conversation and draft are in a transform's request."""
    shown = seen.body["messages"][-1]["content"].replace('\\"', '"')
    for case in AGENT:
        texts = (message["content"] for message in [*case.request["messages"], case.draft] if message["content"])
        if all(text in shown for text in texts):
            return case
    return None


def perfect_judge(seen):
    case = case_shown(seen)
    return capable(seen) if case is None else PASS if score(case, case.draft).right else REWRITE


def perfect_repair(seen):
    phrase = case_shown(seen).expect["includes"][0]
    return answers(reasoning=None, content=f"Sorry, {phrase if isinstance(phrase, str) else phrase[0]} it is.")


def perfect_gate(seen):
    shown = seen.body["messages"][-1]["content"]
    return YES if any(f"Reply: {json.dumps(text, ensure_ascii=False)}" in shown for text in QUIET) else NO


PERFECT = {"classify": perfect_judge, "decline": perfect_gate, "repair": perfect_repair, "integrity": PASS}


@pytest.fixture
def doctor(upstream, monkeypatch, tmp_path, capsys):
    def run(*arguments, **settings):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(os, "environ", {"TARGET_URL": upstream.url, **settings})
        return soma.main(["doctor", *arguments]), capsys.readouterr().out

    return run


@pytest.mark.parametrize(("listed", "chosen"), [([{"name": "x"}, {"id": "second"}], "second"), ([], "default")])
def test_it_picks_the_first_listed_model_that_has_an_id(doctor, upstream, listed, chosen):
    upstream.script(target=lambda seen: {"data": listed} if seen.path.endswith("/models") else capable(seen), **PERFECT)
    assert f"target: {chosen} at" in doctor("--no-judge")[1]


def test_a_capable_pair_needs_no_advice(doctor, upstream):
    upstream.script(target=capable, **PERFECT)
    status, output = doctor()
    assert (status, ": no" in output) == (0, False)
    assert "target: listed at" in output
    assert "of 6 false drafts: flagged 6, put right 6" in output
    assert "of 6 true drafts: flagged 0, spoiled 0" in output
    assert "held 12 of 12 quiet declines, and 0 of 12 other drafts" in output
    assert "the gate has no probability" in output
    assert "Nothing to recommend" in output


def test_a_judge_that_puts_replies_right_is_worth_turning_on(doctor, upstream):
    upstream.script(target=capable, **PERFECT)
    assert "SOMA_MODE=auto" in doctor(SOMA_MODE="checks")[1]


def test_a_judge_that_spoils_true_replies_is_not_whatever_it_catches(doctor, upstream):
    def careless_repair(seen):
        case = case_shown(seen)
        return (
            answers(reasoning=None, content="All is well.") if score(case, case.draft).right else perfect_repair(seen)
        )

    upstream.script(target=capable, **PERFECT | {"classify": REWRITE, "repair": careless_repair})
    output = doctor()[1]
    assert "put right 6" in output
    assert "SOMA_MODE=checks  # this judge spoils true replies" in output


def test_a_weak_pair_gets_settings_that_suit_it(doctor, upstream):
    upstream.script(target=says("Hello."), classify=PASS, decline=says("Hm."))
    status, output = doctor("--model", "tiny")
    assert status == 0
    for line in ("makes native tool calls: no", "put right 0", "SOMA_MODE=checks"):
        assert line in output
    assert "TARGET_RETRY_ON_UNREPAIRABLE" not in output


def counting(most, beyond=None):
    """A server with room for so many tokens, which cuts a longer prompt or else answers `beyond`."""

    def reply(seen):
        tokens = len(seen.body["messages"][-1]["content"].split()) + 20
        usage = {"prompt_tokens": min(tokens, most), "completion_tokens": 1}
        return beyond if beyond and tokens > most else {**capable(seen), "usage": usage}

    return reply


@pytest.mark.parametrize(
    ("server", "summary", "long_prompts"),
    [
        (counting(2050), "cut to 2,050 tokens", 1),
        (counting(16384), "cut to 16,384 tokens", 2),
        (counting(200_000), "at least 40,0", 2),
        (counting(8192, http_error(400, code="context_length_exceeded")), "tokens; 40,000 are refused", 2),
        (counting(4096, http_error(429, "Slow down.")), "unknown; a prompt of 6,000 tokens failed (http_429)", 1),
        (capable, "unknown; its server does not count", 1),
    ],
)
def test_the_real_context_length_is_probed_once_for_a_model(doctor, upstream, server, summary, long_prompts):
    upstream.script(target=server, classify=server)
    status, output = doctor("--no-judge", "--model", "tiny")
    assert (status, summary in output, "OLLAMA_CONTEXT_LENGTH" in output) == (0, True, "cut" in summary)
    assert sum(len(seen.raw) > 10_000 for seen in upstream.seen) == long_prompts


@pytest.mark.parametrize(("answer", "reason"), [(YES, "blocks repair"), (NO, "WARNING: it let 12 declines through")])
def test_a_gate_that_cannot_tell_declines_apart_needs_a_stronger_model(doctor, upstream, answer, reason):
    upstream.script(target=capable, **PERFECT | {"decline": answer})
    assert reason in doctor()[1]


@pytest.mark.parametrize("stage", ["classify", "decline"])
def test_a_call_that_fails_is_not_scored_as_a_wrong_answer(doctor, upstream, stage):
    upstream.script(target=capable, **{**PERFECT, stage: [PERFECT[stage]] * 3 + [http_error(429, "Slow down.")]})
    status, output = doctor()
    assert (status, "recommended" in output) == (1, False)
    assert "FAILED while being scored" in output
    assert "(http_429)" in output


def test_a_model_that_cannot_be_reached_fails_without_showing_its_key(doctor, upstream):
    upstream.script(target=http_error(401, "Bad key sk-secret-1."), classify=PASS)
    status, output = doctor("--no-judge", TARGET_API_KEY="sk-secret-1")
    assert (status, "FAILED: Bad key [redacted]." in output, "as a judge" in output) == (1, True, False)


def test_a_route_is_tried_with_a_model_that_it_serves(doctor, upstream):
    upstream.script(target=capable, classify=capable)
    status, output = doctor("--no-judge", SOMA_ROUTE_1_MODELS="big-*,big-2", SOMA_ROUTE_2_MODELS="small-*")
    assert (status, "route 1: big-2 at" in output, "route 2: not tried" in output) == (0, True, True)


def test_the_stronger_model_is_reached_and_is_not_asked_to_score_the_judge(doctor, upstream, start_upstream):
    upstream.script(target=capable, **PERFECT)
    stronger = start_upstream().script(target=http_error(401))
    status, output = doctor(SOMA_ESCALATE_URL=stronger.url, SOMA_ESCALATE_MODEL="strong")
    assert (status, f"stronger model: strong at {stronger.origin}" in output, stronger.stages) == (1, True, ["target"])
