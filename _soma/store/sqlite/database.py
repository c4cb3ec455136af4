"""One process's connection to a SQLite file, which others may lock, damage, delete or replace at any time."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from _soma.store.base import VERSION, WAIT_SECONDS, StoreError
from _soma.store.limiter import Limiter

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS responses (
    owner TEXT NOT NULL, id TEXT NOT NULL, expires REAL NOT NULL, record BLOB NOT NULL, PRIMARY KEY (owner, id)
);
CREATE INDEX IF NOT EXISTS responses_by_expiry ON responses (expires);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CLOSE_SECONDS = 1


class Database:
    def __init__(self, path: Path | None) -> None:
        """With no path, it is in memory."""
        self._path = path
        self._limiter = Limiter()
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._inodes: dict[Path, int | None] = {}
        """The inodes of the open database, log and log index. SQLite would go on writing to a deleted file."""
        self._was_damaged = False

    @contextmanager
    def transaction(self, is_paid_for: bool = False) -> Iterator[sqlite3.Connection]:
        with self._limiter.slot(is_paid_for), self._locked(2 * WAIT_SECONDS if is_paid_for else WAIT_SECONDS):
            try:
                if self._was_replaced():
                    self._checkpoint_and_close()
                connection = self._connection or self._connect()
                with connection:
                    yield connection
            except (sqlite3.Error, OSError) as error:
                self._was_damaged |= getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE
                if self._path:
                    self._disconnect()
                cause = error.strerror if isinstance(error, OSError) else error
                raise StoreError(f"its file cannot be used ({cause})") from None

    def close(self) -> None:
        with suppress(StoreError), self._locked(_CLOSE_SECONDS):
            self._checkpoint_and_close()

    @contextmanager
    def _locked(self, seconds: float) -> Iterator[None]:
        if not self._lock.acquire(timeout=seconds):
            raise StoreError("it is locked or too busy")
        try:
            yield
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        if self._path is None:
            self._connection = sqlite3.connect(":memory:", check_same_thread=False)
            return self._connection
        self._connection = _open(self._path)
        # Damage may lie where only some writes meet it, so the file stays refused until all of it is sound.
        if self._was_damaged and self._connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError("it is damaged")
        self._was_damaged = False
        self._inodes = {path: _inode(path) for path in (self._path, *_logs_of(self._path))}
        return self._connection

    def _was_replaced(self) -> bool:
        return any(_inode(path) != inode for path, inode in self._inodes.items())

    def _checkpoint_and_close(self) -> None:
        """Empties the log into its own file and closes, so that no other file at this path inherits that log."""
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.execute(f"PRAGMA busy_timeout = {_CLOSE_SECONDS * 1000}")
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        if self._path and self._was_replaced():
            for path in _logs_of(self._path):
                if _inode(path) == self._inodes[path]:
                    with suppress(OSError):
                        path.unlink()
        self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._inodes = None, {}


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    with ExitStack() as on_failure:
        connection = sqlite3.connect(path, WAIT_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False)
        on_failure.callback(connection.close)
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, VERSION):
            raise StoreError(f"its format is version {version}, and this soma reads version {VERSION}")
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")
        if version == 0:
            path.chmod(0o600)  # before the log is made, which takes the file's mode
            _use_wal(connection, path)
            connection.executescript(_SCHEMA)
        on_failure.pop_all()
    return connection


def _use_wal(connection: sqlite3.Connection, path: Path) -> None:
    with connection:
        connection.execute("BEGIN EXCLUSIVE")
        if connection.execute("PRAGMA journal_mode").fetchall() != [("wal",)]:
            for log in _logs_of(path):  # of a deleted file, which another process may still have open
                log.unlink(missing_ok=True)
    # SQLite does not wait for this one lock, so processes that start together take turns here.
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _logs_of(path: Path) -> tuple[Path, Path]:
    real = path.resolve()
    return Path(f"{real}-wal"), Path(f"{real}-shm")


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
