"""The Prometheus metrics. Every label takes its values from a fixed list, so nothing a client sends adds a series."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, product

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from _soma.checks.base import Check
from _soma.checks.catalogue import MENDS, meanings
from _soma.errors import STATUS_BY_CODE
from _soma.record.counts import Counts
from _soma.record.entry import VERDICTS, Entry
from _soma.report import OUTCOMES, Call, Reason, amount
from _soma.settings.config import MODES, Config
from _soma.targets.usage import count

OTHER = "other"
STAGES = ("target", "retry", "escalate", "intent", "classify", "decline", "repair", "integrity")
_OUTCOMES = (*OUTCOMES, "error")
_ERRORS = (*STATUS_BY_CODE, "client_gone", "store_unavailable", "http_429", "http_4xx", "http_5xx", OTHER)
_COST_SOURCES = ("reported", "estimated", "estimated_usd")
"""With SOMA_PRICES, `estimated` is in its currency, and genai-prices' dollars are counted apart."""
_BOUNDS = (0.01, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0)

Amounts = list[tuple[int, float]]


class _Counter:
    """A metric's place among the shared counts: `width` cells for each combination of its labels."""

    width = 1

    def __init__(self, start: int, name: str, meaning: str, labels: dict[str, Sequence[str]]) -> None:
        self.name, self.meaning, self.labels = name, meaning, list(labels)
        self.positions = {values: start + n * self.width for n, values in enumerate(product(*labels.values()))}
        self.end = start + len(self.positions) * self.width

    def at(self, *values: str) -> int:
        position = self.positions.get(values)
        return self.positions[(OTHER,)] if position is None else position

    def family(self, totals: list[float]) -> Metric:
        family = CounterMetricFamily(self.name, self.meaning, labels=self.labels)
        for values, position in self.positions.items():
            family.add_metric(values, totals[position])
        return family


class _Histogram(_Counter):
    """A histogram's cells: a count for each bound, one for what is above them all, and the sum."""

    width = len(_BOUNDS) + 2

    def observe(self, value: str, seconds: float) -> Amounts:
        start = self.at(value)
        return [(start + bisect_left(_BOUNDS, seconds), 1), (start + self.width - 1, seconds)]

    def family(self, totals: list[float]) -> Metric:
        family = HistogramMetricFamily(self.name, self.meaning, labels=self.labels)
        for values, position in self.positions.items():
            *counts, total = totals[position : position + self.width]
            family.add_metric(values, list(zip((*map(str, _BOUNDS), "+Inf"), accumulate(counts), strict=True)), total)
        return family


class Metrics(Collector):
    def __init__(self, config: Config, own_checks: Sequence[Check]) -> None:
        self._has_prices = bool(config.prices)
        findings, mends = (*meanings(own_checks), OTHER), (*(mend.name for mend in MENDS), OTHER)
        self._all: list[_Counter] = []
        self._requests = self._counter("requests", "Requests for a model's reply.", mode=MODES, outcome=_OUTCOMES)
        self._findings = self._counter("findings", "Findings on first drafts.", finding=findings)
        self._mends = self._counter("mends", "Fixes that need no model.", mend=mends)
        self._reasons = self._counter("reasons", "Why steps were skipped or failed.", reason=[r.value for r in Reason])
        self._verdicts = self._counter("observed", "What the checks made of observed replies.", verdict=VERDICTS)
        self._would_escalate = self._counter("would_escalate", "Observed replies that might have been escalated.")
        self._errors = self._counter("errors", "Requests that ended in an error, on any route.", code=_ERRORS)
        self._calls = self._counter("calls", "Calls to models.", stage=STAGES, status=("ok", "failed"))
        self._tokens = self._counter("tokens", "Tokens that models reported.", stage=STAGES, kind=("input", "output"))
        self._cost = self._counter("cost", "What the calls cost.", stage=STAGES, source=_COST_SOURCES)
        self._lost = self._counter("history_lost", "Requests that the history could not keep.")
        self._request_seconds = self._histogram("request_seconds", "Time to answer a request.", outcome=_OUTCOMES)
        self._call_seconds = self._histogram("call_seconds", "Time for one call to a model.", stage=STAGES)
        self.counts = Counts(self._end(), config.workers)

    def record(self, entry: Entry) -> None:
        amounts: Amounts = []
        if entry.error:
            amounts.append((self._errors.at(_error_label(entry.error)), 1))
        if entry.verdict:
            amounts.append((self._verdicts.at(entry.verdict), 1))
        if entry.would_escalate:
            amounts.append((self._would_escalate.at(), 1))
        if entry.mode:
            report = entry.report
            amounts.append((self._requests.at(entry.mode, report.outcome), 1))
            amounts += self._request_seconds.observe(report.outcome, entry.seconds)
            amounts += [(self._findings.at(finding), 1) for finding in report.findings]
            amounts += [(self._mends.at(mend), 1) for mend in report.mends]
            amounts += [(self._reasons.at(reason), 1) for reason in report.reasons]
            for call in report.calls:
                amounts += self._of_call(call)
        self.counts.add(amounts)

    def lose(self, records: int) -> None:
        self.counts.add([(self._lost.at(), records)])

    def lost(self) -> int:
        return int(self.counts.total(self._lost.at()))

    def collect(self) -> Iterator[Metric]:
        totals = self.counts.totals()
        return (metric.family(totals) for metric in self._all)

    def exposition(self) -> bytes:
        """All the workers' totals, in Prometheus's text format."""
        registry = CollectorRegistry()
        registry.register(self)
        return generate_latest(registry)

    def _of_call(self, call: Call) -> Amounts:
        stage = call.stage
        amounts = self._call_seconds.observe(stage, call.seconds)
        amounts.append((self._calls.at(stage, "ok" if call.status == "ok" else "failed"), 1))
        amounts.append((self._tokens.at(stage, "input"), count(call.usage, "prompt_tokens")))
        amounts.append((self._tokens.at(stage, "output"), count(call.usage, "completion_tokens")))
        estimated = "estimated_usd" if self._has_prices and call.is_estimate_usd else "estimated"
        for source, cost in (("reported", amount(call.cost)), (estimated, call.estimate)):
            if cost and cost > 0:  # a counter may not fall
                amounts.append((self._cost.at(stage, source), float(cost)))
        return amounts

    def _counter(self, name: str, meaning: str, **labels: Sequence[str]) -> _Counter:
        self._all.append(counter := _Counter(self._end(), f"soma_{name}", meaning, labels))
        return counter

    def _histogram(self, name: str, meaning: str, **labels: Sequence[str]) -> _Histogram:
        self._all.append(histogram := _Histogram(self._end(), f"soma_{name}", meaning, labels))
        return histogram

    def _end(self) -> int:
        return self._all[-1].end if self._all else 0


def _error_label(code: str) -> str:
    return f"{code[:6]}xx" if code.startswith("http_") and code != "http_429" else code
