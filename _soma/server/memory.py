"""When a serving process looks for garbage, and gives memory back to the system."""

import ctypes
import gc
import sys
import time

from _soma.transport.budget import Budget

_SECONDS_BETWEEN = 10


def tune_collector() -> None:
    """Has Python search each new object for cycles only once, and leaves older ones to the `Collector`.

    Modules and parsed JSON hold no garbage, and by default a long history has them searched again and again.
    """
    gc.freeze()
    gc.set_threshold(10_000, 1_000)


class Collector:
    """Collects garbage every few seconds, and sooner when much of the budget has been released.

    A failed request's buffers hang on its traceback, in a cycle. Python counts objects, not bytes, and would not hurry.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._due = time.monotonic() + _SECONDS_BETWEEN
        # glibc keeps the free pages between live ones unless it is asked for them.
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

    def collect_if_due(self) -> None:
        if self._budget.released > self._budget.limit / 8 or time.monotonic() >= self._due:
            self._budget.released, self._due = 0, time.monotonic() + _SECONDS_BETWEEN
            gc.collect()
            if self._trim:
                self._trim(ctypes.c_size_t(0))
