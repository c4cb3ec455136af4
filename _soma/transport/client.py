"""The HTTP client: pooled, cancellable, and bounded in time and size. Its failures are translated here, once.

It keeps no cookies, reads no netrc and follows no redirects, since each of these would move one party's credential.
"""

import os
import ssl
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3 import exceptions

from _soma import __version__
from _soma.errors import SomaError
from _soma.transport.budget import ReplyMemory
from _soma.transport.connection import Attempt, Connection, SecureConnection, current_attempt, require_resources
from _soma.transport.internals import BLOCK_BYTES, chunks_in_bulk, require_known
from _soma.transport.watch import Watch
from _soma.wire.compressed import CODINGS, inflated

TRANSPORT_ERRORS = (exceptions.HTTPError, OSError)

_CONNECT_SECONDS = 10
_REDIALS = 3
_FLOOD_BYTES = 1 << 20
_NO_RETRIES = urllib3.Retry(total=False, redirect=False)
_HEADERS = {"user-agent": f"soma/{__version__}", "accept-encoding": "identity"}


@dataclass(frozen=True)
class Limits:
    silence: float
    seconds: float
    reply_bytes: int
    is_buffered: bool = True
    """Whether the caller keeps what it reads, which then counts against the process's budget."""


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None


class BrokenReplyError(Exception):
    """A body that could not be read to its end; the text says why."""


class CutReplyError(BrokenReplyError):
    """A body that only stopped short: there is nothing wrong with the part that came."""


class Reply:
    def __init__(self, response: urllib3.BaseHTTPResponse, watch: Watch, limits: Limits, share: ReplyMemory) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self._response = response
        self._watch = watch
        self._limits = limits
        self._share = share

    def blocks(self, keeper: object = None) -> Iterator[bytes]:
        """The decoded body as it arrives. It ends without an error only if the HTTP body did.

        A caller that keeps only part of it names the object that holds that part.
        """
        size = 0
        try:
            for block in read_blocks(self._response):
                size += len(block)
                if size > self._limits.reply_bytes:
                    raise BrokenReplyError(f"it is over SOMA_MAX_REPLY_BYTES ({self._limits.reply_bytes})")
                if self._limits.is_buffered:
                    self._share.add(len(block), keeper)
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
        require_known()
        self._adapter = HTTPAdapter(pool_connections=1000, pool_maxsize=pool_size)
        self._pools: dict[str, tuple[urllib3.HTTPConnectionPool, bool]] = {}
        self._making_pool = threading.Lock()

    def close(self) -> None:
        """Closes the idle connections."""
        pools, self._pools = self._pools, {}
        for pool, _ in pools.values():
            pool.close()
        self._adapter.close()

    @contextmanager
    def open(self, request: Outgoing, watch: Watch, limits: Limits) -> Iterator[Reply]:
        """A connection that was not read to its end is closed."""
        with watch.call(limits.seconds, limits.silence):
            response = self._send(request, watch, limits)
            try:
                with watch.memory.reading() as share:
                    yield Reply(response, watch, limits, share)
            finally:
                response.close()
                response.release_conn()

    def _send(self, request: Outgoing, watch: Watch, limits: Limits) -> urllib3.BaseHTTPResponse:
        """Some servers close a connection after each stream without saying so, just as the next call takes it."""
        parts = urlsplit(request.url)
        origin = f"{parts.scheme}://{parts.netloc}"
        redials = _REDIALS
        while True:
            attempt = Attempt(watch, limits.silence)
            try:
                return self._request(origin, request, limits, attempt)
            except TRANSPORT_ERRORS as error:
                watch.check()
                require_resources(error)
                if isinstance(error, exceptions.ReadTimeoutError):
                    raise _silent(limits) from None
                if not (redials and attempt.met_stale_connection()):
                    failure = _unreachable(origin, _describe_failure(error))
                    failure.unanswered = isinstance(error, exceptions.ProtocolError)
                    raise failure from None
                redials -= 1

    def _request(self, origin: str, request: Outgoing, limits: Limits, attempt: Attempt) -> urllib3.BaseHTTPResponse:
        pool, through_proxy = self._pools.get(origin) or self._first_pool(origin)
        connect_seconds = min(_CONNECT_SECONDS, limits.seconds, limits.silence)
        token = current_attempt.set(attempt)
        try:
            return pool.urlopen(
                request.method,
                request.url if through_proxy else request.url[len(origin) :],
                body=request.body,
                headers=_HEADERS | request.headers,
                timeout=urllib3.Timeout(connect=connect_seconds, read=limits.silence),
                retries=_NO_RETRIES,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )
        finally:
            current_attempt.reset(token)

    def _first_pool(self, origin: str) -> tuple[urllib3.HTTPConnectionPool, bool]:
        """Requests that come together wait for one of them to load the certificates."""
        with self._making_pool:
            return self._pools.get(origin) or self._pools.setdefault(origin, self._new_pool(origin))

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
        pool.ConnectionCls = SecureConnection if is_secure else Connection
        if is_secure:
            try:
                pool.conn_kw["ssl_context"] = _tls_context()
            except OSError as error:
                require_resources(error)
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
    if not decode and (blocks := chunks_in_bulk(response)):
        return blocks
    return cast(Iterator[bytes], response.stream(BLOCK_BYTES, decode_content=decode))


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
