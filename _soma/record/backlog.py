"""Work that no request waits for: a bounded queue, and a thread that takes all of it at a time."""

import logging
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

_IDLE_SECONDS = 10
_all: "weakref.WeakSet[Backlog[Any]]" = weakref.WeakSet()


class Backlog(Generic[Item]):
    """Hands items to `handle` in batches, on a thread that exists only while there is work. A fork starts empty."""

    def __init__(self, name: str, handle: Callable[[list[Item]], None], gather_seconds: float = 0) -> None:
        """Items wait up to `gather_seconds`, since one batch costs far less than waking for each."""
        self._name = name
        self._handle = handle
        self._gather_seconds = gather_seconds
        self._reset()
        _all.add(self)

    def add(self, item: Item, share: float) -> bool:
        """Queues an item that takes this share of the backlog's room. Returns False if that much is not left."""
        with self._changed:
            taken = self._waiting_share + self._working_share
            if taken and taken + share > 1:
                return False
            self._waiting.append(item)
            self._waiting_share += share
            self._added += 1
            if self._waiting_share > 0.5:
                self._wanted = self._added
            if len(self._waiting) == 1 or self._wanted == self._added:
                self._wake()
            return True

    def flush(self, seconds: float) -> bool:
        """Waits until all that has been added is handled. Returns False if the time ran out first."""
        with self._changed:
            wanted = self._wanted = self._added
            if self._waiting:
                self._wake()
            if self._has_thread or not self._waiting:
                return self._changed.wait_for(lambda: self._handled >= wanted, seconds)
            batch = self._take()
        self._finish(batch)  # Python 3.12 starts no thread as it exits
        return True

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[Item] = []
        self._waiting_share = self._working_share = 0.0
        self._added = self._wanted = self._handled = 0
        self._has_thread = False

    def _wake(self) -> None:
        self._changed.notify_all()
        if not self._has_thread:
            with suppress(RuntimeError):  # with no thread to spare, the items wait for the next call
                threading.Thread(target=self._work, name=f"soma-{self._name}", daemon=True).start()
                self._has_thread = True

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                    self._has_thread = False
                    return
                self._changed.wait_for(lambda: self._wanted > self._handled, self._gather_seconds)
                batch = self._take()
            self._finish(batch)

    def _take(self) -> list[Item]:
        batch, self._waiting = self._waiting, []
        self._working_share, self._waiting_share = self._waiting_share, 0.0
        return batch

    def _finish(self, batch: list[Item]) -> None:
        try:
            self._handle(batch)
        except Exception:
            logging.getLogger("soma").exception("unexpected failure in the %s thread", self._name)
        with self._changed:
            self._handled += len(batch)
            self._working_share = 0.0
            self._changed.notify_all()
        batch.clear()


def _after_fork() -> None:
    for backlog in _all:
        backlog._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
