"""Reads a chat request's options and tools for a target of another protocol.

Every known member is translated, harmless to leave out, or `invalid_request`. Unknown members pass through.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from _soma import task
from _soma.completion import Json, member
from _soma.errors import invalid_request
from _soma.targets.chat_turns import inexpressible, required_text
from _soma.wire.fields import expect

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

_ALWAYS_READ = frozenset(
    {"model", "messages", "stream", "max_tokens", "max_completion_tokens", "stop", "reasoning_effort"}
    | {"tools", "tool_choice", "parallel_tool_calls", "response_format"}
)
# Labels and hints for OpenAI's own bookkeeping and caches: the answer is the same without them.
_HINTS = frozenset(
    {"stream_options", "user", "safety_identifier", "metadata", "prediction"}
    | {"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"}
)
# Features, each with the values that ask for nothing.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logit_bias": ({},),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "seed": (),
    "store": (False,),
    "modalities": (["text"], []),
    "audio": (),
    "verbosity": ("medium",),
    "service_tier": ("auto", "default"),
    "functions": ([],),
    "function_call": ("none", "auto"),
    "web_search_options": (),
    "moderation": (),
}


@dataclass(frozen=True)
class Function:
    name: str
    description: str
    parameters: Json
    strict: bool
    given: Json


@dataclass(frozen=True)
class Tools:
    functions: list[Function]
    native: list[Json]
    """Tools in the provider's own shape, such as its web search."""
    mode: str
    """`auto`, `none` or `required`; "" if the client did not say."""
    forced: str = ""


def unknown_members(chat: Json, protocol: str, expressed: Collection[str]) -> Json:
    """The members that pass through. Raises for a feature that is in use and not among the `expressed`."""
    unknown = {}
    for name, value in chat.items():
        if value is None or name in expressed or name in _ALWAYS_READ or name in _HINTS:
            continue
        if name not in _DEFAULTS:
            unknown[name] = value
        elif in_use(chat, name):
            raise inexpressible(name, protocol)
    return unknown


def in_use(chat: Json, name: str) -> bool:
    return chat.get(name) is not None and chat[name] not in _DEFAULTS.get(name, ())


def merged(translated: Json, given: Json) -> Json:
    """Merges the members that a client or the operator gave into a request, nested objects too. Those members win."""
    result = dict(translated)
    for name, value in given.items():
        both_objects = isinstance(value, dict) and isinstance(result.get(name), dict)
        result[name] = merged(result[name], value) if both_objects else value
    return result


def token_limit(chat: Json) -> int | None:
    for name in ("max_completion_tokens", "max_tokens"):
        if chat.get(name) is not None:
            return int(expect(chat[name], int, name))
    return None


def stop_sequences(chat: Json) -> list[str]:
    stop = chat.get("stop")
    sequences = [stop] if isinstance(stop, str) else expect(stop, list, "stop")
    return [sequence for sequence in sequences if expect(sequence, str, "stop")]


def reasoning_effort(chat: Json) -> str | None:
    effort = chat.get("reasoning_effort")
    if effort is not None and effort not in EFFORTS:
        raise invalid_request("reasoning_effort", f"must be one of {', '.join(EFFORTS)}")
    return effort


def json_format(chat: Json) -> Json | None:
    """The schema that the reply must match: `{}` for any JSON object, None for text."""
    given = expect(chat.get("response_format"), dict, "response_format")
    if given.get("type") in (None, "text"):
        return None
    if given["type"] not in ("json_object", "json_schema"):
        raise invalid_request("response_format.type", "must be text, json_object or json_schema")
    wrapper = expect(given.get("json_schema"), dict, "response_format.json_schema")
    schema: Json = expect(wrapper.get("schema"), dict, "response_format.json_schema.schema")
    return {"description": wrapper["description"], **schema} if schema and wrapper.get("description") else schema


def read_tools(chat: Json, protocol: str) -> Tools:
    functions, native = [], []
    for position, given in enumerate(expect(chat.get("tools"), list, "tools")):
        where = f"tools[{position}]"
        tool = expect(given, dict, where)
        if tool.get("type") == "function" or "function" in tool:
            functions.append(_function(tool, f"{where}.function"))
        elif "custom" in tool:
            raise inexpressible(where, protocol, "a custom tool")
        else:
            native.append(tool)
    tools = _chosen(functions, native, chat, protocol)
    if tools.mode == "required" and not (tools.functions or tools.native):
        raise invalid_request("tool_choice", "requires a call, but there is no tool to call")
    return tools


def _function(tool: Json, where: str) -> Function:
    function = expect(tool.get("function"), dict, where)
    return Function(
        name=required_text(function.get("name"), f"{where}.name"),
        description=expect(function.get("description"), str, f"{where}.description"),
        parameters=expect(function.get("parameters"), dict, f"{where}.parameters"),
        strict=function.get("strict") is True,
        given=tool,
    )


def _chosen(functions: list[Function], native: list[Json], chat: Json, protocol: str) -> Tools:
    given, choice = chat.get("tool_choice"), task.tool_choice(chat)
    if given in (None, "auto", "none", "required"):
        return Tools(functions, native, given or "")
    if member(given, "type") == "function":
        name = required_text(min(choice.names or [""]), "tool_choice.function.name")
        return Tools(functions, native, "required", name)
    if member(given, "type") != "allowed_tools":
        raise inexpressible("tool_choice", protocol, "of this kind")
    return Tools([function for function in functions if function.name in (choice.names or ())], [], choice.mode)
