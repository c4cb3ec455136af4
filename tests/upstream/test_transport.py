"""Calls under TLS, on stale connections and through an HTTP proxy; interim replies and compressed bodies."""

import errno
import gzip
import itertools
import json
import socket
import ssl
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
import trustme
from urllib3.exceptions import ConnectTimeoutError, ReadTimeoutError

from _soma.errors import ClientGoneError, SomaError
from _soma.transport import client
from _soma.transport.watch import Watch, Watchdog
from _soma.wire.compressed import inflated
from tests.support.proxy import QUESTION, Answer, free_port
from tests.support.upstream import PASS, Raw, as_sse, chunk, says, sse

CHECKS = {"X-Soma-Mode": "checks"}
FINISHED = sse(chunk({"content": "Hi."}), chunk(finish="stop"))


@pytest.fixture
def behind_bytes(request, start_proxy):
    """Starts soma in front of a server that answers with exactly these bytes, head and all, and closes."""

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["content-length"]))
                self.wfile.write(reply)

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        request.addfinalizer(server.server_close)
        request.addfinalizer(server.shutdown)
        return start_proxy(TARGET_URL=f"http://127.0.0.1:{server.server_port}", TARGET_RETRIES=0, SOMA_MODE="checks")

    return start


@pytest.fixture
def secure(start_upstream, monkeypatch, tmp_path):
    """Starts a server with a certificate for this name, from an authority that soma trusts or not."""

    def start(name="127.0.0.1", trusted=True):
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        client._tls_context.cache_clear()
        return start_upstream(context).script(target=says("Hi."))

    yield start
    client._tls_context.cache_clear()


def test_a_trusted_server_answers(secure, start_proxy, stream):
    proxy = start_proxy(TARGET_URL=secure().url)
    assert [proxy.chat(CHECKS, stream=stream).content for _ in range(2)] == ["Hi."] * 2


@pytest.mark.parametrize("certificate", [{"trusted": False}, {"name": "other.example"}])
def test_a_bad_certificate_is_sent_nothing(secure, start_proxy, certificate):
    server = secure(**certificate)
    answer = start_proxy(TARGET_URL=server.url, TARGET_RETRIES=0).chat()
    assert (answer.error, server.seen) == ((502, "target_unreachable"), [])
    assert "TLS" in answer.body["error"]["message"]


@pytest.mark.parametrize("stall", [Raw(delay=20), Raw(sse(chunk({"content": "H"})), end="hang")])
def test_a_stalled_call_is_ended_under_tls_too(secure, start_proxy, stall):
    server = secure().script(target=stall)
    assert start_proxy(TARGET_URL=server.url, TARGET_TOTAL_TIMEOUT=1).chat().error == (504, "target_timeout")
    assert server.last("target").hung_up.wait(5)


def test_a_kept_connection_that_the_server_was_closing_is_dialled_again(start_proxy, upstream):
    def drop(seen):
        raise ConnectionResetError

    proxy = start_proxy(SOMA_MODE="repair", TARGET_RETRIES=0)
    upstream.script(target=[drop, says("Hi.")], classify=[drop, PASS])
    assert proxy.chat().error == (502, "target_unreachable")
    assert proxy.chat().verdict == ("pass",)
    assert upstream.stages == ["target", "target", "classify", "classify"]


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_environments_http_proxy_is_used(start_proxy, upstream, monkeypatch, scheme):
    url = f"http://127.0.0.1:{free_port()}/v1"
    proxy = start_proxy(TARGET_URL=url)
    monkeypatch.setenv("http_proxy", upstream.origin.replace("http://", scheme))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    upstream.script(target=says("Hi."))
    response = proxy.post("/v1/chat/completions", {"messages": QUESTION}, CHECKS, proxies={"http": ""})
    assert (Answer(response).content, upstream.seen[0].path) == ("Hi.", f"{url}/chat/completions")


@pytest.mark.parametrize("url", ["socks5://me:secret@127.0.0.1:{}", "ftp://127.0.0.1:{}", "http://:{}", "http://[:{}"])
def test_a_proxy_that_cannot_be_used_is_named_as_the_cause(proxy, upstream, monkeypatch, url):
    monkeypatch.setenv("http_proxy", url.format(free_port()))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    answer = Answer(proxy.post("/v1/chat/completions", {"messages": QUESTION}, proxies={"http": ""}))
    assert (answer.error, upstream.seen) == ((502, "target_unreachable"), [])
    assert ("SOCKS is not supported" in answer.response.text, "secret" in answer.response.text) == (True, False)


def test_certificates_that_cannot_be_read_are_named_as_the_cause(secure, start_proxy, tmp_path):
    proxy = start_proxy(TARGET_URL=secure().url, TARGET_RETRIES=0)
    (tmp_path / "ca.pem").unlink()
    assert "SSL_CERT_FILE cannot be read" in proxy.chat().body["error"]["message"]


@pytest.fixture(params=["connect", "handshake"])
def stalled(request):
    """A URL at which connecting never ends: nothing is accepted there, and for `connect` the queue is full too."""
    if request.param == "connect" and sys.platform != "linux":
        pytest.skip("other systems refuse a connection that their queue has no room for")
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener, socket.socket() as filler:
        if request.param == "connect":
            filler.connect(listener.getsockname())
        yield f"https://127.0.0.1:{listener.getsockname()[1]}/v1"


def open_call(url, watch, silence):
    request = client.Outgoing("POST", url, {}, b"{}")
    with Watchdog().watching(watch), client.Client(1).open(request, watch, client.Limits(silence, 60, 100)):
        pass


def test_a_hang_up_ends_a_call_that_is_still_connecting(stalled):
    client._tls_context()
    looks = itertools.count()
    with pytest.raises(ClientGoneError) as caught:
        open_call(stalled, Watch(lambda: next(looks) > 2), silence=60)
    assert not isinstance(caught.value.__context__, ConnectTimeoutError | ReadTimeoutError)


def test_each_address_of_a_name_is_tried(upstream, monkeypatch):
    ports = free_port(), int(upstream.origin.rpartition(":")[2])
    found = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port)) for port in ports]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)
    open_call(upstream.url, Watch(), silence=60)
    assert len(upstream.seen) == 1


def test_connecting_that_times_out_is_a_failed_connection(stalled):
    with pytest.raises(SomaError, match="connecting timed out") as caught:
        open_call(stalled, Watch(), silence=0.2)
    assert caught.value.code == "target_unreachable"


@pytest.mark.parametrize("interim", [b"100 Continue", b"102 Processing", b"103 Early Hints\r\nLink: </a>"])
def test_an_interim_reply_is_not_the_reply(behind_bytes, interim):
    proxy = behind_bytes(b"HTTP/1.1 %b\r\n\r\n" % interim * 2 + b"HTTP/1.1 200 OK\r\n\r\n" + FINISHED)
    assert proxy.chat().content == "Hi."


@pytest.mark.parametrize(("coding", "bits"), [(b"gzip", 31), (b"deflate", 15), (b"deflate", -15)])
def test_a_compressed_body_ends_only_where_its_compression_does(behind_bytes, coding, bits):
    packer = zlib.compressobj(wbits=bits)
    cut = b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\n\r\n" % coding
    cut += packer.compress(FINISHED) + packer.flush(zlib.Z_SYNC_FLUSH)
    assert behind_bytes(cut).chat().error == (502, "invalid_target_stream")
    assert behind_bytes(cut + packer.flush()).chat().content == "Hi."


def test_after_done_a_checksum_may_be_missing_but_not_wrong(start_proxy, upstream):
    proxy, headers = start_proxy(TARGET_RETRIES=0, SOMA_MODE="checks"), {"Content-Encoding": "gzip"}
    packed = gzip.compress(as_sse(says("Hi.")), compresslevel=0)
    damaged = [packed[:-8].replace(b"Hi.", b"Ho."), 0.02, packed[-8:]]
    upstream.script(target=[Raw(packed[:-8], headers=headers), Raw(damaged, headers=headers)])
    assert proxy.chat().content == "Hi."
    assert proxy.chat().error == (502, "invalid_target_stream")


@pytest.mark.parametrize("step", [1, 7, 1 << 20])
@pytest.mark.parametrize("size", [0, 65535, 65536, 65537, 300_000])
@pytest.mark.parametrize("bits", [31, -15])
def test_any_split_inflates_to_the_same_bytes_in_bounded_blocks(bits, size, step):
    packed = zlib.compress(b"a" * size, wbits=bits) + zlib.compress(b"b" * size, wbits=bits)
    blocks = list(inflated(packed[start : start + step] for start in range(0, len(packed), step)))
    assert b"".join(blocks) == b"a" * size + b"b" * size
    assert all(0 < len(block) <= 65536 for block in blocks)


def test_a_compressed_request_must_be_whole(proxy, upstream):
    def send(body):
        return Answer(requests.post(f"{proxy.url}/chat/completions", body, headers=headers))

    upstream.script(target=says("Hi."))
    packed, headers = gzip.compress(json.dumps({"messages": QUESTION}).encode()), {"Content-Encoding": "gzip", **CHECKS}
    assert (send(packed).content, send(packed[:-8]).error) == ("Hi.", (400, "invalid_request"))


@pytest.mark.parametrize("end", ["cut", "hang"])
def test_the_last_event_before_a_break_needs_no_blank_line(start_proxy, upstream, end):
    proxy = start_proxy(TARGET_RETRIES=0, TARGET_TIMEOUT=0.5, SOMA_MODE="checks")
    tails = (b"data: [DONE]", b'{"error": {"code": "busy"}}\n', sse(chunk({"refusal": "No."}))[:-1], b"data: [DO")
    upstream.script(target=[Raw(FINISHED + tail, end=end) for tail in tails])
    done, failed, declined, cut = (proxy.chat() for _ in tails)
    broken = (502, "invalid_target_stream") if end == "cut" else (504, "target_timeout")
    assert (done.content, failed.error) == ("Hi.", (502, "target_stream_error"))
    assert (declined.error, declined.verdict, cut.error, cut.verdict) == (broken, ("declined",), broken, ("error",))


@pytest.mark.parametrize("call", ["look-up", "dup"])
def test_a_want_of_descriptors_is_not_blamed_on_the_server(upstream, monkeypatch, call):
    def exhausted(*_):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(*((socket, "getaddrinfo") if call == "look-up" else (socket.socket, "dup")), exhausted)
    request = client.Outgoing("GET", upstream.url, {})
    with (
        pytest.raises(SomaError, match="descriptors") as raised,
        client.Client(1).open(request, Watch(), client.Limits(9, 9, 9)),
    ):
        pass
    assert (raised.value.status, raised.value.code) == (503, "overloaded")
