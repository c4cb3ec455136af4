"""What happens to each choice of a reply: a review, then remedies for any defect, then a last look.

The review (`review.py`) mends, checks and judges a draft, and takes a defective one to the decline gate. The remedies
(`remedies.py`) repair its text or ask the target again. If none helps, the first draft is delivered, or is an error.
"""

import logging
from dataclasses import replace

from _soma.completion import Generation, Json, calls_of, undeliverable, without
from _soma.conversation.view import Conversation
from _soma.errors import SomaError
from _soma.hosted import server_acted_in
from _soma.repair.bounds import bounds_for
from _soma.repair.fields import fields_of
from _soma.repair.judge import Judge
from _soma.repair.late import fitted
from _soma.repair.models import Models
from _soma.repair.own_rules import broken_rules
from _soma.repair.policy import Policy
from _soma.repair.remedies import Remedies
from _soma.repair.review import Review, Reviewer
from _soma.repair.runaways import deliverable, has_looped
from _soma.repair.trail import Delivery, Trail
from _soma.repair.transform import Transforms
from _soma.repair.tries import tries_of
from _soma.report import OUTCOMES, Reason, Report, Result
from _soma.settings.options import Options
from _soma.watch.released import Released


class Pipeline:
    """Runs the steps on one reply, which it never changes. It fills in `report`, even when it raises."""

    def __init__(
        self,
        policy: Policy,
        options: Options,
        models: Models,
        draft: Generation,
        report: Report,
        released: Released | None = None,
    ) -> None:
        ask = draft.clients_ask or draft.ask
        conversation = Conversation(ask.chat, ask.marks)
        deadline = options.deadline_for(policy.config, is_streamed=bool(draft.ask.chat.get("stream")))
        transforms = Transforms(policy, models, draft, conversation, report, deadline)
        judge = Judge(policy.config, options.mode, transforms, report)
        self._options = options
        self._draft = draft
        self._report = report
        self._reviewer = Reviewer(policy, conversation, transforms, judge, report, released or Released())
        self._remedies = Remedies(self._reviewer, models, options.recovery_tries)

    def run(self) -> Result:
        deliveries: list[Delivery] = []
        for position in range(len(self._draft.completion["choices"])):
            deliveries.append(self._copy_of_earlier(position, deliveries) or self._settle(position))
            self._fill_report(deliveries)
        source = deliveries[0].source if len(deliveries) == 1 else self._draft
        completion = {**source.completion, "choices": [delivery.choice for delivery in deliveries]}
        self._require_deliverable(completion, deliveries)
        return Result(completion, self._report, source.notes)

    def _copy_of_earlier(self, position: int, deliveries: list[Delivery]) -> Delivery | None:
        """The delivery of an earlier choice that is the same as this one, if any."""
        choices, unknown = self._draft.completion["choices"], self._draft.notes.unknown_finish
        for earlier, delivery in enumerate(deliveries):
            is_alike = (earlier in unknown) == (position in unknown)
            if is_alike and without(choices[earlier], "index") == without(choices[position], "index"):
                return replace(delivery, choice={**delivery.choice, "index": choices[position]["index"]})
        return None

    def _settle(self, position: int) -> Delivery:
        first = self._reviewer.review(self._draft, position)
        self._report.findings += [finding.code for finding in first.findings]  # a decline in a retry may be an error
        for warning in filter(None, (finding.check.warning for finding in first.findings)):
            model = self._draft.author.name_for(self._draft.ask.chat.get("model"))
            logging.getLogger("soma").warning("The model %r: %s", model[:100], warning)
        trail = Trail(first)
        try:
            self._remedies.run(trail)
        finally:
            self._report.tries += tries_of(trail, position)
        delivery = trail.delivery()
        try:
            delivery = self._finished(first, delivery, is_live=position == 0)
        except SomaError as error:
            self._fill_report([replace(delivery, outcome="unrepaired", mends=[])])
            if server_acted_in(delivery.source.completion):
                self._report.explain(Reason.SERVER_ACTED)
            raise error.as_decline() if delivery.outcome == "declined" else error from None
        if calls_of(delivery.choice["message"]) != calls_of(delivery.review.written["message"]):
            raise AssertionError("A step changed the target's calls.")
        if position == 0:  # the choice with which a client goes on
            self._report.put_off = trail.put_off(delivery.review)
        self._report.fields += fields_of(first, delivery.review)
        if broken := delivery.voiding or broken_rules(self._reviewer.policy.own_checks, delivery):
            self._fill_report([replace(delivery, outcome="unrepaired", findings=delivery.findings + broken)])
            codes = ", ".join(dict.fromkeys(finding.code for finding in broken))
            raise SomaError("unrepairable_reply", f"The reply was rejected by a check: {codes}.")
        return delivery

    def _finished(self, first: Review, delivery: Delivery, is_live: bool) -> Delivery:
        """Marks a loop as unrepaired, and makes the answer begin with what a live client has read."""
        notes, released = delivery.source.notes, self._reviewer.released
        if notes.was_ended or has_looped(delivery.review.findings):
            outcome = "declined" if delivery.outcome == "declined" else "unrepaired"
            delivery = replace(delivery, outcome=outcome, choice=deliverable(delivery.choice, notes))
        return fitted(released, first, delivery, self._report) if is_live and released.has_gone else delivery

    def _fill_report(self, deliveries: list[Delivery]) -> None:
        report = self._report
        report.outcome = max((delivery.outcome for delivery in deliveries), key=OUTCOMES.index)
        report.details = {finding.code: finding.detail for delivery in deliveries for finding in delivery.findings}
        report.findings = list(report.details)
        report.mends = list(dict.fromkeys(name for delivery in deliveries for name in delivery.mends))

    def _require_deliverable(self, completion: Json, deliveries: list[Delivery]) -> None:
        failures = (delivery.source.notes.failure for delivery in deliveries)
        is_declined = any(delivery.outcome == "declined" for delivery in deliveries)
        if error := next(filter(None, failures), None) or undeliverable(completion):
            # An SDK that sent the request again would pay for all the same tries again.
            error.final |= any(call.stage in ("retry", "escalate") for call in self._report.calls)
            raise error.as_decline() if is_declined else error
        if self._options.on_unrepairable != "error" or is_declined or not any(map(_is_certainly_wrong, deliveries)):
            return
        # An error would take the place of every choice, so none of them may be a decline.
        if all(delivery.review.gate.in_words is False for delivery in deliveries if delivery.review.defects):
            codes = ", ".join(self._report.findings)
            raise SomaError("unrepairable_reply", f"The reply could not be repaired: {codes}.")


def _is_certainly_wrong(delivery: Delivery) -> bool:
    """Whether a defect stands that is worth an error. A verdict on a draft with nothing to correct is not one."""
    review = delivery.review
    if delivery.outcome != "unrepaired" or review.is_only_suspected:
        return False
    return review.needs_target or bounds_for(review.subject, review.findings).may_change != []
