"""What a target protocol provides: a request on the way out, and an assembler on the way in."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from _soma.completion import Ask, Json, Native, Notes
from _soma.endpoint import Credential, Endpoint
from _soma.errors import SomaError, StreamError
from _soma.targets.chat_options import merged
from _soma.targets.envelope import finish_reason, seal
from _soma.wire import sse, strict_json

Delta = tuple[int, str, str]
"""New text: the choice's index, the channel (a field's name, or `arguments.N` for call N) and the text.

A protocol that sends arguments value by value has their strings in `argument_values.N` until the call is whole.
"""


@dataclass(frozen=True)
class Reading:
    """How a reply is to be read."""

    max_depth: int = strict_json.MAX_DEPTH
    allow_bare_done: bool = False


class Assembler(ABC):
    """Turns a reply's bytes, SSE or one JSON body, into a chat-shaped completion, in linear time.

    Feed it bytes in any split, then call `finish`. Both raise nothing but `SomaError`.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.ended = False
        """Whether the protocol's end marker came: the connection may now break without harm."""
        self.finished = False
        """Whether the server has said why the reply ended, so that only its usage and its end marker are due."""
        self.deltas: list[Delta] = []
        self.steps = 0
        """Counts the progress that is in no delta, such as a call's name, a signature or a finish."""
        self.parts = 0
        """How many blocks, items and parts have begun, in a protocol that has a native form."""
        self.notes = Notes()
        """Whole once `finish` has returned."""
        self._framer = sse.Framer()
        self._held = bytearray()
        self._is_body: bool | None = None
        self._wrote_past_finish = False

    def feed(self, data: bytes) -> list[Delta]:
        """Reads more bytes, and returns the deltas that they completed."""
        self.deltas = []
        if self._is_body is None:
            data = self._sniff(data)
        if self._is_body:
            self._held += data
        elif self._is_body is not None:
            for name, payload in self._framer.feed(data):
                self.on_payload(name, payload)
        return self.deltas

    def finish(self) -> Json:
        """Returns the completion once the input has ended cleanly, or raises if it is not whole."""
        self.deltas = []
        if self._is_body:
            completion = self._read_held_body()
        else:
            self._read_last_event()
            completion = self.on_end()
        self.audit(completion)
        return completion

    def cut_short(self) -> Json:
        """Returns what has come so far as if the token limit had ended it, when soma stops reading."""
        completion = {**self.partial(), "object": "chat.completion"}
        completion["choices"] = [seal(choice, "length") for choice in completion["choices"]]
        self.audit(completion)
        return completion

    def audit(self, value: Json) -> None:
        try:
            strict_json.audit(value, self.reading.max_depth)
        except ValueError as error:
            raise self.fault(f"it holds bad JSON ({error})") from None

    def survives_break(self) -> bool:
        """Whether `finish` may still be called after the input broke off, because the end marker had come.

        The last event is read even without its blank line, since it may be that marker, an error or a decline.
        """
        if self.ended:
            return True
        try:
            if self._is_body:
                self._read_held_body()
            else:
                self._read_last_event()
        except SomaError as error:
            if isinstance(error, StreamError):
                raise
            self.finished = False
        return self.ended

    def survives_stall(self) -> bool:
        """Whether `finish` may still be called after the connection went silent."""
        self.ended = self.survives_break() or self.finished
        return self.ended

    def track_finish(self, is_finished: bool, has_written: bool) -> None:
        """Updates `finished` after an event. Once a server has written past a finish, no later one counts."""
        self._wrote_past_finish |= self.finished and has_written
        is_finished = is_finished and not self._wrote_past_finish
        self.steps += is_finished != self.finished
        self.finished = is_finished

    def discard(self) -> None:
        """Frees what was read, which an error's traceback would otherwise keep. Nothing may be called afterwards."""
        vars(self).clear()

    @abstractmethod
    def on_event(self, name: str, event: Json) -> None:
        """Takes one event that is not an error, appending its new text to `deltas`."""

    @abstractmethod
    def on_done(self) -> None:
        """Takes a `[DONE]` event."""

    @abstractmethod
    def on_end(self) -> Json:
        """Returns the completion of a stream that has no more events, or raises if it is not whole."""

    @abstractmethod
    def on_body(self, body: Any) -> Json:
        """Returns the completion of a reply that came as one JSON value."""

    @abstractmethod
    def partial(self) -> Json:
        """What has come so far, unvalidated, to find a decline or a cost in a stream that broke. Never raises."""

    def partial_native(self) -> Native | None:
        """What has come so far in the protocol's own form; None if no door speaks that protocol."""
        return None

    def on_payload(self, name: str, payload: bytes) -> None:
        """Takes one event before it is parsed."""
        self._dispatch(name, payload)

    def on_error(self, event: Json) -> None:  # noqa: B027 - optional
        """Sees an event that reports an error, just before that is raised."""

    def sealed(self, position: int, choice: Json, word: str) -> Json:
        """Finishes the choice at this position of the reply, given the server's own word for why it ended."""
        if finish_reason(word) is None:
            self.notes = replace(self.notes, unknown_finish=self.notes.unknown_finish | {position})
        return seal(choice, word)

    def fault(self, problem: str) -> SomaError:
        if self._is_body:
            return SomaError("invalid_target_response", f"The model server's reply is invalid: {problem}.")
        return SomaError("invalid_target_stream", f"The model server's stream is invalid: {problem}.")

    def typed(self, value: Any, kind: type, what: str) -> Any:
        """Returns a value if it has this JSON type, and raises if not. Null becomes the type's empty value."""
        if type(value) is kind:
            return value
        if value is None:
            return kind()
        raise self.fault(f"{what} has the wrong type")

    def _sniff(self, data: bytes) -> bytes:
        """Tells a JSON body from a stream by its first byte that is not blank, since servers mislabel both."""
        start = (bytes(self._held) + data).lstrip()
        self._held.clear()
        if sse.BOM.startswith(start):
            self._held += start
        elif start := start.removeprefix(sse.BOM).lstrip():
            self._is_body = start[:1] in b"{["
        return start

    def _dispatch(self, name: str, payload: bytes, last: bool = False) -> None:
        try:
            event = strict_json.parse(payload) if payload != sse.DONE else None
        except ValueError as error:
            if name != "error" and not payload.strip():
                return
            if name != "error" and payload.strip() != sse.DONE:
                raise (sse.cut_event() if last else self.fault(f"an event is bad JSON ({error})")) from None
            event = None
        if type(event) is dict:
            if name == "error" or _reports_error(event):
                self.on_error(event)
                raise StreamError(event)
            self.on_event(name, event)
        elif name == "error":
            raise StreamError({"message": payload.decode()})
        elif payload.strip() == sse.DONE:
            self.on_done()
        else:
            raise self.fault("an event is not a JSON object")

    def _read_last_event(self) -> None:
        for name, payload in self._framer.close():
            self._dispatch(name, payload, last=True)

    def _read_held_body(self) -> Json:
        try:
            body = strict_json.parse(bytes(self._held).removeprefix(sse.BOM))
        except ValueError as error:
            raise self.fault(f"it is bad JSON ({error})") from None
        self._held.clear()
        if isinstance(body, dict) and _reports_error(body):
            self.on_error(body)
            raise StreamError(body)
        return self.on_body(body)


def _reports_error(event: Json) -> bool:
    return event.get("error") is not None or event.get("object") == "error"


def join_text(fragments: list[str]) -> str:
    """Joins fragments, and with them the halves of a surrogate pair that came in two events."""
    text = "".join(fragments)
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


@dataclass(frozen=True)
class Outbound:
    url: str
    headers: dict[str, str]
    body: Json


@dataclass(frozen=True)
class Target:
    """One upstream protocol."""

    build: Callable[[Ask, Endpoint, Credential | None], Outbound]
    """Builds the request, or raises `invalid_request` for a feature that the protocol cannot express."""
    assembler: Callable[[Ask, Reading], Assembler]
    headers: Callable[[Ask, Endpoint, Credential | None], dict[str, str]]
    """The credential and the protocol's own headers, for any route."""
    reasoning_switches: Callable[[bool], Json] = lambda on: {"reasoning_effort": "medium" if on else "none"}
    """Members of a chat request that turn reasoning on or off; each may be dropped if the server rejects it."""
    list_models: Callable[[Json], Json] = lambda body: body
    """Adds OpenAI's `data` list to the body of its `/models` route."""
    next_models: Callable[[Json], dict[str, str]] = lambda body: {}
    """The query for the page of models after this one; empty if there is none."""
    with_members: Callable[[Json, Json], Json] = merged
    """Merges the operator's members into a request's body."""
    has_logprobs: bool = True
