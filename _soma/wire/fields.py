"""Reads a client's JSON member by member, so that a wrong type is a 400 that names its whole path."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from _soma.errors import SomaError, invalid_request

_Object = dict[str, Any]

_WORDS = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
}


@dataclass(slots=True)  # not frozen, which would double the cost of the one made for each item of a long history
class Fields:
    """One object of a request, and where it stands in it. A null member counts as an absent one."""

    value: _Object
    path: str = ""

    def get(self, name: str, *kinds: type) -> Any:
        value = self.value.get(name)
        return value if value is None or type(value) in kinds else self.need(name, *kinds)

    def need(self, name: str, *kinds: type) -> Any:
        value = self.value.get(name)
        if type(value) not in kinds and not (type(value) is int and float in kinds):
            raise _mistyped(self.path_of(name), *kinds)
        return value

    def pick(self, **kinds: type) -> _Object:
        """Those of the named members that are present."""
        return {name: self.need(name, kind) for name, kind in kinds.items() if self.value.get(name) is not None}

    def child(self, name: str) -> "Fields":
        return Fields(self.get(name, dict) or {}, self.path_of(name))

    def each(self, name: str) -> Iterator["Fields"]:
        owner = self.path_of(name)
        for position, item in enumerate(self.get(name, list) or ()):
            path = f"{owner}[{position}]"
            if not isinstance(item, dict):
                raise _mistyped(path, dict)
            yield Fields(item, path)

    def path_of(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def invalid(self, name: str, problem: str) -> SomaError:
        return invalid_request(self.path_of(name), problem)

    def unsupported(self, name: str, reason: str) -> SomaError:
        """The error for a member such as `type` whose value is not supported. It quotes only the value's start."""
        return self.invalid(name, f"is `{str(self.value.get(name))[:64]}`, {reason}")


def present(members: _Object) -> _Object:
    return {key: value for key, value in members.items() if value is not None}


def expect(value: Any, kind: type, path: str) -> Any:
    """A value that must be of this JSON type; null stands for the type's empty value."""
    if value is not None and type(value) is not kind:
        raise _mistyped(path, kind)
    return kind() if value is None else value


def _mistyped(path: str, *kinds: type) -> SomaError:
    return invalid_request(path, "must be " + " or ".join(_WORDS[kind] for kind in kinds))
