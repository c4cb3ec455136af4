"""What a chat client gets: usage and cost, errors, keep-alives, and an end to calls that it no longer wants."""

import gzip
import json
import socket
import time

import openai
import pytest
import requests

from tests.support.proxy import QUESTION, Answer, free_port
from tests.support.upstream import PASS, USAGE, Raw, answers, as_sse, chunk, http_error, says, sse

TEXT = sse(chunk({"content": "Hel"}))


@pytest.mark.parametrize(
    ("target", "judge", "cost", "complete"),
    [
        (0.1, 0.2, 0.3, True),
        ("0.10", 0.2, "0.30", True),
        (1, 2, 3, True),
        (1, "0.5", 1.5, True),
        ("1e-3", None, "1e-3", False),
        ({"total_cost": 0.1, "request": 0.1}, None, {"total_cost": 0.1, "request": 0.1}, False),
        (None, None, None, False),
    ],
)
def test_cost_is_the_sum_and_usage_is_the_drafts(judging, upstream, stream, target, judge, cost, complete):
    verdict = {**answers(decision="pass"), "usage": {"prompt_tokens": 900, "cost": judge}}
    upstream.script(target=says("Hi.", cost=target), classify=verdict)
    answer = judging.chat(stream=stream)
    assert (answer.body["usage"], answer.body.get("cost"), answer.report["cost_complete"]) == (USAGE, cost, complete)
    assert type(answer.body.get("cost")) is type(cost)
    assert answer.report["calls"][0] == {
        "stage": "target",
        "model": "m",
        "status": "ok",
        "usage": USAGE,
        "cost": target,
    }


def test_an_error_says_what_its_calls_cost(start_proxy, upstream):
    upstream.script(target=says("", cost="0.25"))
    assert start_proxy(SOMA_ON_UNREPAIRABLE="error").chat().body["cost"] == "0.25"


@pytest.mark.parametrize("include_usage", [False, True])
def test_the_report_rides_on_the_last_chunk(proxy, upstream, include_usage):
    upstream.script(target=says("Hi.", cost=1), classify=PASS)
    options = {"stream_options": {"include_usage": True}} if include_usage else {}
    *earlier, last = proxy.openai().chat.completions.create(model="m", messages=QUESTION, stream=True, **options)
    assert all(event.choices and event.usage is None for event in earlier)
    assert (len(last.choices), last.usage.total_tokens, last.cost) == (0 if include_usage else 1, 10, 1)
    assert last.soma["outcome"] == "pass"
    assert upstream.last("target").body["stream_options"] == {"include_usage": True}


@pytest.mark.parametrize("body", [as_sse(says("Hi.")), json.dumps(says("Hi.")).encode()], ids=["events", "body"])
@pytest.mark.parametrize("zipped", [False, True])
def test_either_kind_of_reply_is_read_whichever_was_asked_for(proxy, upstream, stream, body, zipped):
    upstream.script(target=Raw(gzip.compress(body), headers={"Content-Encoding": "gzip"}) if zipped else Raw(body))
    assert proxy.chat({"X-Soma-Mode": "checks"}, stream=stream).content == "Hi."


def test_enable_reasoning_is_merged_into_target_requests_only(start_proxy, upstream):
    upstream.script(target=says("Hi."), classify=PASS)
    start_proxy(SOMA_MODE="repair", ENABLE_REASONING='{"reasoning": {"effort": "high"}}').chat(
        reasoning={"exclude": False}
    )
    assert upstream.last("target").body["reasoning"] == {"exclude": False, "effort": "high"}
    assert "reasoning" not in upstream.last("classify").body


def test_routes(proxy, upstream):
    listing = {"object": "list", "data": [{"id": "m"}]}
    upstream.script(target=[listing, says("Hi.")], classify=PASS)
    assert (requests.get(f"{proxy.url}/models").json(), upstream.seen[0].path) == (listing, "/v1/models")
    assert Answer(proxy.post("/chat/completions", {"messages": QUESTION})).content == "Hi."
    assert Answer(requests.get(f"{proxy.origin}/nothing")).error == (404, "not_found")
    assert Answer(requests.get(f"{proxy.url}/chat/completions")).error == (405, "method_not_allowed")


def test_a_bare_list_of_models_is_one_that_the_sdk_reads(proxy, upstream):
    upstream.script(target=Raw(b'[{"id": "a"}, {"id": "b"}]'))
    assert [model.id for model in proxy.openai().models.list()] == ["a", "b"]


@pytest.mark.parametrize(
    ("members", "param"),
    [
        ({"messages": []}, "messages"),
        ({"messages": [{"content": "x"}]}, "messages[0]"),
        ({"stream": "yes"}, "stream"),
        ({"tools": [{"type": "function"}]}, "tools[0].function.name"),
        ({"headers": {"X-Soma-Mode": "fast"}}, "X-Soma-Mode"),
    ],
)
def test_a_bad_request_names_its_field(proxy, upstream, members, param):
    answer = proxy.chat(**members)
    assert (answer.error, answer.body["error"]["param"], upstream.seen) == ((400, "invalid_request"), param, [])
    assert answer.report["calls"] == []


@pytest.mark.parametrize("body", [b"", b"[]", b'{"a": 1, "a": 2}', b'{"a": NaN}', b"\xff", b"[" * 5000])
def test_a_body_that_is_not_a_strict_json_object(proxy, body):
    assert Answer(requests.post(f"{proxy.url}/chat/completions", data=body)).error == (400, "invalid_request")


def test_a_request_over_the_limit(start_proxy):
    assert start_proxy(SOMA_MAX_REQUEST_BYTES=100).chat(user="x" * 100).error == (413, "request_too_large")


@pytest.mark.parametrize(
    ("settings", "reply", "error"),
    [
        ({}, Raw(TEXT), (502, "invalid_target_stream")),
        ({}, Raw(TEXT + sse(chunk(finish="stop")), end="cut"), (502, "invalid_target_stream")),
        ({}, Raw(TEXT + sse('{"usage": {"x": 1e999}}', chunk(finish="stop"))), (502, "invalid_target_stream")),
        ({}, Raw(TEXT + sse({"error": {"message": "Oslo"}})), (502, "target_stream_error")),
        ({}, Raw(b'{"choices": [{"message": {"content": "Oslo'), (502, "invalid_target_response")),
        ({"TARGET_TIMEOUT": 0.1}, Raw(TEXT, end="hang"), (504, "target_timeout")),
        ({"TARGET_TIMEOUT": 0.1}, Raw(delay=20), (504, "target_timeout")),
        ({"TARGET_TOTAL_TIMEOUT": 0.2}, Raw([TEXT, 0.02] * 500), (504, "target_timeout")),
    ],
)
def test_a_broken_reply_is_an_error(start_proxy, upstream, stream, settings, reply, error):
    upstream.script(target=reply)
    answer = start_proxy(TARGET_RETRIES=0, **settings).chat(stream=stream)
    assert (answer.error, answer.report["calls"][0]["status"]) == (error, error[1])
    assert "Hel" not in answer.response.text
    assert "Oslo" not in answer.response.text


def test_a_target_that_is_not_there(start_proxy):
    assert start_proxy(TARGET_URL=f"http://127.0.0.1:{free_port()}").chat().error == (502, "target_unreachable")


def test_a_bare_done_can_be_allowed(start_proxy, upstream):
    upstream.script(target=Raw(TEXT + sse("[DONE]")), classify=PASS)
    assert start_proxy(TARGET_ALLOW_BARE_DONE=True).chat().content == "Hel"


@pytest.mark.parametrize("end", ["cut", "hang"])
def test_nothing_more_is_needed_after_done(proxy, upstream, end):
    upstream.script(target=Raw([as_sse(says("Hi.")), 0.02, sse({"choices": [], "cost": "2"})], end=end), classify=PASS)
    answer = proxy.chat()
    assert (answer.content, answer.body["cost"]) == ("Hi.", "2")


def test_a_targets_own_error_keeps_its_status_and_words_but_not_the_key(proxy, upstream, stream):
    upstream.script(target=http_error(429, "Slow down, sk-client.", {"Retry-After": "7"}, type="rate", code="tpm"))
    answer = proxy.chat({"Authorization": "Bearer sk-client"}, stream=stream)
    assert answer.body["error"] == {"message": "Slow down, [redacted].", "type": "rate", "param": None, "code": "tpm"}
    assert (answer.status, answer.headers["Retry-After"], upstream.stages) == (429, "7", ["target"])


def test_a_targets_own_error_may_come_as_an_event(proxy, upstream):
    upstream.script(target=Raw(b"event: error\n" + sse({"error": {"message": "No.", "code": "moderation"}}), 500))
    answer = proxy.chat(stream=True)
    assert (answer.error, answer.verdict) == ((400, "moderation"), ("declined",))
    assert answer.body["error"]["message"] == "No."


def test_a_slow_stream_gets_keep_alives_and_then_its_reply(start_proxy, upstream):
    upstream.script(target=Raw(as_sse(says("Hi.")), delay=0.5), classify=PASS)
    answer = start_proxy(SOMA_HEARTBEAT_SECONDS=0.05).chat(stream=True)
    assert answer.events[0]["choices"] == [{"index": 0, "delta": {}, "finish_reason": None}]
    assert (answer.content, answer.verdict, "X-Soma-Outcome" in answer.headers) == ("Hi.", ("pass",), False)


def test_after_a_keep_alive_a_failure_is_an_event(start_proxy, upstream):
    late = http_error(400, "The prompt is too long.")
    late.delay = 0.5
    upstream.script(target=late)
    client = start_proxy(SOMA_HEARTBEAT_SECONDS=0.05).openai()
    events = client.chat.completions.create(model="m", messages=QUESTION, stream=True)
    with pytest.raises(openai.APIError, match="The prompt is too long"):
        list(events)


def send_and_wait(proxy, upstream, stage, **members):
    """A client's open socket, once its request has reached this stage."""
    body = json.dumps({"messages": QUESTION, **members}).encode()
    client = socket.create_connection(("127.0.0.1", proxy.port))
    client.sendall(
        b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
    )
    deadline = time.monotonic() + 10
    while stage not in upstream.stages and time.monotonic() < deadline:
        time.sleep(0.01)
    return client


@pytest.mark.parametrize("stage", ["target", "classify"])
@pytest.mark.parametrize("stall", [Raw(delay=20), Raw(TEXT, end="hang")], ids=["before headers", "in the body"])
def test_a_hang_up_cancels_the_call_in_flight(judging, upstream, stream, stage, stall):
    upstream.script(**{"target": says("Hi."), stage: stall})
    send_and_wait(judging, upstream, stage, stream=stream).close()
    assert upstream.last(stage).hung_up.wait(5)
    assert upstream.stages.count(stage) == 1


def test_one_request_too_many_is_turned_away(start_proxy, upstream):
    upstream.script(target=Raw(delay=20))
    proxy = start_proxy(SOMA_MAX_CONCURRENCY=1)
    with send_and_wait(proxy, upstream, "target"):
        answer = proxy.chat()
    assert (answer.error, answer.headers["Retry-After"]) == ((503, "overloaded"), "1")


def test_a_fault_of_somas_own_is_an_envelope_and_logs_no_content(proxy, upstream, monkeypatch, caplog):
    def crash(subject):
        raise KeyError(subject.text)

    monkeypatch.setattr("_soma.repair.review.mend", crash)
    upstream.script(target=says("Oslo"))
    assert proxy.chat().error == (500, "internal_error")
    assert ("KeyError" in caplog.text, "Oslo" in caplog.text) == (True, False)
