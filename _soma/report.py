"""What was done to a reply, and what all its calls cost. Every answer carries this, errors too."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from enum import StrEnum
from typing import Any, Self

from _soma.completion import Json, Notes, member
from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.wire.strict_json import audit

OUTCOMES = (
    "observed",
    "pass",
    "mended",
    "repaired",
    "retried",
    "escalated",
    "declined",
    "truncated",
    "unchecked",
    "unrepaired",
)
"""From best to worst."""


class Reason(StrEnum):
    """Why a step was skipped, or a repair or a new draft was not used."""

    meaning: str

    def __new__(cls, code: str, meaning: str = "") -> Self:
        reason = str.__new__(cls, code)
        reason._value_, reason.meaning = code, meaning
        return reason

    UNKNOWN_FINISH = "unknown_finish", "The finish reason is not one that soma knows, so nothing was checked."
    TEXT_TOO_LONG = "text_too_long", "The text is over `TRANSFORM_FIELD_MAX_CHARS`."
    CONTEXT_TOO_LARGE = "context_too_large", "What the transform must see is over `TRANSFORM_CONTEXT_MAX_CHARS`."
    CONTEXT_SHORTENED = "context_shortened", "The transform was shown only a part of the conversation."
    MEDIA_REJECTED = "media_rejected", "`TRANSFORM_MEDIA_MODE` kept this conversation from the transform."
    MEDIA_UNSEEN = "media_unseen", "The reply may rest on media that the transform is not shown, so it was not judged."
    DEADLINE = (
        "deadline",
        "`SOMA_DEADLINE_SECONDS`, `TRANSFORM_TOTAL_TIMEOUT` or the client's own time-out was reached.",
    )
    CALL_LIMIT = "call_limit", "The request had made `SOMA_MAX_CALLS` calls."
    TRANSFORM_FAILED = "transform_failed", "A call to the transform failed."
    TRANSFORM_CONTEXT_CUT = "transform_context_cut", "The transform's server read only a part of its prompt."
    TRANSFORM_RESTING = "transform_resting", "The transform was not asked, since it is resting after failures."
    TRANSFORM_UNREADABLE = "transform_unreadable", "The transform's answer did not fit its schema."
    TRANSFORM_DECLINED = "transform_declined", "The transform declined, which ends all attempts."
    GATE_UNANSWERED = "gate_unanswered", "No transform could say that the draft is not a decline, so it stands."
    REPAIR_UNCHANGED = "repair_unchanged", "A repair changed nothing."
    REPAIR_OVERSTEPS = "repair_oversteps", "A repair changed more than its finding allows, or any repair would have."
    REPAIR_DEFECTIVE = "repair_defective", "A repair failed a check."
    REPAIR_UNVERIFIED = "repair_unverified", "A check could not be made on a repair."
    REPAIR_INVENTS = "repair_invents", "A repair held a number, name or id from nowhere."
    INTEGRITY_REJECTED = "integrity_rejected", "The transform, asked to verify a repair, rejected it."
    COPIED_WORDS_CHANGED = "copied_words_changed", "A repair or new draft changed words that the draft had quoted."
    TEXT_RELEASED = "text_released", "Text had gone to the client live, so it could not be judged or changed."
    RECOVERY_OFF = "recovery_off", "The target was not asked again, since the number of tries is 0."
    RECOVERY_NO_ATTEMPT = (
        "recovery_no_attempt",
        "The target was not asked again over prose or a null, which may be a decline.",
    )
    RECOVERY_PAUSED = "recovery_paused", "Asking this model again keeps failing in the same way. Try `soma doctor`."
    SERVER_ACTED = "server_acted", "The server had run a tool, so the turn was not asked for again."
    RETRY_FAILED = "retry_failed", "A call to ask the target again failed."
    RETRY_DEFECTIVE = "retry_defective", "A new draft had another defect, or was cut."
    RETRY_REPEATED = "retry_repeated", "A new draft had the same finding."
    ESCALATION_FAILED = "escalation_failed", "The call to the stronger model failed."
    ESCALATION_DEFECTIVE = "escalation_defective", "The stronger model's draft had a defect, or was cut."
    WOULD_ACT_AGAIN = "would_act_again", "A new draft did again what an earlier step may have done."
    WOULD_ACT_UNASKED = "would_act_unasked", "A new draft did what neither the user nor the first draft had asked for."
    CALL_PUT_OFF = "call_put_off", "A call of the first draft was put off until the result of another is in."
    REMINDED = "reminded", "The target was told that a call which it had put off has not run."
    CALL_KEPT = "call_kept", "A new draft had only words, in place of a usable call."


@dataclass
class Call:
    stage: str
    model: str
    started: float
    """Seconds after the request came."""
    seconds: float = 0.0
    status: str = "ok"
    """`ok`, or the code of the error that ended the call."""
    usage: Json | None = None
    cost: Any = None
    estimate: Decimal | None = None
    """From a price list, and only where the provider reported no cost."""
    is_estimate_usd: bool = False
    """Whether that is from genai-prices. One from SOMA_PRICES may be in any currency."""
    endpoint: Endpoint | None = field(default=None, repr=False)
    said: str = field(default="", repr=False)
    """The words of that error. They may quote the request, so only captured content holds them."""
    requested: str = field(init=False)
    """The model that was asked for. `model` becomes the name that its server reports."""

    def __post_init__(self) -> None:
        self.requested = self.model

    def note(self, completion: Json) -> None:
        """Takes what a reply, even a broken one, says that it used."""
        if isinstance(completion.get("model"), str) and completion["model"]:
            self.model = completion["model"]
        usage, cost = completion.get("usage"), completion.get("cost")
        try:
            audit([usage, cost])
        except ValueError:  # what broke the reply must not break the report of it
            return
        self.usage = usage if isinstance(usage, dict) else None
        self.cost = member(usage, "cost") if cost is None else cost


@dataclass(frozen=True)
class Try:
    """A draft or a repair, or a step that brought none. `choice`, `note` and the findings' words are content."""

    stage: str
    position: int
    """Of the choice that it is for."""
    choice: Json | None
    findings: dict[str, str]
    reasons: tuple[Reason, ...]
    note: str = ""
    """What soma told the model beforehand."""
    is_taken: bool = False


@dataclass
class Report:
    outcome: str = "error"
    findings: list[str] = field(default_factory=list)
    mends: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    """What is wrong, in words, by finding. They may quote the conversation, so only captured content holds them."""
    fields: list[Json] = field(default_factory=list)
    """Each JSON or argument path with a finding. A key may be content, so only the client is told."""
    put_off: tuple[str, ...] = ()
    """The tools whose calls wait for the result of those that are delivered."""
    gate: str | None = None
    """`weighed`, or `unweighed` if an answer of the `decline` stage had no probability; None if it was not asked."""
    live: bool | None = None
    """Whether any of the reply went out before it was whole; None unless that was asked for."""
    may_escalate: bool = False
    """Whether a first draft was of the kind that goes to the stronger model if the target cannot put it right."""
    tries: list[Try] = field(default_factory=list, repr=False)
    """For the history alone."""
    explained: list[Reason] = field(default_factory=list, repr=False)
    """`reasons` with its repeats, so that each attempt can tell its own."""

    def fail(self, error: SomaError) -> None:
        if error.declined:
            self.outcome = "declined"
        elif error.code != "unrepairable_reply":
            self.outcome = "error"

    def explain(self, reason: Reason) -> None:
        self.explained.append(reason)
        if reason not in self.reasons:
            self.reasons.append(reason)

    @property
    def cost(self) -> Any:
        return total_cost(call.cost for call in self.calls)

    def to_json(self) -> Json:
        report: Json = {
            "outcome": self.outcome,
            "findings": self.findings,
            "calls": [
                {
                    "stage": call.stage,
                    "model": call.model,
                    "status": call.status,
                    "usage": call.usage,
                    "cost": call.cost,
                }
                for call in self.calls
            ],
            "cost_complete": all(amount(call.cost) is not None for call in self.calls),
        }
        report |= _estimated_costs(self.calls)
        reasons = [reason.value for reason in self.reasons]
        optional = {"mends": self.mends, "reasons": reasons, "fields": self.fields, "gate": self.gate}
        if self.live is not None:
            report["live"] = self.live
        return report | {name: codes for name, codes in optional.items() if codes}

    def account(self) -> Json:
        """The members that stand beside an error, which has no completion to hold them."""
        return {"soma": self.to_json()} if self.cost is None else {"cost": self.cost, "soma": self.to_json()}


@dataclass(frozen=True)
class Result:
    """What is to be delivered."""

    completion: Json
    report: Report
    notes: Notes = field(default_factory=Notes)


def _estimated_costs(calls: list[Call]) -> Json:
    """Sums the estimates. Dollars get a member of their own where SOMA_PRICES has priced another of the calls."""
    own, dollars = (
        [call.estimate for call in calls if call.estimate is not None and call.is_estimate_usd is is_usd]
        for is_usd in (False, True)
    )
    members = {"estimated_cost": own or dollars, "estimated_cost_usd": own and dollars}
    return {name: float(sum(estimates)) for name, estimates in members.items() if estimates}


def total_cost(reported: Iterable[Any]) -> Any:
    """The decimal sum of what providers reported, in the type of the first; None if none reported any."""
    costs = [cost for cost in reported if cost is not None]
    if len(costs) < 2:
        return costs[0] if costs else None
    total = sum((amount(cost) or Decimal(0) for cost in costs), Decimal(0))
    if isinstance(costs[0], str):
        return format(total, "f")
    if isinstance(costs[0], dict):
        return {"total_cost": float(total)}
    return int(total) if isinstance(costs[0], int) and total == int(total) else float(total)


def amount(cost: Any) -> Decimal | None:
    """A reported cost as a number, whether it came as one, as a string or as an object with a total."""
    if isinstance(cost, dict):
        cost = cost.get("total_cost", cost.get("total"))
    if type(cost) not in (int, float, str):
        return None
    try:
        value = Decimal(str(cost))
    except InvalidOperation:
        return None
    return value if value.is_finite() and abs(value.adjusted()) < 100 else None
