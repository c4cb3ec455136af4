"""Tells whether the figures, ids and names of a text are found in some other texts, in any spelling.

A value that stands there as it is written costs one search. Only one that does not has the texts indexed.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from _soma.completion import leaves_of
from _soma.conversation.figures import LETTERS, NUMBER, Figures
from _soma.language.english.numbers import NOT_NAMES, NUMBER_WORDS, WEEKDAYS
from _soma.language.english.replies import COMMON
from _soma.language.others import GERMAN
from _soma.language.text import stem, words_in
from _soma.lazy import cached_property

_TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]*")
_QUANTITY = re.compile(r"v?[0-9][0-9.TZx-]*+(?:[A-Za-z-]{2,}+|[a-z])?")
_NUMBERING = re.compile(r"^[ \t#*]*+[0-9]{1,2}[.)][ *]|(?<!\S)\([0-9]\) |\b[Ss]tep [0-9]{1,2}\b", re.MULTILINE)
_HEADING = re.compile(r"^#++ .*|^[ \t\d.-]*+\*\*[^*\n]{1,60}?(?::\*\*|\*\*:|\*\*$)", re.MULTILINE)
_MID_SENTENCE = re.compile(r"(?<=[^\W_A-Z] |, )[^\W\d_]{3,}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_GAPS = b" _-#.()"
_LOWER = bytes(range(256)).lower()
_MOST_PLACES = 50

Kind = Literal["figure", "id", "name"]


class Value(NamedTuple):
    kind: Kind
    text: str


class Evidence:
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._ids: dict[str, bool] = {}

    def lacks(self, text: str, is_field: bool = False, among: Collection[Value] | None = None) -> list[Value]:
        """The values of a text that are not here, or those of them that are `among` some.

        `is_field` says that the text is one value of some JSON, and not prose.
        """

        def wanted(kind: Kind, tokens: Iterable[str]) -> list[str]:
            return [token for token in dict.fromkeys(tokens) if among is None or (kind, token) in among]

        text = _NUMBERING.sub("", _plain(text))
        ids = list(dict.fromkeys(_ids(text)))
        rest = _TOKEN.sub(lambda token: " " if token[0].rstrip("._-") in ids else token[0], text) if ids else text
        figures = []
        if unseen := {token for token in wanted("figure", NUMBER.findall(rest)) if not self._has_digits(token)}:
            figures = [token for token in self.figures.missing_from(rest, is_field) if token in unseen]
        return [
            *(Value("figure", token) for token in dict.fromkeys(figures)),
            *(Value("id", token) for token in wanted("id", ids) if not self.has_id(token)),
            *(Value("name", name) for name in wanted("name", _names(text, is_field)) if not self._has_name(name)),
        ]

    def has_id(self, value: str) -> bool:
        """Whether it is here in any case and spacing."""
        if value not in self._ids:
            self._ids[value] = self._has_id(value)
        return self._ids[value]

    def has_term(self, term: str) -> bool:
        """Whether one of `terms_in` another text is here."""
        return term in self._terms

    @cached_property
    def figures(self) -> Figures:
        return Figures(self._folded)

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._texts)

    @cached_property
    def _folded(self) -> str:
        return _plain(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), self._text)).casefold()

    @cached_property
    def _gapless(self) -> bytes:
        return _gapless(self._text)

    @cached_property
    def _terms(self) -> set[str]:
        return terms_in(self._folded.replace("\\n", " "))

    def _has_id(self, value: str) -> bool:
        if "@" in value:
            return value in self._text or value.lower() in self._folded
        is_indexed = "_gapless" in vars(self)  # then one search of the index is all that it takes
        return (not is_indexed and value in self._text) or _gapless(value) in self._gapless

    def _has_digits(self, token: str) -> bool:
        """Whether a number is here as it is written, and not as part of a longer one."""
        at = -1
        for _ in range(_MOST_PLACES):
            if (at := self._text.find(token, at + 1)) < 0:
                break
            if not (self._text[at - 1 : at].isdigit() or self._text[at + len(token) : at + len(token) + 1].isdigit()):
                return True
        return False

    def _has_name(self, name: str) -> bool:
        if name in self._text or (name := name.casefold()) in NOT_NAMES or name in self._folded:
            return True
        if name in WEEKDAYS:
            return bool(re.search(rf"\b{name[:3]}(?:{name[3:4]}|{name[3:5]})?\b", self._folded))
        return name in NUMBER_WORDS and NUMBER_WORDS[name] in self.figures


def values_in(text: str, is_field: bool = False) -> list[Value]:
    """The figures, ids and names of a text."""
    return Evidence([]).lacks(text, is_field)


def terms_in(text: str) -> set[str]:
    """The words of a text that may carry a fact, as stems."""
    return {stem(word) for word in set(words_in(_plain(text))) if word not in COMMON}


def texts_of(value: Any, with_keys: bool = False) -> list[str]:
    """The strings and numbers of a JSON value, as text."""
    leaves = (leaf for leaf in leaves_of(value, with_keys) if type(leaf) in (str, int, float))
    return [leaf if isinstance(leaf, str) else f"{Decimal(str(leaf)):f}" for leaf in leaves]


def _gapless(text: str) -> bytes:
    """In lower case and without separators; as bytes, for which that is many times faster."""
    return text.encode(errors="replace").translate(_LOWER, _GAPS)


def _plain(text: str) -> str:
    """Without accents, and with ASCII digits."""
    return text if text.isascii() else text.translate({ord(char): _plain_character(char) for char in set(text)})


def _plain_character(char: str) -> str:
    if char.isdecimal():
        return str(int(char))
    return "".join(part for part in unicodedata.normalize("NFD", char) if not unicodedata.combining(part))


def _ids(text: str) -> Iterator[str]:
    """Addresses, and tokens that mix letters and digits other than as a quantity or a date (12kg, 3rd)."""
    for token in _TOKEN.findall(text):
        token = token.rstrip("._-")
        is_mixed = not token.isalpha() and any(map(str.isdigit, token)) and any(map(str.isalpha, token))
        if "@" in token or (is_mixed and not _QUANTITY.fullmatch(token)):
            yield token


def _names(text: str, is_field: bool) -> list[str]:
    """Capitalised words inside a sentence, or all of a short field's; none in a text that capitalises its nouns."""
    words = LETTERS.findall(text)
    if is_field and len(words) <= 4 and all(word[0].isupper() for word in words):
        return [word for word in words if len(word) >= 3 and word.istitle()]
    if len(GERMAN.intersection(map(str.lower, words))) >= 2:
        return []
    names = [word for word in _MID_SENTENCE.findall(_HEADING.sub("", text)) if word.istitle()]
    return [] if len(names) >= 4 and len(names) > len(words) / 5 else names
