"""Tells whether a model's server ran a tool of its own that may have changed something.

Asking for such a turn again could do the same thing twice. A tool that only reads, such as a web search, cannot.
"""

import re

from _soma.completion import Json, calls_of, member, objects, server_output, without

_READS = re.compile(r"(web|file|tool|x|google|image)_search|web_fetch|url_context|google_maps|advisor", re.IGNORECASE)
# An Anthropic block, a Responses item, or an item that a Responses provider has added under its own prefix.
_TOOL_TYPE = re.compile(r".*(_tool_use|_tool_result|_call|_output|:.+)")
_OFFERED = re.compile(r"mcp|code_?(execution|interpreter)|image_generation", re.IGNORECASE)


def may_act(body: Json) -> bool:
    """Whether a request, in its target's own protocol, lets the server run a tool that does more than read."""
    return bool(body.get("mcp_servers")) or any(map(_acts, objects(body.get("tools"))))


def without_acting_tools(body: Json) -> Json:
    """Takes such tools out of a request, since soma cannot check a call that the server runs itself."""
    if not may_act(body):
        return body
    kept = [tool for tool in objects(body.get("tools")) if not _acts(tool)]
    rest = without(body, "mcp_servers")
    return {**rest, "tools": kept} if kept else without(rest, "tools", "tool_choice", "parallel_tool_calls")


def server_acted(message: Json) -> bool:
    """Whether a message shows that its server began to run a tool that does more than read."""
    return not all(map(_READS.search, server_tools_in(message)))


def server_tools_in(message: Json) -> list[str]:
    """The tools that a message's server began to run, whatever they do."""
    left_to_the_client = [call.get("id") for call in calls_of(message)]
    return [tool for entry in server_output(message) if (tool := _tool_in(entry, left_to_the_client))]


def server_acted_in(completion: Json) -> bool:
    """`server_acted` for any choice of a completion, which may be one that broke off."""
    return any(server_acted(choice["message"]) for choice in objects(completion.get("choices")))


def _acts(tool: Json) -> bool:
    kinds = [tool["type"]] if "type" in tool else tool
    return any(_OFFERED.match(str(kind)) for kind in kinds) or _is_in_container(tool)


def _tool_in(entry: Json, left_to_the_client: list[object]) -> str:
    """The name of the server's tool that a block, item or part comes from; empty if there is none.

    An MCP tool is known only by its type, since its own name proves nothing about what it does.
    """
    if "executableCode" in entry or "codeExecutionResult" in entry:
        return "code_execution"
    if step := entry.get("toolCall") or entry.get("toolResponse"):
        return str(member(step, "toolType") or "unknown")
    kind = str(entry.get("type"))
    if kind == "server_tool_use":
        return str(entry.get("name") or "unknown")
    if entry.get("call_id") and entry["call_id"] in left_to_the_client and not _is_in_container(entry):
        return ""
    return kind if _TOOL_TYPE.fullmatch(kind) else ""


def _is_in_container(shell: Json) -> bool:
    """Whether a shell tool or call is hosted. Until its output comes, nothing else tells it from a client's."""
    return str(member(shell, "environment", "type")).startswith("container")
