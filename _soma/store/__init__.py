"""Where Responses and history are kept: the store that the settings name, and one credential's view of it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from _soma.completion import Json, member
from _soma.doors.responses.history import StoredTurn
from _soma.store.base import Archive, Store, StoreError
from _soma.store.redis import RedisStore
from _soma.store.sqlite import SqliteStore
from _soma.store.sqlite.archive import SqliteArchive
from _soma.store.sqlite.database import Database
from _soma.wire import strict_json

_SQLITE = "sqlite:///"
_RESPONSE_ID = re.compile(r"resp_[0-9a-f]{32}")


def store_at(url: str | None, days: float) -> Store:
    """The store that SOMA_STORE_URL names. It opens on first use."""
    seconds = days * 24 * 60 * 60
    if url and not url.startswith(_SQLITE):
        return RedisStore(url, seconds)
    path = Path(url.removeprefix(_SQLITE)) if url else _data_folder() / "soma" / "responses.sqlite3"
    # Unlike Path's, this `expanduser` does not raise for a user without a home, who may never need the store.
    return SqliteStore(Path(os.path.expanduser(path)).absolute(), seconds)  # noqa: PTH111


def memory_archive() -> Archive:
    """A history that one process keeps to itself."""
    return SqliteArchive(Database(None))


@dataclass(frozen=True)
class OwnedRecords:
    """One credential's stored responses.

    A record is two lines of JSON: the turn, and the rest of its response, which reading a chain never parses.
    """

    store: Store
    owner: str

    def check(self) -> None:
        self.store.check()

    def save(self, turn: StoredTurn, response: Json) -> None:
        lines = strict_json.dumps(turn), strict_json.dumps({**response, "output": None})
        self.store.put(self.owner, turn["id"], b"\n".join(lines))

    def turn(self, response_id: str) -> StoredTurn | None:
        record = self._record(response_id)
        return None if record is None else cast(StoredTurn, _parsed(record[: record.find(b"\n")], response_id))

    def response(self, response_id: str) -> Json | None:
        record = self._record(response_id)
        if record is None:
            return None
        turn, _, response = record.partition(b"\n")
        return {**_parsed(response, response_id), "output": _parsed(turn, response_id)["output"]}

    def delete(self, response_id: str) -> bool:
        return bool(_RESPONSE_ID.fullmatch(response_id)) and self.store.delete(self.owner, response_id)

    def _record(self, response_id: str) -> bytes | None:
        """The stored bytes. An id that soma cannot have made is not looked up."""
        return self.store.get(self.owner, response_id) if _RESPONSE_ID.fullmatch(response_id) else None


def _parsed(line: bytes, response_id: str) -> Json:
    try:
        value: Json = strict_json.parse(line)
    except ValueError:
        value = {}
    if member(value, "id") != response_id:
        raise StoreError(f"the record of {response_id} is damaged")
    return value


def _data_folder() -> Path:
    usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("LOCALAPPDATA")}.get(sys.platform)
    return Path(os.environ.get("XDG_DATA_HOME") or usual or "~/.local/share")
