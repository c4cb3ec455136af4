"""What the requests of one process share, and the work on one of them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from _soma.checks import own
from _soma.checks.base import Check
from _soma.completion import Ask, Generation, calls_of, with_message, without
from _soma.conversation.view import Conversation
from _soma.doors.base import Progress
from _soma.engine.put_off import PutOffCalls, Shelf
from _soma.errors import SomaError, UpstreamError
from _soma.repair.late import text_differs
from _soma.repair.pipeline import Pipeline
from _soma.repair.policy import Policy
from _soma.repair.prompts import Prompts
from _soma.repair.transform import Transforms
from _soma.report import Reason, Report, Result
from _soma.settings.config import Config
from _soma.settings.options import Options
from _soma.transport.budget import overloaded
from _soma.transport.watch import Watch, Watchdog
from _soma.upstream.caller import Caller
from _soma.upstream.calls import Calls
from _soma.upstream.shared import Shared
from _soma.upstream.upstream import Upstream
from _soma.watch.released import Released
from _soma.watch.watcher import may_go_live


@dataclass(frozen=True)
class Job:
    """One request. Whatever happens, `report` says what was done."""

    policy: Policy
    upstream: Upstream
    options: Options
    report: Report
    put_off: PutOffCalls

    @property
    def calls(self) -> Calls:
        """Makes single calls, as a relayed request or one that asks for no reply needs."""
        return self.upstream.calls

    def go_live(self, ask: Ask, show: Callable[[Progress], None]) -> None:
        """Has the draft's text shown as it comes, if the options and the request allow that."""

        def shown(progress: Progress) -> None:
            self.report.live = True
            show(progress)

        if self.options.stream == "live":
            self.report.live = False
        if may_go_live(ask.chat, self.options, self.policy.own_checks):
            self.calls.watcher.show = shown

    def draft(self, ask: Ask) -> Generation:
        if self.options.mode == "observe":
            self.calls.watcher.only_observes = True
            return self.upstream.once(ask)
        recovers = self.options.recovery_tries > 0
        if recovers and (reminded := self.put_off.reminding(self.upstream.owner, ask)) is not ask:
            try:
                draft = self.upstream.draft(reminded, recovers=recovers)
            except UpstreamError as error:  # a note of soma's must not fail a request that works without it
                if error.status not in (400, 422) or error.declined:
                    raise
            else:
                self.report.explain(Reason.REMINDED)
                return replace(draft, clients_ask=ask)
        return replace(self.upstream.draft(ask, recovers=recovers), clients_ask=ask)

    def review(self, draft: Generation) -> Result:
        """What is to be delivered for a draft, with the cost of all the calls."""
        released = self.calls.watcher.released
        if self.options.mode == "observe":
            result = self._observed(draft, released)
        else:
            result = self._through_pipeline(draft, released)
        if self.report.put_off and calls_of(message := result.completion["choices"][0]["message"]):
            self.report.explain(Reason.CALL_PUT_OFF)
            self.put_off.remember(self.upstream.owner, draft.clients_ask or draft.ask, message, self.report.put_off)
        completion, cost = result.completion, self.report.cost
        completion = without(completion, "cost") if cost is None else {**completion, "cost": cost}
        return Result(completion, result.report, result.notes)

    def transforms(self, about: Generation) -> Transforms:
        """The questions that the pipeline would ask about a draft, for scoring a transform."""
        conversation, deadline = Conversation(about.ask.chat), self.policy.config.deadline_seconds
        return Transforms(self.policy, self.upstream, about, conversation, self.report, deadline)

    def _through_pipeline(self, draft: Generation, released: Released) -> Result:
        try:
            return Pipeline(self.policy, self.options, self.upstream, draft, self.report, released).run()
        except SomaError as error:
            # A remedy that soma itself cut short, to stop or to make room, may well succeed on another try.
            if not error.declined and any(call.status == "overloaded" for call in self.report.calls):
                raise overloaded("had to end this reply's repair") from None
            raise

    def _observed(self, draft: Generation, released: Released) -> Result:
        self.report.outcome = "observed"
        if fault := draft.fault():  # no other protocol can express such a call
            raise fault
        completion = draft.completion
        if released.has_gone:
            choice = completion["choices"][0]
            if (message := released.continued_by(choice["message"])) is None:
                raise text_differs()
            completion = {**completion, "choices": [with_message(choice, message)]}
        return Result(completion, self.report, draft.notes)


class Core:
    """What the requests of one process share. Creating it opens no connection and starts no thread."""

    def __init__(
        self,
        config: Config,
        checks: Iterable[Check] = (),
        upstream: type[Upstream] = Upstream,
        shelf: Shelf | None = None,
    ) -> None:
        self.config = config
        self.policy = Policy(config, Prompts.load(config.prompts_dir), own.load(config.checks, checks))
        self.shared = Shared(config)
        self._put_off = PutOffCalls(self.policy.prompts.put_off, shelf)
        self._upstream = upstream
        self._watchdog = Watchdog()
        self._slots = threading.Semaphore(config.max_concurrency)

    @contextmanager
    def job(
        self,
        report: Report | None = None,
        options: Options | None = None,
        caller: Caller | None = None,
        watch: Watch | None = None,
    ) -> Iterator[Job]:
        """Yields a job that holds one slot and is watched by the watchdog. Raises `overloaded` if no slot is free."""
        report, watch = report or Report(), watch or Watch()
        if not self._slots.acquire(blocking=False):
            raise overloaded("is at SOMA_MAX_CONCURRENCY")
        try:
            with self._watchdog.watching(watch):
                upstream = self._upstream(self.shared, caller or Caller(), watch, report)
                yield Job(self.policy, upstream, options or Options.of(self.config), report, self._put_off)
        except SomaError as error:
            report.fail(error)
            raise
        finally:
            self._slots.release()

    def close(self) -> None:
        self.shared.client.close()
