"""Says once what a server sent both as reasoning and as text."""

from _soma.checks.base import Change, Mend
from _soma.checks.subject import Subject
from _soma.completion import Json, is_signed, reasoning_fields_with


def deduplicate_message_text(message: Json) -> str:
    """Says once what is exactly both reasoning and content. Returns the field that it cleared, or ""."""
    content = message.get("content")
    names = reasoning_fields_with(message, content)
    if not names:
        return ""
    if message.get("tool_calls"):
        message["content"] = ""
        return "content"
    if is_signed(message):
        return ""
    for name in names:
        del message[name]
    return names[0]


def apply(subject: Subject) -> Change | None:
    message = dict(subject.reply.message)
    cleared = deduplicate_message_text(message)
    return Change(message) if cleared and not (cleared == "content" and subject.reply.has_action_block) else None


MEND = Mend("duplicate_text", 10, apply, "Reasoning that exactly equals the content is said once.")
