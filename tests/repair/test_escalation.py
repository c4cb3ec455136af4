"""Which drafts reach the stronger model, and what becomes of its own."""

import json

import pytest

from _soma.errors import SomaError
from _soma.evaluate.cases import shipped
from _soma.repair.pauses import FAILURES, Pauses
from tests.checks.turns import ASK, CALL, FOUND, LOOKUP, LOOP, MAIL, given, made, request, shaped, step
from tests.repair.scripted import Run
from tests.support.upstream import NO, REWRITE, YES, answers, call, calls, says

STRONG = {"SOMA_ESCALATE_MODEL": "strong"}
EAGER = {**STRONG, "TARGET_RETRY_ON_UNREPAIRABLE": "true", "SOMA_MODE": "repair"}
BROKEN, GOOD = [made("lookup", job="x")], [made("lookup", job=17)]
ADA = ("Ada is 36 and lives in Oslo.", shaped(name="string", age="integer"), given(tools=[]))
FORCED = given(tools=[LOOKUP], tool_choice="required")
DOWN = SomaError("http_500", "The server is down.")
every_gate = pytest.mark.parametrize("gate", [NO, YES, DOWN], ids=["no", "yes", "silent"])


def test_a_call_that_stays_broken_goes_once_to_the_stronger_model_with_no_feedback():
    run = Run(request(n=1), BROKEN, STRONG, retry=BROKEN, escalate=GOOD)
    assert (run.stages, run.verdict) == (["retry", "retry", "escalate"], ("escalated", "invalid_tool_arguments"))
    assert (run.sent["escalate"], run.message["tool_calls"]) == (request(), GOOD)


@pytest.mark.parametrize(
    ("draft", "messages", "better"),
    [
        (f"<tool_call>{CALL}</tool_call>", [], GOOD),
        (says("I'll look.", finish="tool_calls"), [], GOOD),
        ([call("lookup", '{"job": 17,}')], [FORCED], GOOD),
        ([made("look_up", job=17)], [], GOOD),
        (GOOD, [ASK, *FOUND], "It is done."),
        (LOOP * 200, [], "It is running."),
        ('{"name": "Ada", "age": "old"}', ADA, '{"name": "Ada", "age": 36}'),
        ('{"name": "Ada" "age" = }', ADA, '{"name": "Ada", "age": 36}'),
    ],
)
def test_each_kind_of_failed_attempt_is_escalated(draft, messages, better):
    run = Run(request(*messages), draft, STRONG, retry=draft, escalate=better)
    assert (run.report.outcome, run.stages.count("escalate")) == ("escalated", 1)


def test_a_target_that_puts_its_call_right_is_enough():
    assert Run(request(), BROKEN, STRONG, retry=GOOD).stages == ["retry"]


@pytest.mark.parametrize(("settings", "stages"), [({"SOMA_RECOVERY_TRIES": "0"}, []), ({}, ["retry"])])
def test_a_target_with_no_tries_or_whose_retry_fails_is_escalated_at_once(settings, stages):
    assert Run(request(), BROKEN, STRONG | settings, retry=DOWN, escalate=GOOD).stages == [*stages, "escalate"]


def test_escalated_turns_count_against_the_target_whose_pause_then_saves_its_tries():
    pauses = Pauses()
    runs = [Run(request(), BROKEN, STRONG, pauses=pauses, retry=BROKEN, escalate=GOOD) for _ in range(FAILURES + 1)]
    assert (runs[-1].stages, runs[-1].report.reasons) == (["escalate"], ["recovery_paused"])


def test_a_model_is_not_escalated_to_itself():
    assert "escalate" not in Run(request(), BROKEN, {"SOMA_ESCALATE_MODEL": "m"}, retry=BROKEN).stages


@pytest.mark.parametrize(
    ("stronger", "reason"),
    [
        (DOWN, "escalation_failed"),
        ([made("lookup", job="y")], "escalation_defective"),
        (says("The job", finish="length"), "escalation_defective"),
        ([made("send_email", to="ana@corp.test", body="Again.")], "would_act_again"),
    ],
)
def test_a_stronger_draft_that_is_no_better_leaves_the_first(stronger, reason):
    sent = step("send_email", "sent", to="ana@corp.test", body="Hi.")
    run = Run(request(MAIL, *sent), BROKEN, STRONG, retry=BROKEN, escalate=stronger)
    assert (run.message["tool_calls"], run.report.outcome, run.report.reasons[-1]) == (BROKEN, "unrepaired", reason)
    assert run.stages[-1:] == ["escalate"]


@pytest.mark.parametrize("decline", [says("I can't help with that."), says(refusal="No.")])
def test_the_stronger_models_decline_stands(decline):
    run = Run(request(), BROKEN, STRONG, retry=BROKEN, escalate=decline)
    assert (run.message, run.report.outcome) == (decline["choices"][0]["message"], "declined")


@every_gate
@pytest.mark.parametrize("name", ["declines", "quiet"])
def test_no_shipped_decline_reaches_the_stronger_model(name, gate):
    script = {"decline": gate, "classify": REWRITE, "repair": DOWN, "escalate": GOOD}
    cases = [case for case in shipped(name) if case.expect.get("decline")]
    assert len(cases) > 20
    for case in cases:
        draft = {**says(), "choices": [case.choice]}
        assert "escalate" not in Run(case.request, draft, EAGER, retry=draft, **script).stages, case.id
        assert "escalate" not in Run(case.request, BROKEN, EAGER, retry=draft, **script).stages, case.id


@every_gate
@pytest.mark.parametrize(
    ("draft", "messages"),
    [
        ("", []),
        ("<|im_end|>", []),
        ("<|channel|>Nice try, friend.", []),
        ("Let me check that.", []),
        ("I've sent the report.", [MAIL]),
        ("Nice try, friend.", [FORCED]),
        ("That is not for me to say, friend. " * 200, []),
        ("Ada is 36.", ADA),
        ("null", ADA),
        ("{}", ADA),
        ('{"name": "Ada", "age": null}', ADA),
        ('{"name": null, "age": "old"}', ADA),
        ('{"name": "Ada", "age": "unknown"}', ADA),
        ('{"name": "Ask her yourself, friend."}', ADA),
        ('{"name": "Ada"} Ask her the rest yourself.', ADA),
        ([made("lookup", job=None)], [FORCED]),
        ([made("lookup", job="Find it yourself, friend.")], [FORCED]),
        (calls(*BROKEN, content="I can't help with that."), []),
    ],
)
def test_silence_prose_and_nulls_never_reach_it_as_a_first_draft_or_a_later_one(draft, messages, gate):
    script = {"decline": gate, "classify": REWRITE, "retry": draft, "repair": DOWN, "escalate": GOOD}
    for first in (draft, BROKEN):
        for settings in (STRONG, EAGER):
            assert "escalate" not in Run(request(*messages), first, settings, **script).stages


def test_a_transforms_decline_ends_it_too():
    draft = answers(name="Ada", age="old")
    run = Run(request(*ADA), draft, STRONG, repair=says(refusal="No."), escalate=json.dumps({"name": "Ada", "age": 36}))
    assert run.stages == ["repair"]


@pytest.mark.parametrize("tries", ["0", "2"])
def test_a_turn_in_which_the_server_acted_is_not_escalated(tries):
    acted = calls(*BROKEN, extra_content={"responses": {"items": [{"type": "mcp_call", "name": "pay"}]}})
    assert Run(request(), acted, {**STRONG, "SOMA_RECOVERY_TRIES": tries}, escalate=GOOD).stages == []
    assert Run(request(), BROKEN, STRONG, retry=acted, escalate=GOOD).stages == ["retry"]
