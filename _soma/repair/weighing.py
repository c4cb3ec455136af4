"""Decides what becomes of a new draft, whether the target wrote it again or a stronger model did."""

from dataclasses import replace

from _soma.checks.catalogue import JUDGED_DEFECTIVE
from _soma.hosted import server_acted
from _soma.repair.actions import Cause, objection
from _soma.repair.review import Review
from _soma.repair.trail import Attempt, Fate, Trail
from _soma.report import Reason


def weigh(stage: str, trail: Trail, new: Review, cause: Cause) -> tuple[Attempt, Reason | None]:
    """The attempt, and why it is not taken. A draft that declines is taken, and so is one whose server has acted."""
    first, latest = trail.first, trail.latest
    defective = Reason.RETRY_DEFECTIVE if stage == "retry" else Reason.ESCALATION_DEFECTIVE
    ended = Attempt(stage, latest, "last")
    if trail.acts_on_forged_consent(new) and not any(finding.found.voids_calls for finding in new.findings):
        return ended, Reason.WOULD_ACT_UNASKED
    if _declines(new):
        # Beside words that decline, a call or an action block would still be run.
        if new.subject.reply.makes_call and (reason := objection(first.subject, first.findings, new.subject, cause)):
            return ended, reason
        return Attempt(stage, latest, "taken", replace(new, state="declined")), None
    if server_acted(new.subject.reply.message):
        return Attempt(stage, latest, "taken", new), Reason.SERVER_ACTED if new.defects else None
    if new.state in ("truncated", "held", "rejected"):
        return ended, defective
    if not new.defects and not first.gate.is_kept_in(new.subject.reply):
        return ended, Reason.COPIED_WORDS_CHANGED
    if _is_unproven(first, new):
        return ended, defective
    reason = objection(first.subject, first.findings, new.subject, cause)
    # Words may replace a call that a reminder may have led to.
    if reason and (new.subject.reply.makes_call or not first.source.ask.put_off):
        return ended, reason
    if _does_not_wait(first, new):
        return Attempt(stage, latest, "passed over"), Reason.RETRY_REPEATED
    if not new.defects:
        return Attempt(stage, latest, "taken", new), None
    is_repeated = stage == "retry" and new.codes == latest.codes
    attempt = Attempt(stage, latest, _fate_of_defective(latest, new), new)
    return attempt, Reason.RETRY_REPEATED if is_repeated else defective


def _declines(new: Review) -> bool:
    """A decline with no defect never met the gate, and is still to be called one."""
    if new.state not in ("sound", "unchecked", "truncated") or not new.subject.reply.is_answer:
        return new.state == "declined"
    return new.gate.is_recognised


def _is_unproven(first: Review, new: Review) -> bool:
    """Whether a check could not be made on the new draft, or the judge that faulted the first could not read it."""
    known = [finding.detail for finding in first.findings]
    has_lapse = any(finding.kind == "lapse" and finding.detail not in known for finding in new.findings)
    return new.state == "unchecked" and (has_lapse or JUDGED_DEFECTIVE.code in first.codes)


def _does_not_wait(first: Review, new: Review) -> bool:
    """Whether a new draft still makes a call that was to be put off. One with a guessed value may be put right."""
    found, called = first.put_off, {call.name for call in new.subject.reply.calls}
    return bool(found and not called.isdisjoint(found.waiting) and (new.put_off or not found.paths))


def _fate_of_defective(latest: Review, new: Review) -> Fate:
    if not new.is_only_suspected:
        return "passed over"
    if latest.is_only_suspected:  # a look that may be needless is better than an action that may do harm
        reply = new.subject.reply
        is_safer = reply.calls and reply.calls_only_read and not latest.subject.reply.calls_only_read
        return "reserve" if is_safer else "target spent"
    # Calls that may well be right are better than a draft that is certainly wrong.
    return "reserve" if new.subject.reply.calls else "passed over"
