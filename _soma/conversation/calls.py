"""A tool call, with its arguments read once."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from _soma import task
from _soma.completion import Json, calls_of, member, text_of
from _soma.lazy import cached_property
from _soma.wire import strict_json
from _soma.wire.paths import Path, scalars_of


@dataclass(frozen=True)
class Parsed:
    """A text's JSON value, or the reason why it has none."""

    value: Any = None
    fault: str = ""

    @classmethod
    def of(cls, text: str) -> "Parsed":
        try:
            return cls(strict_json.loads(text))
        except ValueError as error:
            return cls(fault=str(error))


class Call:
    def __init__(self, written: Json) -> None:
        self.written = written
        """In OpenAI's chat shape."""
        self.name = task.tool_name(written) or ""
        self.is_function = written.get("type") == "function"
        self.text = text_of(member(written, "function", "arguments") or member(written, "custom", "input"))

    @cached_property
    def arguments(self) -> Parsed:
        return Parsed.of(self.text)

    @cached_property
    def identity(self) -> tuple[str, str]:
        """Equal for two spellings of one call."""
        is_unread = self.arguments.fault and self.text.strip()
        return self.name, self.text if is_unread else json.dumps(self.arguments.value or {}, sort_keys=True)

    def values(self) -> Iterator[tuple[Path, str, str]]:
        """Each string and whole number among the arguments: its path, the key that it stands under, and its text."""
        for path, value in scalars_of(self.arguments.value):
            if type(value) in (str, int):
                yield path, next((step for step in reversed(path) if isinstance(step, str)), ""), str(value)


def calls_in(message: Json) -> list[Call]:
    """A message's calls. The one of the older `function_call` form is among them."""
    older = [{"function": message["function_call"]}] if message.get("function_call") else []
    return [Call(call) for call in calls_of(message) + older]
