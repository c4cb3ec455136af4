"""Finds several calls in one turn, where the client allows one.

Such a client may run only the first, and lose the others.

Example: two calls, with `parallel_tool_calls: false`.
Near miss: the same two calls, where the request does not say.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject


def find(subject: Subject) -> str | None:
    if len(subject.reply.calls) > 1 and subject.conversation.offers_tools and not subject.demand.allows_parallel_calls:
        return "The reply made several tool calls, and only one is allowed."
    return None


CHECK = Check(
    "parallel_calls_forbidden",
    "retry",
    find,
    "Several calls, where `parallel_tool_calls` is false.",
    order=20,
    is_slip=True,
)
