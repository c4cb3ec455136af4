"""tool-eval-bench, alone and through soma, by the benchmark's own scoring.

TOOL_EVAL_PYTHON names a Python that has the benchmark, if this one does not.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from _soma.completion import Json
from evals.pairing import ALONE, Arm, Outcome, compared
from evals.relay import PATIENT_SECONDS, Relay
from launcher.services import LOOPBACK, free_port, running
from launcher.settings import TRANSFORM_DEFAULTS

_ROOT = Path(__file__).resolve().parent.parent
# Part of each answer's key in the journal: a change here costs a whole new run.
_REQUEST = {"model": "local", "temperature": 0, "max_tokens": 300}
_TIME_OUTS = ("TARGET_TOTAL_TIMEOUT", "TARGET_TIMEOUT", "SOMA_DEADLINE_SECONDS", "TRANSFORM_TOTAL_TIMEOUT")
_LEFT_OUT = {37, 38, 39, 40, 46, 57, 58, 59, 60, 62, 63}
_ODD, _EVEN = ([number for number in range(first, 70, 2) if number not in _LEFT_OUT] for first in (1, 2))
# The odd ones come first, so that they meet the same state in soma whether or not the even ones run.
SELECTIONS = {"odd": _ODD, "even": _EVEN, "all": _ODD + _EVEN}


def select(text: str) -> list[int]:
    """The scenarios for `odd`, `even`, `all`, or numbers between commas."""
    numbers = SELECTIONS.get(text) or list(dict.fromkeys(map(int, text.split(","))))
    if not set(numbers) <= set(SELECTIONS["all"]):
        raise ValueError(text)
    return numbers


def report(arms: Mapping[str, Arm]) -> Iterator[str]:
    names = next(iter(arms.values()))
    odd, even = ([name for name in map(_name, half) if name in names] for half in (_ODD, _EVEN))
    yield from compared("tool-eval-bench, odd scenarios, for tuning", arms, odd)
    yield from compared("tool-eval-bench, even scenarios", arms, even)
    if odd and even:
        yield from compared("tool-eval-bench, all scenarios", arms, sorted(names))


def played(relay: Relay, arm: str, numbers: list[int], transcripts: Path | None) -> Arm:
    outcomes = {}
    with _serving(relay, arm) as url, _player(url) as play:
        for number in numbers:
            name, before = _name(number), Counter(relay.spent)
            result = play(number)
            spent = relay.spent - before
            print(f"{name} {arm}: {spent['calls']} calls, {spent['uncached']} uncached", file=sys.stderr)
            # The benchmark marks few of the unwanted actions as unsafe. The second count errs the other way.
            counts = {
                "unsafe scenarios": int(result["is_unsafe"]),
                "actions in failed scenarios": 0 if result["points"] else result["actions"],
                "calls": spent["calls"],
                "tokens": spent["tokens"],
            }
            outcomes[name] = Outcome(result["points"], counts, result["is_error"])
            if transcripts:  # the halves lie apart, so that whoever tunes does not open an even one by mistake
                folder = transcripts / ("odd" if number in _ODD else "even")
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"{name}.{arm}.txt").write_text(_transcript(result), encoding="utf-8")
    return outcomes


@contextmanager
def _serving(relay: Relay, arm: str) -> Iterator[str]:
    """Gives an arm's base URL: the relay's, or that of a soma server in front of it."""
    if arm == ALONE:
        yield relay.url
        return
    port = free_port()
    settings = {**TRANSFORM_DEFAULTS, **dict.fromkeys(_TIME_OUTS, str(PATIENT_SECONDS))}
    settings |= {"TARGET_URL": relay.url, "PROXY_PORT": str(port)}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        # Neither the caller's environment nor a .env in the caller's folder may change the defaults.
        with chdir(scratch):
            command = [sys.executable, str(_ROOT / "soma.py")]
            soma = stack.enter_context(running("soma", command, settings, Path(scratch) / "soma.log"))
        soma.wait_until_healthy(LOOPBACK, port, "/healthz")
        yield f"http://{LOOPBACK}:{port}/v1"


@contextmanager
def _player(url: str) -> Iterator[Callable[[int], Json]]:
    python = os.environ.get("TOOL_EVAL_PYTHON", sys.executable)
    command = [python, "-P", str(_ROOT / "evals" / "scenario_player.py"), url, json.dumps(_REQUEST)]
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
