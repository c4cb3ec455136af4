"""What a chat request demands of its reply: a format, and a use of tools."""

from dataclasses import dataclass
from typing import Any

from _soma.completion import Json, calls_of, member, objects
from _soma.wire import strict_json


@dataclass(frozen=True)
class ToolChoice:
    mode: str
    """`auto`, `none` or `required`."""
    names: frozenset[str] | None = None
    """The only tools that may be called, if the client narrowed them."""


def wants_json(request: Json) -> bool:
    if member(request, "response_format", "type") in ("json_object", "json_schema"):
        return True
    return _guide(request) is not None or member(request, "structured_outputs", "json_object") is True


def is_answer(choice: Json) -> bool:
    """Whether a choice ends its turn with text. No format is due from one that calls a tool or was paused."""
    message = choice["message"]
    return not (calls_of(message) or message.get("function_call") or is_paused(choice))


def is_paused(choice: Json) -> bool:
    return choice.get("native_finish_reason") == "pause_turn"


def reply_schema(request: Json) -> Any:
    """The client's schema for the reply, or None. Some servers take it beside the type, without the wrapper."""
    if not wants_json(request):
        return None
    places = member(request, "response_format", "json_schema", "schema"), member(request, "response_format", "schema")
    return next((schema for schema in places if schema is not None), _guide(request))


def _guide(request: Json) -> Any:
    """A schema in the members that vLLM has for one, as an object or as its text."""
    given = request.get("guided_json") or member(request, "structured_outputs", "json")
    return strict_json.loads(given) if isinstance(given, str) and strict_json.is_json(given) else given


def tool_name(tool: object) -> str | None:
    """The name in a tool's declaration, in a call to it or in a `tool_choice`."""
    for holder in (tool.get("function"), tool.get("custom"), tool) if isinstance(tool, dict) else ():
        if isinstance(holder, dict) and isinstance(name := holder.get("name"), str):
            return name
    return None


def declared_tools(request: Json) -> dict[str, Json]:
    return {name: tool for tool in objects(request.get("tools")) if (name := tool_name(tool))}


def has_server_tools(request: Json) -> bool:
    """Whether the server may run a tool itself, out of soma's sight."""
    return any(tool.get("type", "function") not in ("function", "custom") for tool in objects(request.get("tools")))


def tool_choice(request: Json) -> ToolChoice:
    choice = request.get("tool_choice")
    if name := tool_name(choice):
        return ToolChoice("required", frozenset({name}))
    if member(choice, "type") == "allowed_tools":
        allowed = member(choice, "allowed_tools") or choice
        names = frozenset(name for tool in objects(member(allowed, "tools")) if (name := tool_name(tool)))
        return ToolChoice("required" if member(allowed, "mode") == "required" else "auto", names)
    if choice in ("required", "any"):
        return ToolChoice("required")
    return ToolChoice("none" if choice == "none" else "auto")


def read_only_hint(tool: Json) -> bool | None:
    """MCP's `readOnlyHint` in a tool's declaration, wherever a client has put it."""
    function = tool.get("function")
    for holder in (tool.get("annotations"), tool, member(function, "annotations"), function):
        if isinstance(holder, dict) and isinstance(hint := holder.get("readOnlyHint"), bool):
            return hint
    return None
