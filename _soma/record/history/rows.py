"""What the history keeps of every request. A row holds codes, names and figures, and no content."""

from _soma.completion import Json
from _soma.record.entry import NAME_CHARS, Entry
from _soma.report import OUTCOMES, Call, Try, amount
from _soma.targets.usage import count

TURNED_AWAY = "turned_away"
FELL_BACK = "fell_back"
"""A request's result for a model that failed it, when a fallback took over."""
RESULTS = (*(outcome for outcome in OUTCOMES if outcome != "observed"), "defective", "error", TURNED_AWAY)
"""A request's outcome, or the verdict on one that was only observed."""

_REFUSALS = ("unauthorized", "forbidden_origin", "proxy_loop", "invalid_request")
_CLIENTS_FAULTS = (*_REFUSALS, "request_too_large", "not_found")
_NOT_TRAFFIC = ("-", "/inspect", "/metrics")


def has_row(entry: Entry) -> bool:
    """Whether the history keeps a request: one for a model's reply, or from a client that soma did not let in."""
    return bool(entry.mode) or (entry.error in _REFUSALS and not entry.route.startswith(_NOT_TRAFFIC))


def row_of(entry: Entry) -> Json:
    report, calls = entry.report, [_call(call) for call in entry.report.calls]
    result = entry.verdict if report.outcome == "observed" else report.outcome
    is_refused = not entry.mode or (not calls and entry.error in _CLIENTS_FAULTS)
    return {
        "id": entry.id,
        "trace_id": entry.trace_id,
        "time": entry.started + entry.seconds,
        "route": entry.route,
        "mode": entry.mode,
        "status": entry.status,
        "in_stream": entry.in_stream,
        "live": report.live,
        "outcome": report.outcome,
        "result": TURNED_AWAY if is_refused else result,
        "error": entry.error,
        # After a fallback, the reply is that of the last target.
        "model": next((call["requested"] for call in reversed(calls) if call["stage"] == "target"), ""),
        "findings": report.findings,
        "mends": report.mends,
        "reasons": report.reasons,
        "seconds": round(entry.seconds, 4),
        "calls": calls,
        **({"tries": list(map(_try, report.tries))} if report.tries else {}),
        **({"would_escalate": _call(entry.would_escalate)} if entry.would_escalate else {}),
    }


def codes_of(row: Json) -> list[str]:
    """All that was wrong with a request: its findings, its mends, its error, and the failures before a fallback."""
    errors = [row["error"], *(call["status"] for call in before_fallback(row))]
    return [*row["findings"], *row["mends"], *dict.fromkeys(filter(None, errors))]


def before_fallback(row: Json) -> list[Json]:
    """The failed calls to models from which a fallback took over."""
    others = (call for call in row["calls"] if call["stage"] == "target" and call["requested"] != row["model"])
    return [call for call in others if call["status"] != "ok"]


def _try(one: Try) -> Json:
    return {
        "stage": one.stage,
        "position": one.position,
        "came": one.choice is not None,
        "had_note": bool(one.note),
        "findings": list(one.findings),
        "reasons": one.reasons,
        "taken": one.is_taken,
    }


def _call(call: Call) -> Json:
    cost = amount(call.cost)
    return {
        "stage": call.stage,
        "requested": (call.requested or call.model)[:NAME_CHARS],
        "model": call.model[:NAME_CHARS],
        "status": call.status,
        "started": round(call.started, 4),
        "seconds": round(call.seconds, 4),
        "input": count(call.usage, "prompt_tokens") if call.usage else None,
        "output": count(call.usage, "completion_tokens") if call.usage else None,
        "cost": None if cost is None else float(cost),
        "estimate": None if call.estimate is None else float(call.estimate),
        "is_estimate_usd": call.is_estimate_usd,
    }
