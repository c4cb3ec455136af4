"""The openai SDK against Anthropic and Gemini servers, through the running proxy, with every request type-checked."""

import json

import pytest

from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.upstream import Raw, says
from tests.targets import replies as r
from tests.targets.sdk_types import CHECKS

CITY = {"city": "Oslo"}
TURNS = {
    "anthropic": [
        [r.thinking("First.", "c2ln"), r.text("Looking."), r.tool_use("toolu_1", "get_weather", CITY)],
        [
            {"type": "redacted_thinking", "data": "ZGF0"},
            r.tool_use("toolu_2", "get_weather", CITY),
            r.thinking("", "c2lnMg=="),
            r.tool_use("toolu_3", "get_weather", {"city": "Tromsø"}),
        ],
        [r.text("It is mild.")],
    ],
    "gemini": [
        [{"text": "Looking."}, r.function_call("get_weather", CITY, "c2ln")],
        [
            r.function_call("get_weather", CITY, "c2lnMg==", id="f2"),
            r.function_call("get_weather", {"city": "Tromsø"}, id="f3"),
        ],
        [{"text": "It is mild."}],
    ],
}


def native_reply(protocol, items):
    """Streamed or not, as the request asked."""
    events, body = (
        (r.anthropic_events, r.anthropic_body) if protocol == "anthropic" else (r.gemini_events, r.gemini_body)
    )

    def reply(seen):
        if seen.body.get("stream") or seen.path.endswith("alt=sse"):
            return Raw(r.sse(events(*items)))
        return Raw(json.dumps(body(*items)).encode(), headers={"Content-Type": "application/json"})

    return reply


def model_turns(body):
    turns = body.get("messages") or body["contents"]
    return [turn.get("content") or turn["parts"] for turn in turns if turn["role"] != "user"]


def only_known_fields(message):
    def known(call):
        arguments = json.dumps(json.loads(call.function.arguments), indent=1)
        return {"id": call.id, "type": "function", "function": {"name": call.function.name, "arguments": arguments}}

    return {"role": "assistant", "content": message.content, "tool_calls": [*map(known, message.tool_calls)]}


def run_loop(client, stream, echo):
    messages = list(QUESTION)
    request = {"model": "m", "messages": messages, "tools": [WEATHER], "reasoning_effort": "low"}
    for _ in range(3):
        if stream:
            with client.chat.completions.stream(**request) as events:
                message = events.get_final_completion().choices[0].message
        else:
            message = client.chat.completions.create(**request).choices[0].message
        if message.tool_calls:
            messages.append(echo(message))
            messages += [{"role": "tool", "tool_call_id": call.id, "content": "12 C"} for call in message.tool_calls]
    return message.content


@pytest.mark.parametrize("client_drops_fields", [False, True])
@pytest.mark.parametrize("protocol", TURNS)
def test_signatures_survive_three_turns(start_proxy, upstream, protocol, stream, client_drops_fields):
    upstream.script(target=[native_reply(protocol, turn) for turn in TURNS[protocol]])
    settings = {"TARGET_PROTOCOL": protocol, "SOMA_MODE": "checks"}

    def echo(message):
        return only_known_fields(message) if client_drops_fields else message

    # A client that keeps every field needs no memory in soma, so each of its requests has another owner.
    keys = iter(range(3))
    client = start_proxy(**settings).openai("key" if client_drops_fields else lambda: f"key-{next(keys)}")
    assert run_loop(client, stream, echo) == "It is mild."
    for seen in upstream.seen:
        CHECKS[protocol](seen.body)
    assert model_turns(upstream.last("target").body) == TURNS[protocol][:2]


@pytest.mark.parametrize("protocol", TURNS)
def test_a_fallback_is_not_sent_the_signatures_of_the_first_target(start_proxy, start_upstream, upstream, protocol):
    upstream.script(target=[native_reply(protocol, TURNS[protocol][0]), Raw(status=500)])
    fallback = start_upstream().script(target=says("It is mild."))
    proxy = start_proxy(TARGET_PROTOCOL=protocol, TARGET_FALLBACK_1_URL=fallback.url, SOMA_MODE="checks")
    turn = proxy.chat(tools=[WEATHER]).message
    result = {"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "12 C"}
    assert proxy.chat(tools=[WEATHER], messages=[*QUESTION, turn, result]).content == "It is mild."
    assert "c2ln" in str(upstream.last("target").body)
    assert "c2ln" not in str(fallback.last("target").body)


@pytest.mark.parametrize("reasoning_mode", ["default", "off", "on"])
@pytest.mark.parametrize(("protocol", "key_header"), [("anthropic", "x-api-key"), ("gemini", "x-goog-api-key")])
def test_a_transform_repairs_a_draft(start_proxy, start_upstream, upstream, protocol, key_header, reasoning_mode):
    def answering(**value):
        words = json.dumps(value)
        return native_reply(protocol, [r.text(words) if protocol == "anthropic" else {"text": words}])

    upstream.script(target=says("Ada is thirty-six."))
    transform = start_upstream().script(
        decline=answering(declined=False), repair=answering(name="Ada", age=36), integrity=answering(decision="pass")
    )
    settings = {"URL": transform.url, "PROTOCOL": protocol, "API_KEY": "own-key", "REASONING_MODE": reasoning_mode}
    answer = start_proxy(**{f"TRANSFORM_{name}": value for name, value in settings.items()}).chat(
        response_format=PERSON
    )
    assert (answer.report["outcome"], json.loads(answer.content)) == ("repaired", {"name": "Ada", "age": 36})
    assert transform.stages == ["decline", "repair", "integrity"]
    for seen in transform.seen:
        CHECKS[protocol](seen.body)
        assert seen.headers[key_header] == "own-key"
        assert "format" in seen.body.get("output_config", ()) or seen.body["generationConfig"]["responseJsonSchema"]
        assert ("thinking" in seen.body or "thinkingConfig" in str(seen.body)) == (reasoning_mode != "default")
