"""A store in one SQLite file, which the processes of one machine can share.

Each response is its own transaction, synced to disk before it returns, which also clears away a few expired ones.
"""

import secrets
import time
from pathlib import Path

from _soma.store.base import Store
from _soma.store.sqlite.archive import SqliteArchive
from _soma.store.sqlite.database import Database

_SWEEP = "DELETE FROM responses WHERE rowid IN (SELECT rowid FROM responses WHERE expires <= ? LIMIT 64)"
_INSERT = "INSERT INTO responses VALUES (?, ?, ?, ?)"
_LIVE = "owner = ? AND id = ? AND expires > ?"


class SqliteStore(Store):
    def __init__(self, path: Path, seconds: float) -> None:
        self._path = path
        self._database = Database(path)
        self._seconds = seconds
        self.archive = SqliteArchive(self._database)

    @property
    def place(self) -> str:
        return str(self._path)

    def check(self) -> None:
        """Rehearses a write, on pages that are read afresh."""
        with self._database.transaction() as connection:
            connection.execute("PRAGMA shrink_memory")
            connection.execute(_INSERT, ("", secrets.token_hex(8), time.time() + self._seconds, b""))
            connection.rollback()

    def put(self, owner: str, key: str, record: bytes) -> None:
        with self._database.transaction(is_paid_for=True) as connection:
            now = time.time()
            connection.execute(_SWEEP, (now,))
            connection.execute(_INSERT, (owner, key, now + self._seconds, record))

    def get(self, owner: str, key: str) -> bytes | None:
        with self._database.transaction() as connection:
            query = f"SELECT record FROM responses WHERE {_LIVE}"
            rows = connection.execute(query, (owner, key, time.time())).fetchall()
        return bytes(rows[0][0]) if rows else None

    def delete(self, owner: str, key: str) -> bool:
        with self._database.transaction() as connection:
            return connection.execute(f"DELETE FROM responses WHERE {_LIVE}", (owner, key, time.time())).rowcount > 0

    def close(self) -> None:
        self._database.close()
