"""Has a transform read a draft in which the checks found no defect, or only suspect one."""

from dataclasses import dataclass, replace

from _soma.checks.base import Finding, Found
from _soma.checks.catalogue import JUDGED_DEFECTIVE
from _soma.checks.subject import Subject
from _soma.completion import is_text
from _soma.conversation.steps import standing_failures
from _soma.repair.excerpt import excerpt, nearness, terms_of
from _soma.repair.transcript import shown
from _soma.repair.transform import Transforms
from _soma.repair.triage import is_worth_judging
from _soma.report import Reason, Report
from _soma.settings.config import Config

_DETAIL = "The reply states something that the conversation contradicts or does not show, or leaks private reasoning."
_AFTER_A_RESULT = "Keep to this tool result: {}"
_AFTER_A_FAILURE = "The call failed: {}. In place of any claim that it worked, say that it was not done, and why."
_IN_A_CALL = "Use only values that the conversation gives. Where it gives none, use null or leave the value out."
_EVIDENCE_CHARS = 600
_JUDGED_CALL = replace(JUDGED_DEFECTIVE, remedy="retry", kind="suspected", is_slip=True, is_correctable=False)
"""Only the target can change a call, and it may have meant what it wrote."""


@dataclass(frozen=True)
class Judge:
    config: Config
    mode: str
    transforms: Transforms
    report: Report

    def findings(self, subject: Subject, noted: list[Finding]) -> list[Finding] | None:
        """The judge's findings; None if the draft should be judged and cannot be. `noted` are those of the checks."""
        reply = subject.reply
        extraction = next((one.found for one in noted if reply.calls and _is_doubt(one)), None)
        choice = {"message": {"role": "assistant", "content": reply.calls[0].text}} if extraction else subject.choice
        texts = [reply.calls[0].text] if extraction else list(filter(is_text, (reply.text, reply.reasoning)))
        if not texts or not self.is_due(subject, noted):
            return []
        if max(map(len, texts)) > self.config.transform_field_max_chars:
            self.report.explain(Reason.TEXT_TOO_LONG)
            return None
        decision = self.transforms.first_answer(lambda transform: self.transforms.classify(transform, choice))
        if decision != "rewrite":
            return None if decision is None else []
        if extraction:
            return [Finding(_JUDGED_CALL, Found(f"{extraction.detail} {_IN_A_CALL}", tool=extraction.tool))]
        return [Finding(JUDGED_DEFECTIVE, Found(_detail(subject, noted)))]

    def is_due(self, subject: Subject, noted: list[Finding]) -> bool:
        if self.mode == "checks" or (subject.reply.makes_call and not self.config.classify_tool_turns):
            return False
        return self.mode == "repair" or is_worth_judging(subject, noted)


def _is_doubt(finding: Finding) -> bool:
    return finding.kind == "note" and finding.check.is_correctable


def _detail(subject: Subject, noted: list[Finding]) -> str:
    """Says what to correct, which a one-word verdict does not: the checks' doubts, and the nearest result."""
    parts = [_DETAIL, *(finding.detail for finding in noted if _is_doubt(finding))]
    steps, terms = subject.conversation.latest_steps, terms_of(subject.reply.text)
    failures = standing_failures(steps)
    if results := [step.result for step in failures or steps]:
        _, _, nearest = max(zip(nearness(results, terms), range(len(results)), results, strict=True))
        result = shown(excerpt(nearest, _EVIDENCE_CHARS, terms))
        parts.append((_AFTER_A_FAILURE if failures else _AFTER_A_RESULT).format(result))
    return " ".join(parts)
