"""gzip and deflate, undone in bounded blocks. urllib3 would take a compressed body that stops short for a whole one."""

import zlib
from collections.abc import Iterable, Iterator

CODINGS = ("gzip", "x-gzip", "deflate")

_BLOCK_BYTES = 65536


def inflated(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the decompressed data. Raises `zlib.error` if it is corrupt, and `EOFError` if it is cut."""
    member = None
    for data in blocks:
        block = b""
        # A full block may leave output behind even when all the input was taken.
        while data or (member and len(block) == _BLOCK_BYTES):
            member = member or zlib.decompressobj(_window_bits(data[0]))
            if block := member.decompress(data, _BLOCK_BYTES):
                yield block
            data, member = (member.unused_data, None) if member.eof else (member.unconsumed_tail, member)
    if member:
        raise EOFError("the compressed data was cut")


def _window_bits(first_byte: int) -> int:
    """zlib's `wbits` for data that begins so. Some servers' `deflate` has no header, and never begins like one."""
    has_header = first_byte == 0x1F or first_byte & 0x0F == zlib.DEFLATED
    return zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS
