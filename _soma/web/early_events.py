"""What a stream gets before its answer: live text from the request's thread, and keep-alives from the watchdog's."""

import threading
from collections.abc import Callable

from _soma.doors.base import Door, Progress
from _soma.transport.watch import Watch
from _soma.web.early import EarlyStart

_PAUSE_SECONDS = 0.02


class EarlyEvents:
    def __init__(
        self, door: Door, chunk_chars: int, early: EarlyStart, watch: Watch, headers: Callable[[], dict[str, str]]
    ) -> None:
        self._door = door
        self._chunk_chars = chunk_chars
        self._early = early
        self._watch = watch
        self._headers = headers
        self._writing = threading.Lock()
        self._has_shown = False

    def show(self, progress: Progress) -> None:
        """Sends live text, and waits until the client has taken it, so that the target is read no faster."""
        with self._writing:
            if events := b"".join(self._door.live(progress, self._chunk_chars)):
                self._has_shown = True
                self._write(events)
        while self._early.is_backed_up():
            self._watch.sleep(_PAUSE_SECONDS)

    def keep_alive(self) -> None:
        """Sends a keep-alive unless text is flowing. It never waits, since one thread serves every request."""
        if self._writing.acquire(blocking=False):
            try:
                if not self._has_shown:
                    self._write(self._door.keep_alive())
                self._has_shown = False
            finally:
                self._writing.release()

    def _write(self, data: bytes) -> None:
        self._early.write(data, {} if self._early.started else self._headers())
