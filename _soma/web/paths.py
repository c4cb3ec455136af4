"""Which of a server's other paths a client may reach through soma, and how such a path is written upstream."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import quote, unquote

from _soma.errors import SomaError

ALWAYS_RELAYED = ("embeddings", "completions", "models", "moderations", "rerank", "audio", "images")

# What some server or gateway would decode again, cut off, or take for a separator.
_AMBIGUOUS = re.compile(r"[%;\\?#\x00-\x1f\x7f\ufffd]")
_PLAIN = ":@,+="


def segments_of(raw_path: str) -> list[str]:
    """The decoded segments. Raises unless every server would read the path as these same segments."""
    segments = [unquote(segment) for segment in raw_path.removesuffix("/").split("/")[1:]]
    pieces = unicodedata.normalize("NFKC", "/".join(segments)).split("/")
    if segments == ["v1"] or any(_AMBIGUOUS.search(piece) or not piece.strip(". ") for piece in pieces):
        raise SomaError("not_found", "There is no such route: a relayed path may hold no dot segment or escape.")
    return segments


def is_listed(segments: list[str], listed: Iterable[str]) -> bool:
    """Whether a path is at or below a listed one. Each is under `/v1`; with a leading slash, also at the root."""
    if segments[0] == "v1":
        prefixes = [["v1", *path.removeprefix("/").split("/")] for path in listed]
    else:
        prefixes = [path.split("/")[1:] for path in listed if path.startswith("/")]
    return any(segments[: len(prefix)] == prefix for prefix in prefixes)


def upstream_path(segments: list[str]) -> str:
    return "".join(f"/{quote(segment, _PLAIN)}" for segment in segments)
