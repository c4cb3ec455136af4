"""Threads that start when there is work and end when there has been none, so that an idle process has few."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue

from _soma.record import logs

Job = Callable[[], None]

_IDLE_SECONDS = 10
_WAKES_A_SECOND = 20_000
_USUAL_INTERVAL = sys.getswitchinterval()


class Threads:
    """A pool that gives each job to the thread that was idle last: its memory is warm, and the others can end."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._count = 0
        self._idle: list[SimpleQueue[Job]] = []
        self._waiting: deque[Job] = deque()
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return self._count > len(self._idle)

    def pace_switching(self) -> None:
        """Lengthens Python's switch interval while many threads are busy.

        A thread that waits for the GIL wakes once in each interval, and a thousand would leave no CPU for work. The
        interval is otherwise kept short, since it is also how long a heavy request can keep another waiting.
        """
        sys.setswitchinterval(max(_USUAL_INTERVAL, (self._count - len(self._idle)) / _WAKES_A_SECOND))

    def submit(self, job: Job) -> None:
        with self._lock:
            if self._idle:
                self._idle.pop().put(job)
                return
            self._waiting.append(job)
            if self._count >= self._limit:
                return
            self._count += 1
        try:
            threading.Thread(target=self._work, name="soma-request", daemon=True).start()
        except RuntimeError:
            logs.log.warning("The system has no thread to spare, so a request waits for one.")
            with self._lock:
                self._count -= 1

    def _work(self) -> None:
        inbox: SimpleQueue[Job] = SimpleQueue()
        while job := self._next_job(inbox):
            try:
                job()
            except Exception as error:
                logs.crash("-", error)

    def _next_job(self, inbox: SimpleQueue[Job]) -> Job | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            self._idle.append(inbox)
        try:
            return inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            with self._lock:
                if not inbox.empty():  # a job came just as the wait ended
                    return inbox.get()
                self._idle.remove(inbox)
                self._count -= 1
                return None
