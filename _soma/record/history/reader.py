"""Reads the history, for the inspector and for `soma export`."""

from collections.abc import Iterator

from _soma.completion import Json
from _soma.record.history.filters import Filter
from _soma.record.history.totals import DAY, Window, figures
from _soma.record.history.turns import conversation_of
from _soma.store.base import Archive, StoreError
from _soma.wire.strict_json import parse

NEWEST = 2**53
"""Above any record's number."""
_PAGE = 500
_MOST_ALIKE = 1000


class Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def figures(self, window: Window, wanted: Filter, has_prices: bool) -> Json:
        try:
            return figures(self._archive.totals(window.spans), window, wanted, has_prices)
        except (ValueError, TypeError):
            raise StoreError("its totals are damaged") from None

    def rows(self, wanted: Filter, since: float, limit: int, after: int = 0, before: int = NEWEST) -> Iterator[Json]:
        """Yields the wanted rows, newest first, from a moment on and between two numbers."""
        after = max(after, int(since * 1e6) - 1)
        while limit > 0:
            found = self._archive.find(after, before, wanted.needs(), min(limit, _PAGE))
            yield from (_parsed(number, summary) | {"number": number} for number, summary in found)
            if len(found) < _PAGE:
                return
            limit, before = limit - _PAGE, found[-1][0]

    def conversation(self, row: Json) -> list[Json]:
        """The turns of a row's conversation, in order. A search reads every label, so it spans a day each way."""
        if "links" not in row:
            return []
        wanted, number, since = Filter(opening=row["links"]["opening"]), row["number"], row["time"] - DAY
        earlier = self.rows(wanted, since, _MOST_ALIKE, before=number)
        later = self.rows(wanted, since, _MOST_ALIKE, after=number, before=number + DAY * 10**6)
        return conversation_of(row, [*earlier, row, *later])

    def record(self, number: int) -> tuple[Json, Json] | None:
        """A row, and its content or an empty object."""
        texts = self._archive.read(number)
        return texts and (_parsed(number, texts[0]) | {"number": number}, _parsed(number, texts[1] or b"{}"))


def _parsed(number: int, text: bytes) -> Json:
    try:
        return dict(parse(text))
    except (ValueError, TypeError):
        raise StoreError(f"record {number} of the history is damaged") from None
