"""The report's `fields`: each JSON or argument path with a finding, and whether what is delivered differs there."""

from typing import Any

from _soma.completion import Json
from _soma.repair.review import Review
from _soma.wire.paths import Path, is_same, spelled, value_at


def fields_of(first: Review, delivered: Review) -> list[Json]:
    """The first draft's findings, then any that stand on the one delivered."""
    fields: dict[tuple[str, str], bool] = {}
    for review in (first, delivered):
        for finding in review.findings:
            for path in finding.found.paths:
                before, after = (_values(one, finding.found.tool, path) for one in (review, delivered))
                fields.setdefault((spelled(path), finding.code), not is_same(before, after))
    return [{"path": path, "finding": code, "changed": changed} for (path, code), changed in fields.items()]


def _values(review: Review, tool: str, path: Path) -> list[Any]:
    reply = review.subject.reply
    holders = [call.arguments.value for call in reply.calls if call.name == tool] if tool else [reply.json.value]
    return [value_at(holder, path) for holder in holders]
