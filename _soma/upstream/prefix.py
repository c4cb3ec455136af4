"""A digest of all that a model was shown before one of its turns, which is what Claude binds its thinking to.

It leaves out what clients change without changing the prompt: cache markers, a text as a string or as one part, and the
spelling of a call's arguments.
"""

import hashlib
import json
from typing import Any

from _soma import task
from _soma.completion import Json, calls_of, member, objects, seal_of, server_output, signatures_of, without


class Prefix:
    """Digests a list of messages lazily. The list may still grow, and each message is read once."""

    def __init__(self, chat: Json, messages: list[Any]) -> None:
        self._chat = chat
        self._messages = messages
        self._read = 0
        self._value = ""

    def value(self) -> str:
        self._value = self._value or digest(_spelled(_head(self._chat)))
        for message in objects(self._messages[self._read :]):
            self._value = digest(self._value, _spelled(_shown(message)))
        self._read = len(self._messages)
        return self._value[:24]


def is_bound(message: Json) -> bool:
    """Whether a turn holds Claude's signed thinking, as Anthropic or a router in front of it writes that."""
    return any(map(seal_of, objects(message.get("thinking_blocks")))) or any(
        seal_of(detail) and str(detail.get("format")).startswith("anthropic")
        for detail in objects(message.get("reasoning_details"))
    )


def spelled_calls(message: Json) -> list[tuple[Any, Any, str]]:
    """Each call's id, name and arguments, the same for any spacing, key order or escapes, and for 1 or 1.0."""
    return [(call.get("id"), member(call, "function", "name"), _arguments_value(call)) for call in calls_of(message)]


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "surrogatepass")).hexdigest()


def _head(chat: Json) -> list[Any]:
    """What the model is shown before the messages: its tools, those allowed, the format and the system prompt."""
    allowed = task.tool_choice(chat).names if member(chat, "tool_choice", "type") == "allowed_tools" else None
    tools = [without(tool, "cache_control") for tool in objects(chat.get("tools"))]
    return [tools, sorted(allowed or ()), chat.get("response_format"), chat.get("system")]


def _shown(message: Json) -> list[Any]:
    content = message.get("content") or []
    parts = [content] if not isinstance(content, list) else [_part(part) for part in content]
    labels = [message.get(name) or None for name in ("role", "name", "tool_call_id", "is_error", "refusal")]
    return [labels, parts, spelled_calls(message), signatures_of(message), server_output(message)]


def _part(part: Any) -> Any:
    if member(part, "type") == "text":
        return part.get("text")
    return without(part, "cache_control") if isinstance(part, dict) else part


def _spelled(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _arguments_value(call: Json) -> str:
    arguments = member(call, "function", "arguments") or "{}"
    try:
        return _spelled(json.loads(arguments if isinstance(arguments, str) else _spelled(arguments), parse_int=float))
    except (ValueError, RecursionError):
        return str(arguments)
