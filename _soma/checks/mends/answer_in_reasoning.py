"""Moves JSON that a server left in the reasoning to the text, where the text is empty."""

from _soma.checks.base import Change, Mend
from _soma.checks.subject import Subject
from _soma.completion import is_signed, reasoning_fields_with, without
from _soma.conversation.calls import Parsed


def apply(subject: Subject) -> Change | None:
    reply, schema = subject.reply, subject.demand.schema
    if not (subject.demand.wants_json and reply.is_empty and reply.ends_turn):
        return None
    parsed = Parsed.of(reply.reasoning)
    if parsed.fault:
        return None
    verdict = subject.schemas.check(parsed.value, {"type": "object"} if schema is None else schema)
    if verdict.problems or not verdict.complete:
        return None
    message = reply.message
    moved = () if is_signed(message) else (*reasoning_fields_with(message, reply.reasoning), "reasoning_details")
    return Change({**without(message, *moved), "content": reply.reasoning.strip()})


MEND = Mend(
    "answer_in_reasoning",
    40,
    apply,
    "JSON was asked for, the text is empty, and the whole reasoning is one value that fits: it becomes the text.",
)
