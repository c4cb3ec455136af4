"""soma in your own process. Requests and completions are dicts in OpenAI's chat shape, and are never changed."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Self

from _soma.checks.base import Check
from _soma.checks.run import check, mend
from _soma.checks.subject import Subject
from _soma.completion import Ask, Generation, Json, Notes, is_final
from _soma.conversation.view import Conversation
from _soma.declines.recogniser import has_reservation
from _soma.doors.chat.door import ChatDoor
from _soma.engine.core import Core, Job
from _soma.engine.processes import CorePerProcess
from _soma.errors import SomaError, invalid_request
from _soma.report import Report, total_cost
from _soma.settings.config import Config
from _soma.targets.base import Reading
from _soma.targets.openai.stream import ChatAssembler
from _soma.wire import strict_json


@dataclass(frozen=True)
class Examination:
    completion: Json
    """A copy, with the mends made."""
    mends: list[str]
    findings: list[str]


def examine(request: Json, completion: Json) -> Examination:
    """Applies the built-in mends and checks, with no model, setting or I/O."""
    conversation = Conversation(ChatDoor().read(_require_object("request", request), {}).chat)
    read, notes = _read(completion, Reading())
    copy = deepcopy(completion)
    mends: list[str] = []
    findings: list[str] = []
    for position, choice in enumerate(read["choices"]):
        if is_final(choice) or position in notes.unknown_finish:
            continue
        subject = Subject(conversation, choice, usage=read.get("usage"))
        # With no transform to ask, prose that might be a decline is never dropped.
        if (mending := mend(subject)).names and not has_reservation(mending.dropped):
            subject, copy["choices"][position] = mending.subject, mending.subject.choice
            mends += mending.names
        findings += (finding.code for finding in check(subject))
    return Examination(copy, list(dict.fromkeys(mends)), list(dict.fromkeys(findings)))


class Engine:
    """All that the proxy does, without the server. Threads and forked processes may share one."""

    def __init__(self, config: Config | None = None, *, checks: Iterable[Check] = ()) -> None:
        """`config` defaults to `Config.from_env()`. Raises a `RuntimeError` that names every bad setting."""
        self._cores = CorePerProcess(Core(Config.from_env() if config is None else config.validated(), checks))

    @property
    def _core(self) -> Core:
        return self._cores.current()

    def complete(self, request: Json) -> Json:
        """Asks the target, and returns the checked completion with its `soma` report. Raises `SomaError`."""
        return self._answer(request, Job.draft)

    def review(self, request: Json, completion: Json) -> Json:
        """The same for a draft that you already have. The report lists only the calls that soma made."""

        def given(job: Job, ask: Ask) -> Generation:
            read, notes = _read(completion, self._core.shared.reading)
            return Generation(read, self._core.config.route_for(ask.chat.get("model")).target, ask, notes)

        answer = self._answer(request, given)
        cost = total_cost([completion.get("cost"), answer.get("cost")])
        return answer if cost is None else {**answer, "cost": cost}

    def close(self) -> None:
        """Closes its idle connections."""
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, request: Json, draft: Callable[[Job, Ask], Generation]) -> Json:
        door, report = ChatDoor(), Report()
        try:
            with self._core.job(report) as job:
                body = strict_json.parse(_encoded("request", request))
                return door.answer(job.review(draft(job, door.read(body, {}))))
        except SomaError as error:
            error.report = report.to_json()
            raise


def _read(completion: Json, reading: Reading) -> tuple[Json, Notes]:
    """A caller's completion is read as a server's would be."""
    assembler = ChatAssembler(reading)
    assembler.feed(_encoded("completion", completion))
    return assembler.finish(), assembler.notes


def _encoded(name: str, value: Json) -> bytes:
    try:
        return strict_json.dumps(_require_object(name, value))
    except (TypeError, ValueError, RecursionError):
        raise invalid_request(name, "must hold only JSON values; an SDK's object has `model_dump()`") from None


def _require_object(name: str, value: object) -> Json:
    if not isinstance(value, dict):
        raise invalid_request(name, "must be a dict; an SDK's object has `model_dump()`")
    return value
