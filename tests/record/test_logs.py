"""The request log, the request id and the trace context."""

import json
import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from _soma.record import logs, stderr
from _soma.record.history.writer import Writer
from tests.support.upstream import PASS, http_error, says

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT = f"00-{TRACE}-00f067aa0ba902b7-01"


@pytest.fixture(autouse=True)
def _good_replies(upstream, caplog):
    caplog.set_level(logging.INFO, "soma")
    upstream.script(target=says("<think>Hm.</think>Ada is 36.", cost=0.25), classify=PASS)


def as_json(caplog):
    return [json.loads(logs.JsonFormatter().format(record)) for record in caplog.records]


def test_a_request_is_one_line_as_text_or_as_json(judging, caplog):
    judging.chat({"X-Request-Id": "req-1", "traceparent": PARENT})
    assert re.sub(r"\d+ms|ms=\d+", "T", caplog.messages[0]) == (
        f"id=req-1 trace_id={TRACE} route=/v1/chat/completions status=200 T mode=repair outcome=mended findings=- "
        "mends=think_tags calls=target:ok:T,classify:ok:T"
    )
    (line,) = as_json(caplog)
    assert {"level": "info", "message": "request", "id": "req-1", "status": 200}.items() <= line.items()
    assert (line["outcome"], line["findings"], line["mends"]) == ("mended", [], ["think_tags"])
    assert {"stage": "target", "model": "m", "input_tokens": 7, "cost": 0.25}.items() <= line["calls"][0].items()


def test_the_line_says_why_a_step_was_skipped(proxy, upstream, caplog):
    upstream.script(target=says("Hi", finish="odd"))
    proxy.chat()
    assert " reasons=unknown_finish " in caplog.messages[0]
    assert as_json(caplog)[0]["reasons"] == ["unknown_finish"]


def test_a_pipe_that_nobody_reads_holds_nobody_up_and_the_dropped_lines_are_counted(monkeypatch):
    monkeypatch.setattr(stderr, "BACKLOG_BYTES", 50_000)
    reading, writing = os.pipe()
    handler = stderr.StandardError(writing)
    for number in range(5000):
        handler.handle(logging.makeLogRecord({"msg": f"line {number:0100}"}))
    handler.flush()
    with ThreadPoolExecutor(1) as pool, os.fdopen(reading, "rb") as pipe:
        read = pool.submit(pipe.read)
        handler._lines.flush(20)
        handler.flush()
        handler._lines.flush(20)
        os.close(writing)
        text = read.result().decode()
    written, dropped = re.findall(r"^line \d{100}$", text, re.M), re.findall(r"^(\d+) log lines were", text, re.M)
    assert 0 < len(written) == 5000 - sum(map(int, dropped)) < 2500


def test_no_content_or_key_is_logged_even_with_capture(start_proxy, upstream, caplog):
    proxy = start_proxy(SOMA_CAPTURE="true", TARGET_API_KEY="sk-secret-1")
    proxy.chat()
    upstream.script(target=http_error(400, "Ada, sk-secret-1"))
    proxy.chat()
    assert [line["status"] for line in as_json(caplog)] == [200, 400]
    assert not re.search("Ada|sk-secret", caplog.text + json.dumps(as_json(caplog)))


def test_a_librarys_exception_is_logged_without_its_wording(caplog):
    logging.getLogger("waitress").error("Failed at %s", "/x", exc_info=ValueError("Ada"))
    (line,) = as_json(caplog)
    assert (line["message"], line["exception"]) == ("Failed at /x", "ValueError\n")
    record = logging.makeLogRecord({"msg": "Failed", "exc_info": caplog.records[0].exc_info})
    assert logs.TextFormatter().format(record) == "Failed\nValueError\n"


def test_a_fault_in_the_bookkeeping_does_not_lose_the_reply(proxy, caplog, monkeypatch):
    monkeypatch.setattr(Writer, "add", lambda *_: 1 / 0)
    assert proxy.chat().content == "Ada is 36."
    assert "unexpected ZeroDivisionError" in caplog.text


def test_the_id_and_the_trace_context_reach_every_call(judging, upstream):
    sent = {"x-request-id": "req-1", "traceparent": PARENT, "tracestate": "a=1,b=2"}
    assert judging.chat(sent).headers["X-Request-Id"] == "req-1"
    assert [sent.items() <= seen.headers.items() for seen in upstream.seen] == [True, True]


@pytest.mark.parametrize("given", ["", "a b status=200", "x" * 129, "é"])
def test_an_odd_request_id_is_replaced(proxy, upstream, given):
    made = proxy.chat({"X-Request-Id": given}).headers["X-Request-Id"]
    assert re.fullmatch("[0-9a-f]{16}", made)
    assert upstream.last("target").headers["x-request-id"] == made


@pytest.mark.parametrize(
    "parent", ["nonsense", PARENT.upper(), f"ff{PARENT[2:]}", PARENT.replace(TRACE, "0" * 32), f"{PARENT}-more"]
)
def test_an_invalid_traceparent_is_dropped_with_its_state(proxy, upstream, parent):
    assert proxy.chat({"traceparent": parent, "tracestate": "a=1"}).status == 200
    assert not {"traceparent", "tracestate"} & upstream.last("target").headers.keys()
