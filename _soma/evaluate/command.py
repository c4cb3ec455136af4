"""The `soma eval` command. It exits with 0 if every case ran, 1 if a model could not be asked, and 2 on bad input."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from _soma.completion import Json
from _soma.errors import SomaError
from _soma.evaluate.cases import HALVES, SHIPPED, Case, load, request_problem
from _soma.evaluate.default_model import first_listed_model
from _soma.evaluate.public_sets import PUBLIC_SETS
from _soma.evaluate.records import CaseError
from _soma.evaluate.runner import Runner, RunOptions
from _soma.evaluate.summary import CaseResult, summarise, table
from _soma.evaluate.tasks.loop import shipped_tasks
from _soma.evaluate.tasks.runner import TaskRunner, summarise_tasks, tasks_table
from _soma.evaluate.turns import file_of, score_turns, summarise_turns, turns_table
from _soma.settings.config import Config
from _soma.wire import strict_json

_TASKS = "tasks"
_FAILURES_IN_A_ROW = 3
"""So many cases without a draft end the run: the fault is then the server's or the settings'."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        default=SHIPPED,
        metavar="CASES",
        help=f"a JSON Lines file, a shipped set ({', '.join(SHIPPED)}; all by default), `{_TASKS}`, "
        f"a public set as NAME:PATH ({', '.join(PUBLIC_SETS)}), or labelled agent turns as agents:PATH",
    )
    parser.set_defaults(needs_target=lambda args: not all(map(file_of, args.sources)))
    add("--half", choices=HALVES, help="run one half of each set, split by a hash of the id")
    add("--limit", type=_count, metavar="N", help="run the first N cases of each set")
    add("--defaults", type=_members, default={}, metavar="JSON", help='for each request, such as {"temperature": 0}')
    add("--withhold-format", action="store_true", help="keep response_format from the target, as if it ignored it")
    add("--json", type=Path, metavar="FILE", help="also write the figures and each case's result; - for stdout alone")
    add("--state", type=Path, default=Path(".soma-eval"), metavar="DIR", help="finished work (default: %(default)s)")


def run(args: argparse.Namespace, config: Config) -> int:
    try:
        if config.mode == "observe":
            raise CaseError("SOMA_MODE=observe changes no reply; set it to repair, auto or checks to measure")
        if args.json and not args.json.parent.is_dir():
            raise CaseError(f"--json names a folder that does not exist: {args.json.parent}")
        if args.json and args.json.is_dir():
            raise CaseError(f"--json needs a file's name, and {args.json} is a folder")
        if any(map(file_of, args.sources)):
            return _run_turns(args)
        if _TASKS in args.sources and not Path(_TASKS).is_file():
            return _run_tasks(args, config)
        cases = _selected(load(args.sources), args.half, args.limit)
        defaults = _with_a_model(args.defaults, config, [case.request for case in cases])
        results, errors = _run_cases(Runner(config, RunOptions(args.state, defaults, args.withhold_format)), cases)
        _report(results, errors, args.json)
    except CaseError as error:
        _say(str(error))
        return 2
    except OSError as error:
        _say(f"{error.filename or 'the results'} cannot be written: {error.strerror}")
        return 2
    except KeyboardInterrupt:
        _say("stopped; the same command goes on from here")
        return 130
    if missing := len(cases) - len(results):
        _say(f"{missing} of {len(cases)} cases have no draft and are in no figure; the same command tries them again")
    if errors and not (config.target_model or any("model" in defaults | case.request for case in cases)):
        _say('no model is named; most servers need TARGET_MODEL, or "model" in --defaults')
    if hindered := sum(bool(result.failed_calls) for result in results):
        _say(f"a call failed in {hindered} of {len(cases)} cases; the same command tries them again")
    return 1 if missing or hindered else 0


def _run_turns(args: argparse.Namespace) -> int:
    paths = [path for source in args.sources if (path := file_of(source))]
    if len(paths) < len(args.sources):
        raise CaseError("agent turns are scored without a model, so run them apart from other cases")
    turns = [turn for path in paths for turn in islice(score_turns(path, args.half), args.limit)]
    if not turns:
        raise CaseError("there is no labelled turn to score")
    summary = summarise_turns(turns)
    _publish(
        {"turns": summary, "flagged": [asdict(turn) for turn in turns if turn.flags]}, turns_table(summary), args.json
    )
    return 0


def _run_tasks(args: argparse.Namespace, config: Config) -> int:
    if set(args.sources) != {_TASKS}:
        raise CaseError("tasks have a report of their own, so run them apart from other cases")
    tasks = [task for task in shipped_tasks() if args.half in (None, task.half)][: args.limit]
    runner = TaskRunner(config, RunOptions(args.state, _with_a_model(args.defaults, config, [{}])))
    try:
        with tqdm(tasks, unit="task", disable=None, leave=False) as progress:
            results = [runner.run(task, arm) for task in progress for arm in runner.arms]
    except SomaError as error:
        _say(f"{error.wording} ({error.code}); the same command goes on from here")
        return 1
    summary = summarise_tasks(results)
    _publish({"arms": summary, "tasks": [asdict(result) for result in results]}, tasks_table(summary), args.json)
    return 0


def _with_a_model(defaults: Json, config: Config, requests: list[Json]) -> Json:
    """Adds the first model that the target lists, if some request would otherwise name none."""
    if all(config.targets[0].model_for((defaults | request).get("model")) for request in requests):
        return defaults
    if (model := first_listed_model(config)) is None:
        return defaults
    _say(f"no model is named, so using {model}, the first that the target lists")
    return {**defaults, "model": model}


def _selected(cases: list[Case], half: str | None, limit: int | None) -> list[Case]:
    taken: Counter[str] = Counter()
    selected = []
    for case in cases:
        if half in (None, case.half) and taken[case.set] != limit:
            taken[case.set] += 1
            selected.append(case)
    if not selected:
        raise CaseError(f"no case is in the {half} half")
    return selected


def _run_cases(runner: Runner, cases: list[Case]) -> tuple[list[CaseResult], list[Json]]:
    results, errors, in_a_row = [], [], 0
    with tqdm(cases, unit="case", disable=None, leave=False) as progress:
        for case in progress:
            try:
                results.append(runner.run(case))
                in_a_row = 0
            except SomaError as error:
                _say(f"{case.set} {case.id}: {error.wording} ({error.code})")
                errors.append({"id": case.id, "set": case.set, "code": error.code})
                in_a_row += not error.declined
                if in_a_row == _FAILURES_IN_A_ROW:
                    break
    return results, errors


def _report(results: list[CaseResult], errors: list[Json], destination: Path | None) -> None:
    summary = summarise(results)
    report = {"sets": summary, "errors": errors, "cases": [asdict(result) for result in results]}
    _publish(report, table(summary) if results else "", destination)


def _publish(report: Json, text: str, destination: Path | None) -> None:
    if destination == Path("-"):
        print(json.dumps(report, indent=2))
        return
    if text:
        print(text)
    if destination:
        destination.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")


def _say(message: str) -> None:
    tqdm.write(f"soma eval: {message}", file=sys.stderr)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, at least 1")
    return int(text)


def _members(text: str) -> Json:
    value = strict_json.loads(text) if strict_json.is_json(text) else None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('must be a JSON object, such as {"temperature": 0}')
    if problem := request_problem({**value, "messages": [{"role": "user", "content": ""}]}):
        raise argparse.ArgumentTypeError(problem)
    return value
