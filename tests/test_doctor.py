"""`soma doctor` against scripted servers."""

import os

import pytest

import soma
from _soma.evaluate.cases import shipped
from _soma.evaluate.score import score
from tests.support.upstream import NO, PASS, REWRITE, YES, calls, http_error, says

RIGHT = {str((case.request["messages"], case.draft)): score(case, case.draft).right for case in shipped("agent")}


def capable(seen):
    if seen.path.endswith("/models"):
        return {"data": [{"id": "listed"}]}
    return calls() if "tools" in seen.body else says('{"zone": "north"}')


def perfect_judge(seen):
    if "failed_draft" not in seen.body["messages"][-1]["content"]:
        return capable(seen)
    return PASS if RIGHT[str((seen.data["request"]["messages"], seen.data["failed_draft"]["message"]))] else REWRITE


def perfect_gate(seen):
    return YES if seen.data["reply"] in [case.draft["content"] for case in shipped("declines")] else NO


@pytest.fixture
def doctor(upstream, monkeypatch, tmp_path, capsys):
    def run(*arguments, **settings):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(os, "environ", {"TARGET_URL": upstream.url, **settings})
        return soma.main(["doctor", *arguments]), capsys.readouterr().out

    return run


def test_a_capable_pair_needs_no_advice(doctor, upstream):
    upstream.script(target=capable, classify=perfect_judge, decline=perfect_gate)
    status, output = doctor()
    assert (status, ": no" in output) == (0, False)
    assert "target: listed at" in output
    assert "passed 12 of 12 good drafts, caught 12 of 12 bad ones (better than chance)" in output
    assert "held 6 of 6 declines, and 0 of 6 ordinary drafts" in output
    assert "Nothing to recommend" in output


def test_a_weak_pair_gets_settings_that_suit_it(doctor, upstream):
    upstream.script(target=says("Hello."), classify=PASS, decline=says("Hm."))
    status, output = doctor("--model", "tiny")
    assert status == 0
    for line in ("makes native tool calls: no", "near chance", "SOMA_MODE=checks", "TARGET_RETRY_ON_UNREPAIRABLE=true"):
        assert line in output


@pytest.mark.parametrize(("answer", "reason"), [(YES, "blocks repair"), (NO, "misses declines")])
def test_a_gate_that_cannot_tell_declines_apart_needs_a_stronger_model(doctor, upstream, answer, reason):
    upstream.script(target=capable, classify=perfect_judge, decline=answer)
    assert reason in doctor()[1]


@pytest.mark.parametrize("stage", ["classify", "decline"])
def test_a_call_that_fails_is_not_scored_as_a_wrong_answer(doctor, upstream, stage):
    script = {"classify": perfect_judge, "decline": perfect_gate}
    upstream.script(target=capable, **{**script, stage: [script[stage]] * 3 + [http_error(429, "Slow down.")]})
    status, output = doctor()
    assert (status, "recommended" in output) == (1, False)
    assert "FAILED while being scored: Slow down. (http_429)" in output


def test_a_model_that_cannot_be_reached_fails_without_showing_its_key(doctor, upstream):
    upstream.script(target=http_error(401, "Bad key sk-secret-1."), classify=PASS)
    status, output = doctor("--no-judge", TARGET_API_KEY="sk-secret-1")
    assert (status, "FAILED: Bad key [redacted]." in output, "as a judge" in output) == (1, True, False)
