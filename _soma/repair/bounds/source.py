"""Tells whether a JSON value is taken from some texts, and not composed."""

import re
from typing import Any

from _soma.conversation.evidence import Evidence, terms_in, texts_of
from _soma.language.text import words_in, words_of_name

_MOST_WORDS_RESPELLED = 4
_SPELLINGS = {True: {"true", "yes"}, False: {"false"}}
_NO_AS_A_VALUE = re.compile(r"""\w["*]*: *["*]*no["*]*[ ,]*(?:$|\})""", re.IGNORECASE | re.MULTILINE)
"""Anywhere else, "no" may be a decline."""


class Source:
    def __init__(self, texts: list[str]) -> None:
        self._evidence = Evidence(texts)
        self._words = f" {' '.join(words_in(' '.join(_NO_AS_A_VALUE.sub(_as_false, text) for text in texts)))} "

    def has(self, value: Any) -> bool:
        """Whether a value is here word for word or, if it is short, in another spelling."""
        if isinstance(value, bool):
            return any(f" {word} " in self._words for word in _SPELLINGS[value])
        [text] = texts_of(value)
        words = words_in(text)
        if isinstance(value, str) and (f" {' '.join(words)} " if text.isascii() else " ".join(words)) in self._words:
            return True
        letters = [word for word in words if word.isalpha() and len(word) > 1]
        if len(letters) > _MOST_WORDS_RESPELLED or self._evidence.lacks(text, is_field=True):
            return False
        terms = terms_in(" ".join(letters))
        return all(map(self._evidence.has_term, terms)) and bool(terms or not letters)


def _as_false(found: re.Match[str]) -> str:
    return f"{found[0]} false "


def is_same_name(one: str, other: str) -> bool:
    """Whether two keys may be for one thing, as `Total` and `total_amount` are."""
    first, second = ({*words_of_name(key)} or {key} for key in (one, other))
    return first <= second or second <= first
