"""The kinds of value that a setting holds. Each parser raises a `ValueError` that ends the sentence "NAME ...".

No message repeats the value, which may be a key.
"""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from _soma.completion import Json, member
from _soma.wire import strict_json

_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}
_CLIENT_OWNED = (
    *("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format"),
    *("modalities", "audio", "stop", "stream"),
)
_OWN_HEADERS = re.compile(
    r"(proxy-)?authorization|(x-|x-goog-)?api-key|x-soma-.*|host|via|connection|keep-alive|upgrade|expect|te|trailer"
    r"|content-(length|type|encoding)|(transfer|accept)-encoding"
)
_VISIBLE_ASCII = re.compile(r"[!-~]+")
_CURLY_QUOTES = "“”‘’"


def text(value: str) -> str:
    if value[0] in _CURLY_QUOTES:
        raise ValueError("is in curly quotes; use straight ones, or none")
    return value


def key(value: str) -> str:
    if not _VISIBLE_ASCII.fullmatch(text(value)):
        raise ValueError("must be ASCII without spaces, since it travels in a header")
    return value


def boolean(value: str) -> bool:
    if value.lower() not in _BOOLEANS:
        raise ValueError("must be true or false (or 1/0, yes/no, on/off)")
    return _BOOLEANS[value.lower()]


def one_of(*words: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if value.lower() not in words:
            raise ValueError(f"must be one of {', '.join(words)}")
        return value.lower()

    return parse


def integer(least: int, most: float = math.inf) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if not re.fullmatch(r"[+-]?[0-9]{1,18}", value) or not least <= int(value) <= most:
            bounds = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
            raise ValueError(f"must be a whole number {bounds}, in digits alone")
        return int(value)

    return parse


def positive(value: str) -> float:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not 0 < number <= 1e9:
        raise ValueError("must be a number above 0, such as 30 or 0.5, with no unit")
    return number


def days(value: str) -> float:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?|\.[0-9]+", value):
        raise ValueError("must be a number of days, such as 7 or 0.5, or 0")
    return float(value)


def url(value: str) -> str:
    try:
        parts = urlsplit(text(value))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not _VISIBLE_ASCII.fullmatch(value):
        raise ValueError("must be an http:// or https:// URL, such as http://127.0.0.1:8080/v1")
    if parts.username is not None:
        raise ValueError("may not hold a user name or password; use the matching _API_KEY setting")
    return value


def listed(value: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text(value).split(",") if item.strip())


def paths(value: str) -> tuple[str, ...]:
    """Paths to relay. `/v1/` is taken off, and any other leading slash is kept."""
    given = tuple(re.sub(r"^/*v1/+|^/+(?=/)", "", path.rstrip("/")) for path in listed(value))
    if not all(re.fullmatch(r"/?[\w-]+(/[\w-][\w.:-]*)*", path, re.ASCII) for path in given):
        raise ValueError("must list paths with no wildcard, such as files,fine_tuning/jobs,/tokenize")
    return given


def header_names(value: str) -> tuple[str, ...]:
    names = tuple(name.lower() for name in listed(value))
    if not all(re.fullmatch(r"[a-z0-9-]+", name) for name in names):
        raise ValueError("must list header names in letters, digits and hyphens, such as x-tenant-id")
    if own := [name for name in names if _OWN_HEADERS.fullmatch(name)]:
        raise ValueError(
            f"may not name {', '.join(own)}: soma itself decides where credentials go, and frames its calls"
        )
    return names


def origins(value: str) -> tuple[str, ...]:
    given = tuple(origin.rstrip("/").lower() for origin in re.split(r"[,\s]+", value) if origin)
    if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/?#@*]+", origin) for origin in given):
        raise ValueError("must list origins without a path or wildcard, such as https://app.example.com")
    return given


def store_url(value: str) -> str:
    if not re.match(r"sqlite:///.|rediss?://.|rediss?\+sentinel://[^/?]+/[^/?]", value):
        raise ValueError("must be sqlite:///PATH, redis://HOST:PORT or redis+sentinel://HOST:PORT/NAME")
    return value


def folder(value: str) -> Path:
    with suppress(OSError, RuntimeError):  # no permission to look, or no such user's home
        if (path := Path(value).expanduser()).is_dir():
            return path
    raise ValueError("must be a folder that exists")


def request_members(value: str) -> Json:
    members = _json_object(value)
    if owned := [name for name in _CLIENT_OWNED if name in members]:
        raise ValueError(f"may not overwrite the client's {', '.join(owned)}")
    return members


def prices(value: str) -> Json:
    table = _json_object(value)
    for price in table.values():
        rates = [member(price, "input"), member(price, "output"), member(price, "cached_input") or 0]
        if not all(type(rate) in (int, float) and rate >= 0 for rate in rates):
            raise ValueError('must give each model its prices, such as {"my-model": {"input": 0.5, "output": 2}}')
    return table


def _json_object(value: str) -> Json:
    try:
        parsed = strict_json.loads(value)
    except ValueError as error:
        raise ValueError(f"must be a JSON object ({error})") from None
    if not isinstance(parsed, dict):
        raise ValueError("must be a JSON object")
    return parsed
