"""Running totals, from which every figure on the page comes, so that none needs the records themselves.

Requests of one kind are summed over short and long spans of time. Any period is then a few dozen spans, and its
figures stay right when its oldest records have made way for newer ones.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import add
from typing import NamedTuple, Self

from _soma.completion import Json
from _soma.record.history.filters import Filter
from _soma.record.history.rows import FELL_BACK, TURNED_AWAY, before_fallback, codes_of
from _soma.store.base import Tally
from _soma.wire.strict_json import dumps, parse

DAY = 86400
PERIODS = {"hour": 3600, "day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 365 * DAY}
_REACH = {60: PERIODS["hour"], 1800: PERIODS["day"], 10800: PERIODS["week"], DAY: PERIODS["year"]}
"""The lengths of the spans, and the longest period that each serves."""

_AMOUNTS = ("requests", "calls", "failed", "seconds", "counted", "input", "output", "priced", "cost", "estimate")
"""`counted` calls reported their tokens, and `priced` ones have a cost or an estimate."""
_NOTHING = (0,) * len(_AMOUNTS)
_ONE_REQUEST = (1, *_NOTHING[1:])


class Group(NamedTuple):
    """The key under which amounts are summed. It is stored, so a new field goes last and needs a default."""

    model: str
    result: str
    observed: bool
    codes: tuple[str, ...]
    called: str
    """The model whose calls these amounts are. The request itself counts where that is `model`."""
    is_escalation: bool = False
    """Whether this is a second count of escalated requests, real or observed, with only their `escalate` calls."""
    is_estimate_usd: bool | None = None
    """Whether its estimate is in dollars. None if it has none, or was stored before this field existed."""


Sums = list[tuple[Group, Json]]


@dataclass(frozen=True)
class Window:
    """A period up to now, widened to whole spans."""

    step: int
    starts: range

    @classmethod
    def last(cls, seconds: float, now: float) -> Self:
        step = next(step for step, reach in _REACH.items() if seconds <= reach)
        return cls(step, range(int(now - seconds) // step * step, math.floor(now) + 1, step))

    @property
    def spans(self) -> list[str]:
        return [f"{self.step}:{start}" for start in self.starts]


def tallies_of(rows: Iterable[Json], keep_seconds: float) -> list[Tally]:
    by_minute: dict[tuple[int, Group], Iterable[float]] = {}
    latest: dict[int, float] = {}
    for row in rows:
        minute = int(row["time"]) // 60 * 60
        latest[minute] = row["time"]
        for group, amounts in _amounts_of(row):
            by_minute[minute, group] = list(map(add, by_minute.get((minute, group), _NOTHING), amounts))
    tallies = []
    for (minute, group), total in by_minute.items():
        key = dumps(group).decode()
        for step, reach in _REACH.items():
            start = minute // step * step
            expires = min(start + step + reach, latest[minute] + keep_seconds)
            tallies.append(Tally(f"{step}:{start}", key, list(total), expires))
    return tallies


def figures(totals: Iterable[tuple[str, str, bytes]], window: Window, wanted: Filter, has_prices: bool) -> Json:
    """Sums stored totals into the page's figures.

    `models` ignores the filter, and all else heeds its model. Only `matching` and `chart` heed its finding.
    """
    groups: dict[str, Group] = {}
    sums: dict[str, Iterable[float]] = {}
    chart: dict[str, Counter[str]] = {span: Counter() for span in window.spans}
    for span, key, text in totals:
        group, amounts = groups.get(key) or groups.setdefault(key, Group(*parse(key))), parse(text)
        sums[key] = list(map(add, sums.get(key, _NOTHING), amounts))
        is_wanted = wanted.model in (None, group.model) and wanted.finding in (None, *group.codes)
        if amounts[0] and is_wanted and not group.is_escalation and not _is_counted_elsewhere(group, wanted):
            chart[span][group.result] += amounts[0]
    every = [(groups[key], _named(amounts, groups[key], has_prices)) for key, amounts in sums.items()]
    escalations = [pair for pair in every if pair[0].is_escalation and wanted.model in (None, pair[0].model)]
    every = [(group, amounts) for group, amounts in every if not group.is_escalation]
    chosen = [
        (group, amounts | {"requests": 0} if _is_counted_elsewhere(group, wanted) else amounts)
        for group, amounts in every
        if wanted.model in (None, group.model)
    ]
    return {
        **_summed(chosen),
        "escalated": _summed([(group, amounts) for group, amounts in escalations if not group.observed]),
        "would_escalate": _summed([(group, amounts) for group, amounts in escalations if group.observed]),
        "findings": [
            {"code": code, **_counted(share)} for code, share in _by(chosen, lambda group: group.codes).items()
        ],
        "models": [
            {"model": model, **_summed(share)} for model, share in _by(every, lambda group: [group.called]).items()
        ],
        "matching": sum(chart.values(), Counter[str]()),
        "chart": {"start": window.starts[0], "step": window.step, "bars": list(chart.values())},
    }


def _named(amounts: Iterable[float], group: Group, has_prices: bool) -> Json:
    """Names a group's amounts. Its estimate becomes `estimate_usd` unless it is in the currency of SOMA_PRICES."""
    named = dict(zip(_AMOUNTS, amounts, strict=True))
    is_usd = not has_prices if group.is_estimate_usd is None else group.is_estimate_usd
    return named | ({"estimate": 0, "estimate_usd": named["estimate"]} if is_usd else {"estimate_usd": 0})


def _is_counted_elsewhere(group: Group, wanted: Filter) -> bool:
    """Whether a group's requests fell back, and so count for the fallback when all models are shown."""
    return group.result == FELL_BACK and wanted.model is None


def _amounts_of(row: Json) -> Iterator[tuple[Group, tuple[float, ...]]]:
    kind = (row["model"], row["result"], row["mode"] == "observe", tuple(codes_of(row)))
    yield Group(*kind, row["model"]), _ONE_REQUEST
    failed = before_fallback(row)
    for model in dict.fromkeys(call["requested"] for call in failed):
        own = [call for call in failed if call["requested"] == model]
        group = Group(model, FELL_BACK, False, tuple(dict.fromkeys(call["status"] for call in own)), model)
        yield from ((group, _ONE_REQUEST), *(_amounts_of_call(group, call) for call in own))
    for call in row["calls"]:
        if call not in failed:
            yield _amounts_of_call(Group(*kind, call["requested"]), call)
    if stronger := [
        call for call in (*row["calls"], row.get("would_escalate")) if call and call["stage"] == "escalate"
    ]:
        group = Group(*kind, row["model"], is_escalation=True)
        yield from ((group, _ONE_REQUEST), *(_amounts_of_call(group, call) for call in stronger))


def _amounts_of_call(group: Group, call: Json) -> tuple[Group, tuple[float, ...]]:
    if call["estimate"]:
        group = group._replace(is_estimate_usd=call["is_estimate_usd"])
    tokens = (call["input"] is not None, call["input"] or 0, call["output"] or 0)
    costs = (call["cost"] is not None or call["estimate"] is not None, call["cost"] or 0, call["estimate"] or 0)
    return group, (0, 1, call["status"] != "ok", call["seconds"], *tokens, *costs)


def _by(sums: Sums, names_of: Callable[[Group], Iterable[str]]) -> dict[str, Sums]:
    shares = defaultdict(list)
    for group, amounts in sums:
        for name in names_of(group):
            shares[name].append((group, amounts))
    return shares


def _summed(sums: Sums) -> Json:
    return {name: sum(amounts[name] for _, amounts in sums) for name in (*_AMOUNTS, "estimate_usd")} | _counted(sums)


def _counted(sums: Sums) -> Json:
    """Counts requests by result.

    `observed` is the part of `results` that soma did not act on. `requests` leaves out those that were turned away or
    fell back.
    """
    results, observed = Counter[str](), Counter[str]()
    for group, amounts in sums:
        results[group.result] += amounts["requests"]
        observed[group.result] += amounts["requests"] * group.observed
    requests = results.total() - results[TURNED_AWAY] - results[FELL_BACK]
    return {"requests": requests, "results": +results, "observed": +observed}
