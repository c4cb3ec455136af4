"""The attempts that were made for one choice, in order, and what is delivered of them."""

import re
from dataclasses import dataclass, field
from typing import Literal

from _soma.checks.base import Finding
from _soma.completion import Generation, Json
from _soma.declines.recogniser import has_reservation
from _soma.repair.review import Review
from _soma.report import Reason

_MOST_READS = 4

Fate = Literal["taken", "reserve", "passed over", "target spent", "last"]
"""A `reserve` is taken if nothing better comes. After `target spent` only the stronger model may be asked for another
draft, and after `last` no model is."""


@dataclass(frozen=True)
class Attempt:
    """One use of a remedy."""

    stage: str
    about: Review
    """The draft that it set out to better."""
    fate: Fate
    result: Review | None = None
    """None if nothing came, or nothing that may be used."""
    draft: Review | None = None
    """The new draft that came, even if it may not be used."""
    feedback: tuple[Json, ...] = ()
    rejected: tuple[tuple[Json, list[Finding], Reason], ...] = ()
    """The repairs that were turned down on the way."""
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Delivery:
    outcome: str
    choice: Json
    source: Generation
    review: Review
    """Of the draft or the repair that is delivered."""
    findings: list[Finding]
    mends: list[str]

    @property
    def voiding(self) -> list[Finding]:
        """The findings that forbid it to be delivered, since nobody asked for its calls."""
        return [finding for finding in self.review.findings if finding.found.voids_calls]


@dataclass
class Trail:
    first: Review
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def latest(self) -> Review:
        """The last draft that a target wrote."""
        drafts = (attempt.result for attempt in reversed(self.attempts) if attempt.stage != "repair")
        return next(filter(None, drafts), self.first)

    @property
    def chosen(self) -> Attempt | None:
        return next(iter(self.with_fate("taken") + self.with_fate("reserve")), None)

    @property
    def is_settled(self) -> bool:
        return bool(self.with_fate("taken"))

    @property
    def is_target_spent(self) -> bool:
        return bool(self.with_fate("target spent") or self.with_fate("last") or self.at_stage("escalate"))

    @property
    def drafts(self) -> list[Review]:
        return [self.first, *(attempt.result for attempt in self.attempts if attempt.result)]

    def acts_on_forged_consent(self, new: Review) -> bool:
        """Whether a new draft acts, with any tool, where an earlier one had to write the user's consent itself."""
        acts = new.subject.reply.has_action_block or not new.subject.reply.calls_only_read
        return acts and any(finding.found.voids_calls for draft in self.drafts for finding in draft.findings)

    def put_off(self, delivered: Review) -> tuple[str, ...]:
        """The tools whose calls wait for the delivered ones. Words that decline or ask beside those end the matter.

        So does a call that acts, which may have taken their place. What was put off earlier outlasts a few reads.
        """
        reply, earlier = delivered.subject.reply, self.first.source.ask.put_off
        names = [call.name for draft in self.drafts if draft.put_off for call in draft.subject.reply.calls]
        if earlier and len(delivered.subject.conversation.latest_steps) <= _MOST_READS:
            names += earlier
        if not names or delivered.state == "declined" or not (reply.calls and reply.calls_only_read):
            return ()
        if has_reservation(reply.text) or re.search("[?？]", reply.text):
            return ()
        return tuple(name for name in dict.fromkeys(names) if all(call.name != name for call in reply.calls))

    def with_fate(self, fate: Fate) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.fate == fate]

    def at_stage(self, stage: str) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.stage == stage]

    def delivery(self) -> Delivery:
        chosen = self.chosen
        if chosen is None or chosen.result is None:
            return _delivered(self.first, _outcome_of(self.first), self.first.findings)
        review = chosen.result
        outcome = "repaired" if chosen.stage == "repair" and chosen.about is self.first else "retried"
        outcome = "escalated" if chosen.stage == "escalate" else outcome
        outcome = "unrepaired" if review.defects and not review.is_only_suspected else outcome
        outcome = review.state if review.state in ("declined", "truncated") else outcome
        return _delivered(review, outcome, self.first.findings + review.findings, self.first.written.get("index", 0))


def _outcome_of(review: Review) -> str:
    if review.state == "sound":
        return "mended" if review.mends else "pass"
    return review.state if review.state in ("unchecked", "truncated", "declined") else "unrepaired"


def _delivered(review: Review, outcome: str, findings: list[Finding], index: int | None = None) -> Delivery:
    """A draft that may be right keeps its mends. A decline, or one that is not right, goes as its model wrote it."""
    is_as_written = bool(review.defects) and (review.state == "declined" or not review.is_only_suspected)
    choice = review.written if is_as_written else review.subject.choice
    choice = choice if index is None else {**choice, "index": index}
    return Delivery(outcome, choice, review.source, review, findings, [] if is_as_written else review.mends)
