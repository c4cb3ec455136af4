"""Recognises a loop whose wording drifts: a few sentences come back again and again, and none brings a new word.

Only hesitation ("Wait", "let me check again") and a number that counts the rounds are passed over. Any other number or
symbol is content, so a calculation or a list of moves is no loop, however few words it has.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from _soma.language.repeats import COUNTER, HESITATION
from _soma.language.text import words_in

WINDOW = 1700
_LEAST_SENTENCES = 10
_MOST_DISTINCT = 0.4
_MOST_SYMBOLS = 2
_BREAK = re.compile(r'(?<=[^\W\d][.!?])[\s"]|(?<=\d[.!?]) (?<!\n\d\. )(?<!\n\d\d\. )|[。！？\n]|\\n')
_STOP = re.compile(r"[^\W\d]\.(?!\w)|[!?。！？]")
_NUMBER = re.compile(r"\d+")
_LETTER = re.compile(r"\b[B-HJ-Z]\b|(?<=\w )A\b")
_STALLS = re.compile(r"\b(?:Wait|Hmm+|Actually),")
"""Signs of hesitation. Among many of them a few more figures are allowed: one sum is checked over and over."""
_FORM = re.compile(r"__|\||\[ ?\]|[☐□]")


@dataclass(frozen=True)
class Drift:
    sentence: str
    """The sentence that takes up most of the text."""
    rounds: int
    """How often it has come, or the number that its counter has reached."""
    is_numbered: bool


def drift_in(window: str) -> Drift | None:
    """Finds a drifting loop in the latest `WINDOW` characters of a text."""
    words = window[-WINDOW // 3 :].split()
    if len(words) > 30 and len(set(words)) > 0.6 * len(words):  # nearly all text ends here, at little cost
        return None
    if len(list(islice(_STOP.finditer(window), _LEAST_SENTENCES))) < _LEAST_SENTENCES or _FORM.search(window):
        return None
    written: list[str] = []
    said: list[tuple[str, ...]] = []
    symbols: set[str] = set()
    most_symbols = _MOST_SYMBOLS * (3 if len(_STALLS.findall(window)) >= _LEAST_SENTENCES else 1)
    for one in _BREAK.split(window)[1:-1]:
        plain = COUNTER.sub("", one.strip().lower())
        symbols.update(_NUMBER.findall(plain), _LETTER.findall(one))
        if len(symbols) > most_symbols:
            return None
        written.append(one.strip())
        if words := words_in(plain):
            said.append(tuple(word for word in words if word not in HESITATION))
    if len(said) < _LEAST_SENTENCES or len(set(said)) > _MOST_DISTINCT * len(said):
        return None
    earlier = {word for one in said[: len(said) // 2] for word in one}
    if not all(map(earlier.issuperset, said[len(said) // 2 :])):
        return None
    bare = Counter(COUNTER.sub("", one).strip() for one in written)
    sentence = max(bare, key=lambda one: len(one) * bare[one])
    counters = [int(_NUMBER.findall(found[0])[-1][:9]) for one in written if (found := COUNTER.search(one.lower()))]
    return Drift(sentence, max([bare[sentence], *counters]), is_numbered=len(set(counters)) > 1)
