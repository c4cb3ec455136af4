"""Server-sent events, framed from bytes: any split of the same bytes gives the same events, in linear time.

Lines end in LF, CRLF or CR; a leading BOM, comments and unknown fields are skipped; `data` may span lines. Beyond the
standard, an error that a server writes as an `error:` field or as bare JSON is an event too, so that it is not lost.
And JSON in an unknown field is an error, since skipping a damaged `data` line would silently drop words.
"""

from collections.abc import Iterator
from typing import Any

from _soma.errors import SomaError
from _soma.wire.strict_json import dumps

BOM = b"\xef\xbb\xbf"
DONE = b"[DONE]"

Event = tuple[str, bytes]
"""An event's name ("" if it has none) and its data, which is valid UTF-8."""


def encode(payload: Any, name: str | None = None) -> bytes:
    data = b"data: " + dumps(payload) + b"\n\n"
    return b"event: " + name.encode() + b"\n" + data if name else data


def cut_event() -> SomaError:
    return SomaError("invalid_target_stream", "The stream was cut in the middle of an event, leaving bad JSON.")


class Framer:
    def __init__(self) -> None:
        self._line = bytearray()
        self._after_cr = False
        self._first_line = True
        self._name = ""
        self._data: list[bytes] = []
        self._bare = False

    def feed(self, data: bytes) -> Iterator[Event]:
        """Yields the events that these bytes complete. Those before a bad byte come before its error."""
        for line in self._whole_lines(data):
            if not line:
                if len(self._data) == 1 and not (self._name or self._bare):  # nearly every event
                    yield "", self._data.pop()
                elif self._data or self._name:
                    yield self._take_event()
            elif line.startswith(b"data: ") and line.isascii():
                self._data.append(line[6:])
            else:
                self._read_field(line)

    def close(self) -> Iterator[Event]:
        """Ends the input, and yields any last event. That needs no blank line, but it must have data."""
        line = bytes(self._line).removeprefix(BOM) if self._first_line else bytes(self._line)
        self._line.clear()
        unterminated = bool(line.strip()) and not line.startswith(b":")
        if unterminated:
            self._read_field(line)
        if self._name == "error" or any(part.strip() for part in self._data):
            yield self._take_event()
        elif unterminated or self._name:
            raise cut_event()

    def _whole_lines(self, data: bytes) -> list[bytes]:
        if not data:
            return []
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        lines = data.splitlines()
        tail = lines.pop() if lines and not data.endswith((b"\n", b"\r")) else b""
        if lines:
            if self._line:
                lines[0] = bytes(self._line) + lines[0]
                self._line.clear()
            if self._first_line:
                lines[0] = lines[0].removeprefix(BOM)
                self._first_line = False
        self._line += tail
        return lines

    def _read_field(self, line: bytes) -> None:
        try:
            line.decode()
        except UnicodeDecodeError:
            raise SomaError("invalid_target_stream", "The stream holds bytes that are not UTF-8.") from None
        if self._bare or line.startswith(b"{"):
            self._bare = True
            self._data.append(line)
            return
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field.lstrip() == b"data":
            self._data.append(value)
        elif field == b"event":
            self._name = value.decode().strip()
        elif field == b"error":
            self._name = "error"
            self._data.append(value)
        elif field not in (b"", b"id") and b"}" in line:
            raise SomaError("invalid_target_stream", "The stream holds bad JSON outside any `data` field.")

    def _take_event(self) -> Event:
        event = self._name, b"\n".join(self._data)
        self._name, self._data, self._bare = "", [], False
        return event
