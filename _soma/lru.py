"""A bounded, thread-safe memory: the least recently used entries go first. A forked process starts with it empty."""

import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

V = TypeVar("V")


class Lru(Generic[V]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._start_empty()
        _all.add(self)

    def _start_empty(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()
        self._load = 0
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: V, weight: int = 1) -> None:
        with self._lock:
            self._load += weight - self._entries.pop(key, (value, 0))[1]
            self._entries[key] = value, weight
            while self._load > self._capacity:
                self._load -= self._entries.popitem(last=False)[1][1]

    def setdefault(self, key: Hashable, value: V, weight: int = 1) -> V:
        with self._lock:
            if (held := self.get(key)) is not None:
                return held
            self.put(key, value, weight)
            return value


def remembered(question: Callable[[str], bool]) -> Callable[[str], bool]:
    """Caches a test of long texts that come with every turn, such as instructions. It keeps hashes, not the texts."""
    answers: Lru[bool] = Lru(1024)

    def ask(text: str) -> bool:
        answer = answers.get(key := (len(text), hash(text)))
        return answers.setdefault(key, question(text)) if answer is None else answer

    return ask


_all: "weakref.WeakSet[Lru[Any]]" = weakref.WeakSet()


def _empty_all() -> None:
    """Empties every cache after a fork, since a thread that is gone may have held a lock or half made an entry."""
    for memory in _all:
        memory._start_empty()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_empty_all)
