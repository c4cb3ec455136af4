"""Writes the log without ever waiting for whoever reads it."""

import logging
import os

from _soma.record.backlog import Backlog

BACKLOG_BYTES = 4 * 1024 * 1024
_ATOMIC_BYTES = 4096
"""A pipe keeps a write of this size in one piece, so that workers' lines do not mix."""
_FLUSH_SECONDS = 0.5


class StandardError(logging.Handler):
    """Writes log lines from a backlog. When that is full it drops them, and later says how many."""

    def __init__(self, descriptor: int = 2) -> None:
        super().__init__()
        # Not `sys.stderr`: a thread that is stuck holding its lock would keep the process from ending.
        self._descriptor = descriptor
        self._lines = Backlog("log", self._write, gather_seconds=0.2)
        self._dropped = 0

    def emit(self, record: logging.LogRecord) -> None:
        line = self._notice() + self._line(record)
        self._dropped = 0 if self._lines.add(line, len(line) / BACKLOG_BYTES) else self._dropped + 1

    def flush(self) -> None:
        if self._lines.flush(_FLUSH_SECONDS) and self._dropped and self._lines.add(self._notice(), 0):
            self._dropped = 0
            self._lines.flush(_FLUSH_SECONDS)

    def _line(self, record: logging.LogRecord) -> bytes:
        try:
            text = self.format(record)
        except (TypeError, ValueError):  # a library's arguments do not fit its message
            text = self.format(logging.makeLogRecord({**vars(record), "args": None}))
        return f"{text}\n".encode(errors="backslashreplace")

    def _notice(self) -> bytes:
        if not self._dropped:
            return b""
        message = f"{self._dropped} log lines were dropped, since standard error was not being read."
        return self._line(logging.LogRecord("soma", logging.WARNING, "", 0, message, None, None))

    def _write(self, lines: list[bytes]) -> None:
        data, start = b"".join(lines), 0
        try:
            while start < len(data):
                end = data.rfind(b"\n", start, start + _ATOMIC_BYTES) + 1 or start + _ATOMIC_BYTES
                start += os.write(self._descriptor, data[start:end])
        except OSError:
            self._dropped += data.count(b"\n", start)
