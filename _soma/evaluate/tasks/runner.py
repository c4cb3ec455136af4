"""Plays each task with each model alone and through soma, and adds the results up. Every step is journalled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from _soma import __version__
from _soma.completion import Ask, Json, without
from _soma.engine.core import Core
from _soma.errors import SomaError
from _soma.evaluate.journal import Journal, key_of
from _soma.evaluate.runner import RunOptions, tokens_of
from _soma.evaluate.summary import format_share, share
from _soma.evaluate.tasks.loop import Task, play
from _soma.report import Report
from _soma.settings.config import Config

STRONGER = "stronger alone"
_MODELS_FAULT = ("unrepairable_reply", "invalid_target_response")
"""Errors that fail the task. Any other says nothing about the model, and is raised."""


@dataclass(frozen=True)
class TaskResult:
    id: str
    arm: str
    finished: bool
    calls: int
    tokens: int
    outcomes: list[str]
    messages: list[Json]
    escalated: int = 0
    """The turns for which the stronger model was asked."""


class TaskRunner:
    def __init__(self, config: Config, options: RunOptions) -> None:
        self._core = Core(config)
        self.arms = ("alone", "through soma", *([STRONGER] if config.stronger else []))
        self._defaults = without(options.defaults, "n")
        self._steps = Journal(options.state / "steps.jsonl")
        self._settings = key_of(__version__, asdict(config), asdict(self._core.policy.prompts))

    def run(self, task: Task, arm: str) -> TaskResult:
        steps: list[Json] = []

        def complete(request: Json) -> Json | None:
            steps.append(self._step(self._defaults | request, arm))
            message: Json | None = steps[-1]["message"]
            return message

        finished, messages = play(task, complete)
        calls, tokens, escalated = (sum(step[cost] for step in steps) for cost in ("calls", "tokens", "escalated"))
        outcomes = [step["outcome"] for step in steps]
        return TaskResult(task.id, arm, finished, calls, tokens, outcomes, messages, escalated)

    def _step(self, request: Json, arm: str) -> Json:
        key, report = key_of(self._settings, arm, request), Report()
        if (step := self._steps.get(key)) is None:
            message = self._message(Ask(request), arm, report)
            step = {"message": message, "outcome": report.outcome, "calls": len(report.calls)}
            step["tokens"] = sum(map(tokens_of, report.calls))
            step["escalated"] = any(call.stage == "escalate" for call in report.calls)
            if all(call.status in ("ok", *_MODELS_FAULT) for call in report.calls):
                self._steps.put(key, step)
        return step

    def _message(self, ask: Ask, arm: str, report: Report) -> Json | None:
        try:
            with self._core.job(report) as job:
                if arm == "alone":
                    completion, report.outcome = job.upstream.once(ask).completion, "observed"
                elif arm == STRONGER and (stronger := self._core.config.stronger):
                    completion, report.outcome = job.upstream.to_target(stronger)(ask).completion, "observed"
                else:
                    completion = job.review(job.draft(ask)).completion
        except SomaError as error:
            if error.code not in _MODELS_FAULT and not error.declined:
                raise
            return None
        message: Json = completion["choices"][0]["message"]
        return message


def summarise_tasks(results: Sequence[TaskResult]) -> dict[str, Json]:
    arms = {result.arm: [other for other in results if other.arm == result.arm] for result in results}
    return {
        arm: {
            "finished": share(result.finished for result in played),
            "escalated": share(turn < result.escalated for result in played for turn in range(len(result.outcomes))),
            "calls": round(sum(result.calls for result in played) / len(played), 1),
            "tokens": round(sum(result.tokens for result in played) / len(played)),
            "outcomes": dict(Counter(outcome for result in played for outcome in result.outcomes).most_common()),
        }
        for arm, played in arms.items()
    }


def tasks_table(summary: dict[str, Json]) -> str:
    lines = [
        f"  {arm:<16}{format_share(row['finished'])}; {row['calls']} calls and {row['tokens']} tokens a task"
        for arm, row in summary.items()
    ]
    if STRONGER in summary:
        lines += ["turns escalated", f"  {'through soma':<16}{format_share(summary['through soma']['escalated'])}"]
    return "\n".join(["tasks finished", *lines, "", "In brackets: 95% confidence intervals."])
