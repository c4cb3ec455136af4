"""Finished work, kept on disk as it is done, so that a run can stop at any moment and go on later."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from _soma.completion import Json, member
from _soma.wire import strict_json


def key_of(*inputs: object) -> str:
    """A name for everything that a piece of work depends on."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()[:32]


class Journal:
    """An append-only JSON Lines file. A line that was cut short is passed over, and its work is done again."""

    def __init__(self, path: Path) -> None:
        # It holds whole drafts, which may be of captured requests.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with suppress(PermissionError):  # another user's file, or a disk without modes
            path.chmod(0o600)
        self._path = path
        self._entries: dict[str, Json] = {}
        data = path.read_bytes()
        self._is_cut = bool(data) and not data.endswith(b"\n")
        for line in data.splitlines():
            try:
                entry = strict_json.parse(line)
            except ValueError:
                continue
            if isinstance(member(entry, "key"), str):
                self._entries[entry.pop("key")] = entry

    def get(self, key: str) -> Json | None:
        return self._entries.get(key)

    def put(self, key: str, entry: Json) -> None:
        with self._path.open("ab") as file:
            file.write(b"\n" * self._is_cut + strict_json.dumps({"key": key, **entry}) + b"\n")
        self._is_cut = False
        self._entries[key] = entry
