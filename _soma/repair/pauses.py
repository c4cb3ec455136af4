"""Stops asking again where that never helps, as with a server that has no parser for its model's calls."""

import logging
import time
from collections.abc import Hashable

from _soma.checks.base import Check
from _soma.lru import Lru

FAILURES = 8
SECONDS = 300


class Pauses:
    """Counts failures in a row for each key. After a pause, one more failure renews it, and a success resets it."""

    def __init__(self) -> None:
        self._states: Lru[tuple[int, float]] = Lru(10_000)

    def is_paused(self, key: Hashable) -> bool:
        return self._state(key)[1] > time.monotonic()

    def succeeded(self, key: Hashable) -> None:
        self._states.put(key, (0, 0))

    def failed(self, key: Hashable, model: str, check: Check) -> None:
        failures = self._state(key)[0] + 1
        self._states.put(key, (failures, time.monotonic() + SECONDS if failures >= FAILURES else 0))
        if failures >= FAILURES:
            message = "Recovery from %s is paused for %d seconds for the model %r: it failed %d times in a row. %s"
            logging.getLogger("soma").warning(message, check.code, SECONDS, model, failures, check.pause_hint)

    def _state(self, key: Hashable) -> tuple[int, float]:
        """Its failures in a row, and when its pause ends."""
        return self._states.get(key) or (0, 0)
