"""Places in a JSON value."""

from collections.abc import Iterator
from typing import Any

from _soma.wire import strict_json

Path = tuple[str | int, ...]

ABSENT: Any = object()
"""What stands at a path that a value does not have."""


def spelled(path: Path) -> str:
    """As JSONPath writes it: `$.rows[0].qty`."""
    steps = (f".{step}" if str(step).isidentifier() else f"[{strict_json.readable(step)}]" for step in path)
    return "$" + "".join(steps)


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        is_item = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if not (is_item or (isinstance(value, dict) and step in value)):
            return ABSENT
        value = value[step]
    return value


def scalars_of(value: Any) -> Iterator[tuple[Path, Any]]:
    """Each string, number and literal with its path, in the order in which they were written."""
    pending: list[tuple[Path, Any]] = [((), value)]
    while pending:
        path, item = pending.pop()
        if isinstance(item, dict | list):
            members = item.items() if isinstance(item, dict) else enumerate(item)
            pending += reversed([((*path, step), inner) for step, inner in members])
        else:
            yield path, item


def is_same(one: Any, other: Any) -> bool:
    """Equality as JSON has it, where `true` is not 1."""
    if one != other:
        return False
    return all(isinstance(item, bool) == isinstance(value_at(other, path), bool) for path, item in scalars_of(one))
