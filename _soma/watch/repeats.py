"""Holds text back for as long as it only repeats what came just before, and tells when that has become a loop."""

from _soma.conversation.blocks import BlockParser
from _soma.conversation.view import Conversation
from _soma.markup.loops import LONGEST_UNIT, are_repeats_asked_for, is_asked_for, loop_in

_PROBE = 16
_STEP = 256
_MEMORY = 10 * LONGEST_UNIT


class Repeats:
    def __init__(self, conversation: Conversation) -> None:
        self.loop_end: int | None = None
        """Once there is a loop: where its first round ends, counted from the start of the text."""
        self._conversation = conversation
        self._recent = ""
        self._length = self._unsearched = self._run = 0
        self._is_allowed = are_repeats_asked_for(conversation)
        self._blocks = BlockParser(conversation.syntax)

    def is_repeating(self, piece: str) -> bool:
        """Takes the text's next piece."""
        if not self._recent and piece.lstrip().startswith(("{", "[")):  # data may well repeat
            self._is_allowed = True
        if self._is_allowed:
            return False
        self._blocks.feed(piece)
        recent = self._recent = self._recent + piece
        self._length += len(piece)
        self._unsearched += len(piece)
        is_repeat = recent.find(recent[-_PROBE:], -LONGEST_UNIT - _PROBE, -1) >= 0 and len(recent) > _PROBE
        self._run = self._run + len(piece) if is_repeat else 0
        if self._unsearched >= _STEP:
            self._search(max(self._run, len(piece)))
        return is_repeat and not self._is_allowed and not self._blocks.open and self._run < _MEMORY

    def _search(self, reach: int) -> None:
        recent, self._recent, self._unsearched = self._recent, self._recent[-_MEMORY:], 0
        loop = loop_in(recent, max(len(recent) - reach - LONGEST_UNIT, 0)) if reach >= _STEP else None
        if loop is None or self._blocks.holds(self._length - len(recent) + loop.start + len(loop.unit)):
            return
        if is_asked_for(self._conversation, loop.unit):
            self._is_allowed = True
        else:
            self.loop_end = self._length - len(recent) + loop.start + len(loop.unit)
