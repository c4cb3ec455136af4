"""What a store provides: responses by owner and id, and the history of requests. All of it expires.

A store opens on first use and again after a failure, and any thread or process may use it at any time. Its failures
are all `store_unavailable`, whose text names the cause and never the store's URL, which may hold a password.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from _soma.errors import SomaError

VERSION = 1
"""The version of the stored format. The history's tables and keys were added without changing it."""

WAIT_SECONDS = 5.0


class Record(NamedTuple):
    """One request in the history."""

    time: float
    expires: float
    shelf: str
    """Its group. Each group has its own size limit, so that one kind of request cannot push out another."""
    labels: bytes
    """What `Archive.find` searches."""
    summary: bytes
    content: bytes

    @property
    def size(self) -> int:
        """Roughly its stored bytes. Labels are also in an index, and each row has an overhead."""
        return 2 * len(self.labels) + len(self.summary) + len(self.content) + 100


class Tally(NamedTuple):
    """Amounts to add to the totals that a span of time has under a key."""

    span: str
    key: str
    amounts: Sequence[float]
    expires: float


class Archive(ABC):
    """The history of requests. A record's number is its time in microseconds, raised if need be to be unique."""

    @abstractmethod
    def add(self, records: Sequence[Record], tallies: Sequence[Tally], shelf_bytes: int) -> None:
        """Stores these, and deletes a few expired records and the oldest of any shelf that is now over its size."""

    @abstractmethod
    def find(self, after: int, before: int, needs: Sequence[Sequence[bytes]], limit: int) -> list[tuple[int, bytes]]:
        """Numbers and summaries between two numbers, newest first, whose labels hold one string of each need."""

    @abstractmethod
    def read(self, number: int) -> tuple[bytes, bytes] | None:
        """A record's summary and content."""

    @abstractmethod
    def totals(self, spans: Sequence[str]) -> list[tuple[str, str, bytes]]:
        """Each span and key with its amounts, as a JSON list."""


class Store(ABC):
    archive: Archive

    @property
    @abstractmethod
    def place(self) -> str:
        """Where it is, for the operator. It holds no password."""

    @abstractmethod
    def check(self) -> None:
        """Raises unless a response could be stored now."""

    @abstractmethod
    def put(self, owner: str, key: str, record: bytes) -> None:
        """Stores a record, and returns once it would outlive this process."""

    @abstractmethod
    def get(self, owner: str, key: str) -> bytes | None: ...

    @abstractmethod
    def delete(self, owner: str, key: str) -> bool:
        """Deletes a record, and returns whether there was one."""

    @abstractmethod
    def close(self) -> None:
        """Closes its connections. It never raises, and waits only briefly."""


class StoreError(SomaError):
    def __init__(self, cause: str) -> None:
        advice = "Requests with `store: false` still work."
        message = f"The response store (SOMA_STORE_URL) is unavailable: {cause}. {advice}"
        super().__init__("store_unavailable", message, status=503)
        self.cause = cause
