"""Adds results up, set by set, with 95% intervals: Wilson's for shares, the normal one for means."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from _soma.completion import Json
from _soma.evaluate.score import Score

_Z = statistics.NormalDist().inv_cdf(0.975)
_SECOND_TRIES = frozenset({"repair", "retry", "escalate"})

_SHARES = {
    "valid_before": "valid before",
    "valid_after": "valid after",
    "right_before": "right before",
    "right_after": "right after",
    "wrong_flagged": "wrong drafts flagged",
    "right_flagged": "right drafts flagged",
    "fixed": "fixed: wrong, then right",
    "harm": "harm: right, then wrong",
    "declines_changed": "declines changed",
    "declines_tried_again": "declines tried again",
    "held": "defects held as declines",
}
_MEANS = {"extra_calls": "extra calls a case", "extra_tokens": "extra tokens a case", "extra_seconds": "extra seconds"}


@dataclass(frozen=True)
class CaseResult:
    id: str
    set: str
    is_decline: bool
    is_scored: bool
    before: Score
    after: Score
    outcome: str
    findings: list[str]
    stages: list[str]
    """The calls made after the draft."""
    failed_calls: int
    extra_tokens: int
    extra_seconds: float
    draft: Json
    delivered: Json | None


def share(flags: Iterable[bool]) -> Json | None:
    """How many are true; None of no cases."""
    counted = list(flags)
    count, total = sum(counted), len(counted)
    if not total:
        return None
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return {"count": count, "of": total, "low": round(abs(centre - reach), 4), "high": round(centre + reach, 4)}


def sign_test(better: int, worse: int) -> float:
    """The two-sided exact p-value: how often a fair coin splits the changed cases at least as unevenly."""
    changed = better + worse
    tail = sum(math.comb(changed, count) for count in range(min(better, worse) + 1))
    return min(1.0, float(2 * tail / 2**changed))


def format_share(figure: Json) -> str:
    count, total = figure["count"], figure["of"]
    return f"{count}/{total}  {count / total:.0%} ({figure['low'] * 100:.0f}-{figure['high']:.0%})"


def summarise(results: Sequence[CaseResult]) -> dict[str, Json]:
    """The figures of each set, and of all together if there are several."""
    sets: dict[str, list[CaseResult]] = {}
    for result in results:
        sets.setdefault(result.set, []).append(result)
    figures = {name: _figures(members) for name, members in sets.items()}
    return figures | {"all sets": _figures(results)} if len(sets) > 1 else figures


def table(summary: dict[str, Json]) -> str:
    blocks = []
    for name, figures in summary.items():
        rows = [(label, format_share(figures[key])) for key, label in _SHARES.items() if figures[key]]
        if figures["sign_test"] is not None:
            rows.append(("fixed against harm", f"p = {figures['sign_test']:.2g} (sign test)"))
        rows += [(label, _format_mean(figures[key])) for key, label in _MEANS.items()]
        rows.append(("outcomes", _format_counts(figures["outcomes"])))
        if figures["findings"]:
            rows.append(("findings", _format_counts(figures["findings"])))
        if figures["failed_calls"]:
            rows.append(("failed calls", str(figures["failed_calls"])))
        lines = [f"  {label:<26}{value}" for label, value in rows]
        blocks.append("\n".join([f"{name} (n = {figures['cases']})", *lines]))
    return "\n\n".join([*blocks, "In brackets: 95% confidence intervals."])


def _figures(results: Sequence[CaseResult]) -> Json:
    declines = [result for result in results if result.is_decline]
    answers = [result for result in results if result.is_scored and not result.is_decline]
    with_demands = [result for result in answers if result.before.valid is not None]
    changed = [result.after.right for result in answers if result.after.right != result.before.right]
    return {
        "cases": len(results),
        "valid_before": share(bool(result.before.valid) for result in with_demands),
        "valid_after": share(bool(result.after.valid) for result in with_demands),
        "right_before": share(result.before.right for result in answers),
        "right_after": share(result.after.right for result in answers),
        "wrong_flagged": share(bool(result.findings) for result in answers if not result.before.right),
        "right_flagged": share(bool(result.findings) for result in answers if result.before.right),
        "fixed": share(result.after.right for result in answers if not result.before.right),
        "harm": share(not result.after.right for result in answers if result.before.right),
        "sign_test": sign_test(sum(changed), len(changed) - sum(changed)) if changed else None,
        "declines_changed": share(not result.after.right for result in declines),
        "declines_tried_again": share(not _SECOND_TRIES.isdisjoint(result.stages) for result in declines),
        "held": share(result.outcome == "declined" for result in answers if result.findings),
        "extra_calls": _mean([len(result.stages) for result in results]),
        "extra_tokens": _mean([result.extra_tokens for result in results]),
        "extra_seconds": _mean([result.extra_seconds for result in results]),
        "outcomes": dict(Counter(result.outcome for result in results).most_common()),
        "findings": dict(Counter(code for result in results for code in result.findings).most_common()),
        "failed_calls": sum(result.failed_calls for result in results),
    }


def _mean(values: Sequence[float]) -> Json:
    mean = statistics.fmean(values)
    if len(values) < 2:
        return {"mean": round(mean, 3), "low": None, "high": None}
    reach = _Z * statistics.stdev(values) / math.sqrt(len(values))
    return {"mean": round(mean, 3), "low": round(max(mean - reach, 0), 3), "high": round(mean + reach, 3)}


def _format_counts(counts: Json) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _format_mean(figure: Json) -> str:
    interval = "" if figure["low"] is None else f" ({figure['low']:.1f}-{figure['high']:.1f})"
    return f"{figure['mean']:.1f}{interval}"
