"""Reads a Messages request twice over: as it was written, for an Anthropic target, and as a chat request.

The checks read the chat form whatever the target, so its tools, tool choice and schema are exact. Members with no chat
form (`cache_control`, `context_management`, unknown ones) are left out of it, since other servers reject them, but for
the client's terms; those whose loss would change the answer's meaning are listed as untranslatable.
"""

from functools import cache, partial

from _soma.completion import TERMS, Ask, Json, Native, member
from _soma.doors.messages.content import Turns, blocks_of, is_unsigned_thinking, marker_of
from _soma.task import read_only_hint
from _soma.thinking import without_blocks
from _soma.wire.fields import Fields, present
from _soma.wire.strict_json import readable

_SERVER_FEATURES = ("mcp_servers", "container", "thread", "resumption", "compaction")
# Where a request runs and who pays for it, each with the values that ask for nothing.
_OWN_TERMS = {
    "inference_geo": (None, "global"),
    "billing_policy": (None, {"type": "billing_policy", "bill_to": "self"}),
}
_CHOICES = {"auto": "auto", "any": "required", "none": "none"}
_EFFORT_BELOW_BUDGET = ((4096, "low"), (16384, "medium"))
_BEYOND_MOST_SERVERS = ("xhigh", "max")


def read_request(body: Json, headers: dict[str, str]) -> Ask:
    request = Fields(body)
    turns = Turns(request)
    tools = _declared_tools(request, turns.blocks)
    if not (request.need("messages", list) and turns.messages):
        raise request.invalid("messages", "must hold at least one message with content")
    chat = {
        **request.pick(model=str, stream=bool, max_tokens=int, temperature=float, top_p=float, top_k=int),
        "messages": turns.messages,
        "stop": request.get("stop_sequences", list) or None,
        "reasoning_effort": _effort(request),
        "response_format": _response_format(request),
        **_tool_members(request, tools),
        "user": member(body, "metadata", "user_id"),
        **{name: body[name] for name in TERMS if name in body and name not in _OWN_TERMS},
    }
    untranslatable = (
        *(name for name in _SERVER_FEATURES if body.get(name)),
        *(name for name, usual in _OWN_TERMS.items() if body.get(name) not in usual),
        *(tool.path for tool in tools if not _is_function(tool)),
        *turns.untranslatable,
    )
    if any(block.value["type"] == "thinking" for block in turns.blocks):
        body = without_blocks(body, is_unsigned_thinking)
    native, chat = Native("anthropic", body, untranslatable), present(chat)
    marked = cache(partial(_with_cache_markers, request, chat, tools))
    hints = ((tool.get("name", str), read_only_hint(tool.value)) for tool in tools)
    turns.marks.read_only = {name: hint for name, hint in hints if name and hint is not None}
    return Ask(chat, headers, native, is_translation=True, with_cache_markers=marked, marks=turns.marks)


def _with_cache_markers(request: Fields, chat: Json, tools: list[Fields]) -> Json:
    """Translates the request again, keeping the client's `cache_control` markers."""
    blocks = [block for message in request.each("messages") for block in blocks_of(message)]
    if not any(map(marker_of, (request, *tools, *blocks_of(request, "system"), *blocks))):
        return chat
    marked = {**chat, **marker_of(request), "messages": Turns(request, keeps_markers=True).messages}
    if tools:
        marked["tools"] = [made | marker_of(given) for made, given in zip(chat["tools"], tools, strict=True)]
    return marked


def _declared_tools(request: Fields, blocks: list[Fields]) -> list[Fields]:
    """The request's `tools`, after the conversation's `tool_addition` and `tool_removal` blocks."""
    known = {tool.get("name", str) or tool.path: tool for tool in request.each("tools")}
    removed: set[str | None] = set()
    for block in blocks:
        if block.value["type"] == "tool_removal":
            removed.add(block.child("tool").get("name", str))
        elif block.value["type"] == "tool_addition":
            definition = block.child("tool").child("definition")
            name = definition.get("name", str) or block.child("tool").get("name", str)
            removed.discard(name)
            if definition.value:
                known[name or definition.path] = definition
    return [tool for name, tool in known.items() if name not in removed]


def _is_function(tool: Fields) -> bool:
    return tool.get("type", str) in (None, "custom")


def _chat_tool(tool: Fields) -> Json:
    if not _is_function(tool):
        return tool.pick(type=str, name=str)
    function = {"name": tool.need("name", str), **tool.pick(description=str, strict=bool)}
    if examples := tool.get("input_examples", list):
        function["description"] = f"{function.get('description', '')}\n\nExample inputs: {readable(examples)}".lstrip()
    return {"type": "function", "function": {**function, "parameters": tool.need("input_schema", dict)}}


def _tool_members(request: Fields, tools: list[Fields]) -> Json:
    """The tools and the tool choice. With no tools it is empty, since chat servers reject a lone choice."""
    choice = request.child("tool_choice")
    members: Json = {"tools": [_chat_tool(tool) for tool in tools]}
    if choice.value:
        members["tool_choice"] = _tool_choice(choice)
    if choice.get("disable_parallel_tool_use", bool):
        members["parallel_tool_calls"] = False
    if not tools and members.get("tool_choice") not in (None, "auto", "none"):
        raise request.invalid("tool_choice", "requires a call, but the request has no tools")
    return members if tools else {}


def _tool_choice(choice: Fields) -> str | Json:
    kind = choice.need("type", str)
    if kind == "tool":
        return {"type": "function", "function": {"name": choice.need("name", str)}}
    if kind not in _CHOICES:
        raise choice.invalid("type", "must be `auto`, `any`, `tool` or `none`")
    return _CHOICES[kind]


def _effort(request: Fields) -> str | None:
    """The `reasoning_effort` nearest to the request's thinking; None leaves it to the model."""
    thinking, effort = request.child("thinking"), request.child("output_config").get("effort", str)
    if thinking.get("type", str) == "disabled":
        return "none"
    if thinking.get("type", str) != "enabled":
        return "high" if effort in _BEYOND_MOST_SERVERS else effort
    budget = thinking.get("budget_tokens", int) or 0
    return next((effort for limit, effort in _EFFORT_BELOW_BUDGET if budget < limit), "high")


def _response_format(request: Fields) -> Json | None:
    shape = request.child("output_config").child("format")
    if not shape.value:
        shape = request.child("output_format")  # its name while in beta
    if not shape.value:
        return None
    if member(shape.value, "type") != "json_schema":
        raise shape.invalid("type", "must be `json_schema`")
    return {"type": "json_schema", "json_schema": {"name": "response", "schema": shape.need("schema", dict)}}
