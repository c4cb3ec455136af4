"""Says how many rounds of a repetition the request explains. It never switches the search for loops off."""

import re
from collections.abc import Iterator

from _soma.conversation.view import Conversation
from _soma.language import repeats
from _soma.language.text import ends_of, sentences, words_in
from _soma.lazy import cached_property

_OPEN_ENDED = 1000
"""The rounds allowed where repeats are asked for with no number."""
_SHORT_QUESTION = 400
_MOST_SEARCHES = 32
_BREAK = re.compile(r'"[^"]{0,64}"\s*:|\\n|[\n"|{}\[\]]|[.!?。] ')
_LEAST_ITEMS = re.compile(r"'minItems': (\d{1,9})")


class Allowance:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._copies: dict[str, int] = {}

    def rounds(self, unit: str, is_row: bool) -> int:
        """How many rounds of a unit are allowed. A count of things explains rows; other text needs a count of times."""
        wanted = max(self._most_times, self._most_things if is_row else 0, self._copies_shown(unit))
        if self._is_open_ended(unit):
            wanted = max(wanted, _OPEN_ENDED)
        return wanted + wanted // 2  # models count badly

    @cached_property
    def wants_blanks(self) -> bool:
        """Whether the user asks for a form, a fixture or the like, whose rows are meant to be equal."""
        return any(map(repeats.BLANKS.search, self._positive_sentences))

    @cached_property
    def _positive_sentences(self) -> list[str]:
        return [one for one in sentences(self._conversation.question.lower()) if not repeats.NEGATION.search(one)]

    @cached_property
    def _asked(self) -> str:
        """What the user asked for. Earlier messages count too, since the latest may be only "go on"."""
        earlier = [turn.words for turn in self._conversation.user_turns[-3:-1]] + self._conversation.instructions[:4]
        return "\n".join([self._conversation.question, *(ends_of(text, 200) for text in earlier)]).lower()

    @cached_property
    def _most_times(self) -> int:
        return max([0, *_numbers(repeats.TIMES, self._asked), *_numbers(repeats.TIMES_AFTER, self._asked)])

    @cached_property
    def _most_things(self) -> int:
        conversation = self._conversation
        schemas = str([conversation.demand.schema, *(tool.schema for tool in conversation.tools.values())])
        counts = [count for count in _numbers(repeats.THINGS, self._asked) if not 1900 < count < 2100]  # not years
        counts += [int(rows) * int(columns) for rows, columns in repeats.GRID.findall(self._asked)]
        counts += map(int, _LEAST_ITEMS.findall(schemas))
        return max([0, *counts, *(turn.words.count(mark) for turn in conversation.user_turns[-1:] for mark in "\n;")])

    def _is_open_ended(self, unit: str) -> bool:
        """Whether the user asks for repeats with no number. "Repeat" counts only beside the words to be repeated."""
        question = self._conversation.question.lower()
        if len(question) < _SHORT_QUESTION and any(map(repeats.ENDLESSLY.search, self._positive_sentences)):
            return True
        quoted = " ".join(words_in(_longest_part(unit)))
        beside = (
            " ".join(self._positive_sentences[at : at + 2])
            for at, one in enumerate(self._positive_sentences)
            if _asks_to_repeat(one)
        )
        return bool(quoted) and any(quoted in " ".join(words_in(text)) for text in beside)

    def _copies_shown(self, unit: str) -> int:
        """How often one message holds what the unit says. Each search reads the whole conversation, so few are made."""
        part = _longest_part(unit)
        if part not in self._copies and len(self._copies) < _MOST_SEARCHES:
            texts = self._conversation.texts_by("system", "user", "tool")
            # A word or two is found all over a long text, so those must stand there as a run.
            run = 1 if len(part) > 5 else 8
            self._copies[part] = run * max([0, *(text.count(part if run == 1 else unit * run) for text in texts)])
        return self._copies.get(part, 0)


def _asks_to_repeat(sentence: str) -> bool:
    return bool(repeats.REPEAT.search(sentence) or repeats.ENDLESSLY.search(sentence))


def _longest_part(unit: str) -> str:
    """The longest sentence, cell or JSON value of a unit, which may begin in the middle of one."""
    parts = _BREAK.split(unit * 3)
    return max((part.strip(" ,.") for part in parts[1:-1] or [unit]), key=len)


def _numbers(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    for found in pattern.finditer(text):
        number = found["number"].replace(",", "")
        if number.isdecimal():
            yield int(number)
        else:
            word = next(word for word in repeats.ROUND_NUMBERS if number.endswith(word))
            factor = number.removesuffix(word).strip()
            is_multiple = factor in repeats.SMALL_NUMBERS or factor.isdecimal()
            yield repeats.ROUND_NUMBERS[word] * (9 if is_multiple else 1)  # an upper bound is enough
