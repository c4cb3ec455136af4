"""soma's own loop on a real socket: connections, the cap, the budget, clients that stall, and the drain."""

import gc
import json
import select
import socket
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse, IncompleteRead
from types import SimpleNamespace

import pytest

import soma
from _soma.server import threads
from _soma.server.loop import Loop
from _soma.server.start import listen
from _soma.transport.budget import FREE_BYTES
from _soma.wire.sse import Framer
from tests.support.proxy import PERSON, QUESTION, WEATHER, Proxy
from tests.support.upstream import NO, Raw, as_sse, call, calls, chunk, says, sse
from tests.support.waiting import until

MIB = 1 << 20
HEALTH = b"GET /healthz HTTP/1.1\r\n\r\n"


class Served(Proxy):
    def __init__(self, settings):
        self.config = soma.Config.from_env({name: str(value) for name, value in settings.items()})
        self.loop = Loop(soma.create_app(self.config), self.config, listen("127.0.0.1", 0))
        self.port = self.loop.effective_port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.thread = threading.Thread(target=self.loop.run, daemon=True)
        self.thread.start()
        self._clients = []

    def connect(self, data=b""):
        self._clients.append(client := socket.create_connection(("127.0.0.1", self.port), timeout=10))
        client.sendall(data)
        return client

    def close(self):
        for client in self._clients:
            client.close()
        self.loop.stop()
        self.thread.join(10)
        assert not self.thread.is_alive()
        assert self.loop.budget.held == 0


@pytest.fixture
def serve(request, upstream):
    def start(**settings):
        upstream.script(target=says("Hello."))
        served = Served({"TARGET_URL": upstream.url, "SOMA_MODE": "checks", **settings})
        request.addfinalizer(served.close)
        return served

    return start


@pytest.fixture
def held(upstream):
    """Called, it has the target keep its replies until the event that it returns is set."""
    release = threading.Event()

    def hold():
        upstream.script(target=lambda seen: release.wait(20) and says("Hello."))
        return release

    yield hold
    release.set()


def head(length, extra="", path="/v1/chat/completions"):
    return f"POST {path} HTTP/1.1\r\nContent-Length: {length}\r\n{extra}\r\n".encode()


def chat(**members):
    body = json.dumps({"model": "m", "messages": QUESTION, **members}).encode()
    return head(len(body)) + body


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response


def test_one_connection_carries_many_requests(serve, stream):
    client = serve().connect()
    for _ in range(20):
        client.sendall(chat(stream=stream))
        assert b"Hello." in answer(client).read()


def test_pipelined_requests_are_all_answered(serve):
    client = serve().connect(chat() * 3 + HEALTH.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
    data = client.makefile("rb").read()
    assert (data.count(b"Hello."), data.endswith(b'{"status":"ok"}')) == (3, True)


def test_a_client_that_asks_leave_to_send_gets_it(serve):
    body = chat().partition(b"\r\n\r\n")[2]
    client = serve().connect(head(len(body), "Expect: 100-continue\r\n"))
    assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(body)
    assert b"Hello." in answer(client).read()


def test_a_reply_larger_than_the_socket_takes_arrives_whole(serve, upstream):
    served, text = serve(), "0123456789abcdef" * MIB
    upstream.script(target=says(text))
    assert served.chat().content == text


def test_a_hang_up_cancels_the_call(serve, upstream):
    served = serve()
    upstream.script(target=Raw(end="hang"))
    with served.connect(chat()):
        until(lambda: upstream.seen)
    assert upstream.seen[0].hung_up.wait(10)


@pytest.mark.parametrize(("stream", "count"), [(True, 1), (False, 1), (False, 3)])
def test_a_client_that_closes_its_own_half_gets_every_answer(serve, upstream, stream, count):
    served = serve(SOMA_HEARTBEAT_SECONDS=0.1)
    upstream.script(target=lambda seen: time.sleep(0.25) or says("Hello."))
    client = served.connect(chat(stream=stream) * count)
    client.shutdown(socket.SHUT_WR)
    before, *answers = client.makefile("rb").read().split(b"HTTP/1.1 200 OK\r\n")
    assert (before, len(answers)) == (b"", count)
    assert all(b"Hello." in one and one.endswith(b"\r\n0\r\n\r\n" if stream else b"}") for one in answers)


def test_a_client_that_closes_its_half_and_later_hangs_up_is_let_go(serve, upstream):
    served = serve()
    upstream.script(target=Raw(end="hang"))
    with served.connect(chat()) as client:
        client.shutdown(socket.SHUT_WR)
        until(lambda: upstream.seen and select.select([client], [], [], 0)[0])
    assert upstream.seen[0].hung_up.wait(10)
    until(lambda: not served.loop.active_channels)


def test_past_the_cap_a_request_is_turned_away_and_health_is_still_told(serve, upstream, held):
    served, release = serve(SOMA_MAX_CONCURRENCY=2), held()
    waiting = [served.connect(chat()) for _ in range(2)]
    until(lambda: len(upstream.seen) == 2)
    refused = served.chat()
    assert (refused.error, refused.headers["Retry-After"]) == ((503, "overloaded"), "1")
    assert answer(served.connect(HEALTH)).status == 200
    release.set()
    assert [answer(client).status for client in waiting] == [200, 200]


@pytest.mark.parametrize("extra", ["", "Expect: 100-continue\r\n"])
@pytest.mark.parametrize(("path", "name"), [("/v1/chat/completions", "code"), ("/v1/messages", "type")])
def test_an_oversized_request_is_refused_before_its_body_in_the_callers_envelope(serve, path, name, extra):
    response = answer(serve().connect(head(10**12, extra, path)))
    assert (response.status, json.load(response)["error"][name]) == (413, "request_too_large")
    assert response.headers["Connection"] == "close"


def test_the_body_of_a_refused_request_is_never_read_as_another(serve, upstream):
    client = serve(SOMA_MAX_REQUEST_BYTES=1000).connect(head(1001) + chat())
    assert b"request_too_large" in answer(client).read()
    client.sendall(chat())
    assert (client.recv(100), upstream.seen) == (b"", [])


def test_a_request_of_exactly_the_limit_is_served(serve):
    served = serve(SOMA_MAX_REQUEST_BYTES=len(chat().partition(b"\r\n\r\n")[2]))
    assert answer(served.connect(chat())).status == 200


def test_an_endless_chunk_size_is_refused(serve):
    client = serve().connect(b"POST /v1/chat/completions HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + b"1" * MIB)
    assert answer(client).status == 400


def test_a_full_budget_refuses_large_requests_and_replies_but_not_small_ones(serve, upstream):
    served, large = serve(SOMA_MAX_BUFFERED_BYTES=MIB), "x" * (MIB // 2)
    with served.connect(head(2 * MIB) + b" " * MIB):
        until(lambda: served.loop.budget.held >= MIB - FREE_BYTES)
        assert served.chat(user=large).error == (503, "overloaded")
        assert served.chat().content == "Hello."
        upstream.script(target=says(large))
        assert served.chat().error == (503, "overloaded")
    until(lambda: served.loop.budget.held == 0)
    assert served.chat().content == large


def test_the_framing_of_long_streams_is_not_held_against_them(serve, upstream):
    served, words = serve(SOMA_MAX_BUFFERED_BYTES=2 * MIB), [f"w{number} " for number in range(2000)]
    events = [sse(chunk({"content": word}, system_fingerprint="x" * 1000)) for word in words]
    upstream.script(target=Raw([*events, 0.3, sse(chunk(finish="stop"), "[DONE]")]))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: served.chat(stream=True).content, range(4))) == ["".join(words)] * 4


def test_a_reply_that_was_cut_is_not_held_against_its_resend(serve, upstream):
    served, text = serve(SOMA_MAX_BUFFERED_BYTES=MIB), "x" * (3 * MIB // 4)
    upstream.script(target=[Raw(json.dumps(says(text)).encode()[:-9], end="cut"), says(text)])
    assert served.chat().content == text


def test_garbage_is_collected_once_much_has_been_released(serve, request):
    served = serve(SOMA_MAX_BUFFERED_BYTES=MIB)
    gc.disable()
    request.addfinalizer(gc.enable)
    cycle = threading.Event()
    cycle.itself, cycle = cycle, weakref.ref(cycle)
    assert served.chat(user="x" * (MIB // 2)).status == 200
    until(lambda: cycle() is None, seconds=5)


def test_a_failed_reply_is_freed_without_a_collection(serve, upstream, monkeypatch, request):
    served, framers = serve(), weakref.WeakSet()
    gc.disable()
    request.addfinalizer(gc.enable)
    feed = Framer.feed
    monkeypatch.setattr(Framer, "feed", lambda framer, data: framers.add(framer) or feed(framer, data))
    upstream.script(target=Raw(b"data: " + b"x" * 1000, end="cut"))
    assert served.chat().error == (502, "invalid_target_stream")
    assert not framers


def test_a_request_counts_for_what_it_takes_once_parsed(serve):
    served = serve(SOMA_MAX_BUFFERED_BYTES=MIB)
    assert served.chat(user="x" * 100_000).status == 200
    assert served.chat(user=[{}] * 25_000).error == (503, "overloaded")


def test_a_client_that_stops_reading_holds_no_slot_and_is_dropped(serve, upstream):
    served = serve(SOMA_CLIENT_TIMEOUT=0.5, SOMA_MAX_CONCURRENCY=1)
    upstream.script(target=[says("x" * (16 * MIB)), says("Hello.")])
    stalled = answer(served.connect(chat()))
    assert served.chat().content == "Hello."
    until(lambda: not served.loop.active_channels)
    with pytest.raises((IncompleteRead, ConnectionError)):
        stalled.read()


def test_idle_and_half_sent_connections_are_dropped_but_one_that_awaits_a_model_is_not(serve, held):
    served, release = serve(SOMA_CLIENT_TIMEOUT=0.2), held()
    waiting, idle, half_sent = served.connect(chat()), served.connect(), served.connect(chat()[:-1])
    assert (idle.recv(1), half_sent.recv(1)) == (b"", b"")
    release.set()
    assert answer(waiting).status == 200


def test_a_drain_finishes_what_has_begun_and_takes_nothing_new(serve, upstream, held):
    served, release = serve(SOMA_HEARTBEAT_SECONDS=0.02), held()
    streaming = answer(served.connect(chat(stream=True)))
    idle, uploading = served.connect(), served.connect(chat()[:-1])
    served.loop.stop()
    assert idle.recv(1) == b""
    with pytest.raises(ConnectionRefusedError):
        served.connect()
    uploading.sendall(b"}")
    release.set()
    assert streaming.read().endswith(b"data: [DONE]\n\n")
    last = answer(uploading)
    assert (last.status, last.headers["Connection"]) == (200, "close")
    served.thread.join(10)
    assert not served.thread.is_alive()


def test_when_a_drain_runs_out_the_client_is_told(serve, upstream, stream):
    served = serve(SOMA_DRAIN_SECONDS=0.05, SOMA_HEARTBEAT_SECONDS=0.02)
    upstream.script(target=Raw(as_sse(says("Hello."))[:50], end="hang"))
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(served.chat, stream=stream)
        until(lambda: upstream.seen)
        served.loop.stop()
    assert asked.result().error == (200 if stream else 503, "overloaded")
    assert upstream.stages == ["target"]


@pytest.mark.parametrize("stage", ["decline", "repair"])
@pytest.mark.parametrize("on_unrepairable", ["original", "error"])
def test_a_drain_that_ends_mid_repair_gives_the_draft_or_asks_for_another_try(serve, upstream, stage, on_unrepairable):
    served = serve(SOMA_DRAIN_SECONDS=0.05, SOMA_ON_UNREPAIRABLE=on_unrepairable)
    upstream.script(**{"target": says("Ada is 36."), "decline": NO, stage: Raw(end="hang")})
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(served.chat, response_format=PERSON)
        until(lambda: stage in upstream.stages)
        served.loop.stop()
    answered = asked.result()
    if (stage, on_unrepairable) == ("repair", "error"):
        assert answered.error == (503, "overloaded")
        assert (answered.headers["Retry-After"], answered.headers.get("X-Should-Retry")) == ("1", None)
    else:  # a draft that may be a decline always stands
        assert (answered.content, answered.report["outcome"]) == ("Ada is 36.", "unrepaired")


def test_a_drain_that_ends_the_recovery_of_a_broken_call_asks_for_another_try(serve, upstream):
    served = serve(SOMA_DRAIN_SECONDS=0.05)
    upstream.script(target=calls(call(arguments="{city: Oslo}")), retry=Raw(end="hang"))
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(served.chat, tools=[WEATHER])
        until(lambda: "retry" in upstream.stages)
        served.loop.stop()
    assert (asked.result().error, asked.result().headers.get("X-Should-Retry")) == ((503, "overloaded"), None)


def test_a_slow_question_about_one_draft_keeps_no_other_waiting(serve, upstream):
    served = serve()
    upstream.script(target=[says("Ada is 36."), says("I can't help with that.")], decline=Raw(end="hang"))
    with served.connect(chat(response_format=PERSON)):
        until(lambda: "decline" in upstream.stages)
        assert served.chat(response_format=PERSON).report["outcome"] == "declined"
        assert not upstream.last("decline").hung_up.is_set()


def test_threads_keep_to_their_limit_outlive_a_crash_and_end_when_idle(monkeypatch):
    monkeypatch.setattr(threads, "_IDLE_SECONDS", 0.01)
    pool, release, ran = threads.Threads(2), threading.Event(), []
    pool.submit(lambda: 1 / 0)
    for _ in range(5):
        pool.submit(lambda: release.wait(10) and ran.append(threading.current_thread()))
    release.set()
    until(lambda: len(ran) == 5 and not any(thread.is_alive() for thread in ran))
    assert len(set(ran)) <= 2
    assert not pool.busy


def test_the_switch_interval_grows_only_while_many_threads_work(monkeypatch):
    monkeypatch.setattr(threads, "_WAKES_A_SECOND", 10)
    pool, release, intervals = threads.Threads(5), threading.Event(), []
    monkeypatch.setattr(threads, "sys", SimpleNamespace(setswitchinterval=intervals.append))
    for _ in range(5):
        pool.submit(lambda: release.wait(10))
    pool.pace_switching()
    release.set()
    until(lambda: not pool.busy)
    pool.pace_switching()
    assert (max(intervals), intervals[-1]) == (0.5, threads._USUAL_INTERVAL)
