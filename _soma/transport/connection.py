"""urllib3's connections, changed so that a request's watch can end them at any point after the name is looked up."""

import errno
import os
import selectors
import socket
import time
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import urllib3
from urllib3 import exceptions
from urllib3.connection import HTTPSConnection

from _soma.transport.budget import overloaded
from _soma.transport.internals import BLOCK_BYTES, SelfDialling
from _soma.transport.watch import Watch

_LOOK_SECONDS = 0.05
_STALE_SECONDS = 1


@dataclass
class Attempt:
    watch: Watch
    silence: float
    reused_at: float | None = None
    """When it was sent, if that was on a connection that had served before."""

    def met_stale_connection(self) -> bool:
        """Whether its failure is that of a kept connection which the server was already closing."""
        return self.reused_at is not None and self.watch.elapsed() - self.reused_at < _STALE_SECONDS


current_attempt: ContextVar[Attempt] = ContextVar("attempt")


class Connection(SelfDialling):
    """Lends its socket to the watch of the request that is using it."""

    _watch: Watch | None = None
    _gathered: list[bytes] | None = None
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

    def dial(self, host: str) -> socket.socket:
        watch = self._watch = current_attempt.get().watch
        try:
            sock, self._spare = self._first_to_answer(host, watch)
        except (socket.gaierror, UnicodeError) as error:
            raise exceptions.NameResolutionError(self.host, self, socket.gaierror(str(error))) from None
        except TimeoutError:
            raise exceptions.ConnectTimeoutError from None
        except OSError as error:
            require_resources(error)
            raise exceptions.NewConnectionError(self, str(error)) from None
        self.sock = sock
        watch.attach(partial(self._abort, watch, self._spare))
        return sock

    def _first_to_answer(self, host: str, watch: Watch) -> tuple[socket.socket, socket.socket]:
        """Tries each of the host's addresses. Returns the socket and its spare."""
        family = urllib3.util.connection.allowed_gai_family()
        failure = OSError()
        for *kind, _, address in socket.getaddrinfo(host, self.port, family, socket.SOCK_STREAM):
            try:
                with ExitStack() as on_failure:
                    sock = on_failure.enter_context(socket.socket(*kind))
                    for option in self.socket_options or ():
                        sock.setsockopt(*option)
                    _connect(sock, address, cast(float, self.timeout), watch)
                    spare = sock.dup()
                    on_failure.pop_all()
                    return sock, spare
            except OSError as error:
                require_resources(error)
                failure = error
        raise failure

    def request(self, method: str, url: str, body: Any = None, *args: Any, **kwargs: Any) -> None:
        attempt = current_attempt.get()
        watch = self._watch = attempt.watch
        if self.sock is None:
            self.connect()
        if self.sock is self._used_socket:
            attempt.reused_at = watch.elapsed()
        self._used_socket = self.sock
        watch.attach(partial(self._abort, watch, self.sock))
        self.timeout = attempt.silence  # or the upload would have only the time allowed for connecting
        # The head and a short body go in one packet, which wakes the server once.
        parts = self._gathered = [] if body and len(body) < BLOCK_BYTES else None
        try:
            super().request(method, url, body, *args, **kwargs)
        finally:
            self._gathered = None
        if parts:
            self.send(b"".join(parts))

    def send(self, data: Any) -> None:
        if self._gathered is None:
            super().send(data)
        else:
            self._gathered.append(data)

    def _abort(self, watch: Watch, sock: Any) -> None:
        if self._watch is watch:  # otherwise it is back in the pool and serves another request
            with suppress(OSError):
                socket.socket.shutdown(getattr(sock, "socket", sock), socket.SHUT_RDWR)


class SecureConnection(Connection, HTTPSConnection):
    pass


def require_resources(error: BaseException) -> None:
    """Raises `overloaded` if a failure is this process's own want of descriptors, and so no fault of the server's."""
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        raise overloaded("has no file descriptors left (see `ulimit -n`)") from None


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
