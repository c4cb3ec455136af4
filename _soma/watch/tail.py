"""Decides, piece by piece, how much of a reply is safe to release. The rest is its tail.

Whatever the split, the released pieces are the start of what buffering would deliver for a good reply. Each piece costs
time in its own length and a bounded window, and never in the length of the whole.
"""

import re

import regex

from _soma.completion import REASONING_FIELDS
from _soma.conversation.view import Conversation
from _soma.doors.base import Piece
from _soma.markup import channels
from _soma.markup.calls import REACH
from _soma.watch.hazards import Hazard, Risk, hazards_for
from _soma.watch.released import Released
from _soma.watch.thought import LONGEST_WAIT, Thought

_CLOSINGS = [*channels.TEMPLATE_BLOCKS.values(), channels.FINAL_HEADER]
_CLOSING_STARTS = "".join(sorted({tag[0] for tag in _CLOSINGS}))
_CLOSING_TAG = regex.compile("|".join(map(regex.escape, _CLOSINGS)))


class Tail:
    """Holds back what is not yet safe to send, and records the rest in `released`."""

    def __init__(self, conversation: Conversation, released: Released, holds_nothing: bool = False) -> None:
        self._conversation = conversation
        self._released = released
        self._holds_nothing = holds_nothing
        self._thought = Thought(conversation)
        closing = Hazard(_CLOSING_TAG, self._closing_tag, _CLOSING_STARTS)
        self._hazards = [closing, *hazards_for(conversation)]
        starts = [hazard.first_characters for hazard in self._hazards]
        self._may_need_holding = re.compile(rf"[{re.escape(''.join(starts))}]|\s\Z" if all(starts) else "")
        self._field = ""
        """The field in which the server sends its reasoning."""
        self._echo: str | None = None
        """The reasoning, for as long as the text may be a copy of it. None before the first text."""
        self._echoed = 0
        self._before = self._held = ""
        self._passed = [0] * len(self._hazards)
        """For each hazard, how much of what is held it has let pass."""
        self._is_stuck = False

    def take(self, channel: str, text: str) -> list[Piece]:
        """The pieces that may go now, given the next of any channel."""
        if channel == "content":
            return self._release("content", text) if self._holds_nothing else self._take_content(text)
        if channel in REASONING_FIELDS and self._field in ("", channel) and not (self._has_text or self._held):
            self._field = channel
            return self._release(channel, text)
        return []

    @property
    def _has_text(self) -> bool:
        return "content" in self._released.lengths

    def _release(self, field: str, text: str) -> list[Piece]:
        if not text:
            return []
        self._released.add(field, text)
        return [(field, text)]

    def _take_content(self, piece: str) -> list[Piece]:
        if self._echo != "" and piece:
            piece = self._less_echo(piece)
        if self._is_stuck or self._thought.is_stuck or not piece:
            return []
        thought, answer = self._thought.take(piece)
        if not self._thought.has_opened:
            return self._take_answer(answer)
        if self._field:  # the mend may join it to the server's own reasoning, or find it the same
            self._is_stuck = True
            return []
        pieces = self._release("reasoning_content", thought) + self._take_answer(answer)
        self._released.is_parted = self._released.has_gone
        return pieces

    def _less_echo(self, piece: str) -> str:
        """Holds text for as long as it only copies the reasoning, since a mend may then drop it."""
        echo = self._echo = self._echo or self._released.reasoning
        if echo.startswith(piece, self._echoed):
            self._echoed += len(piece)
            return ""
        self._echo = ""
        return echo[: self._echoed] + piece

    def _take_answer(self, piece: str) -> list[Piece]:
        if not (self._held or self._may_need_holding.search(piece)):
            self._before = (self._before + piece)[-REACH:]
            return self._release("content", piece)
        self._held += piece
        end = min([self._safe_from(number, hazard) for number, hazard in enumerate(self._hazards)])
        if self._is_stuck and not self._has_text:  # while nothing has gone, every remedy is open
            return []
        safe = self._held[:end].rstrip()  # a mend may take the blank before an end token too
        self._before, self._held = (self._before + safe)[-REACH:], self._held[len(safe) :]
        self._is_stuck = self._is_stuck or len(self._held) > LONGEST_WAIT
        if any(self._passed):
            self._passed = [max(passed - len(safe), 0) for passed in self._passed]
        return self._release("content", safe)

    def _safe_from(self, number: int, hazard: Hazard) -> int:
        """How much of what is held comes before the first opening that has not passed."""
        if hazard.first_characters and set(hazard.first_characters).isdisjoint(self._held):
            return len(self._held)
        text, offset = self._before + self._held, len(self._before)
        for found in hazard.opening.finditer(text, offset + self._passed[number], partial=True):
            risk = Risk.UNDECIDED if found.partial else hazard.risk(text, *found.span())
            if risk is not Risk.PASSED:
                self._is_stuck = self._is_stuck or risk is Risk.REAL or (found.partial and len(found[0]) > REACH)
                return found.start() - offset
            self._passed[number] = found.end() - offset
        return len(self._held)

    def _closing_tag(self, text: str, start: int, end: int) -> Risk:
        """The risk of a closing tag. If it ends reasoning that was never opened, all before it was no answer."""
        if not text[end:].strip():
            return Risk.UNDECIDED if len(text) - end < REACH else Risk.REAL
        self._hazards[0] = Hazard(_CLOSING_TAG, lambda *_: Risk.PASSED)  # only the first can be one
        # A server that sends reasoning in a field of its own has left none in the text.
        is_text = self._field or channels.parted(self._conversation, self._released.text + self._held) is None
        return Risk.PASSED if is_text else Risk.REAL
