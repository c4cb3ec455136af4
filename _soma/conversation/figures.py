"""The numbers in a text, in any spelling: "three" and 3, "1,200.50" and 1200.5, "March" and 03, "3 pm" and 15."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import accumulate

from _soma.language.english.numbers import MULTIPLES, NUMBER_WORDS, SCALES
from _soma.lazy import cached_property

_Notation = Callable[[re.Match[str]], set[Decimal]]

NUMBER = re.compile(r"[0-9]{1,40}(?:[.,][0-9]{1,40}){0,40}")
LETTERS = re.compile(r"[^\W\d_]+")

_GROUPED = re.compile(
    r"(?<![0-9.,])[0-9]{1,4}(?:(?:[ \u00a0\u202f'’-]|\) ?| \()[0-9]{2,8}){1,6}(?:[.,][0-9]+)?+(?![0-9])"
)
_SCALED = re.compile(
    r"(?<![0-9.,])([0-9][0-9.,]{0,20}+) ?(%|(?:percent|dozen|hundred|thousand|[mb]illion|k|m|bn)\b)", re.IGNORECASE
)
_BARE_FRACTION = re.compile(r"(?<![\w.])\.[0-9]{1,40}+")
_AFTERNOON = re.compile(r"(?<![0-9:.])[0-9]{1,2}(?=(?:[:.][0-9]{2})? ?p\.?m\b)", re.IGNORECASE)
_MOST_OPERANDS = 400


class Figures:
    """The numbers that a text in lower case gives."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, number: object) -> bool:
        return number in self._numbers

    def missing_from(self, text: str, is_field: bool) -> list[str]:
        """The numbers of another text that are not among these. Prose may round one; a field may not."""
        for pattern, read in _NOTATIONS:
            text = pattern.sub(partial(self._unless_known, read), text)
        return [token for token in NUMBER.findall(text) if not self._has(token, is_field)]

    def imply(self, token: str, others: set[Decimal]) -> bool:
        """Whether a number is the sum, difference, product, share or mean of some of these and of `others`."""
        small = (Decimal(number) for number in range(2, 13) if number in self._numbers)  # these are often spelled out
        operands = {*self._written[-_MOST_OPERANDS:], *small, *others} - {Decimal(0)}
        places = Decimal(10) ** -len(token.rpartition(".")[2] if "." in token else "") / 2
        return any(
            number in self._totals or any(_has_partner(number, one, operands, places) for one in operands)
            for number in readings(token)
        )

    @cached_property
    def _numbers(self) -> set[Decimal]:
        written = set(NUMBER.findall(self._text))
        parts = {part for token in written for part in (*token.split(","), *re.split("[.,]", token))}
        numbers = {number for token in written | parts for number in readings(token)}
        numbers.update(map(Decimal, _spelled_numbers(LETTERS.findall(self._text))))
        for pattern, read in _NOTATIONS:
            numbers.update(number for match in pattern.finditer(self._text) for number in read(match))
        return numbers

    @cached_property
    def _rounded(self) -> set[Decimal]:
        """Each number rounded to at most two places, and read as cents."""
        rounded = {Decimal(f"{number:.{places}f}") for number in self._numbers for places in range(3)}
        return rounded | {Decimal(f"{number:f}E-2") for number in self._numbers}

    @cached_property
    def _written(self) -> list[Decimal]:
        return [number for token in NUMBER.findall(self._text)[-_MOST_OPERANDS:] for number in readings(token)]

    @cached_property
    def _totals(self) -> set[Decimal]:
        """The total, the mean and the count of each column: the numbers that stand after the same word or sign."""
        columns: dict[str, list[Decimal]] = {}
        for label, token in re.findall(rf"(\w{{1,40}}+\"?: ?|[$€£])({NUMBER.pattern})", self._text):
            columns.setdefault(label, []).extend(sorted(readings(token))[:1])
        sums = [(total, count) for column in columns.values() for count, total in enumerate(accumulate(column), 1)]
        return {figure for total, count in sums for figure in (total, round(total / count, 2), Decimal(count))}

    def _unless_known(self, read: _Notation, match: re.Match[str]) -> str:
        return match[0] if self._numbers.isdisjoint(read(match)) else " "

    def _has(self, token: str, is_field: bool) -> bool:
        if token.startswith("00") and not token.strip("0."):  # padding, as in 15:00
            return True
        if values := readings(token):
            return not (self._numbers.isdisjoint(values) and (is_field or self._rounded.isdisjoint(values)))
        parts = token.split("," if "," in token else ".")  # a list, a date or a version
        return all(self._has(part, is_field) for part in parts)


def readings(token: str) -> set[Decimal]:
    """A written number's values, with the comma as either the thousands or the decimal mark."""
    values = set()
    for thousands, point in (",.", ".,"):
        whole, _, fraction = token.partition(point)
        is_grouped = thousands not in whole or len(whole.rpartition(thousands)[2]) == 3
        if is_grouped and (not fraction or fraction.isdecimal()):
            values.add(Decimal(f"{whole.replace(thousands, '')}.{fraction}"))
    return values


def _has_partner(number: Decimal, one: Decimal, operands: set[Decimal], places: Decimal) -> bool:
    """Whether another operand gives the number with this one. A product or a share may have been rounded."""
    if number - one in operands or number + one in operands:
        return True
    for factor in (one, 1 / one, one / 100, 100 / one, 1 + one / 100, 1 - one / 100):
        for digits in (0, 1, 2) if factor and factor != 1 else ():
            other = Decimal(f"{number / factor:.{digits}f}")
            if other in operands and other != one and abs(other * factor - number) <= (places if places < 0.5 else 0):
                return True
    return False


def _joined(match: re.Match[str]) -> set[Decimal]:
    return readings(re.sub("[^0-9.,]", "", match[0]))


def _scaled(match: re.Match[str]) -> set[Decimal]:
    scale = SCALES.get(match[2].casefold(), 1)
    return {number * Decimal(str(scale)) for number in readings(match[1])}


_NOTATIONS: tuple[tuple[re.Pattern[str], _Notation], ...] = (
    (_AFTERNOON, lambda match: {Decimal(match[0]) + 12}),
    (_SCALED, _scaled),
    (_GROUPED, _joined),
    (_BARE_FRACTION, lambda match: {Decimal(match[0])}),
)
"""Ways to write a number that is not the one its digits show: 3 pm, 1.2 million, 80%, 1 200, (555) 123-4567, .5."""


def _spelled_numbers(words: list[str]) -> Iterator[int]:
    """Each number word's value, and that of the words so far: "two thousand five hundred" ends with 2500."""
    total = group = 0
    for word in words:
        number = NUMBER_WORDS.get(word)
        if number is None:
            total, group = (total, group) if word == "and" else (0, 0)
            continue
        group = (group or 1) * number if word in MULTIPLES and group < 1000 else group + number
        if number >= 1000:
            total, group = total + group, 0
        yield from (number, total + group)
