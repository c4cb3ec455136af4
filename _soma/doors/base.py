"""What a client protocol provides. One `Door` serves one request, so it may keep ids and sequence numbers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from _soma.completion import Ask, Json, Notes
from _soma.errors import SomaError
from _soma.report import Report, Result

Piece = tuple[str, str]
"""The field of a chat message, and text to add to it."""


@dataclass(slots=True)
class Progress:
    """The new text of a live reply, and the state of the reply so far."""

    pieces: list[Piece]
    """What was just released."""
    lengths: Mapping[str, int]
    """The characters released so far, by field. It is the watcher's own record, so it stays up to date."""
    protocol: str
    parts: int
    """How many blocks, items and parts the target has begun, in its own protocol."""
    sketch: Callable[[], tuple[Json, Notes]]
    """Builds the completion released so far. Its native form may hold more text, and calls."""


class Door(ABC):
    protocol: str
    """The target protocol whose bytes this door's clients can read as they are."""

    @abstractmethod
    def read(self, body: Json, headers: dict[str, str]) -> Ask:
        """Reads the client's request, or raises `invalid_request`. `chat["stream"]` says whether it wants events."""

    def can_relay(self, body: Json) -> bool:
        """Whether a target of the door's own protocol could answer this request with no help from soma."""
        return True

    def read_relayed(self, body: Json, headers: dict[str, str]) -> Ask:
        """Reads, for the checks, a request that was relayed and has already been answered."""
        return self.read(body, headers)

    @abstractmethod
    def live(self, progress: Progress, chunk_chars: int) -> Iterator[bytes]:
        """The events for text that goes out before its reply is whole."""

    @abstractmethod
    def answer(self, result: Result) -> Json:
        """The unstreamed answer. Its text and its reasoning must begin with any that went out live."""

    @abstractmethod
    def events(self, answer: Json, chunk_chars: int) -> Iterator[bytes]:
        """The events of an `answer`, less any that went out live."""

    @abstractmethod
    def keep_alive(self) -> bytes:
        """An event that keeps the stream open while the reply is not whole yet."""

    @abstractmethod
    def error(self, error: SomaError, report: Report) -> Json:
        """An error's body. Works before `read`, and after a `read` that failed."""

    @abstractmethod
    def error_event(self, error: SomaError, report: Report) -> bytes:
        """An error that ends a stream which has begun."""


def slices(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(0, len(text), size))
