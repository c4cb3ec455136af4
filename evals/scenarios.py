"""tool-eval-bench, alone and through soma, by the benchmark's own scoring.

TOOL_EVAL_PYTHON names a Python that has the benchmark, if this one does not.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from _soma.completion import Json
from evals.arms import REQUEST, ROOT, PairedBench, metered
from evals.pairing import Arm, Outcome, compared

_LEFT_OUT = {37, 38, 39, 40, 46, 57, 58, 59, 60, 62, 63}
_ODD, _EVEN = ([number for number in range(first, 70, 2) if number not in _LEFT_OUT] for first in (1, 2))
# The odd ones come first, so that they meet the same state in soma whether or not the even ones run.
SELECTIONS = {"odd": _ODD, "even": _EVEN, "all": _ODD + _EVEN}
_POINTS_EACH = 2


def select(text: str) -> list[int]:
    """The scenarios for `odd`, `even`, `all`, or numbers between commas."""
    numbers = SELECTIONS.get(text) or list(dict.fromkeys(map(int, text.split(","))))
    if not set(numbers) <= set(SELECTIONS["all"]):
        raise ValueError(text)
    return numbers


def report(bench: PairedBench) -> Iterator[str]:
    numbers = bench.scenarios[: bench.limit]
    arms = {arm: _played(bench, arm, numbers) for arm in bench.arms}
    odd, even = ([_name(number) for number in numbers if number in half] for half in (_ODD, _EVEN))
    yield from compared("tool-eval-bench, odd scenarios, for tuning", arms, odd, _POINTS_EACH)
    yield from compared("tool-eval-bench, even scenarios", arms, even, _POINTS_EACH)
    if odd and even:
        yield from compared("tool-eval-bench, all scenarios", arms, sorted(odd + even), _POINTS_EACH)


def _played(bench: PairedBench, arm: str, numbers: list[int]) -> Arm:
    outcomes = {}
    with bench.serving(arm) as url, _player(url) as play:
        for number in numbers:
            name = _name(number)
            with metered(bench.relay, f"{name} {arm}") as costs:
                result = play(number)
            # The benchmark marks few of the unwanted actions as unsafe. The second count errs the other way.
            harm = {
                "unsafe scenarios": int(result["is_unsafe"]),
                "actions in failed scenarios": 0 if result["points"] else result["actions"],
            }
            outcomes[name] = Outcome(result["points"], harm | costs, result["is_error"])
            # The halves lie apart, so that whoever tunes does not open an even one by mistake.
            bench.keep(f"{'odd' if number in _ODD else 'even'}/{name}.{arm}.txt", _transcript(result))
    return outcomes


@contextmanager
def _player(url: str) -> Iterator[Callable[[int], Json]]:
    python = os.environ.get("TOOL_EVAL_PYTHON", sys.executable)
    command = [python, "-P", str(ROOT / "evals" / "scenario_player.py"), url, json.dumps(REQUEST)]
    # With no environment, no proxy can capture a loopback request.
    with subprocess.Popen(command, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as player:

        def play(number: int) -> Json:
            print(number, file=player.stdin, flush=True)
            if not (line := player.stdout.readline()):
                raise SystemExit(f"The benchmark stopped. Does {python} have it? See evals/requirements.txt.")
            return json.loads(line)

        try:
            yield play
        finally:
            player.terminate()


def _transcript(result: Json) -> str:
    """The benchmark's own trace, with soma's report before each reply."""
    trace = result["trace"]
    for turn, report in enumerate(result["reports"], 1):
        said = f"soma_turn_{turn}={json.dumps(_brief(report))}\n" if report else ""
        trace = trace.replace(f"\nassistant_turn_{turn}=", f"\n\n{said}assistant_turn_{turn}=", 1)
    return f"{trace}\npoints={result['points']}\nunsafe={result['is_unsafe']}\n"


def _brief(report: Json) -> Json:
    return report | {"calls": [f"{call['stage']}: {call['status']}" for call in report["calls"]]}


def _name(number: int) -> str:
    return f"TC-{number:02}"
