"""Finds a finish reason that promises calls, where there is none.

The model made a call and its server lost it, so the client would wait for a step that never runs.

Example: "I'll look that up." with the finish reason `tool_calls`.
Near miss: the same finish after a tool that the server ran itself.
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject


def find(subject: Subject) -> Found | None:
    reply = subject.reply
    could_call = subject.conversation.tools or subject.choice.get("native_finish_reason") == "unparsed_call"
    if subject.choice.get("finish_reason") != "tool_calls" or not could_call:
        return None
    if reply.makes_call or reply.message.get("function_call") or reply.server_output:
        return None
    # With no words beside it, the call was the model's whole answer, whichever tool it was for.
    meant = frozenset(subject.conversation.tools if reply.is_empty else ())
    return Found("The reply began a tool call, and none arrived in a form that could be read.", invites=meant)


CHECK = Check(
    "missing_call",
    "retry",
    find,
    "The finish reason says that there are calls and there is none, or the server could not parse one.",
    order=40,
    shows_attempt=True,
    is_cured_by_call=True,
    escalates=True,
)
