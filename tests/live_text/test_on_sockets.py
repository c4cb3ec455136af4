"""Live text on real connections: the official SDKs' helpers, keep-alives, a slow reader and a hang-up."""

import json
import socket
import time

import anthropic
import openai
import pytest

from tests.doors.talk import HELLO, MESSAGES_WEATHER, RESPONSES_WEATHER, anthropic_client
from tests.live_text.test_after_release import WRITTEN
from tests.live_text.test_same_answer import CALL
from tests.live_text.wired import PROTOCOLS, one_by_one, writing
from tests.support.proxy import WEATHER
from tests.support.upstream import Raw, chunk, sse


def through_chat(proxy, shown):
    tool = {**WEATHER, "function": {**WEATHER["function"], "strict": True}}
    with proxy.openai().chat.completions.stream(model="m", messages=[HELLO], tools=[tool]) as stream:
        shown += (event.delta for event in stream if event.type == "content.delta")
        message = stream.get_final_completion().choices[0].message
    return message.content, [json.loads(call.function.arguments) for call in message.tool_calls or ()]


def through_responses(proxy, shown):
    with proxy.openai().responses.stream(model="m", input="Hello", tools=[RESPONSES_WEATHER], store=False) as stream:
        shown += (event.delta for event in stream if event.type == "response.output_text.delta")
        response = stream.get_final_response()
    return response.output_text, [json.loads(item.arguments) for item in response.output if hasattr(item, "call_id")]


def through_messages(proxy, shown):
    request = {"model": "m", "max_tokens": 99, "messages": [HELLO], "tools": [MESSAGES_WEATHER]}
    with anthropic_client(proxy).messages.stream(**request) as stream:
        shown += stream.text_stream
        message = stream.get_final_message()
    assert message.usage.output_tokens == 5 or message.model == "chat-test"
    text = "".join(block.text for block in message.content if block.type == "text")
    return text, [block.input for block in message.content if block.type == "tool_use"]


every_sdk = pytest.mark.parametrize("through", [through_chat, through_responses, through_messages])


def paced(protocol, *words, **members):
    return [piece for event in one_by_one(writing(protocol, words, ["Hm."], **members)) for piece in (event, 0.002)]


@every_sdk
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_sdks_take_live_text_a_late_recovery_and_a_late_error(live, upstream, protocol, through):
    proxy = live(TARGET_PROTOCOL=protocol)
    upstream.script(target=Raw(paced(protocol, "Let me", " look.", call=CALL)))
    assert (through(proxy, shown := []), "".join(shown)) == (("Let me look.", [CALL[1]]), "Let me look.")
    upstream.script(target=Raw(paced(protocol, *WRITTEN)), retry=Raw(paced(protocol, "Let me look.", call=CALL)))
    assert (through(proxy, shown := []), "".join(shown)) == (("Let me look.", [CALL[1]]), "Let me look.")
    upstream.script(target=Raw(paced(protocol, "Let me", " look.")[: -2 if protocol == "gemini" else -4], end="cut"))
    with pytest.raises((openai.APIError, anthropic.APIError), match="stream is invalid"):
        through(proxy, shown := [])
    assert ("".join(shown), upstream.stages) == ("Let me look.", ["target"])


def test_text_comes_before_the_reply_ends_and_a_hang_up_ends_the_call(live, upstream):
    upstream.script(target=Raw([sse(chunk({"content": "Hello"}))], end="hang"))
    with live().openai().chat.completions.create(model="m", messages=[HELLO], stream=True) as stream:
        assert next(filter(None, (one.choices[0].delta.content for one in stream))) == "Hello"
    assert upstream.last("target").hung_up.wait(5)


def test_keep_alives_go_while_a_call_is_held(live, upstream):
    first, *rest = one_by_one(writing("openai", ["Let me look."], call=CALL))
    upstream.script(target=Raw([first, rest[0], 0.5, *rest[1:]]))
    text = live(SOMA_HEARTBEAT_SECONDS=0.05).chat(stream=True, tools=[WEATHER]).response.text
    assert text.index("Let me look.") < text.rindex('"delta":{},"finish_reason":null') < text.index("get_weather")


def test_a_client_that_does_not_read_holds_the_target_back(live, upstream):
    def pieces():
        for number in range(4000):
            written.append(number)
            yield sse(chunk({"reasoning_content": "x" * 10_000}))

    written = []
    upstream.script(target=Raw(pieces()))
    body = json.dumps({"model": "m", "messages": [HELLO], "stream": True}).encode()
    head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", live().port)) as client:
        client.sendall(f"{head}Content-Type: application/json\r\n\r\n".encode() + body)
        assert client.recv(12) == b"HTTP/1.1 200"
        count = -1
        while count != len(written):
            count = len(written)
            time.sleep(0.3)
        assert count < 3000
    assert upstream.last("target").hung_up.wait(5)
