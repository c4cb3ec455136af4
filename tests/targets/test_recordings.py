"""Streams recorded from real providers, through the running proxy and the openai SDK's accumulator."""

import json
import random
from contextlib import closing

import openai
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from _soma.completion import reasoning_of
from tests.support.proxy import QUESTION, Proxy
from tests.support.shared_data import needs_data, recorded_bytes, recordings
from tests.support.upstream import Raw, Upstream

PROTOCOLS = {"chat": "openai", "anthropic": "anthropic", "gemini": "gemini"}
UNDELIVERABLE = {
    "chat/huggingface-done-only.sse": "invalid_target_stream",
    "chat/together-parallel-tools-bad-args.sse": "invalid_target_response",
}
FINISHES = {"length": "length", "max_tokens": "length", "MAX_TOKENS": "length", "refusal": "content_filter"}

pytestmark = needs_data


@pytest.fixture(scope="module")
def ask():
    """Plays the pieces of a recording upstream, and returns what the SDK makes of soma's stream."""

    def play(entry, pieces):
        upstream.script(target=Raw(pieces))
        state = ChatCompletionStreamState()
        client = clients[entry["path"].split("/")[0]]
        for chunk in client.chat.completions.create(model="m", messages=QUESTION, stream=True):
            state.handle_chunk(chunk)
        return state.current_completion_snapshot.model_dump(warnings=False)["choices"][0]

    with closing(Upstream()) as upstream:
        settings = {"TARGET_URL": upstream.url, "SOMA_MODE": "checks", "TARGET_RETRIES": 0}
        proxies = {folder: Proxy({**settings, "TARGET_PROTOCOL": name}) for folder, name in PROTOCOLS.items()}
        clients = {folder: proxy.openai() for folder, proxy in proxies.items()}
        yield play
        for closable in (*clients.values(), *proxies.values()):
            closable.close()


def in_pieces(data):
    source, start = random.Random(0), 0
    while start < len(data):
        end = start + source.randint(1, 64)
        yield data[start:end]
        start = end


def expected_calls(expected):
    """Absent or null arguments become `{}` only after a clean finish; a cut call arrives as it was cut."""
    is_cut = FINISHES.get(expected["finish"]) == "length"
    return [
        (call["name"], call["arguments_raw"] if is_cut and "arguments_raw" in call else call["arguments"] or {})
        for call in expected["tool_calls"]
    ]


def delivered_call(call):
    try:
        return call["function"]["name"], json.loads(call["function"]["arguments"])
    except ValueError:
        return call["function"]["name"], call["function"]["arguments"]


@pytest.mark.parametrize("split", [lambda data: [data], in_pieces], ids=["whole", "pieces"])
@pytest.mark.parametrize("entry", recordings(*PROTOCOLS), ids=lambda entry: entry["path"])
def test_recording(ask, entry, split):
    expected, pieces = entry["expect"], split(recorded_bytes(entry))
    if code := "target_stream_error" if expected.get("error") else UNDELIVERABLE.get(entry["path"]):
        with pytest.raises(openai.APIError) as caught:
            ask(entry, pieces)
        assert caught.value.code == code
        return
    choice = ask(entry, pieces)
    message = choice["message"]
    assert (message["content"] or "", reasoning_of(message)) == (expected["content"], expected["reasoning"])
    assert (message["refusal"] or None) == expected.get("refusal")
    assert [*map(delivered_call, message["tool_calls"] or ())] == expected_calls(expected)
    assert choice["finish_reason"] == FINISHES.get(
        expected["finish"], "tool_calls" if expected["tool_calls"] else "stop"
    )
