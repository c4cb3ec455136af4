"""Which requests are wanted. A store knows nothing of rows: it only looks for strings in each record's labels.

An exact label is a capital letter and a JSON string. Words for searching are in lower case, so none passes for one.
"""

from dataclasses import dataclass

from _soma.completion import Json
from _soma.record.history.rows import FELL_BACK, before_fallback, codes_of
from _soma.wire.strict_json import dumps

_QUESTION_CHARS = 300
_MOST_WORDS = 10


@dataclass(frozen=True)
class Filter:
    model: str | None = None
    finding: str | None = None
    """A finding, a mend or an error's code."""
    results: tuple[str, ...] = ()
    """The results that are wanted; empty for all."""
    words: str = ""
    opening: str | None = None
    """The digest that a conversation's turns share."""

    def needs(self) -> list[list[bytes]]:
        """The filter as `Archive.find` takes it: a record's labels must hold one string of each list."""
        exact = {"M": [self.model], "F": [self.finding], "R": self.results, "C": [self.opening]}
        needs = [[_label(kind, value) for value in values if value is not None] for kind, values in exact.items()]
        return [*filter(None, needs), *([word] for word in _searchable(self.words).split()[:_MOST_WORDS])]


def labels_of(row: Json, question: str) -> bytes:
    codes, model = codes_of(row), row["model"]
    exact = [_label("R", row["result"]), _label("M", model), *(_label("F", code) for code in codes)]
    if failed := dict.fromkeys(call["requested"] for call in before_fallback(row)):
        exact += [_label("R", FELL_BACK), *(_label("M", name) for name in failed)]
    if "links" in row:
        exact.append(_label("C", row["links"]["opening"]))
    words = [row["id"], row["trace_id"], row["route"], row["mode"], model, *row["reasons"]]
    words += [*row.get("tools", ()), question[:_QUESTION_CHARS]]
    return b" ".join([*exact, _searchable(" ".join(filter(None, words)))])


def _label(kind: str, value: str) -> bytes:
    return kind.encode() + dumps(value)


def _searchable(text: str) -> bytes:
    return text.lower().replace("\0", " ").encode(errors="replace")
