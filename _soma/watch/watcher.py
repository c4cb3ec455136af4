"""Reads every stream of a request as it comes, buffered or live, with no I/O of its own.

It tells when a reply has become a loop, so that the call can be ended. For a live client it also passes on what the
tail releases.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from _soma import task
from _soma.checks.base import Check
from _soma.completion import REASONING_FIELDS, Ask, Json, Notes, reasoning_of, text_of, without
from _soma.conversation.view import Conversation
from _soma.doors.base import Piece, Progress
from _soma.markup.loops.finder import LoopFinder, Place
from _soma.settings.options import Options
from _soma.targets.base import Assembler, Delta, join_text
from _soma.watch.released import Released
from _soma.watch.tail import Tail

Show = Callable[[Progress], None]

_BATCH_CHARS = 128
_CHANNEL, _TEXT = itemgetter(0, 1), itemgetter(2)
_PLACES: dict[str, Place] = {
    "content": "text",
    "refusal": "text",
    "arguments": "arguments",
    "argument_values": "arguments",
    "reasoning_details": "reasoning",
    **dict.fromkeys(REASONING_FIELDS, "reasoning"),
}
"""By a channel's first word. No other channel holds words."""


def may_go_live(request: Json, options: Options, own: Iterable[Check]) -> bool:
    if options.mode == "observe":
        return True
    is_all_or_nothing = task.wants_json(request) or task.tool_choice(request).mode == "required"
    may_be_changed = any(check.remedy in ("rewrite", "reject") for check in own)
    return options.stream == "live" and not (is_all_or_nothing or may_be_changed)


class Watcher:
    """Watches one request's streams. Call `begin` before each call, and `take` after each feed of its assembler."""

    def __init__(self) -> None:
        self.released = Released()
        self.show: Show | None = None
        """Where a first draft's text goes, if the client takes it live."""
        self.only_observes = False
        """In observe mode nothing is held back, and no call is ended."""
        self.is_live = False
        self.has_looped = False
        self._channels: dict[str, _Channel] = {}
        self._unread: list[Delta] = []
        self._protocol = ""
        self._parts = 0

    @property
    def worth_keeping(self) -> int | None:
        """How much of the text is worth delivering, if it is the text that looped."""
        finder = self._channels["content"].finder if "content" in self._channels else None
        return finder.loop.end if finder and finder.loop else None

    def begin(self, ask: Ask, protocol: str, is_retry: bool) -> bool:
        """Returns whether the call is one to watch. Of several choices, one that loops must not end the others."""
        if not ask.chat.get("stream") or (ask.chat.get("n") or 1) != 1:
            return False
        # soma's own feedback explains no repetition.
        asked = {**ask.chat, "messages": ask.chat["messages"][: -len(ask.feedback)]} if ask.feedback else ask.chat
        self._conversation = Conversation(asked, ask.marks)
        self._channels, self._unread, self._protocol, self._parts, self.has_looped = {}, [], protocol, 0, False
        self._calls_finder: LoopFinder | None = None
        self.is_live = self.show is not None and not is_retry
        self._tail = Tail(self._conversation, self.released, self.only_observes) if self.is_live else None
        return True

    def take(self, assembler: Assembler) -> None:
        deltas = assembler.deltas
        if not self.is_live:  # nobody is waiting, so tokens are taken several at a time
            self._unread += deltas
            if not deltas or len(self._unread) * len(deltas[-1][2]) < _BATCH_CHARS:
                return
            deltas, self._unread = self._unread, []
        pieces: list[Piece] = []
        for name, text in _by_channel(deltas):
            channel = self._channels.get(name) or self._open(name)
            text = channel.take(text)
            self.has_looped = self.has_looped or bool(channel.finder and channel.finder.loop)
            if self._tail and not self.has_looped:
                pieces += self._tail.take(name, channel.less_repeats(text) if name == "content" else text)
        # A block that has begun also means that the one before it is whole, with its signature.
        if self.show and (pieces or (self.is_live and assembler.parts != self._parts and self.released.has_gone)):
            self._parts = assembler.parts
            lengths = self.released.lengths
            self.show(Progress(pieces, lengths, self._protocol, self._parts, lambda: self._sketch(assembler)))

    def _open(self, name: str) -> "_Channel":
        kind = name.partition(".")[0]
        place = None if self.only_observes else _PLACES.get(kind)
        finder = LoopFinder(self._conversation, place) if place else None
        if kind == "arguments":  # all calls are read as one text
            finder = self._calls_finder = self._calls_finder or finder
        self._channels[name] = _Channel(finder)
        return self._channels[name]

    def _sketch(self, assembler: Assembler) -> tuple[Json, Notes]:
        released, partial = self.released, assembler.partial()
        written = partial["choices"][0]["message"]
        message = {"role": "assistant", "content": released.text, released.field: released.reasoning}
        # Once a think block has been parted from the text, the target's own blocks no longer show what goes out.
        is_as_written = text_of(written.get("content")).startswith(released.text) and (
            bool(reasoning_of(written)) or not released.reasoning
        )
        notes = replace(assembler.notes, native=assembler.partial_native() if is_as_written else None)
        return {**without(partial, "cost"), "choices": [{"index": 0, "message": message}]}, notes


class _Channel:
    """The text, the reasoning or one call's arguments."""

    def __init__(self, finder: LoopFinder | None) -> None:
        self.finder = finder
        self._half = ""
        self._repeats: list[str] = []

    def take(self, text: str) -> str:
        """Returns the whole characters: a server may send the two halves of an emoji in two events."""
        if self._half or not text.isascii():
            text = join_text([self._half, text])
            self._half = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
            text = text.removesuffix(self._half)
        if self.finder:
            self.finder.feed(text)
        return text

    def less_repeats(self, text: str) -> str:
        """Holds text back for as long as it may be the start of a loop, and then returns it with the next."""
        if self.finder and self.finder.is_repeating:
            self._repeats.append(text)
            return ""
        if self._repeats:
            text, self._repeats = "".join([*self._repeats, text]), []
        return text


def _by_channel(deltas: list[Delta]) -> list[Piece]:
    """Joins the deltas of one read into a piece for each channel, with the text last."""
    if len(deltas) == 1:
        return [deltas[0][1:]] if deltas[0][0] == 0 else []
    texts: dict[str, list[str]] = {}
    for (index, channel), run in groupby(deltas, _CHANNEL):
        if index == 0:
            texts.setdefault(channel, []).extend(map(_TEXT, run))
    if len(texts) > 1 and "content" in texts:  # the event in which reasoning ends may hold both, in either order
        texts["content"] = texts.pop("content")
    return [(channel, "".join(parts)) for channel, parts in texts.items()]
