"""Reads a Responses request twice over: as it was written, for a Responses target, and as a chat request.

For chat, a member is translated, noted as a gap if ignoring it would change the answer's meaning, or left out if it is
a hint for OpenAI's own servers. Members that soma does not know pass through.
"""

from typing import Any

from _soma.completion import Json, Marks, member, without
from _soma.doors import carry
from _soma.doors.responses.input import chat_messages
from _soma.doors.responses.output import is_own_id
from _soma.doors.responses.tools import NEEDS_RESPONSES, Toolbox
from _soma.errors import SomaError
from _soma.wire.fields import Fields, present
from _soma.wire.items import without_reasoning

_REFUSED = {
    "background": "mode is not supported: soma answers while the client waits",
    "conversation": "is not supported: use `previous_response_id` or `conversation_history`",
    "storage_routing": "is not supported: soma keeps responses in its own store, SOMA_STORE_URL",
}
_TRANSLATED = (
    "input instructions conversation_history previous_response_id store tools tool_choice parallel_tool_calls text "
    "reasoning max_output_tokens include top_logprobs metadata"
)
_HINTS = (
    "client_metadata prompt_cache_options stream_options truncation max_tool_calls context_management "
    "background_options access_programs image"
)
_NOT_PASSED = (*_REFUSED, *_TRANSLATED.split(), *_HINTS.split(), "n", "prompt")
_DEFAULTS = {
    "temperature": 1.0,
    "top_p": 1.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    "top_logprobs": 0,
    "service_tier": "default",
}
_SOMAS_OWN = (*_REFUSED, "n", "conversation_history", "previous_response_id")


def check_supported(request: Fields, gaps: list[SomaError]) -> None:
    """Raises for what soma cannot serve, and adds to `gaps` what only a Responses target can."""
    for name, problem in _REFUSED.items():
        if request.value.get(name):
            raise request.invalid(name, problem)
    if request.get("n", int) not in (None, 1):
        raise request.invalid("n", "must be 1: a response has one output")
    if request.value.get("prompt"):
        gaps.append(request.invalid("prompt", f"names a template that OpenAI keeps, {NEEDS_RESPONSES}"))
    if (reasoning := request.child("reasoning")).get("mode", str) not in (None, "standard"):
        gaps.append(reasoning.unsupported("mode", NEEDS_RESPONSES))
    if (cache := request.child("prompt_cache_options")).get("prewarm", bool):
        raise cache.invalid("prewarm", "is not supported: soma would take its empty reply for a defect")


def own_items(request: Fields) -> list[Fields]:
    """The items that the request itself holds: `conversation_history`, then `input`."""
    items = list(request.each("conversation_history"))
    given = request.get("input", str, list)
    if isinstance(given, str):
        return [*items, Fields({"type": "message", "role": "user", "content": given}, "input")]
    return [*items, *request.each("input")]


def native_request(request: Fields, items: list[Fields]) -> Json:
    """The request for a Responses target: its whole conversation, less the reasoning and ids that soma made."""
    known = without_reasoning([item.value for item in items], _is_made_by_soma)
    plain = [without(item, "id") if is_own_id(item.get("id")) else item for item in known]
    return {**without(request.value, *_SOMAS_OWN), "input": plain}


def chat_request(request: Fields, items: list[Fields], toolbox: Toolbox, gaps: list[SomaError], marks: Marks) -> Json:
    toolbox.declare(request)
    messages = chat_messages(request.get("instructions", str), items, toolbox, gaps, marks)
    marks.read_only = toolbox.read_only
    if request.value.get("prompt"):  # a template may hold messages and tools
        messages.insert(0, {"role": "system", "content": "[A stored prompt is not shown here.]"})
        toolbox.declare_hosted("prompt")
    if not messages:
        raise request.invalid("input", "must hold at least one message")
    translated = {
        **request.pick(model=str, stream=bool, temperature=float, top_p=float),
        "messages": messages,
        "max_tokens": request.get("max_output_tokens", int),
        "reasoning_effort": request.child("reasoning").get("effort", str),
        "response_format": _response_format(request.child("text").child("format")),
        **toolbox.chat_members(request),
        "store": False if request.get("store", bool) is False else None,  # in chat, only `true` stores
    }
    if includes(request, "message.output_text.logprobs") or request.get("top_logprobs", int):
        translated |= {"logprobs": True, **request.pick(top_logprobs=int)}
    return present(without(request.value, *_NOT_PASSED)) | present(translated)


def includes(request: Fields, name: str) -> bool:
    return name in (request.get("include", list) or ())


def echoed(request: Fields) -> Json:
    """The members of a response that repeat its request: all that Open Responses requires, with its defaults."""
    choice: Any = request.get("tool_choice", str, dict) or "auto"
    return {
        "model": request.get("model", str) or "",
        "instructions": request.get("instructions", str),
        "previous_response_id": request.get("previous_response_id", str),
        "store": request.get("store", bool) is not False,
        "background": False,
        "tools": [_echoed_tool(tool.value) for tool in request.each("tools")],
        "tool_choice": {"mode": "auto", **choice} if member(choice, "type") == "allowed_tools" else choice,
        "parallel_tool_calls": request.get("parallel_tool_calls", bool) is not False,
        "text": {
            **present(request.child("text").value),
            "format": _echoed_format(request.child("text").child("format")),
        },
        "reasoning": {"effort": None, "summary": None, **request.child("reasoning").value},
        "max_output_tokens": request.get("max_output_tokens", int),
        "max_tool_calls": request.get("max_tool_calls", int),
        "safety_identifier": request.get("safety_identifier", str),
        "prompt_cache_key": request.get("prompt_cache_key", str),
        "truncation": "disabled",
        "metadata": request.child("metadata").value,
        **_DEFAULTS,
        **request.pick(temperature=float, top_p=float, presence_penalty=float, frequency_penalty=float),
        **request.pick(top_logprobs=int, user=str, service_tier=str),
    }


def _echoed_tool(tool: Json) -> Json:
    unset = dict.fromkeys(("description", "parameters", "strict") if tool.get("type") == "function" else ())
    return unset | tool


def _echoed_format(shape: Fields) -> Json:
    is_schema = shape.value.get("type") == "json_schema"
    unset = {"name": "response", "description": None, "strict": False} if is_schema else {}
    return {"type": "text", **unset, **present(shape.value)}


def _is_made_by_soma(reasoning: Json) -> bool:
    sealed = reasoning.get("encrypted_content")
    is_bare = not (sealed or reasoning.get("id") or reasoning.get("content"))
    return is_bare or is_own_id(reasoning.get("id")) or str(sealed).startswith(carry.PREFIX)


def _response_format(shape: Fields) -> Json | None:
    kind = shape.need("type", str) if shape.value else "text"
    if kind == "text":
        return None
    if kind == "json_object":
        return {"type": kind}
    if kind != "json_schema":
        raise shape.invalid("type", "must be `text`, `json_object` or `json_schema`")
    described = shape.pick(name=str, description=str, strict=bool)
    return {"type": kind, kind: {"name": "response", **described, "schema": shape.need("schema", dict)}}
