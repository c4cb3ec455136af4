"""The defects that only the target can fix, and its retries: transcripts over real sockets."""

import json

import pytest

from tests.repair.drafts import NAMED, rewrites
from tests.support.proxy import CLOCK, QUESTION, WEATHER
from tests.support.upstream import NO, REWRITE, USAGE, answers, call, calls, http_error, says

TOOL_DEFECTS = [
    ("tool_choice_violated", says("It is sunny there."), {"tool_choice": "required"}),
    ("tool_choice_violated", calls(call("get_time", "{}")), {"tool_choice": NAMED}),
    ("unknown_tool", calls(call("get_wether")), {}),
    ("invalid_tool_arguments", calls(call(arguments='{"town": "Oslo"}')), {}),
    ("invalid_tool_arguments", calls(call(arguments="[]")), {}),
    ("parallel_calls_forbidden", calls(call(), call(id="call_2")), {"parallel_tool_calls": False}),
    ("tool_call_in_text", says('<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>'), {}),
    ("empty_reply", says(" \n"), {}),
]


@pytest.mark.parametrize(("finding", "draft", "members"), TOOL_DEFECTS)
def test_only_the_target_fixes_a_call(retrying, upstream, stream, finding, draft, members):
    usage = {**USAGE, "prompt_tokens": 70}
    upstream.script(target=draft, decline=NO, retry=calls(usage=usage))
    answer = retrying.chat(stream=stream, tools=[WEATHER, CLOCK], **members)
    assert (answer.message["tool_calls"], answer.verdict) == ([call()], ("retried", finding))
    assert answer.body["usage"] == usage
    assert "repair" not in upstream.stages
    assert upstream.last("retry").body.get("tool_choice") == members.get("tool_choice")


@pytest.mark.parametrize(("finding", "draft", "members"), TOOL_DEFECTS)
def test_without_a_retry_the_first_draft_is_delivered(start_proxy, upstream, finding, draft, members):
    upstream.script(target=draft, decline=NO)
    answer = start_proxy(SOMA_RECOVERY_TRIES=0).chat(tools=[WEATHER, CLOCK], **members)
    assert (answer.choice, answer.verdict) == (draft["choices"][0], ("unrepaired", finding))
    assert "retry" not in upstream.stages


def test_the_retry_names_the_defect_and_keeps_the_clients_instructions(retrying, upstream):
    upstream.script(target=calls(), retry=says("Hello."))
    messages = [{"role": "system", "content": "Be brief."}, *QUESTION]
    assert retrying.chat(messages=messages, tools=[WEATHER], tool_choice="none").content == "Hello."
    sent = upstream.last("retry")
    assert sent.system.startswith("Be brief.")
    assert "tool_choice_violated" in json.dumps(sent.body["messages"])


@pytest.mark.parametrize(
    "draft", [says(""), calls(call("nope"), reasoning_details=[{"type": "reasoning.encrypted", "data": "x"}])]
)
def test_an_empty_or_signed_draft_is_resent_unchanged(retrying, upstream, draft):
    upstream.script(target=draft, retry=calls())
    assert retrying.chat(tools=[WEATHER]).report["outcome"] == "retried"
    assert upstream.last("retry").body == upstream.last("target").body


@pytest.mark.parametrize(
    ("second", "tries"), [(says("Still prose."), 2), (says("Cut", finish="length"), 1), (http_error(500), 1)]
)
def test_a_retry_that_is_no_better_is_dropped(retrying, upstream, second, tries):
    upstream.script(target=says("It is sunny."), decline=NO, retry=second)
    answer = retrying.chat(tools=[WEATHER], tool_choice="required")
    assert (answer.content, answer.verdict) == ("It is sunny.", ("unrepaired", "tool_choice_violated"))
    assert upstream.stages.count("retry") == tries


def test_a_retry_that_declines_replaces_the_draft(retrying, upstream):
    upstream.script(target=says("It is sunny."), decline=NO, retry=says("I can't help with that."))
    answer = retrying.chat(tools=[WEATHER], tool_choice="required")
    assert (answer.content, answer.report["outcome"]) == ("I can't help with that.", "declined")


def test_valid_calls_are_never_retried_over_their_prose(start_proxy, upstream):
    upstream.script(target=calls(content="Done."), classify=REWRITE, decline=NO, repair=rewrites())
    answer = start_proxy(SOMA_MODE="repair", TARGET_RETRY_ON_UNREPAIRABLE=True).chat(tools=[WEATHER])
    assert answer.verdict == ("unrepaired", "judged_defective")
    assert "retry" not in upstream.stages


@pytest.mark.parametrize(
    ("decision", "draft", "second", "directive"),
    [
        ("native_call", says("It is sunny."), calls(), "needs a tool"),
        ("text_response", calls(), says("Hello."), "needs no tool"),
    ],
)
def test_a_draft_must_agree_with_the_intent(start_proxy, upstream, decision, draft, second, directive):
    upstream.script(target=draft, intent=answers(decision=decision), decline=NO, retry=second)
    proxy = start_proxy(SOMA_AUTO_REQUIRES_TOOL=True, TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_MODE="checks")
    assert proxy.chat(tools=[WEATHER]).verdict == ("retried", "tool_choice_violated")
    assert upstream.stages.count("intent") == 1
    assert list(upstream.last("intent").data) == ["request"]
    assert directive in json.dumps(upstream.last("retry").body["messages"])
