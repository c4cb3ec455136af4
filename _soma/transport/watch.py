"""Time, hang-ups and keep-alives for requests whose own threads are blocked on a socket.

One watchdog thread looks after all of them. It ends a blocked call by shutting its socket, the only thing that does.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from _soma.errors import ClientGoneError, SomaError
from _soma.transport.budget import RequestMemory

_TICK_SECONDS = 0.05
_TICKS_A_SECOND = 4000
"""The limit for all the watches together: with many requests, each is looked at less often."""


class Watch:
    """Tracks one request's deadlines and client. `tick` runs on the watchdog's thread, the rest on the request's."""

    def __init__(self, hung_up: Callable[[], bool] = lambda: False, memory: RequestMemory | None = None) -> None:
        self.memory = memory or RequestMemory()
        self._started = time.monotonic()
        self._hung_up = hung_up
        self._lock = threading.Lock()
        self._gone = False
        self._deadline = float("inf")
        self._silence = self._stalls_at = float("inf")
        self._expired = ""
        """What the call in progress took too long over, once it has."""
        self._abort: Callable[[], None] | None = None
        self._beat: Callable[[], None] | None = None
        self._beat_seconds = self._next_beat = 0.0

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def beat_every(self, seconds: float, beat: Callable[[], None] | None) -> None:
        """Has the watchdog call `beat` at this interval. Once this returns, no earlier `beat` runs or is running."""
        with self._lock:
            self._beat, self._beat_seconds, self._next_beat = beat, seconds, self._started + seconds

    @contextmanager
    def call(self, seconds: float, silence: float = float("inf")) -> Iterator[None]:
        """Bounds one upstream call. `silence` is the longest that `expect_progress` waits."""
        self._expired, self._silence = "", silence
        self._deadline = time.monotonic() + seconds
        try:
            self.check()
            yield
        finally:
            with self._lock:
                self._abort, self._expired = None, ""
                self._deadline = self._stalls_at = float("inf")

    def attach(self, abort: Callable[[], None]) -> None:
        """Says how the call in progress can be ended."""
        self._abort = abort
        self.check()

    def shorten(self, seconds: float) -> None:
        self._deadline = min(self._deadline, time.monotonic() + seconds)

    def expect_progress(self, seconds: float | None = None) -> None:
        """Ends the call unless this is called again within its limit of silence, or within fewer `seconds`."""
        self._stalls_at = time.monotonic() + (min(seconds, self._silence) if seconds else self._silence)

    def excuse(self) -> None:
        """Lifts `expect_progress` while soma is not reading, as when it waits for a slow client."""
        self._stalls_at = float("inf")

    def check(self) -> None:
        """Raises if the call was ended. A shut socket reads as a clean end of input, so ask after every end."""
        if self._gone:
            raise ClientGoneError
        if self.memory.refusal:
            raise self.memory.refusal
        if self._expired:
            raise SomaError("target_timeout", f"The model server {self._expired}.")

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, _TICK_SECONDS))
            self.check()

    def tick(self, now: float) -> None:
        with self._lock:
            self._gone = self._gone or self._hung_up()
            if now >= self._deadline:
                self._expired = "did not finish in the time allowed for the call"
            elif now >= self._stalls_at:
                self._expired = "stopped making progress on its reply"
            if self._beat and now >= self._next_beat and not self._gone:
                self._next_beat = now + self._beat_seconds
                try:
                    self._beat()
                except ClientGoneError:
                    self._gone = True
            if self._abort and (self._gone or self._expired or self.memory.refusal):
                self._abort()
                self._abort = None


class Watchdog:
    """Ticks every watch, on a thread that starts with the first request, and so after any fork, and ends when idle."""

    def __init__(self) -> None:
        self._watches: set[Watch] = set()
        self._lock = threading.Lock()
        self._running = False

    @contextmanager
    def watching(self, watch: Watch) -> Iterator[Watch]:
        with self._lock:
            self._watches.add(watch)
            if not self._running:
                threading.Thread(target=self._run, name="soma-watchdog", daemon=True).start()
                self._running = True
        try:
            yield watch
        finally:
            watch.beat_every(0, None)
            with self._lock:
                self._watches.discard(watch)

    def _run(self) -> None:
        idle_ticks = 0
        while True:
            time.sleep(max(_TICK_SECONDS, len(self._watches) / _TICKS_A_SECOND))
            with self._lock:
                watches = list(self._watches)
                idle_ticks = 0 if watches else idle_ticks + 1
                if idle_ticks > 100:
                    self._running = False
                    return
            now = time.monotonic()
            for watch in watches:
                try:
                    watch.tick(now)
                except Exception as error:  # one request's trouble must not stop the clock for all
                    logging.getLogger("soma").error("watchdog: %s", type(error).__name__)
