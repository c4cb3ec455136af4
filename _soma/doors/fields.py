"""Reads a client's JSON member by member, so that a wrong type is a 400 that names its whole path."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from _soma.completion import Json
from _soma.errors import SomaError, invalid_request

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

    value: Json
    path: str = ""

    def get(self, name: str, *kinds: type) -> Any:
        return None if self.value.get(name) is None else self.need(name, *kinds)

    def need(self, name: str, *kinds: type) -> Any:
        value = self.value.get(name)
        if type(value) not in kinds and not (type(value) is int and float in kinds):
            raise self.invalid(name, "must be " + " or ".join(_WORDS[kind] for kind in kinds))
        return value

    def pick(self, **kinds: type) -> Json:
        """Those of the named members that are present."""
        return present({name: self.get(name, kind) for name, kind in kinds.items()})

    def child(self, name: str) -> "Fields":
        return Fields(self.get(name, dict) or {}, self.path_of(name))

    def each(self, name: str) -> Iterator["Fields"]:
        for position, item in enumerate(self.get(name, list) or ()):
            path = f"{self.path_of(name)}[{position}]"
            if not isinstance(item, dict):
                raise invalid_request(path, "must be an object")
            yield Fields(item, path)

    def path_of(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def invalid(self, name: str, problem: str) -> SomaError:
        return invalid_request(self.path_of(name), problem)

    def unsupported(self, name: str, reason: str) -> SomaError:
        """For a member that names a kind of thing, such as `type`. It is quoted briefly: it may be any text."""
        return self.invalid(name, f"is `{str(self.value.get(name))[:64]}`, {reason}")


def present(members: Json) -> Json:
    return {key: value for key, value in members.items() if value is not None}
