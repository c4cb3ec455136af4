"""Calls under TLS, on stale connections, and through an HTTP proxy."""

import ssl

import pytest
import trustme

from _soma.serve import client
from tests.support.proxy import QUESTION, Answer, free_port
from tests.support.upstream import PASS, Raw, chunk, says, sse

CHECKS = {"X-Soma-Mode": "checks"}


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

    proxy = start_proxy(TARGET_RETRIES=0)
    upstream.script(target=[drop, says("Hi.")], classify=[drop, PASS])
    assert proxy.chat().error == (502, "target_unreachable")
    assert proxy.chat().verdict == ("pass",)
    assert upstream.stages == ["target", "target", "classify", "classify"]


def test_the_environments_http_proxy_is_used(start_proxy, upstream, monkeypatch):
    url = f"http://127.0.0.1:{free_port()}/v1"
    proxy = start_proxy(TARGET_URL=url)
    monkeypatch.setenv("http_proxy", upstream.origin)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    upstream.script(target=says("Hi."))
    response = proxy.post("/v1/chat/completions", {"messages": QUESTION}, CHECKS, proxies={"http": ""})
    assert (Answer(response).content, upstream.seen[0].path) == ("Hi.", f"{url}/chat/completions")
