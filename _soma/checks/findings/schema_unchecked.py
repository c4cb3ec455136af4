"""Notes that a schema could not be applied in full.

The client should not take `pass` to mean that the value fits.

Example: a schema with a remote `$ref`, which soma never fetches.
Near miss: a `$ref` to the schema's own `$defs`.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject


def find(subject: Subject) -> str | None:
    return "A schema could not be applied in full." if subject.schemas.lapsed else None


CHECK = Check(
    "schema_unchecked",
    "report",
    find,
    "A schema was invalid, or a part of it was not applied: a remote reference, or over `SOMA_SCHEMA_SECONDS`.",
    kind="lapse",
)
