"""A chat request as the body of a Messages request."""

from _soma.completion import Json, is_text, member
from _soma.targets import chat_options
from _soma.targets.anthropic.messages import PROTOCOL, cache_control, native_messages, text_block
from _soma.targets.anthropic.schema import StrictQuota
from _soma.targets.anthropic.thinking import thinking_for
from _soma.targets.chat_options import Function, Tools
from _soma.targets.chat_turns import Text, read_messages
from _soma.thinking import without_unusable_thinking
from _soma.wire.strict_json import readable

# The protocol requires a limit. These are the most that every model of Claude 3, and every later one, accepts.
_CLAUDE_3_LIMIT = 4096
_DEFAULT_LIMIT = 32000
_MODES = {"": "auto", "auto": "auto", "none": "none", "required": "any"}
_JSON_ONLY = "Write your final answer as one JSON object, with no code fence and no other text."


def translate(chat: Json, model: str, has_system_role: bool) -> Json:
    unknown = chat_options.unknown_members(chat, PROTOCOL, expressed=())
    system, turns = read_messages(chat, PROTOCOL)
    limit = chat_options.token_limit(chat)
    if limit is None:
        limit = _CLAUDE_3_LIMIT if "claude-3" in model else _DEFAULT_LIMIT
    body: Json = {"max_tokens": limit, "messages": native_messages(turns, has_system_role)}
    quota, schema = StrictQuota(), chat_options.json_format(chat)
    enforced = quota.fit(schema) if schema else None
    body |= _tool_members(chat_options.read_tools(chat, PROTOCOL), chat.get("parallel_tool_calls") is False, quota)
    if stop := chat_options.stop_sequences(chat):
        body["stop_sequences"] = stop
    if user_id := _user_id(chat):
        body["metadata"] = {"user_id": user_id}
    if (effort := chat_options.reasoning_effort(chat)) and "thinking" not in unknown:
        body |= thinking_for(effort, model, limit)
    if enforced:
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": enforced}
    elif schema is not None:
        system.append(_json_instruction(schema))
    if system:
        body["system"] = [text_block(text) for text in system]
    return with_members(body, unknown)


def with_members(body: Json, members: Json) -> Json:
    return without_unusable_thinking(chat_options.merged(body, members))


def _user_id(chat: Json) -> str | None:
    """The client's id for its user, unless it is an email address, which Anthropic rejects."""
    given = member(chat, "metadata", "user_id"), chat.get("safety_identifier"), chat.get("user")
    return next((name for name in given if is_text(name) and "@" not in str(name)), None)


def _json_instruction(schema: Json) -> Text:
    """Asks for JSON in words, where the protocol cannot enforce it. The checks then verify it."""
    return Text(f"{_JSON_ONLY} It must match this JSON Schema: {readable(schema)}" if schema else _JSON_ONLY)


def _tool_members(tools: Tools, one_at_a_time: bool, quota: StrictQuota) -> Json:
    declared = [*(_tool(function, quota) for function in tools.functions), *tools.native]
    if not declared:
        return {}
    if not (tools.mode or one_at_a_time):
        return {"tools": declared}
    choice: Json = {"type": "tool", "name": tools.forced} if tools.forced else {"type": _MODES[tools.mode]}
    if one_at_a_time and tools.mode != "none":
        choice["disable_parallel_tool_use"] = True
    return {"tools": declared, "tool_choice": choice}


def _tool(function: Function, quota: StrictQuota) -> Json:
    schema = {"type": "object", **(function.parameters or {"properties": {}})}
    tool = {"name": function.name, "input_schema": schema, **cache_control(function.given)}
    if function.description:
        tool["description"] = function.description
    if function.strict and (enforced := quota.fit(schema, tools=1)):
        tool |= {"input_schema": enforced, "strict": True}
    return tool
