"""What in a text must not be released yet. Each hazard is a pattern for how it begins, and a test of what followed."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache, partial

import regex

from _soma.checks.claims import claim_openings
from _soma.checks.findings import unsupported_claim
from _soma.checks.subject import Subject
from _soma.completion import is_text
from _soma.conversation.view import Conversation
from _soma.markup.calls import REACH, call_openings, holds_call
from _soma.markup.tokens import END, TOKEN

_SENTENCE_END = regex.compile(r"[.!?]\s|\n")
_LAST_SENTENCE_END = regex.compile(r"(?r)[.!?]\s|\n")
_END_TOKEN = regex.compile(END.pattern, regex.IGNORECASE)
_MOST_CLAIMS = 50
_TOKEN_REACH = 64


class Risk(Enum):
    PASSED = auto()
    UNDECIDED = auto()
    REAL = auto()
    """Nothing more is released until the reply is whole and checked."""


@dataclass(frozen=True)
class Hazard:
    opening: regex.Pattern[str]
    risk: Callable[[str, int, int], Risk]
    """Given the latest text, and where in it the opening starts and ends."""
    first_characters: str = ""
    """All that the opening can begin with, if they are few. Text without any is not searched."""


def hazards_for(conversation: Conversation) -> list[Hazard]:
    hazards = [Hazard(_END_TOKEN, _end_token, "<[")]
    if tools := conversation.tools:
        calls, claims = _pattern(f"(?<!`){call_openings(tools)}"), _pattern(claim_openings(tools.values()))
        hazards += [Hazard(calls, partial(_call, conversation)), Hazard(claims, _Claims(conversation).risk)]
    return hazards


@lru_cache(maxsize=128)
def _pattern(source: str) -> regex.Pattern[str]:
    return regex.compile(source, regex.IGNORECASE, cache_pattern=False)


def _end_token(text: str, start: int, end: int) -> Risk:
    """The risk of an end token. It is real only at the reply's end, so it passes once words follow."""
    rest = TOKEN.sub("", END.sub("", text[end:]))
    if not is_text(rest) or (rest.lstrip().startswith(("<", "[")) and len(rest) < _TOKEN_REACH):
        return Risk.UNDECIDED if len(text) - end < REACH else Risk.REAL
    return Risk.PASSED


def _call(conversation: Conversation, text: str, start: int, end: int) -> Risk:
    if holds_call(conversation, text[start : end + REACH]):
        return Risk.REAL
    has_moved_on = _SENTENCE_END.search(text, end) and "{" not in text[start:] and "<" not in text[end:]
    is_prose = has_moved_on and len(text[end:].split()) > 3
    return Risk.PASSED if is_prose or len(text) - end >= REACH else Risk.UNDECIDED


class _Claims:
    """Tests sentences for unsupported claims. Each test reads the whole conversation, so their number is limited."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._tests = 0

    def risk(self, text: str, start: int, end: int) -> Risk:
        if self._tests >= _MOST_CLAIMS:
            return Risk.PASSED
        after = _SENTENCE_END.search(text, end - 1)
        if after is None and len(text) - end < REACH:
            return Risk.UNDECIDED
        self._tests += 1
        before = _LAST_SENTENCE_END.search(text, 0, start)
        sentence = text[before.end() if before else 0 : after.end() if after else end + REACH]
        is_false = unsupported_claim.find(Subject(self._conversation, {"message": {"content": sentence}}))
        return Risk.REAL if is_false else Risk.PASSED
