"""What was done to a reply, and what all its calls cost. Every answer carries this, errors too."""

from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from _soma.completion import Json, member
from _soma.wire.strict_json import audit

OUTCOMES = ("observed", "pass", "mended", "repaired", "retried", "declined", "truncated", "unchecked", "unrepaired")
"""From best to worst."""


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


@dataclass
class Report:
    outcome: str = "error"
    findings: list[str] = field(default_factory=list)
    mends: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def cost(self) -> Any:
        """The decimal sum of what the providers reported, in the type of the first; None if none reported any."""
        costs = [call.cost for call in self.calls if call.cost is not None]
        if len(costs) < 2:
            return costs[0] if costs else None
        total = sum((amount(cost) or Decimal(0) for cost in costs), Decimal(0))
        if isinstance(costs[0], str):
            return format(total, "f")
        if isinstance(costs[0], dict):
            return {"total_cost": float(total)}
        return int(total) if isinstance(costs[0], int) and total == int(total) else float(total)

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
        if estimates := [call.estimate for call in self.calls if call.estimate is not None]:
            report["estimated_cost"] = float(sum(estimates))
        return {**report, "mends": self.mends} if self.mends else report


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
