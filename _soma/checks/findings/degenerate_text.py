"""Finds text, reasoning or arguments that say the same thing over and over, exactly or in drifting words.

A model in a loop has stopped answering, and the reader pays for every round. The watcher ends a stream on the same
evidence, so this also reads a reply that was cut.

Example: "The job is still being processed." two hundred times.
Near miss: sixty equal rows in a file that is being written.
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.markup.loops.finder import loop_in

_ADVICE = "fell into a loop, and said the same thing over and over."


def find(subject: Subject) -> str | Found | None:
    reply, conversation = subject.reply, subject.conversation
    if loop_in(conversation, "text", reply.text):
        return f"The reply {_ADVICE}"
    if loop_in(conversation, "reasoning", reply.reasoning):
        return f"The reasoning {_ADVICE} Think briefly, then answer."
    for call in reply.calls:
        if loop_in(conversation, "arguments", call.text):
            return Found(f"The arguments for {call.name[:100]} {_ADVICE}", tool=call.name)
    return None


CHECK = Check(
    "degenerate_text",
    "retry",
    find,
    "A loop that nobody asked for, exact or drifting, in the text, the reasoning, JSON or a call's arguments.",
    shows_attempt=True,
    trades_call_for="words",
    replayed_chars=200,
    escalates=True,
    reads_cut_replies=True,
)
