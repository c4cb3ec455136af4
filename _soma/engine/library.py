"""soma in your own process. Requests and completions are in OpenAI's chat shape, and are never changed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

from _soma.checks import own
from _soma.checks.base import Check
from _soma.checks.run import check, check_cut, mend
from _soma.checks.subject import Subject
from _soma.completion import Ask, Generation, Json, Notes, is_final, member, signals_decline
from _soma.conversation.view import Conversation
from _soma.declines.recogniser import has_reservation
from _soma.doors.chat.door import ChatDoor
from _soma.engine.awaiting import on_own_thread
from _soma.engine.core import Core, Job
from _soma.engine.objects import JsonLike, encoded
from _soma.engine.processes import CorePerProcess
from _soma.errors import SomaError
from _soma.report import Report, total_cost
from _soma.settings.config import Config
from _soma.targets.base import Reading
from _soma.targets.openai.stream import ChatAssembler
from _soma.transport.watch import Watch
from _soma.wire import strict_json


@dataclass(frozen=True)
class Examination:
    completion: Json
    """A copy, with the mends made."""
    mends: list[str]
    findings: list[str]


def examine(request: JsonLike, completion: JsonLike, *, checks: Iterable[Check] = ()) -> Examination:
    """Applies the built-in mends and checks, and then your `checks`, with no model, setting or I/O."""
    own_checks = own.load((), checks)
    conversation = Conversation(ChatDoor().read(_as_json("request", request), {}).chat)
    source = encoded("completion", completion)
    read, notes = _read(source, Reading())
    copy = strict_json.parse(source)
    mends: list[str] = []
    findings: list[str] = []
    for position, choice in enumerate(read["choices"]):
        subject = Subject(conversation, choice, usage=read.get("usage"))
        if is_final(choice) and not signals_decline(choice):
            findings += (finding.code for finding in check_cut(subject))
        if is_final(choice) or position in notes.unknown_finish:
            # As in the pipeline, only words that must never leave are looked for in a refusal or a cut reply.
            findings += (found.code for one in own_checks if one.remedy == "reject" and (found := one.apply(subject)))
            continue
        # With no transform to ask, prose that might be a decline is never dropped.
        if (mending := mend(subject)).names and not has_reservation(mending.dropped):
            subject, copy["choices"][position] = mending.subject, mending.subject.choice
            mends += mending.names
        findings += (finding.code for finding in check(subject, own_checks))
    return Examination(copy, list(dict.fromkeys(mends)), list(dict.fromkeys(findings)))


class Engine:
    """All that the proxy does, without the server. Threads and forked processes may share one."""

    def __init__(self, config: Config | None = None, *, checks: Iterable[Check] = ()) -> None:
        """`config` defaults to `Config.from_env()`. Raises a `RuntimeError` that names every bad setting."""
        self._cores = CorePerProcess(Core(Config.from_env() if config is None else config.validated(), checks))

    @property
    def _core(self) -> Core:
        return self._cores.current()

    def complete(self, request: JsonLike) -> Json:
        """Asks the target, and returns the checked completion with its `soma` report. Raises `SomaError`."""
        return self._answer(request, Job.draft, Watch())

    def review(self, request: JsonLike, completion: JsonLike) -> Json:
        """The same for a draft that you already have. The report lists only the calls that soma made."""
        return self._review(request, completion, Watch())

    async def acomplete(self, request: JsonLike) -> Json:
        """`complete` for asyncio. Cancelling it ends its calls."""
        return await on_own_thread(partial(self._answer, request, Job.draft))

    async def areview(self, request: JsonLike, completion: JsonLike) -> Json:
        """`review` for asyncio. Cancelling it ends its calls."""
        return await on_own_thread(partial(self._review, request, completion))

    def close(self) -> None:
        """Closes its idle connections."""
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _review(self, request: JsonLike, completion: JsonLike, watch: Watch) -> Json:
        costs = []

        def given(job: Job, ask: Ask) -> Generation:
            read, notes = _read(encoded("completion", completion), self._core.shared.reading)
            costs.append(member(read, "usage", "cost") if read.get("cost") is None else read["cost"])
            return Generation(read, self._core.config.route_for(ask.chat.get("model")).target, ask, notes)

        answer = self._answer(request, given, watch)
        cost = total_cost([*costs, answer.get("cost")])
        return answer if cost is None else {**answer, "cost": cost}

    def _answer(self, request: JsonLike, draft: Callable[[Job, Ask], Generation], watch: Watch) -> Json:
        door, report = ChatDoor(), Report()
        try:
            with self._core.job(report, watch=watch) as job:
                ask = door.read(_as_json("request", request), {})
                return door.answer(job.review(draft(job, ask)))
        except SomaError as error:
            error.report = report.to_json()
            raise


def _as_json(name: str, value: JsonLike) -> Json:
    """A copy that the caller does not share."""
    copy: Json = strict_json.parse(encoded(name, value))
    return copy


def _read(completion: bytes, reading: Reading) -> tuple[Json, Notes]:
    """Reads a caller's completion as a server's would be read."""
    assembler = ChatAssembler(reading)
    assembler.feed(completion)
    return assembler.finish(), assembler.notes
