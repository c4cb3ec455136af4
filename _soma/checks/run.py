"""Applies the mends and the checks to one choice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from _soma.checks.base import Check, Finding, defects
from _soma.checks.catalogue import CHECKS, MENDS
from _soma.checks.subject import Subject
from _soma.completion import with_message


@dataclass(frozen=True)
class Mending:
    subject: Subject
    names: list[str]
    dropped: str = ""
    """The words that the mends left out."""


def mend(subject: Subject) -> Mending:
    names, dropped = [], ""
    for each in MENDS:
        if change := each.apply(subject):
            subject = replace(subject, choice=with_message(subject.choice, change.message))
            names.append(each.name)
            dropped += change.dropped
    return Mending(subject, names, dropped)


def check(subject: Subject, own: Iterable[Check] = ()) -> list[Finding]:
    findings: list[Finding] = []
    for each in () if subject.reply.is_paused else CHECKS:  # until the turn is over, nothing is due
        if not (findings and _is_moot(each, subject, findings)) and (finding := each.apply(subject)):
            findings.append(finding)
    return findings + [finding for each in own if (finding := each.apply(subject))]


def check_cut(subject: Subject) -> list[Finding]:
    """The findings on a reply that ended at the token limit, or that soma ended."""
    return [finding for each in CHECKS if each.reads_cut_replies and (finding := each.apply(subject))]


def _is_moot(check: Check, subject: Subject, findings: list[Finding]) -> bool:
    """A draft that must be written again needs no repair, and one that is sure to be needs no suspicion either.

    Nor does one whose call is not to be made now: advice on how to make it would contradict that.
    """
    certain = [finding for finding in defects(findings) if finding.kind == "certain"]
    if check.kind == "suspected":
        is_stopped = any(finding.found.waiting for finding in findings)
        return is_stopped or any(subject.reply.calls or finding.shows_attempt for finding in certain)
    return (check.remedy == "rewrite" or check.is_correctable) and bool(certain)
