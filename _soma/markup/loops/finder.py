"""Finds a loop in one text of a reply. Feed it the text in any split: the verdict is the same, and the time linear.

It looks back at fixed steps. How long a repetition may run depends on what repeats, and where: prose soon becomes a
loop, while the rows of a table or a file may well be equal.
"""

import math
import re
from dataclasses import dataclass
from typing import Literal

from _soma.conversation.blocks import BlockParser, blocks_in
from _soma.conversation.view import Conversation
from _soma.lazy import cached_property
from _soma.markup.loops import drift
from _soma.markup.loops.allowance import Allowance

Place = Literal["text", "reasoning", "arguments"]
Limit = tuple[tuple[int, int], ...]
"""A repetition is a loop once it has the rounds and the characters of any one pair."""

_PROSE: Limit = ((8, 400), (4, 1900))
_THOUGHT: Limit = ((8, 1200), (4, 1900))
_DATA: Limit = ((8, 1900),)
_SENTENCES_IN_A_FILE: Limit = ((65, 1900), (16, 16_000))
_ROWS: Limit = ((130, 1900), (65, 8000))
_FIGURES_IN_A_FILE: Limit = ((65, 8000),)

_STEP = 128
_ECHO = 16
_LONGEST_UNIT = 2000
_LEAST_RUN = 256
_MEMORY = 2 * _LONGEST_UNIT + 4 * _STEP

_LETTER = re.compile(r"[^\W\d_]")
_NOT_PROSE = re.compile(r'[|=;{}<>\t☐□]|__|\[ ?\]|,[^\s\d]|",|\.{4}|: *\n|\w\(')
_SENTENCE = re.compile(r"[^\W\d][.!?](?!\w)|[。！？]|(?:[^\W\d]+,? ){4}[^\W\d]")


@dataclass(frozen=True)
class Loop:
    start: int
    unit: str
    """Empty if the wording drifts."""
    end: int
    """The text beyond this is not worth delivering."""

    def said_once(self, text: str) -> str:
        """The text with one round in place of all the equal ones."""
        after = self.start
        while self.unit and text.startswith(self.unit, after):
            after += len(self.unit)
        return text[: self.start] + self.unit + text[after:]


class LoopFinder:
    def __init__(self, conversation: Conversation, place: Place) -> None:
        self.loop: Loop | None = None
        self._conversation = conversation
        self._place = place
        self._recent = self._opening = ""
        self._length = 0
        self._next_look = 3 * _STEP
        self._unparsed: list[str] = []
        self._start, self._unit = 0, ""
        """The start and the first round of the exact repetition that the text is in."""
        self._fatal_span: float | None = None
        """The length at which that repetition becomes a loop. None until it is long enough to work that out."""
        self._is_tolerated = self._has_tolerated = False

    @property
    def is_repeating(self) -> bool:
        """Whether the text ends by saying again what it has just said, so that a loop may be beginning."""
        recent = self._recent
        is_echo = len(recent) > _ECHO and recent.find(recent[-_ECHO:], -_LONGEST_UNIT - _ECHO, -1) >= 0
        return is_echo and not self._is_tolerated

    def feed(self, piece: str) -> None:
        at = 0
        while len(piece) - at >= (due := self._next_look - self._length) and not self.loop:
            part = piece[at : (at := at + due)]
            self._unparsed.append(part)
            self._recent = (self._recent + part)[-_MEMORY:]
            self._length, self._next_look = self._next_look, self._next_look + _STEP
            self._look()
        if not self.loop:
            self._unparsed.append(piece[at:])
            self._recent += piece[at:]
            self._length += len(piece) - at

    def _look(self) -> None:
        recent, period = self._recent, len(self._unit)
        self._opening = self._opening or recent.lstrip()[:1]
        if not (period and recent.endswith(recent[-_STEP - period : -period])):
            self._fatal_span, self._is_tolerated = None, False
            self._start, self._unit = self._run_at_the_end()
        if self._unit:
            self._weigh_run()
        elif self._length >= drift.WINDOW and self._length % (2 * _STEP) == 0:
            self._weigh_drift(recent[-drift.WINDOW :])

    def _run_at_the_end(self) -> tuple[int, str]:
        """Where the exact repetition that ends the text starts, and its first round."""
        recent, size = self._recent, len(self._recent)
        probe, before = recent[-2 * _ECHO :], size - 1
        for _ in range(4):  # a unit may hold the probe more than once
            if (found := recent.rfind(probe, max(size - _LONGEST_UNIT - len(probe), 0), before)) < 0:
                break
            period, before = size - len(probe) - found, found + len(probe) - 1
            start = size - max(2 * period, _LEAST_RUN)
            if start >= 0 and recent.startswith(recent[start + period :], start):
                while start and recent[start - 1] == recent[start - 1 + period]:
                    start -= 1
                return self._length - size + start, recent[start : start + period]
        return 0, ""

    def _weigh_run(self) -> None:
        unit, span = self._unit, self._length - self._start
        if self._fatal_span is None:
            if span < _span_of(_PROSE, unit):
                return
            limit = self._limit_for(unit)
            is_prose = limit in (_PROSE, _THOUGHT)
            # A run of letters may be the zeros of a file in base64, of any length.
            is_encoded = unit.isascii() and unit.isalnum() and not (unit.isdigit() and self._is_json)
            allowed = math.inf if is_encoded else len(unit) * self._allowance.rounds(unit, is_row=not is_prose)
            self._fatal_span = max(_span_of(limit, unit), allowed)
            self._is_tolerated = self._fatal_span > _span_of(_PROSE, unit)
            self._has_tolerated |= self._is_tolerated
        if span >= self._fatal_span:
            # A live client has all that was tolerated, and the start of the second round.
            end = self._length if self._has_tolerated else self._start + len(unit) + _ECHO
            self.loop = Loop(self._start, unit, end)

    def _limit_for(self, unit: str) -> Limit:
        line = (unit * 2).replace("\\n", "\n") if self._is_json else unit * 2
        has_lines, has_words = "\n" in line, bool(_LETTER.search(line))
        is_prose = has_words and not _NOT_PROSE.search(line) and (not has_lines or bool(_SENTENCE.search(line)))
        if self._is_in_file(self._start + len(unit), has_lines):
            return _SENTENCES_IN_A_FILE if is_prose else _ROWS if has_words else _FIGURES_IN_A_FILE
        if self._is_json:
            is_row = has_lines and "\n" not in unit and not is_prose and bool(line.strip())
            return _ROWS if is_row or (not is_prose and self._allowance.wants_blanks) else _DATA
        if is_prose and not (has_lines and self._place == "text" and self._allowance.wants_blanks):
            return _THOUGHT if self._place == "reasoning" else _PROSE
        return _ROWS if has_lines and line.strip() else _DATA

    def _weigh_drift(self, window: str) -> None:
        found = drift.drift_in(window)
        if found is None or self._is_in_file(self._length - len(window) // 2, has_lines="\\n" in window):
            return
        is_row = found.is_numbered or self._place != "reasoning"
        if found.rounds > self._allowance.rounds(f"\n{found.sentence}", is_row):
            self.loop = Loop(self._length - len(window), "", self._length)

    def _is_in_file(self, position: int, has_lines: bool) -> bool:
        """Whether a position is in a block, or in lines that a call may be writing to a file."""
        if self._place == "arguments":
            is_indented_json = self._is_json and "\n" in self._recent[-_LEAST_RUN:]  # a string has no raw line end
            return has_lines and self._may_write_files and not is_indented_json
        if self._is_json:
            return False
        self._blocks.feed("".join(self._unparsed))
        self._unparsed.clear()
        block = self._blocks.at(position)
        if block is None:  # the parser reads whole lines, and an element may have opened in the last
            line = self._recent.rpartition("\n")[2]
            at = position - self._length + len(line)
            block = next((one for one in blocks_in(line, self._conversation.syntax) if one.start <= at < one.end), None)
        return block is not None and (block.kind != "element" or block.is_action)

    @property
    def _is_json(self) -> bool:
        if self._place == "text":
            return self._conversation.demand.wants_json or self._opening == "{" or self._opening == "["
        return self._place == "arguments" and self._opening == "{"

    @cached_property
    def _may_write_files(self) -> bool:
        tools = self._conversation.tools.values()
        return any(tool.writes_files or tool.effect == "general" or not tool.arguments for tool in tools)

    @cached_property
    def _blocks(self) -> BlockParser:
        return BlockParser(self._conversation.syntax)

    @cached_property
    def _allowance(self) -> Allowance:
        return Allowance(self._conversation)


def loop_in(conversation: Conversation, place: Place, text: str) -> Loop | None:
    if len(text) < 3 * _STEP:
        return None
    finder = LoopFinder(conversation, place)
    finder.feed(text)
    return finder.loop


def _span_of(limit: Limit, unit: str) -> int:
    return min(max(rounds * len(unit), chars) for rounds, chars in limit)
