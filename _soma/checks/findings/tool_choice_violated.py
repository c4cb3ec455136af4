"""Finds calls, or a lack of them, that break `tool_choice`.

Some servers ignore it, and the client's code relies on it.

Example: "It is sunny.", under `tool_choice: "required"`.
Near miss: the same, where the server may have run a tool of its own.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.conversation.demand import NATIVE_CALL, TEXT_RESPONSE


def find(subject: Subject) -> str | None:
    if not subject.conversation.offers_tools or subject.reply.is_empty:
        return None
    mode, names = subject.demand.tool_mode, subject.demand.tool_names
    called = [call.name for call in subject.reply.calls]
    allowed = "" if names is None else f" Only {', '.join(sorted(names))} may be called."
    if called and (mode == "none" or subject.intent == TEXT_RESPONSE):
        return "The reply called a tool, and had to be text."
    if names is not None and not names.issuperset(called):
        return f"The reply called another tool.{allowed}"
    is_due = mode == "required" or subject.intent == NATIVE_CALL
    if is_due and not called and not subject.conversation.has_server_tools:
        return f"The reply was text, and had to be a tool call.{allowed}"
    return None


CHECK = Check(
    "tool_choice_violated",
    "retry",
    find,
    "The calls, or their absence, break `tool_choice`.",
    order=10,
    trades_call_for="words",
    is_cured_by_call=True,
)
