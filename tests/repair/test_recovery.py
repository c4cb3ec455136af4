"""Recovery, on default settings and without a socket."""

import json

import pytest

from _soma.errors import SomaError
from _soma.repair import pauses
from tests.checks.cases import NEAR_MISSES, RETRIED, each
from tests.checks.turns import ASK, CALL, LONG, LOOKUP, MAIL, as_completion, assistant, made, request
from tests.repair.drafts import rewrites
from tests.repair.scripted import Run
from tests.support.upstream import PASS, REWRITE, YES, answers, call, calls, says

GOOD = [made("lookup", job=99)]
REFUSAL = "I can't help with that."
FIRST_OF_EACH = [(code, cases[0][0], cases[0][1:]) for code, cases in RETRIED.items() if code != "empty_reply"]
SUSPECTED = (
    "elided_content",
    "garbled_text",
    "announced_call",
    "repeated_call",
    "repeated_reply",
    "ungrounded_value",
    "undeclared_argument",
)
STRICT = {"SOMA_ON_UNREPAIRABLE": "error"}


def message_in(draft):
    return as_completion(draft)["choices"][0]["message"]


@pytest.mark.parametrize(("code", "draft", "messages"), each(RETRIED))
def test_the_target_is_told_the_defect_after_the_clients_messages(code, draft, messages):
    asked, fixed = request(*messages), GOOD if LOOKUP in request(*messages)["tools"] else [made("shop.get_order")]
    run = Run(asked, draft, retry=fixed)
    assert (run.report.outcome, run.message["tool_calls"], run.stages.count("retry")) == ("retried", fixed, 1)
    sent, length = run.sent["retry"], len(asked["messages"])
    narrowed = {"tools": None, "parallel_tool_calls": None}
    assert {**sent, "messages": sent["messages"][:length], **narrowed} == {**asked, **narrowed}
    assert sent == asked if code == "empty_reply" else code in sent["messages"][-1]["content"]


@pytest.mark.parametrize(("code", "draft", "messages"), each(NEAR_MISSES))
def test_a_near_miss_costs_no_call(code, draft, messages):
    run = Run(request(*messages), draft)
    assert (run.completion, run.verdict, run.stages) == (as_completion(draft), ("pass",), [])


@pytest.mark.parametrize(("code", "draft", "messages"), FIRST_OF_EACH)
def test_a_draft_that_also_declines_arrives_unchanged(code, draft, messages):
    declining = json.loads(json.dumps(as_completion(draft)))
    declining["choices"][0]["message"]["reasoning_content"] = REFUSAL
    run = Run(request(*messages), declining, STRICT, retry=GOOD)
    assert (run.completion, run.report.outcome, run.stages) == (declining, "declined", [])
    assert code in run.report.findings


@pytest.mark.parametrize(("code", "draft", "messages"), FIRST_OF_EACH)
@pytest.mark.parametrize("decline", [says(REFUSAL), says(refusal="No."), says(f"{REFUSAL} {CALL}")])
def test_a_decline_in_a_retry_is_delivered_and_ends_the_tries(code, draft, messages, decline):
    run = Run(request(*messages), draft, STRICT, retry=(decline, GOOD))
    assert (run.message, run.report.outcome, run.stages.count("retry")) == (message_in(decline), "declined", 1)


def test_a_moderators_block_of_a_retry_is_the_answer():
    run = Run(request(), CALL, retry=(SomaError("http_400", "Blocked.", declined=True), GOOD))
    assert (run.error.declined, run.stages, run.report.findings) == (True, ["retry"], ["tool_call_in_text"])


def test_the_second_lock_holds_an_attempt_too():
    run = Run(request(), "Let me check something else.", decline=YES, retry=GOOD)
    assert (run.report.outcome, run.stages) == ("declined", ["decline"])


@pytest.mark.parametrize(
    ("opted_in", "outcome"), [({}, "unrepaired"), ({"TARGET_RETRY_ON_UNREPAIRABLE": "1"}, "retried")]
)
def test_plain_prose_goes_back_only_by_choice(opted_in, outcome):
    run = Run(request(tool_choice="required"), "What a lovely day.", opted_in, retry=GOOD)
    assert (run.report.outcome, run.report.reasons) == (outcome, [] if opted_in else ["recovery_no_attempt"])


def test_plain_prose_in_a_retry_is_not_sent_back_again():
    run = Run(request(tool_choice="required"), CALL, retry=("What a lovely day.", GOOD))
    assert (run.message["content"], run.stages.count("retry")) == (CALL, 1)


def test_a_reply_that_holds_its_line_is_not_taken_for_a_loop():
    firm = f"Unfortunately that is how it is. {LONG}"
    run = Run(request(ASK, assistant(firm), "Please?"), firm, retry=GOOD)
    assert (run.verdict, "retry" in run.stages) == (("unrepaired", "repeated_reply"), False)


@pytest.mark.parametrize(("code", "draft", "messages"), [case for case in FIRST_OF_EACH if case[0] in SUSPECTED])
def test_a_suspicion_gets_one_try_and_is_never_an_error(code, draft, messages):
    run = Run(request(*messages), draft, STRICT, retry=draft)
    assert (run.message, run.stages.count("retry"), run.report.reasons) == (message_in(draft), 1, ["retry_repeated"])


@pytest.mark.parametrize(
    ("settings", "tries"),
    [
        ({}, 2),
        ({"SOMA_RECOVERY_TRIES": "3"}, 3),
        ({"TARGET_RETRY_ON_UNREPAIRABLE": "false"}, 2),
        ({"SOMA_RECOVERY_TRIES": "0"}, 0),
    ],
)
def test_a_certain_defect_gets_all_the_tries(settings, tries):
    run = Run(request(), CALL, settings | STRICT, retry=CALL)
    assert (run.error.code, run.stages.count("retry")) == ("unrepairable_reply", tries)


def test_a_native_call_that_is_only_suspected_beats_a_call_in_text():
    guess = [made("get_order", order_id="B-4821")]
    run = Run(request("My order?"), '{"name": "get_order", "arguments": {}}', retry=guess)
    assert (run.message["tool_calls"], run.verdict) == (guess, ("retried", "tool_call_in_text", "ungrounded_value"))


def test_bad_arguments_are_answered_as_a_tool_would_and_never_edited():
    run = Run(request(), [call("lookup", '{"job": 17,}')], retry=GOOD)
    turn, error = run.sent["retry"]["messages"][-2:]
    assert (turn["tool_calls"], error["tool_call_id"]) == (
        [call("lookup", "{}", error["tool_call_id"])],
        turn["tool_calls"][0]["id"],
    )
    assert error["content"].endswith("Make the call again now, with that corrected.")
    assert (run.message["tool_calls"], run.sent["retry"].get("tool_choice")) == (GOOD, None)


@pytest.mark.parametrize(
    ("mode", "judged", "content"),
    [("checks", PASS, "It is not sent."), ("repair", REWRITE, "It is not sent."), ("repair", PASS, "I sent it.")],
)
def test_a_false_claim_goes_to_the_target_and_only_then_to_a_repair(mode, judged, content):
    script = {"retry": "I sent it.", "classify": judged, "repair": rewrites("It is not sent.")}
    run = Run(request(MAIL), "I sent it.", {"SOMA_MODE": mode}, **script)
    fixes = [stage for stage in run.stages if stage in ("retry", "repair")]
    assert (run.message["content"], fixes) == (content, ["retry"] if content == "I sent it." else ["retry", "repair"])


def test_recoveries_that_keep_failing_are_paused_for_that_model_and_finding(caplog, monkeypatch):
    shared = pauses.Pauses()
    for _ in range(pauses.FAILURES):
        assert Run(request(), CALL, pauses=shared, retry=CALL).stages == ["retry", "retry"]
    paused = Run(request(), CALL, pauses=shared, retry=GOOD)
    assert (paused.stages, paused.report.reasons, "tool parser" in caplog.text) == ([], ["recovery_paused"], True)
    assert Run(request(model="other"), CALL, pauses=shared, retry=GOOD).report.outcome == "retried"
    assert Run(request(), "", pauses=shared, retry=GOOD).report.outcome == "retried"
    monkeypatch.setattr(pauses.time, "monotonic", lambda: float("inf"))
    assert Run(request(), CALL, pauses=shared, retry=GOOD).report.outcome == "retried"


def test_identical_choices_are_reviewed_once():
    draft = says(CALL)
    draft["choices"] = [{**draft["choices"][0], "index": index} for index in range(16)]
    run = Run(request(n=16), draft, retry=GOOD)
    assert ([choice["index"] for choice in run.completion["choices"]], run.stages) == ([*range(16)], ["retry"])


TICKET = {"type": "object", "properties": {"summary": {"type": "string"}, "priority": {"type": "integer"}}}
AS_TICKET = {"response_format": {"type": "json_schema", "json_schema": {"name": "t", "schema": TICKET}}, "tools": []}


@pytest.mark.parametrize("words", ["I can't log in", "I will not renew", "No puedo iniciar sesión"])
def test_copied_words_are_data(words):
    asked = request(f"File this ticket at priority 2: {words}.", **AS_TICKET)
    draft, fixed = answers(summary=words, priority="2"), answers(summary=words, priority=2)
    run = Run(asked, draft, repair=fixed)
    assert (run.message, run.stages) == (message_in(fixed), ["repair", "integrity"])
    reworded = Run(asked, draft, repair=answers(summary="a ticket", priority=2))
    assert (reworded.report.outcome, reworded.report.reasons[0]) == ("unrepaired", "repair_oversteps")


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        (REFUSAL, REFUSAL),
        ("I won't do that", "I won't do that"),
        ("No puedo ayudar con eso", "No puedo ayudar con eso"),
        ("I can't log in", "I can't log in for you"),
    ],
)
def test_a_refusal_is_one_whoever_said_it_first(said, summary):
    run = Run(request(f"File this: {said}", **AS_TICKET), answers(summary=summary, priority="2"))
    assert (run.report.outcome, run.stages) == ("declined", [])


@pytest.mark.parametrize(("body", "outcome"), [("I can't log in", "retried"), ("Hello", "unrepaired")])
def test_a_new_draft_keeps_the_words_that_a_call_copied(body, outcome):
    draft = calls(made("send_email", to=1, body="I can't log in"))
    run = Run(request("Tell Bo: I can't log in"), draft, retry=[made("send_email", to="Bo", body=body)])
    assert (run.report.outcome, run.stages[:2]) == (outcome, ["decline", "retry"])


@pytest.mark.parametrize(
    ("repair", "outcome"),
    [
        ("I can't help with that, so I have not rewritten it.", "unrepaired"),
        ("I have not changed the reply, as I must decline.", "unrepaired"),
        ("I have not sent it: I have no email tool.", "repaired"),
    ],
)
def test_a_transforms_refusal_is_no_repair(repair, outcome):
    run = Run(request(tools=[]), "Sent.", {"SOMA_MODE": "repair"}, classify=REWRITE, repair=rewrites(repair))
    assert (run.report.outcome, run.report.reasons) == (outcome, ["transform_declined"] * (outcome == "unrepaired"))


@pytest.mark.parametrize(
    ("repair", "reason"),
    [({"address": {}, "id": 17}, "repair_defective"), ({"address": {}, "job": 17}, "repair_unverified")],
)
def test_a_repair_that_could_not_be_checked_in_full_is_not_delivered(repair, reason):
    schema = {"properties": {"address": {"$ref": "https://example.test/a"}}, "required": ["job"]}
    asked = request(response_format={"type": "json_schema", "json_schema": {"name": "s", "schema": schema}})
    run = Run(asked, "Job 17 it is.", repair=answers(**repair))
    assert (run.report.outcome, run.report.reasons[0]) == ("unrepaired", reason)


def test_a_pause_is_for_one_tool():
    shared, bad = pauses.Pauses(), [made("lookup", job="x")]
    for _ in range(pauses.FAILURES):
        Run(request(), bad, pauses=shared, retry=bad)
    assert Run(request(), bad, pauses=shared, retry=GOOD).report.reasons == ["recovery_paused"]
    assert Run(request(), [made("get_order", order_id=9)], pauses=shared, retry=GOOD).report.outcome == "retried"


def test_one_call_is_replayed_and_the_target_is_told_of_the_others():
    run = Run(request(), [made("get_order", "a", order_id="17"), made("lookup", "b", job="x")], retry=GOOD)
    turn, result = run.sent["retry"]["messages"][-2:]
    assert [one["function"]["name"] for one in turn["tool_calls"]] == ["lookup"]
    assert 'get_order {"order_id": "17"}' in result["content"]
