"""Fixes that need no model and can lose nothing: repeated text, a leading `<think>` block, and JSON's syntax."""

from _soma.completion import REASONING_FIELDS, Json, calls_of, is_signed, is_text, reasoning_field, without
from _soma.repair.declines import is_decline
from _soma.repair.json_mend import mend_json
from _soma.repair.markup import has_tagged_call
from _soma.repair.task import declared_tools, wants_json
from _soma.wire.strict_json import is_json


def mend(request: Json, choice: Json) -> tuple[Json, list[str]]:
    """The mended choice and the names of the mends. The choice given is not changed."""
    message = dict(choice["message"])
    mends = []
    if deduplicate_message_text(message):
        mends.append("duplicate_text")
    if move_thinking(message):
        mends.append("think_tags")
    if wants_json(request) and not calls_of(message) and _mend_json(request, message):
        mends.append("json_syntax")
    return (with_message(choice, message) if mends else choice), mends


def with_message(choice: Json, message: Json) -> Json:
    """A choice with another message, less whatever described the old text position by position."""
    if message.get("content") == choice["message"].get("content"):
        return {**choice, "message": message}
    return {**without(choice, "logprobs"), "message": without(message, "annotations")}


def deduplicate_message_text(message: Json) -> str:
    """Says once what is exactly both reasoning and content. Returns the field that it cleared, or ""."""
    content = message.get("content")
    name = next((name for name in REASONING_FIELDS if content and message.get(name) == content), None)
    if name is None:
        return ""
    if message.get("tool_calls"):
        message["content"] = ""
        return "content"
    if is_signed(message):
        return ""
    del message[name]
    return name


def move_thinking(message: Json) -> bool:
    content = message.get("content")
    if not isinstance(content, str) or not content.lstrip().startswith("<think>") or is_signed(message):
        return False
    thought, closed, answer = content.lstrip().removeprefix("<think>").partition("</think>")
    if not closed:
        return False
    message["content"] = answer.lstrip()
    name = reasoning_field(message) or "reasoning_content"
    earlier = message[name] if is_text(message.get(name)) else ""
    if thought.strip() and thought.strip() != earlier.strip():
        message[name] = f"{earlier}\n\n{thought.strip()}" if earlier else thought.strip()
    return True


def _mend_json(request: Json, message: Json) -> bool:
    content = message.get("content")
    if not isinstance(content, str) or is_json(content) or has_tagged_call(content, declared_tools(request)):
        return False
    mended = mend_json(content)
    if mended is None or is_decline(mended.dropped):
        return False
    message["content"] = mended.json
    return True
