"""Observe mode's checks. They run on one background thread, call no model, and change nothing that a client gets.

The backlog is bounded. A reply that finds it full is recorded at once, as `unchecked`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NoReturn

from _soma.completion import Generation, member
from _soma.errors import SomaError
from _soma.record import logs
from _soma.record.backlog import Backlog
from _soma.record.entry import Entry
from _soma.record.recorder import Recorder
from _soma.repair.pipeline import Pipeline
from _soma.repair.policy import Policy
from _soma.report import Call, Report
from _soma.settings.options import Options
from _soma.upstream.prices import Prices

BACKLOG_BYTES = 64 * 1024 * 1024
_LEAST_BYTES = 64 * 1024
"""What even a small reply counts for, which also bounds their number."""
_OPTIONS = Options(mode="checks", on_unrepairable="original", recovery_tries=0, stream="buffered")


@dataclass(frozen=True)
class Observation:
    read: Callable[[], Generation]
    """Returns the draft, or raises the error that soma would have answered with."""
    size: int
    """Roughly the bytes that it holds until then."""


class _NoModels:
    """Stands in for the models and fails every call, so the pipeline stops where it would first need one."""

    owner = ""

    def consult(self, *_: object, **__: object) -> NoReturn:
        raise SomaError("observing", "Observe mode calls no model of its own.")

    retry = escalate = consult

    def elapsed(self) -> float:
        return 0.0


class Observer:
    def __init__(self, policy: Policy, recorder: Recorder) -> None:
        self._policy = policy
        self._recorder = recorder
        self._prices = Prices(policy.config.prices)
        self._backlog = Backlog("observer", self._work_through)

    def record_later(self, entry: Entry, observation: Observation) -> None:
        entry.verdict = "error" if entry.error else "unchecked"
        if not self._backlog.add((entry, observation), max(observation.size, _LEAST_BYTES) / BACKLOG_BYTES):
            self._recorder.record(entry)

    def flush(self, seconds: float) -> None:
        self._backlog.flush(seconds)

    def _work_through(self, batch: list[tuple[Entry, Observation]]) -> None:
        for entry, observation in batch:
            self._work(entry, observation)

    def _work(self, entry: Entry, observation: Observation) -> None:
        try:
            self._check(entry, observation)
        except SomaError as error:
            if error.code == "unrepairable_reply":  # one of the user's checks would have rejected it
                entry.verdict = "defective"
            else:
                entry.error, entry.verdict = error.code, "declined" if error.declined else "error"
        except Exception as error:
            logs.crash(entry.id, error)
        self._recorder.record(entry)

    def _check(self, entry: Entry, observation: Observation) -> None:
        draft = observation.read()
        if entry.report.outcome == "observed":
            entry.error = None  # whatever went wrong came after the reply's end marker
        entry.request, entry.draft, found = draft.ask.chat, draft.completion, Report()
        try:
            entry.delivered = Pipeline(self._policy, _OPTIONS, _NoModels(), draft, found).run().completion
        finally:
            entry.report = replace(entry.report, findings=found.findings, mends=found.mends, details=found.details)
            entry.would_escalate = self._escalation_of(draft) if found.may_escalate else None
        entry.verdict = "defective" if found.outcome == "unrepaired" else found.outcome

    def _escalation_of(self, draft: Generation) -> Call:
        """What asking the stronger model would cost, if it read and wrote as many tokens as the target did."""
        stronger, usage = self._policy.config.stronger, member(draft.completion, "usage")
        model = stronger.name_for(draft.ask.chat.get("model")) if stronger else ""
        call = Call("escalate", model, started=0.0, usage=usage if isinstance(usage, dict) else None)
        if stronger:
            self._prices.add_estimate(call, stronger.url)
        return call
