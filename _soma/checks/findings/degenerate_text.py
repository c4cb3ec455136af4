"""Finds text, reasoning or arguments that say the same thing over and over, exactly or in drifting words.

A model in a loop has stopped answering, and the reader pays for every round. The watcher ends a stream on the same
evidence, so this also reads a reply that was cut.

Example: "The job is still being processed." two hundred times.
Near miss: sixty equal rows in a file that is being written.
"""

from itertools import accumulate

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.markup.loops.finder import loop_in

_ADVICE = "fell into a loop, and said the same thing over and over."


def find(subject: Subject) -> str | Found | None:
    reply, conversation = subject.reply, subject.conversation
    if loop_in(conversation, "text", reply.text):
        return f"The reply {_ADVICE}"
    if loop_in(conversation, "reasoning", reply.reasoning):
        is_answered = bool(reply.prose) and reply.choice.get("finish_reason") != "length"  # perhaps with a decline
        return Found(f"The reasoning {_ADVICE} Think briefly, then answer.", shows_attempt=not is_answered)
    # As one text, so that the same call over and over is a loop too.
    if loop := loop_in(conversation, "arguments", "".join(call.text for call in reply.calls)):
        ends = accumulate(len(call.text) for call in reply.calls)
        name = next(call.name for call, end in zip(reply.calls, ends, strict=True) if end > loop.start)
        return Found(f"The arguments for {name[:100]} {_ADVICE}", tool=name)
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
