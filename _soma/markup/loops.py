"""Finds a stretch of text that says the same thing over and over, in linear time."""

import re
from dataclasses import dataclass

from _soma.conversation.view import Conversation
from _soma.language.text import ends_of

LONGEST_UNIT = 1000
_PROBE = 24
_STRIDE = 64
_MOST_PROBES = 4096
_LEAST_REPEATS = 8
_LEAST_CHARS = 400
_LEAST_CHARS_WITHOUT_WORDS = 2000
"""Rules, padding and rows of zeros are long too."""

_LETTER = re.compile(r"[^\W\d_]")
_ASKS_FOR_REPEATS = re.compile(
    r"\b(repe[at]|répét|ripet|wiederhol|herhaal|повтор|over and over|again and again|copies|identical|duplicat|lorem"
    r"|filler|padding|chant|mantra|chorus|(same|this|that) (line|word|sentence|phrase|row))"
    r"|(\d|ten|teen|ty|dozen|hundred|thousand|many) ?(times|lines|rows|x\b|×|veces|vezes|fois|volte|mal\b|keer|раз)"
    r"|[x×] ?\d\d|重[复複]|繰り返|반복|[\d十百千] ?[遍次回번]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Repetition:
    start: int
    unit: str


def loop_in(text: str, start: int = 0) -> Repetition | None:
    """The first loop that runs on from `start` or later."""
    for at in range(start, len(text) - _LEAST_CHARS + 1, max(_STRIDE, (len(text) - start) // _MOST_PROBES)):
        probe, period = text[at : at + _PROBE], 0
        for _ in range(3):  # a unit may hold the probe more than once
            if (period := text.find(probe, at + period + 1, at + LONGEST_UNIT + _PROBE) - at) <= 0:
                break
            unit = text[at : at + period]
            if unit.isascii() and unit.isalnum():  # encoded data, such as a run of zeros in base64
                break
            if not text.startswith(unit, at + period):
                continue
            end = at + span_of_loop(unit)
            if end <= len(text) and text.startswith(text[at : end - period], at + period):
                return Repetition(_first_of_run(text, at, period), unit)
    return None


def span_of_loop(unit: str) -> int:
    """How far a unit must repeat before that is a loop."""
    is_wordless = not _LETTER.search(unit) or unit.count("|") > 1  # or a table's rows
    return max(_LEAST_CHARS_WITHOUT_WORDS if is_wordless else _LEAST_CHARS, _LEAST_REPEATS * len(unit))


def are_repeats_asked_for(conversation: Conversation) -> bool:
    instructions = (
        conversation.question,
        *(ends_of(text, 200) for text in conversation.instructions),
    )
    return any(map(_ASKS_FOR_REPEATS.search, instructions))


def is_asked_for(conversation: Conversation, unit: str) -> bool:
    return are_repeats_asked_for(conversation) or conversation.mentions(unit * max(3, 100 // len(unit)))


def _first_of_run(text: str, at: int, period: int) -> int:
    while at and text[at - 1] == text[at - 1 + period]:
        at -= 1
    return at
