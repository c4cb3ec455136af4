"""Moves reasoning that a server left in the text to the reasoning."""

from _soma.checks.base import Change, Mend
from _soma.checks.subject import Subject
from _soma.completion import Json, is_signed, is_text, reasoning_field, reasoning_of
from _soma.conversation.view import Conversation
from _soma.markup.channels import parted
from _soma.wire.strict_json import is_json


def move_thinking(message: Json, conversation: Conversation) -> bool:
    """Moves the reasoning out of a message's text, in place. Returns whether there was any."""
    content = message.get("content")
    parts = parted(conversation, content, is_text(reasoning_of(message))) if isinstance(content, str) else None
    if parts is None or is_signed(message) or is_json(message["content"]):
        return False
    message["content"] = parts.answer
    name = reasoning_field(message) or "reasoning_content"
    earlier = message[name] if is_text(message.get(name)) else ""
    if parts.thought and parts.thought != earlier.strip():
        message[name] = f"{earlier}\n\n{parts.thought}" if earlier else parts.thought
    return True


def apply(subject: Subject) -> Change | None:
    message = dict(subject.reply.message)
    return Change(message) if move_thinking(message, subject.conversation) else None


MEND = Mend(
    "think_tags",
    20,
    apply,
    "Reasoning that was left in the text moves to the reasoning: a leading `<think>` block or another family's equal, "
    "all before a closing tag that was never opened, or harmony's `analysis` channel.",
)
