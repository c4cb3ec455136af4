"""Which models are resting. One owner's failures rest a model for that owner alone."""

import time
from email.utils import parsedate_to_datetime

from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.lru import Lru

_LONGEST_REST_SECONDS = 3600


class Cooldowns:
    def __init__(self, failures: int, seconds: float) -> None:
        self._failures = failures
        self._seconds = seconds
        self._states: Lru[tuple[int, float]] = Lru(10_000)

    def is_resting(self, target: Endpoint, owner: object) -> bool:
        return self._state(target, owner)[1] > time.monotonic()

    def succeeded(self, target: Endpoint, owner: object) -> None:
        if self._state(target, owner)[0]:
            self._states.put((target, owner), (0, 0))

    def failed(self, target: Endpoint, owner: object, error: SomaError) -> None:
        failures = self._state(target, owner)[0] + 1
        rest = max(self._seconds if failures >= self._failures else 0, _seconds_asked(error.retry_after))
        self._states.put((target, owner), (failures, time.monotonic() + rest))

    def rest(self, target: Endpoint, owner: object) -> None:
        """Rests a model at once, after a failure that is sure to come again."""
        self._states.put((target, owner), (self._failures, time.monotonic() + self._seconds))

    def _state(self, target: Endpoint, owner: object) -> tuple[int, float]:
        """A model's failures in a row, and when its rest ends."""
        return self._states.get((target, owner)) or (0, 0)


def _seconds_asked(retry_after: str | None) -> float:
    """Reads `Retry-After`, which holds seconds or a date."""
    try:
        seconds = float(retry_after or 0)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(retry_after or "").timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0
    return min(seconds, _LONGEST_REST_SECONDS) if seconds > 0 else 0
