"""Replies that never end or that unpack to too much, for the mock to send. Each is a head and then body blocks."""

import zlib
from collections.abc import Callable, Iterator
from itertools import chain, repeat

from bench import streams

_EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
_GZIP = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Encoding: gzip\r\nConnection: close\r\n\r\n"
_MIB = 1 << 20


def gzip_bomb(mebibytes: int) -> Iterator[bytes]:
    """An unfinished JSON string of this size. After a full flush the next block packs the same, so it is repeated."""
    packer = zlib.compressobj(wbits=31)
    yield packer.compress(b'{"text": "') + packer.flush(zlib.Z_FULL_FLUSH)
    yield (packer.compress(b"x" * _MIB) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes


FLOODS: dict[str, Callable[[], Iterator[bytes]]] = {
    "endless_stream": lambda: chain([_EVENTS], repeat(streams.chunk({"content": " and on"}) * 300)),
    "endless_line": lambda: chain([_EVENTS, b"data: "], repeat(b"x" * 65536)),
    "drip": lambda: chain([_EVENTS], repeat(b":\n")),
    "gzip_bomb": lambda: chain([_GZIP], gzip_bomb(4096)),
    "deep_json": lambda: iter([_EVENTS, b'data: {"choices":' + b"[" * 100_000 + b"\n\n"]),
}
