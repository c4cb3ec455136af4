"""The settings that come in numbered groups: fallbacks and routes. Each is declared as its first group."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from _soma.endpoint import PROTOCOLS
from _soma.settings.declare import Setting, declared, read, setting, written
from _soma.settings.kinds import key, listed, one_of, text, url

T = TypeVar("T")

_NUMBER = re.compile(r"_([1-9][0-9]{0,2})_")
_protocol = one_of(*PROTOCOLS)


@dataclass(frozen=True, kw_only=True)
class Fallback:
    url: str | None = setting(
        "TARGET_FALLBACK_1_URL", url, None,
        "A model to move to when the target fails; then `_2_` and so on. Without a URL: the target's URL, key and "
        "protocol. With one: no key, and `openai`.",
    )  # fmt: skip
    model: str | None = setting("TARGET_FALLBACK_1_MODEL", text, None, "Its model; the target's by default.")
    api_key: str | None = setting("TARGET_FALLBACK_1_API_KEY", key, None, "Its key.")
    protocol: str | None = setting("TARGET_FALLBACK_1_PROTOCOL", _protocol, None, "Its protocol.")


@dataclass(frozen=True, kw_only=True)
class RouteRule:
    models: tuple[str, ...] = setting(
        "SOMA_ROUTE_1_MODELS", listed, (),
        "Model names or patterns, such as `claude-*`, separated by commas; then `_2_` and so on. The first route that "
        "matches serves the request, and otherwise the target does.",
    )  # fmt: skip
    url: str | None = setting(
        "SOMA_ROUTE_1_URL", url, None,
        "Its server. Without a URL: the target's URL, key and protocol. With one: no key, and `openai`.",
    )  # fmt: skip
    api_key: str | None = setting("SOMA_ROUTE_1_API_KEY", key, None, "Its key.")
    protocol: str | None = setting("SOMA_ROUTE_1_PROTOCOL", _protocol, None, "Its protocol.")
    model: str | None = setting("SOMA_ROUTE_1_MODEL", text, None, "Replaces the client's model.")


GROUPS = (Fallback, RouteRule)


def as_first(name: str) -> str:
    """The name under which a numbered setting is declared."""
    return _NUMBER.sub("_1_", name, count=1)


def read_groups(kind: type[T], environ: Mapping[str, str], problems: list[str]) -> dict[int, T]:
    """The groups that are set, by their numbers, which may have gaps."""
    names = {declaration.name for declaration in declared(kind).values()}
    given = (name for name, value in environ.items() if as_first(name) in names and value.strip())
    numbers = sorted({int(_NUMBER.findall(name)[0]) for name in given})
    return {number: kind(**read(_settings(kind, number), environ, problems)) for number in numbers}


def written_groups(kind: type, groups: Iterable[object]) -> dict[str, str]:
    numbered = (written(_settings(kind, number), group) for number, group in enumerate(groups, 1))
    return {name: value for values in numbered for name, value in values.items()}


def _settings(kind: type, number: int) -> dict[str, Setting]:
    return {
        attribute: replace(declaration, name=declaration.name.replace("_1_", f"_{number}_"))
        for attribute, declaration in declared(kind).items()
    }
