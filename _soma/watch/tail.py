"""Decides, piece by piece, how much of a reply is safe to release. The rest is its tail.

Whatever the split, the released pieces are the start of what buffering would deliver for a good reply. Each piece costs
time in its own length and a bounded window, and never in the length of the whole.
"""

import regex

from _soma.completion import REASONING_FIELDS
from _soma.conversation.view import Conversation
from _soma.doors.base import Piece
from _soma.markup import channels
from _soma.markup.calls import REACH
from _soma.targets.base import join_text
from _soma.watch.hazards import Hazard, Risk, hazards_for
from _soma.watch.released import Released
from _soma.watch.repeats import Repeats
from _soma.watch.thought import Thought

_CLOSING_TAG = regex.compile("|".join(map(regex.escape, [*channels.TEMPLATE_BLOCKS.values(), channels.FINAL_HEADER])))


class Tail:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._thought, self._repeats = Thought(conversation), Repeats(conversation)
        self._hazards = [Hazard(_CLOSING_TAG, self._closing_tag), *hazards_for(conversation)]
        self._field = ""
        self._reasoning: list[str] = []
        self._text: list[str] = []
        self._halves = {"content": "", "reasoning": ""}
        self._before = self._held = ""
        self._passed = [0] * len(self._hazards)
        """For each hazard, how much of what is held it has let pass."""
        self._dropped = 0
        self._is_stuck = False
        self._waiting: list[str] = []

    @property
    def has_released(self) -> bool:
        return bool(self._text or self._reasoning)

    @property
    def has_looped(self) -> bool:
        return self._repeats.loop_end is not None

    def take(self, channel: str, text: str) -> list[Piece]:
        """The pieces that may go now, given the next of any channel."""
        if channel == "content":
            return self._take_content(self._whole_characters("content", text))
        if channel in REASONING_FIELDS and self._field in ("", channel) and not (self._text or self._held):
            self._field = channel
            return self._release_reasoning(self._whole_characters("reasoning", text))
        return []

    def released(self) -> Released:
        text = "".join(self._text)
        rest = self._held + ("" if self._thought.is_inside else self._thought.held + "".join(self._waiting))
        if self._repeats.loop_end is not None:
            rest = rest[: max(self._repeats.loop_end - self._dropped - len(text), 0)]
        return Released(text, "".join(self._reasoning), self._field or "reasoning_content", rest, self.has_looped)

    def _whole_characters(self, name: str, text: str) -> str:
        """A server may send the two halves of an emoji in two events."""
        if text.isascii() and not self._halves[name]:
            return text
        text = join_text([self._halves[name], text])
        self._halves[name] = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
        return text.removesuffix(self._halves[name])

    def _release_reasoning(self, text: str) -> list[Piece]:
        if not text:
            return []
        self._reasoning.append(text)
        return [(self._field or "reasoning_content", text)]

    def _take_content(self, piece: str) -> list[Piece]:
        if self._is_stuck or self._thought.is_stuck:
            self._repeats.is_repeating(piece)
            self._waiting.append(piece)
            return []
        thought, answer = self._thought.take(piece)
        if thought and self._field:  # the mend may join it to the server's own reasoning, or find it the same
            self._is_stuck = True
            self._held += answer
            return []
        return self._release_reasoning(thought) + (self._take_answer(answer) if answer else [])

    def _take_answer(self, piece: str) -> list[Piece]:
        self._held += piece
        if self._repeats.is_repeating(piece) or self.has_looped:
            return []
        end = self._safe_end()
        safe = self._held[:end].rstrip()  # a mend may take the blank before an end token too
        if not safe:
            return []
        self._text.append(safe)
        self._before, self._held = (self._before + safe)[-REACH:], self._held[len(safe) :]
        self._passed = [max(passed - len(safe), 0) for passed in self._passed]
        return [("content", safe)]

    def _safe_end(self) -> int:
        end = min([self._safe_from(number, hazard) for number, hazard in enumerate(self._hazards)])
        return 0 if self._is_stuck and not self._text else end  # while nothing has gone, every remedy is open

    def _safe_from(self, number: int, hazard: Hazard) -> int:
        """How much of what is held comes before the first opening that has not passed."""
        text, offset = self._before + self._held, len(self._before)
        for found in hazard.opening.finditer(text, offset + self._passed[number], partial=True):
            risk = Risk.UNDECIDED if found.partial else hazard.risk(text, *found.span())
            if risk is not Risk.PASSED:
                self._is_stuck = self._is_stuck or risk is Risk.REAL or (found.partial and len(found[0]) > REACH)
                return found.start() - offset
            self._passed[number] = found.end() - offset
        return len(self._held)

    def _closing_tag(self, text: str, start: int, end: int) -> Risk:
        """A tag that closes reasoning which was never opened. That reasoning has gone as text; the tag does not."""
        if not text[end:].strip():
            return Risk.UNDECIDED if len(text) - end < REACH else Risk.REAL
        self._hazards[0] = Hazard(_CLOSING_TAG, lambda *_: Risk.PASSED)  # only the first can be one
        # A server that sends reasoning in a field of its own has left none in the text.
        if self._field or channels.parted(self._conversation, "".join(self._text) + self._held) is None:
            return Risk.PASSED
        if not self._text:
            return Risk.REAL
        at, self._passed = start - len(self._before), [0] * len(self._hazards)
        self._held, self._dropped = self._held[:at] + self._held[at + end - start :], end - start
        return Risk.UNDECIDED


class NoTail(Tail):
    """For observe mode, which changes nothing and so has nothing to hold."""

    def _take_content(self, piece: str) -> list[Piece]:
        if not piece:
            return []
        self._text.append(piece)
        return [("content", piece)]
