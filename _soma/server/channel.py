"""One client's connection. waitress parses and frames HTTP; these subclasses add soma's limits.

This is all that soma uses of waitress's private parts, and `python -m bench stock` shows what they are for.

No write ever blocks: what a client is not ready for waits in a buffer, which counts against the process's budget. A
request that is refused while its body is still coming is answered at once, by the app, and the rest is thrown away.
"""

import socket
import time
from contextlib import suppress
from importlib.metadata import version
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any, Protocol

from waitress import wasyncore
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.receiver import ChunkedReceiver
from waitress.task import WSGITask
from waitress.utilities import BadRequest, RequestEntityTooLarge

from _soma.settings.config import Config
from _soma.settings.declare import ConfigError
from _soma.transport import budget
from _soma.web.body import too_large

_LINGER_SECONDS = 10
_LONGEST_FRAMING = 65536
_FIRST_BYTE = b"H"
"""How every answer begins, as in `HTTP/1.1 200 OK`."""


class Host(Protocol):
    """What a channel needs of the loop that serves it."""

    adj: Adjustments
    config: Config
    budget: budget.Budget
    draining: bool

    def review(self, channel: "Channel") -> None: ...

    def forget(self, channel: "Channel") -> None: ...


class Request(HTTPRequestParser):
    """Parses one request, and stops reading it when it passes a limit."""

    def __init__(self, channel: "Channel") -> None:
        super().__init__(channel.adj)
        self.memory = budget.RequestMemory(channel.server.budget)
        self.is_answered = False
        """Whether any of its answer has been written."""
        self.sent_ahead = 0
        """How many bytes of its answer `_end_input` sent early, to learn whether the client is still there."""
        self._channel = channel

    def received(self, data: bytes) -> int:
        used = super().received(data)
        self.memory.hold(used)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error, self.memory.refusal = None, too_large(self._channel.server.config.max_request_bytes)
        elif self.chunked and self._framing_size() > _LONGEST_FRAMING:
            self.error, self.completed = BadRequest("A chunk's size line or the trailer is too long"), True
        if self.error or (self.memory.refusal and self.headers_finished):
            self.completed, self.expect_continue, self._channel.refused = True, False, True
            return len(data)
        return used

    def close(self) -> None:
        super().close()
        self.memory.release()

    def _framing_size(self) -> int:
        """The bytes of a chunk's size line and the trailer, which waitress would gather without limit."""
        receiver: Any = self.body_rcv
        return len(receiver.control_line) + len(receiver.trailer)


class AppTask(WSGITask):
    channel: "Channel"
    request: Request  # type: ignore[assignment]

    def get_environment(self) -> dict[str, Any]:
        environ = super().get_environment()
        environ[budget.ENVIRON_KEY] = self.request.memory
        environ["soma.unsent"] = lambda: self.channel.total_outbufs_len
        return environ

    def build_response_header(self) -> bytes:
        if self.channel.refused or self.channel.server.draining:
            self.set_close_on_finish()
        return super().build_response_header()

    def write(self, data: bytes) -> None:
        """Sends the head and the body in one packet, which wakes the client once."""
        parts = self.channel.gathered = []
        try:
            super().write(data)
        finally:
            self.channel.gathered = None
        self.channel.write_soon(b"".join(parts))


class Channel(HTTPChannel):
    server: Host  # type: ignore[assignment]
    request: Request | None
    requests: list[Request]
    task_class = AppTask

    gathered: list[bytes] | None = None
    watched = 0
    """The events that the loop is looking for. Compare it with `wanted` only under `outbuf_lock`."""
    refused = False
    """Whether a request was refused before its end. No later one can be parsed, so the connection must close."""

    def __init__(self, server: Host, sock: socket.socket, address: Any) -> None:
        super().__init__(server, sock, address, server.adj, map={})  # type: ignore[arg-type]
        self._unsent = budget.RequestMemory(server.budget)
        self._linger_until = float("inf")

    @property
    def memories(self) -> list[budget.RequestMemory]:
        return [request.memory for request in self.requests]

    @property
    def wanted(self) -> int:
        return (EVENT_READ if self.readable() else 0) | (EVENT_WRITE if self.writable() else 0)

    def handle(self, events: int) -> None:
        if events & EVENT_READ and self.connected:
            wasyncore.read(self)
        if events & EVENT_WRITE and self.connected:
            wasyncore.write(self)

    def readable(self) -> bool:
        return super().readable() and not any(request.sent_ahead for request in self.requests[:1])

    def handle_read(self) -> None:
        try:
            data = self.socket.recv(self.adj.recv_bytes) if self.socket else b""
        except BlockingIOError:
            return
        except OSError:
            self.handle_close()
            return
        if data:
            self.last_activity = time.time()
            self.received(data)
        else:
            self._end_input()

    def check_client_disconnected(self) -> bool:  # type: ignore[override]
        if (sock := self.socket) and any(request.sent_ahead for request in self.requests[:1]):
            with suppress(OSError):
                return bool(sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
        return not self.connected

    def parser_class(self, adj: object) -> Request:  # type: ignore[override]
        return Request(self)

    def received(self, data: bytes) -> bool:
        return not self.refused and super().received(data)

    def service(self) -> None:
        super().service()
        with self.outbuf_lock:
            if not self.connected:
                for unserved in self.memories:
                    unserved.release()
            elif self.wanted != self.watched:
                self.server.review(self)

    def write_soon(self, data: bytes) -> int:
        if self.gathered is not None:
            self.gathered.append(data)
            return len(data)
        with self.outbuf_lock:
            request = self.requests[0]
            rest = data if request.is_answered else data[request.sent_ahead :]
            request.is_answered = True
            if rest := rest[self._send_now(rest) :]:
                super().write_soon(rest)
                self._unsent.count(len(rest))
                self.server.review(self)
        return len(data)

    def handle_write(self) -> None:
        with self.outbuf_lock:
            self._flush_exception(self._flush_some)  # type: ignore[attr-defined]
            if self.connected and not self.total_outbufs_len:
                self.outbufs = [OverflowableBuffer(self.adj.outbuf_overflow)]  # a drained one keeps its memory
                self._unsent.release()
                if self.close_when_flushed:
                    self._finish()
        if self.will_close:
            self.handle_close()

    def handle_close(self) -> None:
        with self.outbuf_lock:
            self.server.forget(self)
            super().handle_close()
            self._unsent.release()
        if self.request:
            self.request.close()

    def has_timed_out(self, now: float, idle_seconds: float) -> bool:
        """Whether the client has kept soma waiting too long. Time that it spends waiting for a model is not counted."""
        quiet = now - self.last_activity
        if self.total_outbufs_len or (self.request and not self.requests):
            return quiet > self.server.config.client_timeout
        return not self.requests and (quiet > idle_seconds or now > self._linger_until)

    def _end_input(self) -> None:
        """Handles the end of the client's input, which is either a hang-up or a close of only its own half.

        The two look alike until something is sent. So a client that awaits an answer gets its first byte now, and if
        it has gone, its system resets the connection.
        """
        with self.outbuf_lock:
            if self.total_outbufs_len:
                return  # the end is read again once that has gone
            for request in self.requests[:1]:
                if not request.is_answered:
                    request.sent_ahead = self._send_now(_FIRST_BYTE)
                    if request.sent_ahead:
                        return
        self.handle_close()

    def _send_now(self, data: bytes) -> int:
        """Sends what the socket takes at once, and returns how much. The loop sends the rest, and meets any failure."""
        if self.socket and not self.total_outbufs_len:
            with suppress(OSError):
                self.last_activity = time.time()
                return self.socket.send(data)
        return 0

    def _finish(self) -> None:
        """Ends the connection after its last answer. With input unread it lingers, since a reset would lose that."""
        self.close_when_flushed = False
        if self.refused and self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                self._linger_until = time.time() + _LINGER_SECONDS
                return
        self.will_close = True


def require_known_waitress() -> None:
    """Raises if waitress lacks a name that is used here, since an override that never ran would lose a limit."""
    used = {
        HTTPChannel: "parser_class task_class received service write_soon readable writable handle_read handle_write "
        "handle_close check_client_disconnected _flush_exception _flush_some total_outbufs_len close_when_flushed "
        "will_close last_activity",
        HTTPRequestParser: "received close error completed expect_continue headers_finished chunked body_rcv",
        ChunkedReceiver: "control_line trailer",
        WSGITask: "get_environment build_response_header write set_close_on_finish",
    }
    for owner, names in used.items():
        if lost := [name for name in names.split() if not hasattr(owner, name)]:
            problem = f"waitress {version('waitress')}, which has no {owner.__name__}.{lost[0]}"
            raise ConfigError([f"This soma cannot work with {problem}: install waitress 3.0.2, or a later soma."])
