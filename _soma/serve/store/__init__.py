"""Where Responses are kept: the store that the settings name, and one credential's view of it."""

import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from _soma.completion import Json, member
from _soma.serve.store.base import Store, unavailable
from _soma.serve.store.redis import RedisStore
from _soma.serve.store.sqlite import SqliteStore
from _soma.wire import strict_json

_SQLITE = "sqlite:///"
_RESPONSE_ID = re.compile(r"resp_[0-9a-f]{32}")


def store_at(url: str | None, days: float) -> Store:
    """Touches neither disk nor network."""
    seconds = days * 24 * 60 * 60
    if url and not url.startswith(_SQLITE):
        return RedisStore(url, seconds)
    path = Path(url.removeprefix(_SQLITE)) if url else _data_folder() / "soma" / "responses.sqlite3"
    # Unlike Path's, this `expanduser` does not raise for a user without a home, who may never need the store.
    return SqliteStore(Path(os.path.expanduser(path)).absolute(), seconds)  # noqa: PTH111


@dataclass(frozen=True)
class OwnedRecords:
    """An id that soma cannot have made is not looked up."""

    store: Store
    owner: str

    def check(self) -> None:
        self.store.check()

    def save(self, response_id: str, record: Json) -> None:
        self.store.put(self.owner, response_id, strict_json.dumps(record))

    def load(self, response_id: str) -> Json | None:
        data = self.store.get(self.owner, response_id) if _RESPONSE_ID.fullmatch(response_id) else None
        if data is None:
            return None
        try:
            record: Json = json.loads(data)
        except ValueError:
            record = {}
        if member(record, "response", "id") != response_id:
            raise unavailable(f"the record of {response_id} is damaged")
        return record

    def delete(self, response_id: str) -> bool:
        return bool(_RESPONSE_ID.fullmatch(response_id)) and self.store.delete(self.owner, response_id)


def _data_folder() -> Path:
    usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("LOCALAPPDATA")}.get(sys.platform)
    return Path(os.environ.get("XDG_DATA_HOME") or usual or "~/.local/share")
