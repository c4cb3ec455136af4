"""Parts a leading think block from the answer as the text comes, exactly as the `think_tags` mend does afterwards."""

import re
from collections.abc import Callable

from _soma.conversation.view import Conversation
from _soma.markup import channels
from _soma.markup.tokens import TOKEN

_ANALYSIS = "<|channel|>analysis<|message|>"
_BLOCKS = {**channels.BLOCKS, _ANALYSIS: channels.FINAL_HEADER}
_UNPARTED = re.compile(rf"{TOKEN.pattern}|analysis[^\s,.:;]|assistantfinal")
"""A text that opens so is markup of some other kind."""
_WAIT_FOR = (*_BLOCKS, *channels.ANSWER_BLOCKS, "analysis ", "assistantfinal")
_OPEN_TOKEN = re.compile(r"<[^<>\s]{0,40}\Z|\[[/A-Z_]{0,12}\Z")
LONGEST_WAIT = 4096

Parts = tuple[str, str]
"""Reasoning, and answer."""


class Thought:
    def __init__(self, conversation: Conversation) -> None:
        self.is_stuck = False
        """What is held, and all that follows it, must wait until the reply is whole."""
        self.has_opened = False
        self._held = ""
        self._conversation = conversation
        self._closing = self._last = ""
        self._state: Callable[[], Parts] = self._at_start

    def take(self, piece: str) -> Parts:
        self._held += piece
        parts = self._state()
        self.is_stuck = self.is_stuck or len(self._held) > LONGEST_WAIT
        return parts

    def _at_start(self) -> Parts:
        text = self._held.lstrip()
        is_analysis = text.startswith(_ANALYSIS) and not self._conversation.mentions("<|channel|>")
        if opening := _ANALYSIS if is_analysis else channels.opening_of(self._conversation, text):
            self._held, self._closing = text[len(opening) :], _BLOCKS[opening]
            self.has_opened, self._state = True, self._in_block
            return self._in_block()
        return self._decide(text, _WAIT_FOR)

    def _in_block(self) -> Parts:
        text = self._last + self._held if self._last else self._held.lstrip()
        start, end = len(self._last), channels.close_of(text, self._closing, len(self._last))
        if end >= 0 and end + len(self._closing) < len(text):  # the next character says whether it was quoted
            self._held, self._state = text[end + len(self._closing) :], self._after_block
            return text[start:end].rstrip(), self._after_block()[1]
        if end < 0:
            near = range(max(len(text) - len(self._closing), start), len(text) + 1)
            end = next(at for at in near if self._closing.startswith(text[at:]))
        if self._closing.startswith("<|end|>") and "<|end|>" in text:  # another channel may follow
            end = min(end, text.index("<|end|>"))
        thought = text[start:end].rstrip()
        self._held, self._last = text[start + len(thought) :], thought[-1:] or self._last
        return thought, ""

    def _after_block(self) -> Parts:
        if not self._held.strip():
            return "", ""
        self._held, self._state = channels.without_gap(self._held), self._before_answer
        return self._before_answer()

    def _before_answer(self) -> Parts:
        self.is_stuck = self._held.startswith(tuple(channels.ANSWER_BLOCKS))
        return self._decide(self._held.lstrip(), tuple(channels.ANSWER_BLOCKS))

    def _decide(self, text: str, openings: tuple[str, ...]) -> Parts:
        if any(opening.startswith(text) for opening in openings) or _OPEN_TOKEN.match(text):
            return "", ""
        if self.is_stuck or _UNPARTED.match(text):
            self.is_stuck = True
            return "", ""
        self._state = self._in_answer
        return self._in_answer()

    def _in_answer(self) -> Parts:
        answer, self._held = self._held, ""
        return "", answer
