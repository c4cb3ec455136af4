"""Puts finished requests in an archive, off their path. When it cannot keep up, records are lost and counted.

One thread turns entries into bytes and another stores them, so what waits for a slow store has a known size.
"""

import time
from collections.abc import Callable

from _soma.completion import Json
from _soma.record import logs
from _soma.record.backlog import Backlog
from _soma.record.entry import Entry
from _soma.record.history import content
from _soma.record.history.filters import labels_of
from _soma.record.history.rows import TURNED_AWAY, row_of
from _soma.record.history.totals import DAY, tallies_of
from _soma.record.history.turns import Linker
from _soma.settings.config import MIB, Config
from _soma.store.base import Archive, Record, StoreError
from _soma.wire.strict_json import dumps

MODELS_A_DAY = 100
OTHER_MODELS = "(other models)"
BACKLOG_BYTES = 32 * MIB
_BACKLOG_ENTRIES = 10_000
_GATHER_SECONDS = 1.0
_DAYS_IN_MEMORY = 30


def keep_seconds(config: Config) -> float:
    return (config.history_days or _DAYS_IN_MEMORY) * DAY


def shelf_bytes(config: Config) -> int:
    return 256 * MIB if config.history_days else 16 * MIB if config.capture else MIB


class Writer:
    def __init__(self, archive: Archive, config: Config, lose: Callable[[int], None]) -> None:
        self._archive = archive
        self._config = config
        self._lose = lose
        targets = (target for route in config.routes for target in route.targets)
        endpoints = filter(None, (*targets, *config.transforms, config.stronger))
        own_keys = (config.api_key, *(key for endpoint in endpoints for key in endpoint.keys))
        self._keys = {key for key in own_keys if key}
        self._linker = Linker(self._keys)
        self._entries = Backlog("records", self._encode, _GATHER_SECONDS)
        self._records = Backlog("history", self._store)
        self._day, self._models = 0, set[str]()
        self._failure = ""

    def add(self, entry: Entry) -> None:
        turn = self._linker.turn_of(entry)  # now, so that no request waits in memory for it
        if not self._config.capture:
            entry.request = entry.draft = entry.delivered = None
        if not self._entries.add((entry, turn), 1 / _BACKLOG_ENTRIES):
            self._lose(1)

    def flush(self, seconds: float) -> None:
        self._entries.flush(seconds)
        self._records.flush(seconds)

    def _encode(self, entries: list[tuple[Entry, Json]]) -> None:
        batch: list[tuple[Json, Record]] = []
        size = 0
        for entry, turn in entries:
            try:
                batch.append(self._encoded(entry, turn))
                size += batch[-1][1].size
            except Exception as error:
                logs.crash(entry.id, error)
                self._lose(1)
            # Small transactions keep a stored response from waiting long for its turn.
            if size > MIB or entry is entries[-1][0]:
                if not self._records.add(batch, size / BACKLOG_BYTES):
                    self._lose(len(batch))
                batch, size = [], 0

    def _encoded(self, entry: Entry, turn: Json) -> tuple[Json, Record]:
        row, captured, question = row_of(entry) | turn, b"", ""
        self._bound_models(row)
        if self._config.capture:
            keys = [*self._keys, *([entry.credential.key] if entry.credential else [])]
            captured = content.content_of(entry, keys)
            question = content.redacted(content.question_of(entry.request), keys) if entry.request else ""
            if len(captured) > content.MOST_BYTES:
                captured, row["too_large"] = b"", True
        shelf = row["result"] if row["result"] in ("pass", TURNED_AWAY) else "notable"
        expires = row["time"] + keep_seconds(self._config)
        return row, Record(row["time"], expires, shelf, labels_of(row, question), dumps(row), captured)

    def _bound_models(self, row: Json) -> None:
        """Renames the models beyond a day's limit. Clients choose the names, and each one adds to the totals."""
        if (today := int(time.time() / DAY)) != self._day:
            self._day, self._models = today, {"", OTHER_MODELS}
        for holder, member in ((row, "model"), *((call, "requested") for call in row["calls"])):
            if len(self._models) < MODELS_A_DAY:
                self._models.add(holder[member])
            elif holder[member] not in self._models:
                holder[member] = OTHER_MODELS

    def _store(self, batches: list[list[tuple[Json, Record]]]) -> None:
        for place, batch in enumerate(batches):
            tallies = tallies_of((row for row, _ in batch), keep_seconds(self._config))
            try:
                self._archive.add([record for _, record in batch], tallies, shelf_bytes(self._config))
            except StoreError as error:
                self._lose(sum(map(len, batches[place:])))
                if error.cause != self._failure:
                    logs.log.warning("History is being lost, since the store is unavailable: %s.", error.cause)
                self._failure = error.cause
                return
        if self._failure:
            logs.log.info("History is being stored again.")
        self._failure = ""
