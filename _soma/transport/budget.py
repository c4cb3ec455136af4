"""Enforces SOMA_MAX_BUFFERED_BYTES: counts what each request holds in memory, and refuses one when the sum is over."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from _soma.errors import SomaError

ENVIRON_KEY = "soma.memory"
FREE_BYTES = 65536
"""What each request may hold without charge, so that large ones cannot shut out small ones."""


class Budget:
    """The bytes that all the requests of a process hold, beyond their free ones."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.held = 0
        self.released = 0
        """Bytes given back since the last garbage collection, and so perhaps not yet free."""
        self.readers: set[RequestMemory] = set()
        """The requests that are reading a reply, and so can be ended at once."""
        self.lock = threading.Lock()


class RequestMemory:
    """Counts one request's bytes against the budget. With no budget, as under another WSGI server, all is allowed."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.refusal: SomaError | None = None
        """Once set, the request must end with this error: it is over a limit, or the server is stopping."""
        self._budget = budget or Budget(float("inf"))
        self._size = 0
        self._charged = 0
        self._peak = 0

    @property
    def is_scarce(self) -> bool:
        """Whether enough of the budget is in use for an exact count to be worth its cost."""
        return self._budget.held > self._budget.limit / 8

    def hold(self, size: int) -> None:
        """Adds `size`, which may be negative. If that overdraws the budget, one request is refused.

        A request that is still arriving is itself the cheapest to lose. Of those with a reply under way, the largest
        makes the most room.
        """
        budget = self._budget
        self.count(size)
        if size > 0 and self._charged and budget.held > budget.limit:
            with budget.lock:
                if budget.held > budget.limit and not self.refusal:
                    rivals = budget.readers if self in budget.readers else ()
                    max((self, *rivals), key=lambda memory: memory._charged)._refuse()

    def count(self, size: int) -> None:
        """Adds bytes that cannot be refused, such as an answer that waits for its client."""
        self._size += size
        if self._charged or self._size > FREE_BYTES:
            with self._budget.lock:
                self._charge(0 if self.refusal else max(self._size - FREE_BYTES, 0))

    def release(self) -> None:
        self._size = 0
        if self._peak:
            with self._budget.lock:
                self._charge(0)
                self._budget.released += self._peak
                self._peak = 0

    @contextmanager
    def reading(self) -> Iterator["ReplyMemory"]:
        """Counts a reply while it is read. One that fails is thrown away, and so is its charge."""
        reply = ReplyMemory(self)
        with self._budget.lock:
            self._budget.readers.add(self)
        try:
            yield reply
        except BaseException:
            reply.recount(0)
            raise
        finally:
            with self._budget.lock:
                self._budget.readers.discard(self)

    def _refuse(self) -> None:
        """Refuses this request and drops its charge at once, so that no other is refused while it ends."""
        self.refusal = self.refusal or overloaded("is at SOMA_MAX_BUFFERED_BYTES")
        self._charge(0)

    def _charge(self, due: int) -> None:
        self._budget.held += due - self._charged
        self._charged, self._peak = due, max(self._peak, due)


class ReplyMemory:
    """Counts one reply's bytes. Most of a stream is framing, so when memory is scarce it measures what was kept."""

    def __init__(self, request: RequestMemory) -> None:
        self._request = request
        self._measured = 0
        self._read_since = 0

    def add(self, size: int, keeper: object = None) -> None:
        """Adds bytes that were just read. `keeper` is the object that holds all that was kept of the earlier ones."""
        # Measuring again only after half as much has been read keeps the total time linear.
        if keeper and self._read_since > max(self._measured, FREE_BYTES) / 2 and self._request.is_scarce:
            self.recount(_deep_size(keeper))
        self._read_since += size
        self._request.hold(size)

    def recount(self, size: int) -> None:
        self._request.hold(size - self._measured - self._read_since)
        self._measured, self._read_since = size, 0


def overloaded(state: str) -> SomaError:
    return SomaError("overloaded", f"soma {state}; try again shortly.", retry_after="1")


def _deep_size(root: object) -> int:
    """The bytes of an object and of all that it refers to. Classes and functions lead everywhere, and are skipped."""
    total, seen, level = 0, set[int](), [root]
    while fresh := {id(item): item for item in level if id(item) not in seen and not callable(item)}:
        seen.update(fresh)
        total += sum(map(sys.getsizeof, fresh.values()))
        level = gc.get_referents(*fresh.values())
    return total
