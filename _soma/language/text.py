"""Splits a text into sentences and words, in any language."""

import re
from collections.abc import Iterable, Iterator

_SENTENCE_END = re.compile(r"(?<=[.!?…])(?<!e\.g\.)[\"”)*]*+(?=\s)|(?<=[。！？])|(?=\n)")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WORD = re.compile(r"[^\W_]+")
_STEM_CHARS = 5


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, without the blanks around it."""
    end = len(text) if end is None else end
    for stop in (*(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end):
        if sentence := text[start:stop].lstrip():
            yield stop - len(sentence), stop - len(sentence) + len(sentence.rstrip())
        start = stop


def sentences(text: str) -> list[str]:
    """The sentences of a text, with straight apostrophes."""
    text = text.replace("’", "'")
    return [text[start:end] for start, end in sentence_spans(text)]


def gaps(spans: Iterable[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    """The stretches of a text before, between and after some spans, which are in order."""
    edges = [0, *(edge for span in spans for edge in span), length]
    return list(zip(edges[::2], edges[1::2], strict=True))


def words_in(text: str) -> list[str]:
    """The runs of letters and digits, in lower case."""
    return _WORD.findall(text.lower())


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def words_of_name(name: str) -> list[str]:
    """The words of an identifier: `sendEmail` and `send_email` alike."""
    return [word.lower() for word in _NAME_WORD.findall(name)]


def stem(word: str) -> str:
    """A rough form that most inflections of a word share."""
    if not word.isalpha():
        return word
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)[:_STEM_CHARS]
    return word[:_STEM_CHARS]


def squeezed(text: str) -> str:
    return "".join(text.split())


def ends_of(text: str, size: int = 1500) -> str:
    """A long text's two ends. Its middle is usually what was pasted."""
    return text if len(text) <= 2 * size else f"{text[:size]}\n{text[-size:]}"
