"""One process's event loop: it accepts, reads requests, hands each to a thread, and drains when told to stop.

It stands in for waitress's own loop, which visits every connection on each turn and spins while a thread writes. Here
a turn costs only as much as the connections that are ready, and a request's thread wakes the loop only if it must.
"""

import selectors
import socket
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from wsgiref.types import WSGIApplication

from waitress.adjustments import Adjustments

from _soma.record import logs
from _soma.server.channel import Channel
from _soma.server.memory import Collector
from _soma.server.threads import Threads
from _soma.settings.config import Config
from _soma.transport.budget import Budget, overloaded

_SWEEP_SECONDS = 0.25
_SPARE_THREADS = 32
"""For health checks and for saying 503, when every slot is taken."""
_DRAIN_IDLE_SECONDS = 0.5
"""A connection that was just in use may have a request on the wire, which closing it would lose."""
_ABORT_SECONDS = 2


def connection_limit(config: Config) -> int:
    return 4 * config.max_concurrency + 100


class Loop:
    """The loop, and the `server` that waitress's classes expect. Other threads may call only `stop` and `review`."""

    def __init__(
        self,
        application: WSGIApplication,
        config: Config,
        listener: socket.socket,
        should_accept: Callable[[bool], bool] = lambda full: True,
    ) -> None:
        """`should_accept` is told whether this process is full, and says whether it should accept all the same."""
        self.application = application
        self.config = config
        self.adj = _adjustments(config)
        self.budget = Budget(config.max_buffered_bytes)
        self.server_name, self.effective_port = listener.getsockname()[:2]
        self.active_channels: dict[int, Channel] = {}
        self.draining = False
        self._listener = listener
        self._should_accept = should_accept
        self._accepting = False
        self._threads = Threads(config.max_concurrency + _SPARE_THREADS)
        self._selector = selectors.DefaultSelector()
        self._changed: deque[Channel] = deque()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._next_sweep = 0.0
        self._collector = Collector(self.budget)
        for sock in (listener, self._wake_reader, self._wake_writer):
            sock.setblocking(False)
        self._selector.register(self._wake_reader, selectors.EVENT_READ, self._review_changed)

    def run(self) -> None:
        """Serves until `stop`, and then until the requests in flight are answered."""
        self._pace_accepting()
        while not self.draining:
            self._turn()
        self._stop_listening()
        self._drain(self.config.drain_seconds)
        for channel in list(self.active_channels.values()):
            for memory in channel.memories:
                memory.refusal = overloaded("is shutting down, and SOMA_DRAIN_SECONDS have passed")
        self._drain(_ABORT_SECONDS)
        for channel in list(self.active_channels.values()):
            channel.handle_close()
        for resource in (self._selector, self._wake_reader, self._wake_writer):
            resource.close()

    def stop(self) -> None:
        """Begins the drain. It is safe in a signal handler."""
        self.draining = True
        self._wake()

    def review(self, channel: Channel) -> None:
        """Has the loop look again at what a channel is waiting for."""
        self._changed.append(channel)
        self._wake()

    def forget(self, channel: Channel) -> None:
        """Stops watching a channel. Call it before the socket closes, since its number may be reused at once."""
        if channel.watched and channel.socket:
            self._selector.unregister(channel.socket)
        channel.watched = 0

    def add_task(self, channel: Channel) -> None:
        self._threads.submit(channel.service)

    def pull_trigger(self) -> None:
        """Does nothing. waitress calls it after every request, but a channel calls `review` when the loop must wake."""

    def _turn(self) -> None:
        for key, events in self._selector.select(_SWEEP_SECONDS):
            if isinstance(channel := key.data, Channel):
                channel.handle(events)
                self._watch(channel)
            else:
                key.data()
        if time.monotonic() >= self._next_sweep:
            self._sweep()

    def _watch(self, channel: Channel) -> None:
        """Has the selector report what the channel now waits for."""
        with channel.outbuf_lock:
            if channel.socket and (wanted := channel.wanted) != channel.watched:
                self.forget(channel)
                if wanted:
                    self._selector.register(channel.socket, wanted, channel)
                    channel.watched = wanted
        if not channel.socket:
            self._pace_accepting()  # until they hear of the room, full workers take connections and refuse them

    def _wake(self) -> None:
        with suppress(OSError):  # a full pipe will wake the loop anyway
            self._wake_writer.send(b"!")

    def _review_changed(self) -> None:
        self._wake_reader.recv(4096)
        while self._changed:
            self._watch(self._changed.popleft())

    def _accept(self) -> bool:
        """Accepts one connection, and returns whether another may be waiting."""
        try:
            sock, address = self._listener.accept()
        except BlockingIOError:
            return False
        except ConnectionError:
            return True
        except OSError as error:
            logs.log.warning("Cannot accept a connection: %s.", error.strerror)
            self._set_accepting(False)  # until the next sweep, or this would spin
            return False
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._watch(Channel(self, sock, address))
        except OSError:  # on some systems, a client that has already left
            sock.close()
        self._pace_accepting()
        return True

    def _pace_accepting(self) -> None:
        count = len(self.active_channels)
        should_accept = self._should_accept(count >= self.config.max_concurrency or self.draining)
        self._set_accepting(should_accept and count < connection_limit(self.config) and not self.draining)

    def _set_accepting(self, accepting: bool) -> None:
        if accepting and not self._accepting:
            self._selector.register(self._listener, selectors.EVENT_READ, self._accept)
        elif self._accepting and not accepting:
            self._selector.unregister(self._listener)
        self._accepting = accepting

    def _sweep(self) -> None:
        self._next_sweep = time.monotonic() + _SWEEP_SECONDS
        now, idle_seconds = time.time(), _DRAIN_IDLE_SECONDS if self.draining else self.config.client_timeout
        for channel in list(self.active_channels.values()):
            if channel.has_timed_out(now, idle_seconds):
                channel.handle_close()
        self._pace_accepting()
        self._threads.pace_switching()
        self._collector.collect_if_due()

    def _stop_listening(self) -> None:
        """Closes the listener, after taking the connections that the kernel has already accepted."""
        self._set_accepting(False)
        for _ in range(connection_limit(self.config)):
            if not self._accept():
                break
        self._listener.close()

    def _drain(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (self.active_channels or self._threads.busy) and time.monotonic() < until:
            self._turn()


def _adjustments(config: Config) -> Adjustments:
    """waitress's settings. The budget bounds the buffers, so none spills content to disk or makes a writer wait."""
    return Adjustments(
        ident="soma",
        channel_request_lookahead=1,  # keeps reading during a request, which is how a hang-up is seen
        recv_bytes=65536,
        max_request_header_size=65536,
        max_request_body_size=config.max_request_bytes + 1,
        inbuf_overflow=sys.maxsize,
        outbuf_overflow=sys.maxsize,
        outbuf_high_watermark=sys.maxsize,
        log_socket_errors=False,
    )
