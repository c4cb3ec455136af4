"""A chat request as the body of a Responses request.

The two protocols have opposite defaults for `store` and for a function's `strict`, so both are always written out.
"""

from _soma import task
from _soma.completion import Json, without
from _soma.targets import chat_options
from _soma.targets.chat_turns import inexpressible
from _soma.targets.responses.input import PROTOCOL, input_items
from _soma.wire.fields import Fields, present

_AS_THEY_ARE = (
    *("user", "safety_identifier", "metadata", "service_tier", "moderation"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
)
_WHEN_IN_USE = ("frequency_penalty", "presence_penalty", "top_logprobs")
_LEAST_TOKENS = 16
_NESTED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}


def translate(chat: Json, can_encrypt: bool) -> Json:
    expressed = (*_AS_THEY_ARE, *_WHEN_IN_USE, *_NESTED, "store", "logprobs")
    unknown = chat_options.unknown_members(chat, PROTOCOL, expressed)
    if chat_options.stop_sequences(chat):
        raise inexpressible("stop", PROTOCOL)
    request = Fields(chat)
    wanted = {"reasoning.encrypted_content": can_encrypt, "message.output_text.logprobs": chat.get("logprobs")}
    body = {
        "input": input_items(chat),
        "store": request.get("store", bool) or False,
        "include": [name for name, is_wanted in wanted.items() if is_wanted] or None,
        "max_output_tokens": _token_limit(chat),
        "text": _text(request.child("response_format")),
        **_tool_members(request),
        **{name: chat.get(name) for name in _AS_THEY_ARE},
        **{name: chat[name] for name in _WHEN_IN_USE if chat_options.in_use(chat, name)},
    }
    return with_members(present(body), {name: chat[name] for name in _NESTED if chat.get(name)} | unknown)


def with_members(body: Json, members: Json) -> Json:
    """Merges members into a body, moving those in chat's spelling to their Responses places."""
    nested = {outer: {inner: members[name]} for name, (outer, inner) in _NESTED.items() if name in members}
    return chat_options.merged(chat_options.merged(body, nested), without(members, *_NESTED))


def _token_limit(chat: Json) -> int | None:
    """The limit, raised to the protocol's minimum: clients ask for one token to test a key or a model."""
    limit = chat_options.token_limit(chat)
    return _LEAST_TOKENS if limit in range(_LEAST_TOKENS) else limit


def _text(shape: Fields) -> Json | None:
    kind = shape.get("type", str)
    if kind in (None, "text"):
        return None
    if kind == "json_object":
        return {"format": {"type": kind}}
    if kind != "json_schema":
        raise shape.invalid("type", "must be text, json_object or json_schema")
    wrapper = shape.child(kind)
    described = wrapper.pick(name=str, description=str, schema=dict, strict=bool)
    return {"format": {"type": kind, "name": "response", "strict": False, **shape.pick(schema=dict), **described}}


def _tool_members(request: Fields) -> Json:
    tools = [_tool(tool) for tool in request.each("tools")]
    if not tools:
        if task.tool_choice(request.value).mode == "required":
            raise request.invalid("tool_choice", "requires a call, but there is no tool to call")
        return {}
    return {"tools": tools, "tool_choice": _choice(request, tools), **request.pick(parallel_tool_calls=bool)}


def _tool(tool: Fields) -> Json:
    """Translates a tool. One in the provider's own shape, such as its web search, passes as it is."""
    if "function" in tool.value:
        function = tool.child("function")
        unset = {"parameters": {"type": "object", "properties": {}}, "strict": False}
        given = function.pick(description=str, parameters=dict, strict=bool)
        return {"type": "function", "name": function.need("name", str), **unset, **given}
    if "custom" not in tool.value:
        return tool.value
    custom = tool.child("custom")
    shape = custom.child("format")
    flat = {**without(shape.value, "grammar"), **shape.child("grammar").value}
    described = {**custom.pick(description=str), "format": flat or None}
    return present({"type": "custom", "name": custom.need("name", str), **described})


def _choice(request: Fields, tools: list[Json]) -> object:
    given, choice = request.get("tool_choice", str, dict), task.tool_choice(request.value)
    if choice.names is None:
        return given
    named = [tool for tool in tools if task.tool_name(tool) in choice.names]
    chosen = [{"type": tool.get("type"), "name": task.tool_name(tool)} for tool in named]
    if not chosen:
        raise request.invalid("tool_choice", "names no tool that the request has")
    is_list = given.get("type") == "allowed_tools"
    return {"type": "allowed_tools", "mode": choice.mode, "tools": chosen} if is_list else chosen[0]
