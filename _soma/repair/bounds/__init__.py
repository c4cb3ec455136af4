"""What a repair may change. Each bound compares a repair with its draft in code, so none rests on a model's verdict."""

from _soma.checks.base import Finding, defects
from _soma.checks.subject import Subject
from _soma.repair.bounds.base import Bounds
from _soma.repair.bounds.fields import FieldBounds
from _soma.repair.bounds.own_words import OwnWordsBounds
from _soma.repair.bounds.sentences import SentenceBounds


def bounds_for(draft: Subject, findings: list[Finding]) -> Bounds:
    """The narrowest bounds within which these findings can be put right."""
    faults, is_json = defects(findings), not draft.reply.json.fault
    if draft.owes_json and not is_json:
        return OwnWordsBounds(draft, findings)
    if not all(finding.found.paths or finding.check.is_correctable for finding in faults):
        return Bounds(draft, findings)
    is_data = is_json and (draft.owes_json or isinstance(draft.reply.json.value, dict | list))
    return FieldBounds(draft, findings) if is_data else SentenceBounds(draft, findings)
