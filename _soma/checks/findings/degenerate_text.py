"""Finds text that says the same thing over and over.

A model in a loop has stopped answering, and the reader pays for every round.

Example: "The job is still being processed." two hundred times.
Near miss: sixty equal rows in a file that is being written.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.markup.loops import is_asked_for, loop_in


def find(subject: Subject) -> str | None:
    reply = subject.reply
    loop = loop_in(reply.text)
    if loop is None or not reply.json.fault:  # data may well repeat
        return None
    inside = loop.start + len(loop.unit)
    if any(block.start <= inside < block.end and block.is_closed for block in reply.blocks):
        return None
    if is_asked_for(subject.conversation, loop.unit):
        return None
    return "The reply fell into a loop, and said the same thing over and over."


CHECK = Check(
    "degenerate_text",
    "retry",
    find,
    "A loop that nobody asked for.",
    shows_attempt=True,
    replayed_chars=200,
    escalates=True,
)
