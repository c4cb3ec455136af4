"""Writes a reply's blocks as events, one block after another, whether the reply is whole or still coming.

A live reply stops inside its last block. Whatever comes next, a later sketch or the answer, is first fitted to the
blocks that have gone, so that nothing is written twice, and then written from where the last write stopped.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

from _soma.completion import Json, text_of, without
from _soma.doors import carry
from _soma.doors.base import Piece, Progress, slices

_MOST_SKETCHES = 256
"""How often a live reply is rebuilt, which takes time in its whole length. Later text waits for the answer."""


@dataclass(frozen=True)
class Words:
    """Text that goes out in slices."""

    text: str
    event: Callable[[str], Json]
    is_live: bool = True
    """Whether it may go out before the reply is whole. A call's arguments and a refusal may not."""


Step = Json | Words


class BlockWriter(ABC):
    text_type: str
    """The type of the blocks that hold the answer. Any other block with words holds reasoning."""
    protocol: str

    def __init__(self) -> None:
        self._gone: list[Json] = []
        self._added: list[str] = []
        """Words that were sent in the last block, and that `_gone` does not hold yet."""
        self._open: Words | None = None
        """The part that new text can be appended to; None if the reply has begun a later one."""
        self.last_words: Words | None = None
        """The part in which the latest write stopped. The client holds it open."""
        self._parts = self._sketches = 0

    @abstractmethod
    def steps(self, index: int, block: Json) -> Iterator[Step]:
        """All of a block's events, with one live `Words` for each of its `holders`."""

    @abstractmethod
    def holders(self, block: Json) -> list[tuple[Json, str]]:
        """The places of a block's words, each as an object and the name of its member."""

    @abstractmethod
    def is_call(self, block: Json) -> bool:
        """Whether the client would act on a block, which therefore waits for the checks."""

    @property
    def is_live(self) -> bool:
        return self._sketches > 0

    def live(self, progress: Progress, sketch: Callable[[], list[Json]], size: int) -> Iterator[Json]:
        """The events for what was just released. `sketch` gives the blocks of the reply so far."""
        parts = progress.parts if progress.protocol == self.protocol else 0
        if self._open and parts == self._parts and all(map(self._is_open_to, progress.pieces)):
            text = "".join(text for _, text in progress.pieces)
            self._added.append(text)
            yield from map(self._open.event, slices(text, size))
        elif self._sketches < _MOST_SKETCHES:
            self._parts, self._sketches = parts, self._sketches + 1
            yield from self._advance(sketch(), progress.lengths.get("content", 0), size)
        else:
            self._open = None

    def rest(self, blocks: list[Json], size: int) -> Iterator[Json]:
        """The events that have not gone yet, of blocks that have been through `fitted`."""
        return _events(self._unwritten(blocks), size)

    def fitted(self, blocks: list[Json]) -> list[Json]:
        """Rearranges a reply's blocks so that they begin with those that have gone, and repeat none of their words."""
        if self._added:
            *earlier, last = self._written(self._gone[-1])
            self._gone[-1], self._added = self._worded(self._gone[-1], [*earlier, last + "".join(self._added)]), []
        head, rest = [], list(blocks)
        unmatched: dict[str, str] = {}
        """By type: the words that have gone in blocks which `blocks` does not continue."""
        for gone in self._gone:
            kind = gone["type"]
            place = next((place for place, block in enumerate(rest) if block["type"] == kind), None)
            if place is not None and kind not in unmatched and self._continues(gone, rest[place]):
                head.append(rest.pop(place) | ({"id": gone["id"]} if "id" in gone else {}))
            else:
                head.append(gone)
                unmatched[kind] = unmatched.get(kind, "") + "".join(self._words(gone))
        return head + list(self._beyond(rest, unmatched))

    def _is_open_to(self, piece: Piece) -> bool:
        """Whether a piece is of the last block's kind: answer, or reasoning."""
        return (piece[0] == "content") is (self._gone[-1]["type"] == self.text_type)

    def _advance(self, sketch: list[Json], length: int, size: int) -> Iterator[Json]:
        """Writes a sketch up to its last released word, and leaves that part open."""
        released = self._released(sketch, length)
        blocks = self.fitted(released)
        while blocks and not self._written(blocks[-1]):
            blocks.pop()
        if not blocks:
            return
        steps = self._unwritten(blocks)
        closing = len(self._words(blocks[-1])) - len(self._written(blocks[-1]))
        end, words = _live_words(steps)[-1 - closing]
        yield from _events(steps[: end + 1], size)
        is_at_the_end = sum(len(self.holders(block)) for block in sketch) == self._count_begun(released)
        self._gone, self._open = blocks, words if is_at_the_end else None
        self.last_words = words

    def _count_begun(self, blocks: list[Json]) -> int:
        """Counts the parts of these blocks, up to the last one that has words."""
        words = [text for block in blocks for text in self._words(block)]
        return max((count for count, text in enumerate(words, 1) if text), default=0)

    def _released(self, sketch: list[Json], length: int) -> list[Json]:
        """The blocks up to the first call, with their answer cut after `length` characters."""
        blocks = []
        for block in sketch:
            if self.is_call(block):
                break
            words, kept = self._words(block), []
            for text in words:
                if block["type"] == self.text_type:
                    kept.append(text[:length])
                    length -= len(kept[-1])
                else:  # half a character waits for its other half
                    kept.append(text[:-1] if "\ud800" <= text[-1:] <= "\udbff" else text)
            blocks.append(self._worded(block, kept))
            if kept != words:
                break
        return blocks

    def _unwritten(self, blocks: list[Json]) -> list[Step]:
        """The steps from where the last write stopped."""
        start = max(len(self._gone) - 1, 0)
        steps = [step for index in range(start, len(blocks)) for step in self.steps(index, blocks[index])]
        if not self._gone:
            return steps
        written = self._written(self._gone[-1])
        place, words = _live_words(steps)[len(written) - 1]
        return [replace(words, text=words.text[len(written[-1]) :]), *steps[place + 1 :]]

    def _continues(self, gone: Json, block: Json) -> bool:
        """Whether `block` is a later state of one that has gone."""
        is_open, words = gone is self._gone[-1], self._words(block)
        old, new = _signature(gone), _signature(block)
        if not _is_servers(new) and (_is_servers(old) or not (is_open or old == new)):
            return False
        if not is_open:
            return words == self._words(gone)
        *earlier, last = self._written(gone)
        at = len(earlier)
        is_same_part = self._deltas(block)[at : at + 1] == self._deltas(gone)[at : at + 1]
        return is_same_part and words[:at] == earlier and words[at].startswith(last)

    def _deltas(self, block: Json) -> list[Json]:
        """An empty delta for each part of a block, which identifies that part's kind and place."""
        return [words.event("") for _, words in _live_words([*self.steps(0, {**block, "id": ""})])]

    def _beyond(self, blocks: list[Json], gone: dict[str, str]) -> Iterator[Json]:
        """Takes the words that have gone off the start of the blocks.

        A block with no words left is dropped, unless it carries a token that the client still needs.
        """
        for block in blocks:
            kind, kept = block["type"], []
            if kind not in gone:
                yield block
                continue
            for text in self._words(block):
                is_continued = kind == self.text_type or text.startswith(gone[kind])
                kept.append(text[len(gone[kind]) :] if is_continued else "")
                gone[kind] = gone[kind][len(text) :]
            if any(kept) or carry.holds_anything(_signature(block)) or (kind == self.text_type and not kept):
                yield without(self._worded(block, kept), "id")

    def _words(self, block: Json) -> list[str]:
        return [text_of(holder.get(name)) for holder, name in self.holders(block)]

    def _written(self, block: Json) -> list[str]:
        """A block's words, without the empty parts at its end."""
        return self._words(block)[: self._count_begun([block])]

    def _worded(self, block: Json, words: list[str]) -> Json:
        """The block with these words in place of its own."""
        if words == self._words(block):
            return block
        copy = deepcopy(block)
        for (holder, name), text in zip(self.holders(copy), words, strict=False):
            holder[name] = text
        return copy


def _live_words(steps: list[Step]) -> list[tuple[int, Words]]:
    return [(place, step) for place, step in enumerate(steps) if isinstance(step, Words) and step.is_live]


def _events(steps: list[Step], size: int) -> Iterator[Json]:
    for step in steps:
        if isinstance(step, Words):
            yield from map(step.event, slices(step.text, size))
        else:
            yield step


def _signature(block: Json) -> str:
    return text_of(block.get("signature") or block.get("encrypted_content"))


def _is_servers(signature: str) -> bool:
    """Whether a signature is a model server's, and not a token of soma's."""
    return bool(signature) and not signature.startswith(carry.PREFIX)
