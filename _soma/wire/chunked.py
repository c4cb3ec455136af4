"""HTTP's chunked coding, undone a block at a time: any split of the same bytes gives the same body, in linear time.

A model server sends a chunk for each token. An HTTP library hands them over one by one, which costs more than reading
their JSON; this takes all that have arrived together.
"""

import re

_BOUNDARY = re.compile(rb"\r\n([0-9a-fA-F]{1,16}+)[ \t]*+(?:;[^\r\n]*+)?\r?\n")
"""The end of one chunk, and the size line of the next."""
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LONGEST_FRAMING = 8192


class Dechunker:
    """Feed it bytes until it is `done`. It never raises, so that the data before a fault is still seen."""

    def __init__(self) -> None:
        self.whole = False
        """The last chunk came."""
        self.done = False
        """The trailer ended too, or the framing is corrupt."""
        self.reusable = False
        """The input ended exactly where the body did, so its connection can carry another."""
        self._held = b"\r\n"
        self._left = 0

    def feed(self, data: bytes) -> bytes:
        if self.whole:
            self._read_trailer(self._held + data)
            return b""
        data, end = self._held + data, self._left
        pieces, size = [data[:end]], len(data)
        while end < size and (boundary := _BOUNDARY.match(data, end)):
            start = boundary.end()
            end = start + int(boundary[1], 16)
            if end == start:
                self.whole = True
                self._read_trailer(data[start - 1 :])
                break
            pieces.append(data[start:end])
        else:
            self._held, self._left = data[end:], max(end - size, 0)
            self.done = self._held.count(b"\n") > 1 or len(self._held) > _LONGEST_FRAMING
        return b"".join(pieces)

    def _read_trailer(self, data: bytes) -> None:
        blank = _BLANK_LINE.search(data)
        self._held = data
        self.done = bool(blank) or len(data) > _LONGEST_FRAMING
        self.reusable = blank is not None and blank.end() == len(data)
