"""Tells markup that leaked from markup that is shown on purpose: in a block, in a quotation, or when asked for."""

import re
from bisect import bisect_right
from typing import NamedTuple

from _soma.conversation.blocks import Block, blocks_in
from _soma.conversation.view import Conversation
from _soma.language.english.requests import ABOUT_TEMPLATES
from _soma.lazy import cached_property

_QUOTED = re.compile(
    r"(?=[`<]|^)(?:(?<!`)`[^`\n]{1,1000}`|<code>.*?(?:</code>|\Z)|^>(?!>>\w)[^\n]*+"
    r"|(?<=\S\n\n)(?:(?:\ {4}|\t)[^\n]*+\n?)++)",
    re.MULTILINE | re.DOTALL,
)

OPENING_QUOTES = ('"', "'", "“", "‘", "«", "`")


class Quoted(NamedTuple):
    start: int
    end: int
    block: Block | None = None


class Quotations:
    """Where a text holds a block, inline code or a quotation."""

    def __init__(self, conversation: Conversation, text: str) -> None:
        self._conversation = conversation
        self._text = text

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks_in(self._text, self._conversation.syntax)

    def at(self, position: int) -> Quoted | None:
        """The block, code or quotation that holds a position."""
        before = bisect_right(self._spans, position, key=lambda span: span.start) - 1
        return self._spans[before] if before >= 0 and position < self._spans[before].end else None

    @cached_property
    def _spans(self) -> list[Quoted]:
        spans: list[Quoted] = []
        start = 0
        for block in (*self.blocks, None):
            end = block.start if block else len(self._text)
            spans += (Quoted(*found.span()) for found in _QUOTED.finditer(self._text, start, end))
            if block:
                spans.append(Quoted(block.start, start := block.end, block))
        return spans


def is_about_templates(conversation: Conversation) -> bool:
    return bool(ABOUT_TEMPLATES.search(conversation.question))
