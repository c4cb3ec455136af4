"""The two doors over HTTP: stored responses, keep-alives, native requests and counting tokens."""

import dataclasses
import json
import re

import anthropic
import openai
import pytest
import requests

from tests.doors.talk import HELLO, anthropic_client, events_in, raw, raw_json
from tests.support.upstream import Raw, as_sse, call, calls, chunk, http_error, says, sse
from tests.targets.replies import anthropic_body, anthropic_events, saying, text, thinking

MESSAGE = {"model": "m", "max_tokens": 99, "messages": [HELLO]}
RESPONSE = {"model": "m", "input": "Hello"}


def test_a_stored_response_is_the_one_that_was_streamed_until_it_is_deleted(upstream, checking):
    upstream.script(target=says("Hi", reasoning_content="Hm."))
    events = events_in(checking.post("/v1/responses", {**RESPONSE, "stream": True}).content)
    response = events[-1]["response"]
    url = f"{checking.url}/responses/{response['id']}"
    assert requests.get(url).json() == response
    assert requests.delete(url).json() == {"id": response["id"], "object": "response", "deleted": True}
    assert [requests.get(url).status_code, requests.delete(url).status_code] == [404, 404]


def test_another_credential_finds_nothing(upstream, checking):
    upstream.script(target=says("Hi"))
    mine, theirs = checking.openai("mine").responses, checking.openai("theirs").responses
    made = mine.create(**RESPONSE)
    for attempt in (
        lambda: theirs.retrieve(made.id),
        lambda: theirs.delete(made.id),
        lambda: theirs.input_items.list(made.id),
        lambda: theirs.create(**RESPONSE, previous_response_id=made.id),
        lambda: theirs.create(model="m", input=[{"type": "item_reference", "id": made.output[0].id}]),
    ):
        with pytest.raises(openai.NotFoundError):
            attempt()
    assert (mine.retrieve(made.id), upstream.stages) == (made, ["target"])


def test_somas_own_key_owns_a_response_only_when_no_providers_key_is_sent(upstream, start_proxy, checking):
    upstream.script(target=says("Hi"))
    first, twin, other = (start_proxy(SOMA_MODE="checks", SOMA_API_KEY=letter * 20) for letter in "aab")
    bearer = {"Authorization": "Bearer " + "a" * 20}
    beside = {"X-Soma-Key": "a" * 20, "Authorization": "Bearer mine"}
    callers = [
        (twin, bearer),
        (twin, {"x-api-key": "a" * 20}),
        (twin, beside),
        (other, {"x-api-key": "b" * 20}),
        (checking, {}),
    ]
    for maker, expected in ((bearer, [200, 200, 404, 404, 404]), (beside, [404, 404, 200, 404, 404])):
        path = "/responses/" + first.post("/v1/responses", RESPONSE, maker).json()["id"]
        assert [requests.get(proxy.url + path, headers=headers).status_code for proxy, headers in callers] == expected


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
def test_a_conversation_goes_on_after_a_cut_call(upstream, checking, start_proxy, protocol):
    upstream.script(target=calls(call(arguments='{"city": "Os'), finish="length"))
    cut = checking.post("/v1/responses", RESPONSE).json()
    upstream.script(target=raw(saying(protocol, "Hi")))
    result = {"type": "function_call_output", "call_id": "call_1", "output": "The arguments were not JSON."}
    proxy = start_proxy(TARGET_PROTOCOL=protocol, SOMA_MODE="checks")
    answer = proxy.post("/v1/responses", {**RESPONSE, "previous_response_id": cut["id"], "input": [result]})
    assert (answer.status_code, "incomplete_arguments" in str(upstream.last("target").body)) == (200, True)


def test_store_false_writes_nothing(upstream, checking, data_folder):
    upstream.script(target=says("Hi"))
    assert checking.openai().responses.create(**RESPONSE, store=False).output_text == "Hi"
    assert not data_folder.exists()


def test_input_items_are_paged_by_cursor_and_a_broken_chain_is_an_error(upstream, checking):
    upstream.script(target=says("c"))
    responses = checking.openai().responses
    first = responses.create(model="m", input=[{"id": "twin", "role": "user", "content": word} for word in "ab"])
    second = responses.create(model="m", input="d", previous_response_id=first.id)
    for order, expected in (("asc", "abcd"), ("desc", "dcba")):
        assert (
            "".join(item.content[0].text for item in responses.input_items.list(second.id, limit=1, order=order))
            == expected
        )
    earlier = responses.input_items.list(second.id, limit=1, order="asc", extra_query={"before": first.output[0].id})
    assert (earlier.data[0].content[0].text, earlier.has_more) == ("b", True)
    for query in ({"limit": 0}, {"limit": 101}, {"order": "up"}, {"after": "nothing"}):
        with pytest.raises(openai.BadRequestError, match=next(iter(query))):
            responses.input_items.list(second.id, **query)
    responses.delete(first.id)
    with pytest.raises(openai.NotFoundError, match=first.id):
        responses.create(**RESPONSE, previous_response_id=second.id)


def test_an_unusable_store_costs_no_call_and_stops_nothing_else(upstream, start_proxy, tmp_path):
    upstream.script(target=says("Hi"))
    proxy = start_proxy(SOMA_MODE="checks", SOMA_STORE_URL=f"sqlite:///{tmp_path}")
    refused = proxy.post("/v1/responses", RESPONSE)
    assert (refused.status_code, refused.json()["error"]["code"], upstream.stages) == (503, "store_unavailable", [])
    assert proxy.chat().content == proxy.openai().responses.create(**RESPONSE, store=False).output_text == "Hi"


def test_the_sdks_read_past_keep_alives_and_raise_on_a_later_failure(upstream, start_proxy):
    proxy = start_proxy(SOMA_MODE="checks", SOMA_HEARTBEAT_SECONDS=0.02, TARGET_RETRIES=0)

    def ask_responses():
        with proxy.openai().responses.stream(**RESPONSE) as stream:
            return stream.get_final_response().output_text

    def ask_messages():
        with anthropic_client(proxy).messages.stream(**MESSAGE) as stream:
            return stream.get_final_text()

    slow = Raw(as_sse(says("Hi")), delay=0.25)
    upstream.script(target=slow)
    assert ask_responses() == ask_messages() == "Hi"
    assert events_in(proxy.post("/v1/messages", {**MESSAGE, "stream": True}).content)[0] == {"type": "ping"}
    upstream.script(target=dataclasses.replace(slow, body=sse(chunk({"content": "Ha"}))))
    for ask, error in ((ask_responses, openai.APIError), (ask_messages, anthropic.APIStatusError)):
        with pytest.raises(error, match="stream") as raised:
            ask()
        assert getattr(raised.value, "status_code", 200) == 200


def test_an_anthropic_target_gets_the_request_as_written_and_its_blocks_come_back(upstream, start_proxy, stream):
    cited = {**text("It rains."), "citations": [{"type": "char_location", "cited_text": "rain"}]}
    blocks = [thinking("Hm.", "c2ln"), {"type": "redacted_thinking", "data": "eA=="}, {"type": "novel", "a": 1}, cited]
    upstream.script(target=raw(anthropic_events(*blocks)) if stream else raw_json(anthropic_body(*blocks)))
    request = {
        **MESSAGE,
        "system": [{**text("Be brief."), "cache_control": {"type": "ephemeral"}}],
        "tools": [{"type": "web_search_20250305", "name": "web_search"}],
    }
    messages = anthropic_client(start_proxy(TARGET_PROTOCOL="anthropic", SOMA_MODE="checks")).beta.messages
    extras = {"betas": ["one", "two"], "extra_body": {"novelty": 1}}
    if stream:
        with messages.stream(**request, **extras) as events:
            message = events.get_final_message()
    else:
        message = messages.create(**request, **extras)
    assert [block.to_dict(exclude_none=True, warnings=False) for block in message.content] == blocks
    seen = upstream.last("target")
    assert seen.body == {**request, "novelty": 1, **({"stream": True} if stream else {})}
    assert seen.headers["anthropic-beta"] == "one,two"


def test_a_tool_loop_that_a_fallback_began_is_one_that_anthropic_accepts(upstream, checking, start_proxy):
    upstream.script(target=calls(call(id="functions.get_weather:0"), reasoning_content="Private."))
    thought, use = checking.post("/v1/messages", MESSAGE).json()["content"]
    turns = [
        {"role": "assistant", "content": [thought, use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": use["id"]}]},
    ]
    edits = [{"type": "clear_thinking_20251015"}, {"type": "clear_tool_uses_20250919"}]
    request = {**MESSAGE, "thinking": {"type": "enabled", "budget_tokens": 1024}, "messages": [HELLO, *turns, *turns]}
    upstream.script(target=raw(saying("anthropic", "Hi")))
    proxy = start_proxy(TARGET_PROTOCOL="anthropic", SOMA_MODE="checks")
    proxy.post("/v1/messages", {**request, "context_management": {"edits": edits}})
    sent = upstream.last("target").body
    assert ("thinking" in sent, sent["context_management"]) == (False, {"edits": edits[1:]})
    blocks = [block for message in sent["messages"][1:] for block in message["content"]]
    first, first_result, second, second_result = (block.get("id") or block["tool_use_id"] for block in blocks)
    assert first == first_result != second == second_result
    assert re.fullmatch(r"[a-zA-Z0-9_-]+", first + second)


def test_anthropics_signatures_reach_no_other_protocol_though_soma_never_saw_them_issued(upstream, checking):
    upstream.script(target=says("Hi"))
    blocks = [thinking("Hm.", "SIGNED"), {"type": "redacted_thinking", "data": "SIGNED2"}, text("Hi")]
    checking.post("/v1/messages", {**MESSAGE, "messages": [HELLO, {"role": "assistant", "content": blocks}, HELLO]})
    assert upstream.last("target").body["messages"][1] == {
        "role": "assistant",
        "content": "Hi",
        "reasoning_content": "Hm.",
    }


def test_a_sign_in_token_also_authenticates_the_transform(upstream, start_proxy):
    upstream.script(target=raw(saying("anthropic", "Hi")), classify=raw(saying("anthropic", '{"decision": "pass"}')))
    headers = {"Authorization": "Bearer token", "anthropic-version": "2023-06-01"}
    start_proxy(SOMA_MODE="repair", TARGET_PROTOCOL="anthropic").post("/v1/messages", MESSAGE, headers)
    assert [seen.headers.get("authorization") for seen in upstream.seen] == ["Bearer token"] * 2


def test_the_stream_helpers_final_answers_have_the_report_and_the_cost(upstream, checking):
    upstream.script(target=says("Hi", cost=0.5))
    with checking.openai().responses.stream(**RESPONSE) as responses:
        response = responses.get_final_response()
    with anthropic_client(checking).messages.stream(**MESSAGE) as messages:
        message = messages.get_final_message()
    assert [(answer.soma["outcome"], answer.cost) for answer in (response, message)] == [("pass", 0.5)] * 2


def test_errors_before_the_door_have_its_envelope(start_proxy, checking):
    denied = start_proxy(SOMA_API_KEY="a-long-enough-key").post("/v1/messages", MESSAGE)
    assert (denied.json()["type"], denied.json()["error"]["type"]) == ("error", "authentication_error")
    refused = checking.post("/v1/messages", {**MESSAGE, "tools": [{"type": "web_search_20250305", "name": "s"}]})
    assert (refused.status_code, "tools[0]" in refused.json()["error"]["message"]) == (400, True)


@pytest.mark.parametrize(
    ("protocol", "reply", "path"),
    [
        ("anthropic", {"input_tokens": 42}, "/v1/messages/count_tokens"),
        ("gemini", {"totalTokens": 42}, "/v1/models/big:countTokens"),
    ],
)
def test_tokens_are_counted_by_a_target_that_can(upstream, start_proxy, protocol, reply, path):
    proxy = start_proxy(TARGET_PROTOCOL=protocol, TARGET_MODEL="big")
    request = {"model": "m", "messages": [HELLO]}
    upstream.script(target=raw_json(reply))
    assert proxy.post("/v1/messages/count_tokens", request).json() == {"input_tokens": 42}
    assert (upstream.seen[0].path, 'big"' in json.dumps(upstream.seen[0].body)) == (path, True)
    upstream.script(target=[http_error(404), http_error(401)])
    assert proxy.post("/v1/messages/count_tokens", request).json()["estimated"] is True
    assert proxy.post("/v1/messages/count_tokens", request).status_code == 401


def test_tokens_are_otherwise_estimated(upstream, checking):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "A" * 99999}}
    messages = [{"role": "user", "content": [text("x" * 700), image]}]
    counted = anthropic_client(checking).messages.count_tokens(model="m", messages=messages)
    assert (counted.to_dict(), upstream.seen) == ({"input_tokens": 200 + 4 + 1600, "estimated": True}, [])
