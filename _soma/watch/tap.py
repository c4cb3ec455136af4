"""Stands between a target's assembler and a door: passes on what the tail releases, for as long as a call runs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from _soma import task
from _soma.checks.base import Check
from _soma.completion import Ask, Json, Notes, reasoning_of, text_of, without
from _soma.conversation.view import Conversation
from _soma.doors.base import Piece, Progress
from _soma.settings.options import Options
from _soma.targets.base import Assembler
from _soma.watch.released import Released
from _soma.watch.tail import NoTail, Tail


def tap_for(ask: Ask, options: Options, own: Iterable[Check], show: Callable[[Progress], None]) -> "Tap | None":
    """None unless the request's text may go out live."""
    request = ask.chat
    if not request.get("stream") or (request.get("n") or 1) != 1:
        return None
    if options.mode == "observe":
        return Tap(lambda: NoTail(Conversation(request, ask.marks)), show)
    is_all_or_nothing = task.wants_json(request) or task.tool_choice(request).mode == "required"
    if options.stream != "live" or is_all_or_nothing or any(check.remedy in ("rewrite", "reject") for check in own):
        return None
    return Tap(lambda: Tail(Conversation(request, ask.marks)), show)


class Tap:
    """One request's. Until something has been released, each new call starts afresh."""

    def __init__(self, new_tail: Callable[[], Tail], show: Callable[[Progress], None]) -> None:
        self._new_tail = new_tail
        self._show = show
        self._tail: Tail | None = None
        self._protocol = ""
        self._length = self._parts = 0
        self._has_call = False

    @property
    def has_released(self) -> bool:
        return bool(self._tail and self._tail.has_released)

    @property
    def is_runaway(self) -> bool:
        """Whether the call should be ended now. One with a tool call in it runs on, since half a call is of no use."""
        return bool(self._tail and self._tail.has_looped) and not self._has_call

    def begin(self, protocol: str) -> None:
        self._tail, self._protocol, self._has_call = self._new_tail(), protocol, False

    def take(self, assembler: Assembler) -> None:
        """Call it after each feed."""
        tail, pieces = self._tail, []
        assert tail is not None
        # The event in which reasoning ends may hold the first text too, and in either order.
        for index, channel, text in sorted(assembler.deltas, key=lambda delta: delta[1] == "content"):
            self._has_call = self._has_call or channel.startswith(("arguments", "function_call"))
            if index == 0:
                pieces += tail.take(channel, text)
        # A block that has begun also means that the one before it is whole, with its signature.
        if pieces or (assembler.parts != self._parts and tail.has_released):
            self._parts = assembler.parts
            self._length += sum(len(text) for field, text in pieces if field == "content")
            joined = pieces if len(pieces) < 2 else _joined(pieces)
            self._show(Progress(joined, self._length, self._protocol, self._parts, lambda: self._sketch(assembler)))

    def released(self) -> Released:
        return self._tail.released() if self._tail else Released()

    def _sketch(self, assembler: Assembler) -> tuple[Json, Notes]:
        released, partial = self.released(), assembler.partial()
        written = partial["choices"][0]["message"]
        message = {"role": "assistant", "content": released.text, released.field: released.reasoning}
        # Once a think block has been parted from the text, the target's own blocks no longer show what goes out.
        is_as_written = text_of(written.get("content")).startswith(released.text) and (
            bool(reasoning_of(written)) or not released.reasoning
        )
        notes = replace(assembler.notes, native=assembler.partial_native() if is_as_written else None)
        return {**without(partial, "cost"), "choices": [{"index": 0, "message": message}]}, notes


def _joined(pieces: list[Piece]) -> list[Piece]:
    """What came in one read goes out in one event."""
    return [(field, "".join(text for _, text in run)) for field, run in groupby(pieces, itemgetter(0))]
