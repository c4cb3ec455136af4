"""Limits the threads that use a store at once, so that a stuck store cannot hold all of them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from _soma.store.base import StoreError

SLOTS = 8
STALL_SECONDS = 2.0


class Limiter:
    """Admits `SLOTS` threads. Others wait, and fail once no operation has succeeded for `STALL_SECONDS`."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._in_use = 0
        self._last_progress = 0.0

    @contextmanager
    def slot(self, is_paid_for: bool = False) -> Iterator[None]:
        """Holds a slot for one operation. A write of a reply that `is_paid_for` is admitted even when none is free.

        Such writes stay few when the store is stuck: each request needed a slot to check it before calling its model.
        """
        with self._changed:
            if not self._in_use:
                self._last_progress = time.monotonic()
            while self._in_use >= SLOTS and not is_paid_for:
                seconds_left = self._last_progress + STALL_SECONDS - time.monotonic()
                if seconds_left <= 0:
                    raise StoreError("it is locked or too busy")
                self._changed.wait(seconds_left)
            self._in_use += 1
        try:
            yield
            self._last_progress = time.monotonic()
        finally:
            with self._changed:
                self._in_use -= 1
                self._changed.notify()
