"""JSON as RFC 8259 means it: UTF-8, no duplicate keys, no NaN or Infinity, and a bounded depth.

Every fault is a `ValueError` whose text names its kind and quotes nothing from the input.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import jiter

MAX_DEPTH = 200

_ascii_encoder = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)
_text_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


def loads(data: bytes | str, max_depth: int = MAX_DEPTH) -> Any:
    value = parse(data)
    audit(value, max_depth)
    return value


def is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True


def parse(data: bytes | str) -> Any:
    """`loads` without its `audit`, for callers that parse many values and audit only what they keep."""
    try:
        raw = data.encode() if isinstance(data, str) else data
        return jiter.from_json(raw, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError:
        # jiter also refuses half of a surrogate pair, which servers send when an emoji straddles two events.
        return _parse_slowly(data)


def audit(value: Any, max_depth: int = MAX_DEPTH) -> None:
    """Rejects what parsers let through: numbers that overflow to infinity, and nesting past the limit."""
    level: list[Iterable[Any]] = [(value,)]
    for _ in range(max_depth + 1):
        below: list[Iterable[Any]] = []
        for item in chain.from_iterable(level):
            if (kind := type(item)) is str:
                continue
            if kind is dict:
                below.append(item.values())
            elif kind is list:
                below.append(item)
            elif kind is float and math.isinf(item):
                raise ValueError("a number is too large")
        if not below:
            return
        level = below
    raise ValueError(f"it is nested more than {max_depth} deep")


def dumps(value: Any) -> bytes:
    """Compact ASCII, which any client decodes whatever charset it assumes."""
    return _ascii_encoder.encode(value).encode("ascii")


@dataclass(frozen=True)
class Document:
    """An object beside the bytes that it was read from."""

    value: dict[str, Any]
    source: bytes

    def dumps(self, changed: dict[str, Any]) -> bytes:
        """Serialises `changed`, reusing this document's bytes if it is the same object or has only gained members.

        Parts that the two share are compared by identity, at no cost.
        """
        added = {key: item for key, item in changed.items() if key not in self.value}
        if not self.value or changed != self.value | added:
            return dumps(changed)
        if not added:
            return self.source
        return b"".join([memoryview(self.source)[: self.source.rindex(b"}")], b",", dumps(added)[1:]])


def readable(value: Any) -> str:
    """JSON text with its characters unescaped, as a model writes and reads it."""
    return _text_encoder.encode(value)


def _parse_slowly(data: bytes | str) -> Any:
    try:
        text = data if isinstance(data, str) else data.decode()
        return _decoder.decode(text)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"syntax error at character {error.pos}") from None
    except RecursionError:
        raise ValueError("it is nested too deep") from None


def unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("an object has a duplicate key")
    return members


def no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


_decoder = json.JSONDecoder(object_pairs_hook=unique_members, parse_constant=no_constant)
