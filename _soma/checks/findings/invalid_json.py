"""Finds text that is not JSON, where JSON was asked for.

The client's parser would raise.

Example: "Her name is Ada." under `response_format`.
Near miss: the same words beside a tool call, since no format is due until the turn ends.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject


def find(subject: Subject) -> str | None:
    if subject.owes_json and subject.reply.json.fault:
        return f"The reply had to be one JSON value and nothing else ({subject.reply.json.fault})."
    return None


CHECK = Check("invalid_json", "rewrite", find, "JSON was asked for, and the text is not JSON.")
