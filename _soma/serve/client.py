"""The HTTP client: pooled, cancellable, and bounded in time and size. Its failures are translated here, once.

It keeps no cookies, reads no netrc and follows no redirects, since each of these would move one party's credential.
"""

import os
import selectors
import socket
import ssl
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from http.client import HTTPResponse
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3 import exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection

from _soma import __version__
from _soma.errors import SomaError
from _soma.serve.watch import Watch
from _soma.wire.chunked import Dechunker
from _soma.wire.compressed import CODINGS, inflated

BLOCK_BYTES = 65536
TRANSPORT_ERRORS = (exceptions.HTTPError, OSError)

_CONNECT_SECONDS = 10
_LOOK_SECONDS = 0.05
_STALE_SECONDS = 1
_REDIALS = 3
_FLOOD_BYTES = 1 << 20
_HEADERS = {"user-agent": f"soma/{__version__}", "accept-encoding": "identity"}
_POST_HEADERS = {**_HEADERS, "content-type": "application/json"}


@dataclass(frozen=True)
class Limits:
    silence: float
    seconds: float
    reply_bytes: int


class BrokenReplyError(Exception):
    """A body that could not be read to its end; the text says why."""


class CutReplyError(BrokenReplyError):
    """A body that only stopped short: there is nothing wrong with the part that came."""


@dataclass
class _Attempt:
    watch: Watch
    limits: Limits
    reused_at: float | None = None
    """When it was sent, if that was on a connection that had served before."""

    def met_stale_connection(self) -> bool:
        """Whether its failure is that of a kept connection which the server was already closing."""
        return self.reused_at is not None and self.watch.elapsed() - self.reused_at < _STALE_SECONDS


_attempt: ContextVar[_Attempt] = ContextVar("attempt")


class _Response(HTTPResponse):
    """http.client reads on past a 100, but takes a 102 or 103 for the reply, leaving the real one to the next call."""

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status < 200 else status, reason


class _Connection(HTTPConnection):
    """Lends its socket to the watch of the request that is using it."""

    response_class = _Response
    _watch: Watch | None = None
    _used_socket: object = None
    _spare: socket.socket | None = None
    """The socket while it connects, since TLS takes the first object over and returns another only when it is done."""

    def connect(self) -> None:
        try:
            super().connect()
        except TimeoutError:
            raise exceptions.ConnectTimeoutError from None  # urllib3 takes a stalled handshake for a slow reply
        finally:
            if self._spare:
                self._spare.close()

    def _new_conn(self) -> socket.socket:
        watch = self._watch = _attempt.get().watch
        try:
            sock = self._dial(watch)
        except (socket.gaierror, UnicodeError) as error:
            raise exceptions.NameResolutionError(self.host, self, socket.gaierror(str(error))) from None
        except TimeoutError:
            raise exceptions.ConnectTimeoutError from None
        except OSError as error:
            raise exceptions.NewConnectionError(self, str(error)) from None
        self.sock, self._spare = sock, sock.dup()
        watch.attach(partial(self._abort, watch, self._spare))
        return sock

    def _dial(self, watch: Watch) -> socket.socket:
        """Tries each of the host's addresses."""
        family = urllib3.util.connection.allowed_gai_family()
        failure = OSError()
        for *kind, _, address in socket.getaddrinfo(self._dns_host.strip("[]"), self.port, family, socket.SOCK_STREAM):
            try:
                with ExitStack() as on_failure:
                    sock = on_failure.enter_context(socket.socket(*kind))
                    for option in self.socket_options or ():
                        sock.setsockopt(*option)
                    _connect(sock, address, cast(float, self.timeout), watch)
                    on_failure.pop_all()
                    return sock
            except OSError as error:
                failure = error
        raise failure

    def request(self, *args: Any, **kwargs: Any) -> None:
        attempt = _attempt.get()
        watch = self._watch = attempt.watch
        if self.sock is None:
            self.connect()
        if self.sock is self._used_socket:
            attempt.reused_at = watch.elapsed()
        self._used_socket = self.sock
        watch.attach(partial(self._abort, watch, self.sock))
        self.timeout = attempt.limits.silence  # or the upload would have only the time allowed for connecting
        super().request(*args, **kwargs)

    def _abort(self, watch: Watch, sock: Any) -> None:
        if self._watch is watch:  # otherwise it is back in the pool and serves another request
            with suppress(OSError):
                socket.socket.shutdown(getattr(sock, "socket", sock), socket.SHUT_RDWR)


class _SecureConnection(_Connection, HTTPSConnection):
    pass


def _connect(sock: socket.socket, address: Any, seconds: float, watch: Watch) -> None:
    """Waits in short steps, because shutting a socket that is not yet connected ends the wait only on Linux."""
    until = time.monotonic() + seconds
    sock.setblocking(False)
    with suppress(BlockingIOError):
        sock.connect(address)
    with selectors.DefaultSelector() as selector:
        selector.register(sock, selectors.EVENT_WRITE)
        while not selector.select(_LOOK_SECONDS):
            watch.check()
            if time.monotonic() >= until:
                raise TimeoutError
    if code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
        raise OSError(code, os.strerror(code))
    sock.settimeout(seconds)


class Reply:
    def __init__(self, response: urllib3.BaseHTTPResponse, watch: Watch, limits: Limits) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self._response = response
        self._watch = watch
        self._limits = limits

    def blocks(self) -> Iterator[bytes]:
        """The decoded body as it arrives. It ends without an error only if the HTTP body did."""
        size = 0
        try:
            for block in read_blocks(self._response):
                size += len(block)
                if size > self._limits.reply_bytes:
                    raise BrokenReplyError(f"it is over SOMA_MAX_REPLY_BYTES ({self._limits.reply_bytes})")
                self._watch.lease.hold(len(block))
                self._watch.check()
                yield block
                if size > _FLOOD_BYTES and len(block) > BLOCK_BYTES // 8:
                    time.sleep(0.0001)  # a read that never waits takes the GIL back before another thread can
        except TRANSPORT_ERRORS as error:
            self._watch.check()
            if isinstance(error, exceptions.ReadTimeoutError | TimeoutError):
                raise _silent(self._limits) from None
            raise as_broken(error) from None
        self._watch.check()


class Client:
    def __init__(self, pool_size: int) -> None:
        self._adapter = HTTPAdapter(pool_connections=1000, pool_maxsize=pool_size)
        self._pools: dict[str, tuple[urllib3.HTTPConnectionPool, bool]] = {}

    @contextmanager
    def open(
        self, url: str, headers: dict[str, str], body: bytes | None, watch: Watch, limits: Limits
    ) -> Iterator[Reply]:
        """POSTs a JSON body, or GETs if there is none. A connection that was not read to its end is closed."""
        with watch.call(limits.seconds):
            response = self._send(url, headers, body, watch, limits)
            try:
                yield Reply(response, watch, limits)
            finally:
                response.close()
                response.release_conn()

    def _send(
        self, url: str, headers: dict[str, str], body: bytes | None, watch: Watch, limits: Limits
    ) -> urllib3.BaseHTTPResponse:
        """Some servers close a connection after each stream without saying so, just as the next call takes it."""
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}"
        redials = _REDIALS
        while True:
            attempt = _Attempt(watch, limits)
            try:
                return self._request(origin, url, headers, body, attempt)
            except TRANSPORT_ERRORS as error:
                watch.check()
                if isinstance(error, exceptions.ReadTimeoutError):
                    raise _silent(limits) from None
                if not (redials and attempt.met_stale_connection()):
                    raise _unreachable(origin, _describe_failure(error)) from None
                redials -= 1

    def _request(
        self, origin: str, url: str, headers: dict[str, str], body: bytes | None, attempt: _Attempt
    ) -> urllib3.BaseHTTPResponse:
        pool, through_proxy = self._pools.get(origin) or self._pools.setdefault(origin, self._new_pool(origin))
        limits = attempt.limits
        connect_seconds = min(_CONNECT_SECONDS, limits.seconds, limits.silence)
        token = _attempt.set(attempt)
        try:
            return pool.urlopen(
                "GET" if body is None else "POST",
                url if through_proxy else url[len(origin) :],
                body=body,
                headers=(_HEADERS if body is None else _POST_HEADERS) | headers,
                timeout=urllib3.Timeout(connect=connect_seconds, read=limits.silence),
                retries=False,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )
        finally:
            _attempt.reset(token)

    def _new_pool(self, origin: str) -> tuple[urllib3.HTTPConnectionPool, bool]:
        """requests chooses the pool, by the environment's proxy settings; calls then go straight to it."""
        request = requests.Request("GET", origin).prepare()
        proxies = requests.utils.get_environ_proxies(origin)
        if (proxy := requests.utils.select_proxy(origin, proxies)) and not _is_http_proxy(proxy):
            # Its URL may hold a password, so it is not repeated.
            cause = "the environment's proxy is not an http:// or https:// URL (SOCKS is not supported)"
            raise _unreachable(origin, f"{cause}; change HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, or add to NO_PROXY")
        pool = cast(urllib3.HTTPConnectionPool, self._adapter.get_connection_with_tls_context(request, True, proxies))
        is_secure = isinstance(pool, urllib3.HTTPSConnectionPool)
        pool.ConnectionCls = _SecureConnection if is_secure else _Connection
        if is_secure:
            try:
                pool.conn_kw["ssl_context"] = _tls_context()
            except OSError:
                cause = "the certificates in REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE or SSL_CERT_FILE cannot be read"
                raise _unreachable(origin, cause) from None
        return pool, not self._adapter.request_url(request, proxies).startswith("/")


def _is_http_proxy(url: str) -> bool:
    try:
        parts = urllib3.util.parse_url(url if "://" in url else f"http://{url}")
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.host)


def read_blocks(response: Any) -> Iterator[bytes]:
    """A urllib3 response's decoded bytes, each as soon as it has come."""
    coding = response.headers.get("content-encoding", "").strip().lower()
    if coding in CODINGS:
        return _inflate(_read_body(response, decode=False))
    return _read_body(response, decode=bool(coding))


def _inflate(blocks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from inflated(blocks)
    except zlib.error:
        raise exceptions.DecodeError from None
    except EOFError:
        raise exceptions.ProtocolError from None


def _read_body(response: Any, decode: bool) -> Iterator[bytes]:
    if not response.chunked:
        return iter(partial(response.read1, BLOCK_BYTES, decode_content=decode), b"")
    source = getattr(response, "_fp", None)
    is_untouched = isinstance(source, HTTPResponse) and source.fp and response.chunk_left is source.chunk_left is None
    if is_untouched and not decode:
        return _read_chunks(response, cast(HTTPResponse, source))
    return cast(Iterator[bytes], response.stream(BLOCK_BYTES, decode_content=decode))


def _read_chunks(response: Any, source: HTTPResponse) -> Iterator[bytes]:
    chunks, data = Dechunker(), b""
    # A read holds its buffer while it waits, so a slow stream gets a small one.
    while not chunks.done and (data := source.fp.read1(min(4 * len(data) + 1024, BLOCK_BYTES))):
        if block := chunks.feed(data):
            yield block
    if chunks.reusable:
        source.close()
        response.release_conn()
    if not chunks.whole:
        raise exceptions.ProtocolError("The body has no last chunk.")


def as_broken(error: Exception) -> BrokenReplyError:
    if isinstance(error, exceptions.DecodeError | requests.exceptions.ContentDecodingError):
        return BrokenReplyError("its compression is corrupt")
    return CutReplyError("the connection broke before its end marker ([DONE], or the end of the body)")


@cache
def _tls_context() -> ssl.SSLContext:
    """Shared, because loading the certificates costs more than the handshake."""
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
    bundle = bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH
    context = urllib3.util.create_urllib3_context()
    context.load_verify_locations(**{"capath" if Path(bundle).is_dir() else "cafile": bundle})
    return context


def _silent(limits: Limits) -> SomaError:
    return SomaError("target_timeout", f"The model server was silent for {limits.silence:.3g} seconds.")


def _unreachable(origin: str, cause: str) -> SomaError:
    return SomaError("target_unreachable", f"The model server at {origin} could not be reached: {cause}.")


def _describe_failure(error: Exception) -> str:
    causes = (
        (exceptions.NameResolutionError, "its name does not resolve"),
        (exceptions.NewConnectionError, "nothing accepts a connection there"),
        (exceptions.ConnectTimeoutError, "connecting timed out"),
        (exceptions.SSLError, "TLS failed (check the scheme, and REQUESTS_CA_BUNDLE for a private authority)"),
        (exceptions.ProxyError, "the HTTP proxy failed"),
    )
    return next((text for kind, text in causes if isinstance(error, kind)), "it closed the connection without a reply")
