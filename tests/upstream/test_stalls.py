"""Only progress keeps a call alive, and a finished reply does not wait for its connection to close."""

import json

import pytest

from _soma.upstream import replies as reading
from tests.support.upstream import Raw, call, chunk
from tests.targets import replies
from tests.targets.replies import sse

COMMENT = b": still here\n\n"
EMPTY = {
    "openai": chunk({"content": ""}),
    "anthropic": {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ""}},
    "responses": {"type": "response.output_text.delta", "output_index": 0, "delta": ""},
    "gemini": replies.gemini_body({"text": ""}, finish=None),
}
EVENTS_UP_TO_A_TOKEN = {"openai": 1, "anthropic": 4, "responses": 3, "gemini": 1}
CODE = {"executableCode": {"language": "PYTHON", "code": "print(1)"}}
RESULT = {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "1"}}


@pytest.fixture
def ask(start_proxy, upstream, monkeypatch):
    """A stall that soma does not end runs into the total time-out, which has other words."""
    monkeypatch.setattr(reading, "_USAGE_SECONDS", 0.3)

    def asked(protocol, pieces, end="hang", timeout=0.5, way="buffered", **members):
        upstream.script(target=Raw(pieces, end=end))
        limits = {"TARGET_TIMEOUT": timeout, "TARGET_TOTAL_TIMEOUT": 8, "TARGET_RETRIES": 0}
        proxy = start_proxy(TARGET_PROTOCOL=protocol, SOMA_MODE="checks", SOMA_STREAM=way, **limits)
        return proxy.chat(stream=True, **members)

    return asked


def kept_warm(filler, times=200):
    return [0.05, filler] * times


def paced(events, pause=0.1):
    return [piece for event in events for piece in (sse([event]), pause)]


@pytest.mark.parametrize("way", ["buffered", "live"])
@pytest.mark.parametrize("filler", ["comments", "empty deltas"])
@pytest.mark.parametrize("protocol", EMPTY)
def test_a_stall_that_is_kept_warm_times_out(ask, protocol, filler, way):
    begun = sse(replies.saying(protocol, "Hi there.")[: EVENTS_UP_TO_A_TOKEN[protocol]])
    answer = ask(protocol, [begun, *kept_warm(COMMENT if filler == "comments" else sse([EMPTY[protocol]]))], way=way)
    assert (answer.error[1], "progress" in answer.body["error"]["message"]) == ("target_timeout", True)


def test_a_calls_name_is_a_first_token(ask):
    named = sse([chunk({"tool_calls": [{"index": 0, **call(arguments="")}]})])
    assert "progress" in ask("openai", [named, *kept_warm(named)]).body["error"]["message"]


@pytest.mark.parametrize("protocol", EMPTY)
def test_before_the_first_token_any_byte_keeps_a_call_alive(ask, protocol):
    events, opening = replies.saying(protocol, "Hi there."), EVENTS_UP_TO_A_TOKEN[protocol] - 1
    pieces = [sse(events[:opening]), *kept_warm(COMMENT, 20), sse(events[opening:])]
    assert ask(protocol, pieces, "clean").content == "Hi there."


def test_the_work_of_a_hosted_tool_is_progress(ask):
    coding = {"type": "code_interpreter_call", "id": "ci_1"}
    *begun, done, completed = replies.responses_events(replies.said("Hi there."), coding)
    writing = sse([{"type": "response.code_interpreter_call_code.delta", "output_index": 1, "delta": "x"}])
    assert ask("responses", [sse(begun), *kept_warm(writing, 20), sse([done, completed])]).content == "Hi there."


@pytest.mark.parametrize("after", [[], kept_warm(COMMENT)], ids=["silence", "comments"])
@pytest.mark.parametrize(
    ("protocol", "has_marker"),
    [("openai", False), ("anthropic", False), *((protocol, True) for protocol in EMPTY)],
)
def test_a_finished_reply_on_an_open_connection_is_delivered(ask, upstream, protocol, has_marker, after):
    events = replies.saying(protocol, "Hi there.")
    answer = ask(protocol, [sse(events if has_marker else events[:-1]), *after], timeout=60)
    assert (answer.content, answer.verdict) == ("Hi there.", ("pass",))
    assert upstream.last("target").hung_up.wait(5)


def test_usage_that_comes_soon_after_the_finish_is_kept(ask):
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    events = [chunk({"content": "Hi."}, "stop"), {"choices": [], "usage": usage}]
    assert ask("openai", paced(events, 0.05)).body["usage"] == usage


@pytest.mark.parametrize(
    ("protocol", "data", "members"),
    [
        ("openai", sse([chunk({"content": "Hi"}, "stop"), chunk({"content": " th"})]), {}),
        ("openai", sse([chunk({"content": word}, "stop") for word in ("Hi", " th", "ere")]), {}),
        ("openai", sse([chunk({"content": "Hi"}, "stop")]) + b'data: {"choices": [{"delta": {"content": " th', {}),
        ("openai", sse([chunk({"content": "Hi"}, "stop")]), {"n": 2}),
        ("anthropic", sse([e for e in replies.saying("anthropic", "Hi") if "_stop" not in e["type"]]), {}),
        ("responses", sse(replies.saying("responses", "Hi")[:-1]), {}),
        ("gemini", sse(replies.gemini_events({"text": "Hi"}, CODE)), {}),
        ("gemini", sse([*replies.gemini_events(CODE), replies.gemini_body(RESULT, finish=None)]), {}),
    ],
)
def test_a_stall_after_a_finish_that_may_not_be_the_end_is_an_error(ask, protocol, data, members):
    assert ask(protocol, [data], **members).error == (504, "target_timeout")


def test_a_server_tool_may_run_for_longer_than_the_wait_after_a_finish(ask):
    pieces = [sse(replies.gemini_events(CODE)), 0.8, sse(replies.gemini_events(RESULT, {"text": "It is 1."}))]
    assert ask("gemini", pieces, timeout=5).content == "It is 1."


def test_a_client_that_reads_slowly_is_not_a_stall_of_the_target(start_proxy, upstream):
    words = [chunk({"reasoning_content": f"{number} {'x' * 10_000}"}) for number in range(1000)]
    upstream.script(target=Raw([*(sse([one]) for one in words), sse(replies.saying("openai", "Hi."))]))
    proxy = start_proxy(SOMA_MODE="observe", TARGET_TIMEOUT=0.5)
    body = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}], "stream": True}
    with proxy.post("/v1/messages", body, stream=True) as response:
        assert not upstream.last("target").hung_up.wait(1.5)
        assert json.loads(response.content.rpartition(b"data: ")[2]) == {"type": "message_stop"}
