"""What a repair may change. Each bound compares a repair with its draft in code, so none rests on a model's verdict."""

from _soma.checks.base import Finding, defects
from _soma.checks.subject import Subject
from _soma.repair.bounds.base import Bounds
from _soma.repair.bounds.faulted import FaultedBounds
from _soma.repair.bounds.fields import FieldBounds
from _soma.repair.bounds.own_words import OwnWordsBounds
from _soma.repair.bounds.sentences import SentenceBounds


def bounds_for(draft: Subject, findings: list[Finding]) -> Bounds:
    """The narrowest bounds within which these findings can be put right."""
    if draft.owes_json and draft.reply.json.fault:
        return OwnWordsBounds(draft, findings)
    if not all(finding.found.paths or finding.check.is_correctable for finding in defects(findings)):
        return Bounds(draft, findings) if draft.is_data else FaultedBounds(draft, findings)
    return FieldBounds(draft, findings) if draft.is_data else SentenceBounds(draft, findings)
