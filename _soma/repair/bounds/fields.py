"""Bounds for JSON that is wrong at known paths: values there may be changed or added, and all else stays."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from _soma.completion import strings_in
from _soma.conversation.evidence import texts_of
from _soma.conversation.reply import Reply
from _soma.declines.recogniser import is_wholly_data
from _soma.language.english.replies import GRADES, NO_VALUE
from _soma.language.text import words_in
from _soma.lazy import cached_property
from _soma.repair.bounds.base import Bounds
from _soma.repair.bounds.source import Source, is_same_name
from _soma.wire.paths import ABSENT, Path, is_same, scalars_of, spelled, value_at
from _soma.wire.strict_json import readable

_MOST_LISTED = 50
_MOST_READ = 500
_LARGEST_GRADE = 10
"""A word such as "high" may stand for a number up to this."""


class FieldBounds(Bounds):
    @property
    def needs_gate(self) -> bool:
        return self._may_keep_back or self._adds_beside_words

    @property
    def may_change(self) -> list[str]:
        return [spelled(path) for path in list(self._failing)[:_MOST_LISTED]]

    @property
    def may_change_reasoning(self) -> bool:
        return False

    @property
    def kept_strings(self) -> list[str]:
        if self._adds:
            return []
        return [item for path, item in self._scalars if isinstance(item, str) and self._is_sound(path)]

    def allow(self, repair: Reply, is_weighed: bool) -> bool:
        new = repair.json.value
        changes = list(_changes(self._old, new, ()))
        if not all(self._may_become(path, value_at(self._old, path), value_at(new, path), new) for path in changes):
            return False
        brought = [value_at(new, path) for path in changes]
        values = [item for _, item in scalars_of(brought) if item is not None and item is not ABSENT]
        if self._may_keep_back:  # such words may be respelled or moved, and never answered
            own = Source([self.draft.reply.text, *texts_of(self._old)])
            return all(own.has(item) or (is_weighed and isinstance(item, bool)) for item in values)
        if self._adds_beside_words:  # a composed text could undo what those words say
            given = Source(self.given_texts)
            return all(given.has(item) for item in values if isinstance(item, str))
        return not self.leaks(texts_of(values))

    def invents(self, repair: Reply) -> bool:
        """As for any repair, except that a word such as "high" may become a grade such as 3."""
        new = (item for path, item in scalars_of(repair.json.value) if not self._is_graded(path, item))
        return any(self._given.lacks(text, is_field=True) for text in texts_of(list(new)))

    def _is_graded(self, path: Path, new: Any) -> bool:
        if self._is_in_doubt or path not in self._failing or type(new) is not int or not 0 <= new <= _LARGEST_GRADE:
            return False
        old = value_at(self._old, path)
        return isinstance(old, str) and bool(GRADES.fullmatch(old.strip().lower()))

    def _may_become(self, path: Path, old: Any, new: Any, whole: Any) -> bool:
        if path not in self._failing:
            if new is ABSENT:  # a value under a key that the schema does not know may move to one that it does
                return not self._is_declared(path) and set(_spellings(old)) <= set(_spellings(whole))
            # No one alternative of a union above it fits, so which of its values is wrong is not known.
            is_inside = any(path[:depth] in self._failing for depth in range(len(path)))
            return is_inside and (old is ABSENT or _spellings(old) == _spellings(new))
        if new is ABSENT:  # a value that is only ill-formed is still the model's, and may not be lost
            is_blank = old is None or (isinstance(old, str) and NO_VALUE.fullmatch(old.lower()))
            return bool(is_blank or self._is_in_doubt or not self._is_declared(path))
        if old is ABSENT:
            return new is None or not self._is_null_by_another_name(path)
        if isinstance(old, dict | list):  # it may be wrapped or unwrapped
            return type(old) is not type(new) and _words_of(old) == _words_of(new)
        return old is not None and not self._answers_a_word(old, new)

    def _answers_a_word(self, old: Any, new: Any) -> bool:
        """Whether a word, which may be withholding a value, is replaced by a number that the user never gave."""
        if self._is_in_doubt or not isinstance(old, str) or any(map(str.isdigit, old)) or type(new) is not int:
            return False
        said = Source([old, *self.draft.conversation.texts_by("user"), *texts_of(self.draft.demand.schema)])
        return new > _LARGEST_GRADE and not said.has(new)

    @property
    def _is_in_doubt(self) -> bool:
        """Whether the values fit their schema, and are faulted as false."""
        return all(finding.check.is_correctable for finding in self.findings if finding.found.paths)

    @property
    def _old(self) -> Any:
        return self.draft.reply.json.value

    @cached_property
    def _failing(self) -> dict[Path, None]:
        return dict.fromkeys(
            path for finding in self.findings if not finding.found.tool for path in finding.found.paths
        )

    @cached_property
    def _scalars(self) -> list[tuple[Path, Any]]:
        return list(scalars_of(self._old))

    @cached_property
    def _adds(self) -> bool:
        return any(value_at(self._old, path) is ABSENT for path in self._failing)

    @cached_property
    def _adds_beside_words(self) -> bool:
        return self._adds and not is_wholly_data(self.draft.reply.text)

    @cached_property
    def _may_keep_back(self) -> bool:
        """Whether words stand where a value was due, or under a key of the model's own: "Ask her yourself.", "N/A"."""
        if self._is_in_doubt:
            return False
        odd = [(path, item) for path, item in self._scalars if not self._is_sound(path) and item is not None]
        return len(odd) > _MOST_READ or any(
            (isinstance(item, str) and NO_VALUE.fullmatch(item.lower()))
            or not is_wholly_data(readable([*path[-1:], item]))
            for path, item in odd
        )

    def _is_sound(self, path: Path) -> bool:
        is_failing = any(path[:depth] in self._failing for depth in range(len(path) + 1))
        return not is_failing and (self._is_declared(path) or not self._adds)

    def _is_declared(self, path: Path) -> bool:
        return all(isinstance(step, int) or step in self._schema_words for step in path)

    @cached_property
    def _schema_words(self) -> set[str]:
        return set(strings_in(self.draft.demand.schema))

    def _is_null_by_another_name(self, path: Path) -> bool:
        """Whether the draft has, say, `"Total": null` where `total` is missing."""
        beside = islice(scalars_of(value_at(self._old, path[:-1])), _MOST_READ)
        return any(item is None and is_same_name(str(where[-1]), str(path[-1])) for where, item in beside)


def _changes(old: Any, new: Any, path: Path) -> Iterator[Path]:
    """The deepest paths at which two values differ. A list of another length differs as a whole."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from _changes(one, other, (*path, number))
    elif not is_same(old, new):
        yield path


def _spellings(value: Any) -> list[str]:
    """Its scalars in order, so that 36 equals "36"."""
    return [str(item).lower().removesuffix(".0") for _, item in scalars_of(value)]


def _words_of(value: Any) -> list[str]:
    """The same for a list and for its items in one string."""
    return words_in(" ".join(_spellings(value)))
