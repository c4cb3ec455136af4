"""The remedies for a defective draft, as a flat list of steps.

Each step looks at the trail, and makes one attempt if it has one left to make. After every attempt the list is read
again from the top, until an attempt is taken or no step has anything to try.
"""

from dataclasses import dataclass, replace

from _soma.checks.base import Finding
from _soma.completion import Generation, without
from _soma.errors import SomaError
from _soma.hosted import server_tools_in
from _soma.repair.actions import Cause
from _soma.repair.escalation import is_failed_attempt
from _soma.repair.feedback import retry_ask
from _soma.repair.models import Models
from _soma.repair.review import Review, Reviewer
from _soma.repair.rewrite import Rewrite
from _soma.repair.trail import Attempt, Fate, Trail
from _soma.repair.weighing import weigh
from _soma.report import Reason


@dataclass(frozen=True)
class Remedies:
    reviewer: Reviewer
    models: Models
    tries: int

    def run(self, trail: Trail) -> None:
        first, explained = trail.first, self.reviewer.report.explained
        steps = (self._repair, self._ask_again, self._ask_unreminded, self._correct_claim, self._escalate)
        self.reviewer.report.may_escalate |= first.state in ("defective", "held") and is_failed_attempt(first)
        while first.defects and not trail.is_settled:
            known = len(explained)
            if (attempt := next(filter(None, (step(trail) for step in steps)), None)) is None:
                break
            trail.attempts.append(replace(attempt, reasons=tuple(explained[known:])))
        self._count_for_pauses(trail)

    def _repair(self, trail: Trail) -> Attempt | None:
        """Has the transform repair the latest draft, where its text is all that is wrong."""
        draft = trail.latest
        if draft.state != "defective" or draft.needs_target or draft.is_only_suspected or trail.is_target_spent:
            return None
        if any(attempt.about is draft for attempt in trail.at_stage("repair")):
            return None
        return self._rewritten(draft, draft.findings)

    def _ask_again(self, trail: Trail) -> Attempt | None:
        """Tells the target what was wrong. A suspicion gets one try, or two if a call must wait for another."""
        first, latest, made = trail.first, trail.latest, len(trail.at_stage("retry"))
        if latest.state != "defective" or trail.is_target_spent:
            return None
        if made and made >= (1 if first.is_only_suspected and not first.put_off else self.tries):
            return None
        if reason := self._obstacle(latest):
            return self._ended("retry", latest, reason if latest is first else None, "target spent")
        ask = retry_ask(first.source.ask, latest, self.reviewer.policy.prompts, is_first=not made)
        try:
            generation = self.models.retry(first.source.author, ask, self.reviewer.transforms.seconds_left())
        except SomaError as error:
            if error.declined or error.server_acted:
                raise
            reason = Reason.RETRY_FAILED if self.reviewer.transforms.seconds_left() > 0 else Reason.DEADLINE
            return replace(self._ended("retry", latest, reason, "target spent"), feedback=ask.feedback)
        cause: Cause = "feedback" if ask.feedback else "the same request"
        return replace(self._weighed("retry", trail, generation, cause), feedback=ask.feedback)

    def _ask_unreminded(self, trail: Trail) -> Attempt | None:
        """Sends the client's own request, where a reminder led to a doubtful action that feedback did not put right.

        That action would be soma's doing, and what the model does without the reminder is its own. So that is
        delivered whatever it is, and if the call fails, so does the request.
        """
        first, source = trail.first, trail.first.source
        if not (source.ask.put_off and source.clients_ask) or first.subject.reply.calls_only_read or trail.chosen:
            return None
        if first.state != "defective" or not first.is_only_suspected:
            return None
        if trail.latest.state != "defective" or trail.with_fate("last") or self._obstacle(first):
            return None
        generation = self.models.retry(source.author, source.clients_ask, self.reviewer.transforms.seconds_left())
        new = self.reviewer.review(generation, 0)
        return Attempt("retry", first, "taken", new, new)

    def _correct_claim(self, trail: Trail) -> Attempt | None:
        """Puts right in words a claim that the target did not make good, unless the judge finds that it holds."""
        first = trail.first
        if (
            not first.is_only_suspected
            or not first.subject.reply.prose
            or not all(finding.check.is_correctable for finding in first.defects)
        ):
            return None
        if first.gate.is_recognised or first.state == "rejected" or trail.at_stage("repair"):
            return None
        if self.reviewer.judge.mode == "checks":
            return self._rewritten(first, first.findings)
        judged = self.reviewer.judged(first.subject, first.findings)
        return self._rewritten(first, first.findings + judged) if judged else Attempt("repair", first, "last")

    def _escalate(self, trail: Trail) -> Attempt | None:
        """Sends the client's own request to the stronger model, once."""
        source, latest, stronger = trail.first.source, trail.latest, self.reviewer.policy.config.stronger
        if stronger is None or latest.state != "defective" or trail.with_fate("last") or trail.at_stage("escalate"):
            return None
        ask = source.clients_ask or source.ask
        if stronger.is_same_model(source.author, ask.chat.get("model")) or not is_failed_attempt(latest):
            return None
        if self._has_gone_too_far(latest) or (not latest.needs_target and latest.gate.in_words is not False):
            return None
        if (seconds := self.reviewer.transforms.seconds_left()) <= 0:
            return self._ended("escalate", latest, Reason.DEADLINE)
        try:
            generation = self.models.escalate(stronger, replace(ask, chat=without(ask.chat, "n")), seconds)
        except SomaError as error:
            if error.declined or error.server_acted:
                raise
            return self._ended("escalate", latest, Reason.ESCALATION_FAILED)
        return self._weighed("escalate", trail, generation, "a stronger model")

    def _rewritten(self, draft: Review, findings: list[Finding]) -> Attempt:
        if self.reviewer.released.has_gone:
            self.reviewer.report.explain(Reason.TEXT_RELEASED)
            return Attempt("repair", draft, "passed over")
        rewrite = Rewrite(self.reviewer, replace(draft, findings=findings))
        try:
            repaired = rewrite.run()
        except SomaError:  # the transform declined, and that stands too
            return Attempt("repair", draft, "last", rejected=tuple(rewrite.rejected))
        return Attempt(
            "repair", draft, "taken" if repaired else "passed over", repaired, rejected=tuple(rewrite.rejected)
        )

    def _obstacle(self, draft: Review) -> Reason | None:
        """Why the target may not be asked again about a draft."""
        if not self.tries:
            return Reason.RECOVERY_OFF
        if server_tools_in(draft.subject.reply.message):  # even a search would be paid for twice, and shown once
            return Reason.SERVER_ACTED
        if self._has_gone_too_far(draft):
            return Reason.TEXT_RELEASED
        if not self._is_attempt(draft):
            return Reason.RECOVERY_NO_ATTEMPT
        if self.reviewer.policy.pauses.is_paused(self._pause_key(draft)):
            return Reason.RECOVERY_PAUSED
        return None if self.reviewer.transforms.seconds_left() > 0 else Reason.DEADLINE

    def _has_gone_too_far(self, draft: Review) -> bool:
        """Once text has gone live, a new draft is asked for only to get a call, and never after an action."""
        gone = len(self.reviewer.released.text)
        if any(block.is_action and block.start < gone for block in draft.subject.reply.blocks):
            return True
        wants_call = draft.subject.reply.calls or any(one.check.is_cured_by_call for one in draft.defects)
        return bool(gone) and not wants_call

    def _is_attempt(self, draft: Review) -> bool:
        """Without evidence of an attempt at the task, a draft may be a decline that both locks missed."""
        if draft.subject.reply.makes_call:  # valid calls are never thrown away over their prose
            return any(one.remedy == "retry" and one.found.shows_attempt is not False for one in draft.defects)
        if any(finding.shows_attempt for finding in draft.defects):
            return True
        is_format_due = any(finding.kind == "certain" and not finding.check.is_correctable for finding in draft.defects)
        return (
            self.reviewer.policy.config.target_retry_on_unrepairable and is_format_due and draft.gate.in_words is False
        )

    def _weighed(self, stage: str, trail: Trail, generation: Generation, cause: Cause) -> Attempt:
        new = self.reviewer.review(generation, 0)
        attempt, reason = weigh(stage, trail, new, cause)
        if reason:
            self.reviewer.report.explain(reason)
        return replace(attempt, draft=new)

    def _ended(self, stage: str, about: Review, reason: Reason | None, fate: Fate = "last") -> Attempt:
        if reason:
            self.reviewer.report.explain(reason)
        return Attempt(stage, about, fate)

    def _count_for_pauses(self, trail: Trail) -> None:
        first, pauses = trail.first, self.reviewer.policy.pauses
        drafts = [attempt.result for attempt in trail.at_stage("retry") if attempt.result]
        if drafts and trail.is_settled and not trail.at_stage("escalate"):
            pauses.succeeded(self._pause_key(first))
        elif drafts and not first.is_only_suspected and drafts[-1].codes == first.codes:
            pauses.failed(self._pause_key(first), self._model(first), first.defects[0].check)

    def _pause_key(self, draft: Review) -> object:
        """A name that is no tool's is the model's to vary, so it is no part of the key."""
        tools = self.reviewer.conversation.tools
        faults = ((one.code, one.found.tool if one.found.tool in tools else "") for one in draft.defects)
        return self.models.owner, draft.source.author, self._model(draft), *faults

    def _model(self, draft: Review) -> str:
        return draft.source.author.name_for(draft.source.ask.chat.get("model"))
