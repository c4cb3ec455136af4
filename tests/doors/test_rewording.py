"""A translation that a server rejects is reworded once; a chat client's own request never is."""

import pytest

from tests.doors.talk import HELLO
from tests.support.upstream import http_error, says

LIMIT = http_error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
TEMPLATE = http_error(500, "Jinja Exception: System message must be at the beginning.")
REQUEST = {"model": "m", "max_tokens": 9, "system": "A", "messages": [HELLO, {"role": "system", "content": "B"}, HELLO]}


def test_each_complaint_is_answered_and_every_call_is_reported(upstream, checking):
    upstream.script(target=[LIMIT, TEMPLATE, says("Hi")])
    report = checking.post("/v1/messages", REQUEST).json()["soma"]
    assert [call["status"] for call in report["calls"]] == ["http_400", "http_500", "ok"]
    messages = [{"role": "system", "content": "A\n\nB"}, {"role": "user", "content": "Hello\n\nHello"}]
    assert upstream.last("target").body == {"model": "m", "max_completion_tokens": 9, "messages": messages}


def test_a_complaint_that_stays_is_the_answer(upstream, checking):
    upstream.script(target=TEMPLATE)
    assert (checking.post("/v1/messages", REQUEST).status_code, len(upstream.seen)) == (500, 2)


def test_a_decline_and_a_chat_request_are_sent_once(upstream, checking):
    upstream.script(target=http_error(400, "Roles must alternate.", code="content_filter"))
    assert (checking.post("/v1/messages", REQUEST).status_code, len(upstream.seen)) == (400, 1)
    upstream.script(target=LIMIT)
    assert (checking.chat(max_tokens=9).status, len(upstream.seen)) == (400, 1)


def test_earlier_reasoning_is_left_out_for_a_server_that_takes_none(upstream, checking):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}
    turns = [HELLO, {"role": "assistant", "content": "Hi"}, HELLO]
    request = {"model": "m", "input": [HELLO, thought, *turns[1:]]}
    upstream.script(target=[http_error(400, "'messages.1': property 'reasoning_content' is unsupported"), says("Hi")])
    assert (checking.post("/v1/responses", request).status_code, upstream.last("target").body["messages"]) == (
        200,
        turns,
    )
    upstream.script(target=http_error(400, "Missing `reasoning_content` in messages[1]."))
    assert (checking.post("/v1/responses", request).status_code, len(upstream.seen)) == (400, 1)


def test_only_an_effort_that_the_door_inferred_is_withdrawn(upstream, checking):
    replies = [http_error(400, "Unrecognized request argument supplied: reasoning_effort"), says("Hi")]
    upstream.script(target=replies)
    assert checking.post("/v1/messages", {**REQUEST, "thinking": {"type": "disabled"}}).status_code == 200
    assert [seen.body.get("reasoning_effort") for seen in upstream.seen] == ["none", None]
    upstream.script(target=replies)
    assert checking.post("/v1/responses", {"input": "Hello", "reasoning": {"effort": "low"}}).status_code == 400


@pytest.mark.parametrize("complaint", [http_error(400, "This model does not support thinking."), TEMPLATE])
def test_a_request_that_goes_as_it_was_written_is_sent_once(upstream, start_proxy, complaint):
    upstream.script(target=complaint)
    request = {**REQUEST, "thinking": {"type": "enabled", "budget_tokens": 2000}}
    response = start_proxy(TARGET_PROTOCOL="anthropic").post("/v1/messages", request)
    statuses = [call["status"] for call in response.json()["soma"]["calls"]]
    assert (response.status_code, statuses, len(upstream.seen)) == (complaint.status, [f"http_{complaint.status}"], 1)


def test_a_rewording_for_a_fallback_does_not_ask_the_target_the_same_again(upstream, start_upstream, start_proxy):
    upstream.script(target=http_error(529))
    spare = start_upstream().script(target=[LIMIT, says("Hi")])
    proxy = start_proxy(TARGET_PROTOCOL="anthropic", TARGET_FALLBACK_1_URL=spare.url, SOMA_MODE="checks")
    report = proxy.post("/v1/messages", REQUEST).json()["soma"]
    assert [call["status"] for call in report["calls"]] == ["http_529", "http_400", "ok"]
