"""Responses streams recorded from real providers, through each client protocol's official SDK."""

import json

import anthropic
import openai
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from _soma.errors import SomaError
from tests.doors.talk import HELLO, anthropic_client
from tests.support.shared_data import needs_data, recorded_bytes, recordings
from tests.support.upstream import Raw
from tests.targets.replies import assemble

pytestmark = [needs_data, pytest.mark.parametrize("entry", recordings("responses"), ids=lambda entry: entry["path"])]


def through_chat(proxy, stream):
    create = proxy.openai().chat.completions.create
    if stream:
        state = ChatCompletionStreamState()
        for chunk in create(model="m", messages=[HELLO], stream=True):
            state.handle_chunk(chunk)
    completion = state.current_completion_snapshot if stream else create(model="m", messages=[HELLO])
    choice = completion.choices[0]
    message = choice.message
    calls = [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
    thought = getattr(message, "reasoning_content", "")
    return message.refusal or message.content or "", thought, calls, choice.finish_reason == "length"


def through_responses(proxy, stream):
    request = {"model": "m", "input": "Hello", "store": False}
    if stream:
        with proxy.openai().responses.stream(**request) as events:
            response = list(events)[-1].response
    else:
        response = proxy.openai().responses.create(**request)
    messages = [part for item in response.output if item.type == "message" for part in item.content]
    thoughts = [part for item in response.output if item.type == "reasoning" for part in item.content or item.summary]
    calls = [(item.name, json.loads(item.arguments)) for item in response.output if item.type == "function_call"]
    text = "".join(part.refusal if part.type == "refusal" else part.text for part in messages)
    return text, "\n\n".join(part.text for part in thoughts), calls, response.status == "incomplete"


def through_messages(proxy, stream):
    request, client = {"model": "m", "messages": [HELLO], "max_tokens": 99}, anthropic_client(proxy)
    if stream:
        with client.messages.stream(**request) as events:
            message = events.get_final_message()
    else:
        message = client.messages.create(**request)
    text, thought = ("".join(getattr(block, kind, "") for block in message.content) for kind in ("text", "thinking"))
    calls = [(block.name, block.input) for block in message.content if block.type == "tool_use"]
    return text, thought, calls, message.stop_reason == "max_tokens"


def error_of(through, proxy, stream):
    with pytest.raises((openai.APIStatusError, anthropic.APIStatusError)) as raised:
        through(proxy, stream)
    return raised.value.response.json()["error"]["code"]


def test_every_client_gets_the_result_and_an_error_for_half_of_it(start_proxy, upstream, entry, stream):
    proxy = start_proxy(TARGET_PROTOCOL="responses", SOMA_MODE="checks", TARGET_RETRIES=0)
    data, expected = recorded_bytes(entry), entry["expect"]
    for through in (through_chat, through_responses, through_messages):
        upstream.script(target=Raw(data[: data.rindex(b"response.") // 2]))
        assert error_of(through, proxy, stream) == "invalid_target_stream"
        upstream.script(target=Raw([data[start : start + 61] for start in range(0, len(data), 61)]))
        if expected.get("error"):
            code = "insufficient_quota" if b"insufficient_quota" in data else "target_stream_error"
            assert error_of(through, proxy, stream) == code
            continue
        calls = [(call["name"], call["arguments"]) for call in expected["tool_calls"]]
        words = expected.get("refusal") or expected["content"]
        assert through(proxy, stream) == (words, expected["reasoning"], calls, expected["finish"] == "incomplete")


def test_every_cut_is_an_error(entry):
    """At each end of each line, and at every seventh byte of the last event, which is what makes a stream whole."""
    data = recorded_bytes(entry).removesuffix(b"data: [DONE]\n\n")
    end = data.rindex(b"}")
    breaks = [place + step for place, byte in enumerate(data[:end]) if byte == 10 for step in (-1, 0, 1)]
    for cut in {0, end, *breaks, *range(data.rindex(b"data:"), end, 7)}:
        with pytest.raises(SomaError):
            assemble("responses", data[:cut])
