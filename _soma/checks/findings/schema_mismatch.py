"""Finds JSON that breaks the client's schema.

The client's validation would raise, or its code would meet the wrong types.

Example: {"age": "36"}, where `age` is an integer.
Near miss: {"age": null}, where `age` is `nullable`.
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject


def find(subject: Subject) -> Found | None:
    if not subject.owes_json or subject.reply.json.fault:
        return None
    verdict = subject.schemas.check(subject.reply.json.value, subject.demand.schema)
    return Found(f"The reply broke the JSON schema: {verdict.wording}.", verdict.paths) if verdict.problems else None


CHECK = Check(
    "schema_mismatch",
    "rewrite",
    find,
    "The JSON breaks the schema in `response_format`, or in vLLM's `guided_json` or `structured_outputs`.",
)
