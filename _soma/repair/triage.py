"""Which drafts `SOMA_MODE=auto` has judged: those for which something that needs no model gives a reason."""

from _soma.checks.base import Finding
from _soma.checks.subject import Subject
from _soma.conversation.steps import standing_failures
from _soma.declines.recogniser import has_reservation
from _soma.language.english.actions import BESIDE_A_CLAIM, DONE
from _soma.language.english.replies import ADMITS
from _soma.language.text import sentences


def is_worth_judging(subject: Subject, noted: list[Finding]) -> bool:
    """Whether a check doubts a statement in the draft, or the draft reports success after a step that failed."""
    if any(finding.check.is_correctable and (finding.kind == "note" or not subject.reply.calls) for finding in noted):
        return True
    prose = subject.reply.prose
    if not prose or not standing_failures(subject.conversation.latest_steps):
        return False
    said = [BESIDE_A_CLAIM.sub("", sentence) for sentence in sentences(prose.lower())]
    if said and DONE.fullmatch(said[0]) and not ADMITS.search(" ".join(said)):
        return True
    admits_it = any(has_reservation(sentence) or ADMITS.search(sentence) for sentence in said)
    return not admits_it and any(not sentence.endswith(("?", "？")) for sentence in said)
