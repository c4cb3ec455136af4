"""Finds, without a model, a number, name or id that a repair brought in from nowhere.

The same value in another spelling ("three" and 3, "1,200.50" and 1200.5, "March" and 03) counts as found.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from _soma.wire import strict_json

_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
_LETTERS = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]*")
_QUANTITY = re.compile(r"[0-9][0-9.TZ-]*+[A-Za-z-]*+")
_LIST_MARKER = re.compile(r"^[ \t]*[0-9]{1,2}[.)] ", re.MULTILINE)
_MID_SENTENCE = re.compile(r"(?<=[^\W_A-Z] |, )[^\W\d_]{3,}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_AFTERNOON = re.compile(r"\b([0-9]{1,2})(?::[0-9]{2})? ?p\.?m\b")

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = "january february march april may june july august september october november december"
_NUMBER_WORDS = {
    **{word: number for number, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])},
    **{word: number for number, word in enumerate(_ORDINALS.split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    **{word: number for number, month in enumerate(_MONTHS.split(), 1) for word in (month, month[:3])},
    "no": 0,
    "none": 0,
    "single": 1,
    "once": 1,
    "twice": 2,
    "pair": 2,
    "dozen": 12,
    "noon": 12,
    "hundred": 100,
    "thousand": 1000,
    "million": 1_000_000,
}
_NOT_NAMES = frozenset(
    {"json", "yes", "true", "false", "none", "null", "unknown", "the", "not", "celsius", "fahrenheit"}
)


def invents(repair: str, sources: Any) -> bool:
    """Whether `repair` holds a number, name or id that is nowhere in `sources`, a JSON value."""
    known = _Known(sources)
    try:
        value = strict_json.loads(repair)
    except ValueError:
        return not known.supports(repair, is_field=False)
    return not all(known.supports(text, is_field=True) for text in _texts(value, with_keys=False))


class _Known:
    def __init__(self, sources: Any) -> None:
        text = "\n".join(_texts(sources, with_keys=True))
        self._text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text).casefold()
        words = _LETTERS.findall(self._text)
        self._words = set(words) | _NOT_NAMES
        self._written = set(_NUMBER.findall(self._text))
        self._numbers = {number for token in self._written for number in _readings(token)}
        self._numbers.update(Decimal(run) for run in re.findall(r"[0-9]+", self._text))
        self._numbers.update(map(Decimal, _spelled_numbers(words)))
        self._numbers.update(Decimal(int(hour) + 12) for hour in _AFTERNOON.findall(self._text))

    def supports(self, text: str, is_field: bool) -> bool:
        text = _LIST_MARKER.sub("", text)
        return (
            all(self._has_number(token) for token in _NUMBER.findall(text))
            and all(self._has_id(token) for token in _ids(text))
            and all(self._has_name(name.casefold()) for name in _names(text, is_field))
        )

    def _has_number(self, token: str) -> bool:
        padding = token == "00"  # as in 15:00
        return padding or token in self._written or not self._numbers.isdisjoint(_readings(token))

    def _has_id(self, token: str) -> bool:
        return token.casefold() in self._text

    def _has_name(self, name: str) -> bool:
        return name in self._words or name in self._text or _NUMBER_WORDS.get(name) in self._numbers


def _texts(value: Any, with_keys: bool) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item.values(), *(item if with_keys else ())]
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, str):
            yield item
        elif type(item) in (int, float):
            yield format(Decimal(str(item)), "f")


def _readings(token: str) -> set[Decimal]:
    """A written number's values, with the comma as either the thousands or the decimal mark."""
    spellings = (token.replace(",", ""), token.replace(".", "").replace(",", "."))
    return {Decimal(spelling) for spelling in spellings if spelling.count(".") <= 1}


def _spelled_numbers(words: list[str]) -> Iterator[int]:
    running = 0
    for word in words:
        number = _NUMBER_WORDS.get(word)
        if number is None:
            running = running if word == "and" else 0
            continue
        running = (running or 1) * number if number >= 100 and running < number else running + number
        yield from (number, running)


def _ids(text: str) -> Iterator[str]:
    """Addresses, and tokens that mix letters and digits other than as a quantity or a date (12kg, 3rd)."""
    for token in _TOKEN.findall(text):
        token = token.rstrip("._-")
        mixed = any(map(str.isdigit, token)) and any(map(str.isalpha, token))
        if "@" in token or (mixed and not _QUANTITY.fullmatch(token)):
            yield token


def _names(text: str, is_field: bool) -> list[str]:
    """Capitalised words inside a sentence, or all of a short field's; none in a text that capitalises its nouns."""
    words = _LETTERS.findall(text)
    if is_field and len(words) <= 4 and all(word[0].isupper() for word in words):
        return [word for word in words if len(word) >= 3 and word.istitle()]
    names = [word for word in _MID_SENTENCE.findall(text) if word.istitle()]
    return [] if len(names) >= 4 and len(names) > len(words) / 5 else names
