"""Reviews one draft: mends it, checks it, has it judged, and asks the gate whether anything may be done about it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from _soma.checks.base import Finding, Found, defects
from _soma.checks.catalogue import CHECK_FAILED
from _soma.checks.run import check, check_cut, mend
from _soma.checks.schema.validate import Schemas
from _soma.checks.subject import Subject
from _soma.completion import Generation, Json, is_final, signals_decline
from _soma.conversation.demand import NOT_APPLICABLE
from _soma.conversation.view import Conversation
from _soma.declines.recogniser import has_reservation
from _soma.lazy import cached_property
from _soma.repair.bounds import bounds_for
from _soma.repair.gate import Gate
from _soma.repair.judge import Judge
from _soma.repair.policy import Policy
from _soma.repair.runaways import has_looped, said_once
from _soma.repair.transform import Transforms
from _soma.report import Reason, Report
from _soma.watch.released import Released

State = Literal["sound", "unchecked", "truncated", "declined", "defective", "held", "rejected"]
"""A `defective` draft has the gate's consent to a remedy. A `held` one has a defect too, and got no answer."""


@dataclass(frozen=True)
class Review:
    state: State
    source: Generation
    written: Json
    """The choice as its model wrote it."""
    subject: Subject
    """The same after the mends, as the checks saw it."""
    gate: Gate
    findings: list[Finding] = field(default_factory=list)
    mends: list[str] = field(default_factory=list)

    @property
    def defects(self) -> list[Finding]:
        return defects(self.findings)

    @property
    def codes(self) -> list[str]:
        return [finding.code for finding in self.defects]

    @property
    def needs_target(self) -> bool:
        return any(finding.remedy == "retry" for finding in self.findings)

    @property
    def put_off(self) -> Found | None:
        """What a check says of a call that must wait for another."""
        return next((finding.found for finding in self.defects if finding.found.awaits), None)

    @property
    def is_only_suspected(self) -> bool:
        return all(finding.kind == "suspected" for finding in self.defects)


@dataclass
class Reviewer:
    """Reviews the drafts of one request."""

    policy: Policy
    conversation: Conversation
    transforms: Transforms
    judge: Judge
    report: Report
    released: Released

    def review(self, source: Generation, position: int) -> Review:
        written = source.completion["choices"][position]
        subject = Subject(self.conversation, written, self.schemas(), usage=source.completion.get("usage"))
        review = Review("sound", source, written, subject, Gate(self.transforms, self.conversation, subject.reply))
        if signals_decline(written):
            return replace(review, state="declined")
        if is_final(written):
            review = replace(review, state="truncated", findings=check_cut(subject))
            return self._at_the_gate(review) if review.defects else review
        if position in source.notes.unknown_finish:
            self.report.explain(Reason.UNKNOWN_FINISH)
            return replace(review, state="unchecked", findings=[f for f in check_cut(subject) if f.found.voids_calls])

        mending = mend(subject)
        # Prose that might be a decline is dropped only with the gate's consent.
        if mending.names and (not has_reservation(mending.dropped) or review.gate.in_words is False):
            review = replace(review, subject=mending.subject, mends=mending.names)
        if self.intent != NOT_APPLICABLE:
            review = replace(review, subject=replace(review.subject, intent=self.intent))
        findings = check(review.subject, self.policy.own_checks)
        judged = [] if defects(findings) else self.judged(review.subject, findings)
        review = replace(review, findings=findings + (judged or []))
        if review.defects:
            return self._at_the_gate(review)
        is_unchecked = judged is None or any(finding.check is CHECK_FAILED for finding in findings)
        return replace(review, state="unchecked") if is_unchecked else review

    def judged(self, subject: Subject, noted: list[Finding]) -> list[Finding] | None:
        """The judge's findings; None if it should have read the draft, and could not."""
        if not self.released.has_gone:
            return self.judge.findings(subject, noted)
        if self.judge.is_due(subject, noted):
            self.report.explain(Reason.TEXT_RELEASED)
        return []

    def schemas(self) -> Schemas:
        return Schemas(self.policy.config.schema_seconds)

    @cached_property
    def intent(self) -> str:
        conversation = self.conversation
        is_free_to_call = conversation.offers_tools and conversation.demand.tool_mode == "auto"
        if self.policy.config.auto_requires_tool and is_free_to_call:
            return self.transforms.first_answer(self.transforms.intent) or NOT_APPLICABLE
        return NOT_APPLICABLE

    def _at_the_gate(self, review: Review) -> Review:
        if any(finding.remedy == "reject" for finding in review.findings):
            return replace(review, state="rejected")
        if has_looped(review.findings):
            shown = said_once(replace(review.subject, choice=review.written))
            review = replace(review, subject=shown, gate=replace(review.gate, reply=shown.reply))
        gate = review.gate
        if review.needs_target:
            declines = gate.in_calls if gate.in_words is False else gate.in_words
        else:
            bounds = bounds_for(review.subject, review.findings)
            gate = replace(gate, kept_strings=kept) if (kept := bounds.kept_strings) and gate.is_recognised else gate
            declines = gate.in_words if bounds.needs_gate else gate.is_recognised
        if declines is None:
            self.report.explain(Reason.GATE_UNANSWERED)
        return replace(review, gate=gate, state="held" if declines is None else "declined" if declines else "defective")
