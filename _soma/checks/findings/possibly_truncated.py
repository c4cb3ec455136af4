"""Notes a reply that used all its tokens, though its finish reason says that it is whole.

Some servers report a normal stop for a reply that the limit cut.

Example: 100 completion tokens, with `max_tokens: 100` and the finish reason `tool_calls`.
Near miss: 99 of them.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.completion import member


def find(subject: Subject) -> str | None:
    limit, used = subject.demand.token_limit, member(subject.usage, "completion_tokens")
    if limit and type(used) is int and used >= limit > 0:
        return "The output reached the token limit, so it may have been cut."
    return None


CHECK = Check(
    "possibly_truncated",
    "report",
    find,
    "The output tokens reached the limit, under another finish reason.",
    kind="note",
)
