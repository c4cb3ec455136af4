"""BFCL, alone and through soma, with the cases and the scoring of `soma eval`."""

import json
from collections.abc import Iterator

import requests

from _soma.evaluate.cases import Case
from _soma.evaluate.score import score
from evals.arms import REQUEST, PairedBench, metered
from evals.pairing import Arm, Outcome, compared


def report(bench: PairedBench) -> Iterator[str]:
    cases = bench.cases("bfcl")[: bench.limit]
    arms = {arm: _asked(bench, arm, cases) for arm in bench.arms}
    groups = {
        "a call is due": [case.id for case in cases if case.expect["calls"]],
        "irrelevance": [case.id for case in cases if not case.expect["calls"]],
        "all": [case.id for case in cases],
    }
    for title, names in groups.items():
        yield from compared(f"BFCL's {bench.half} half, {title}", arms, names, points_each=1)


def _asked(bench: PairedBench, arm: str, cases: list[Case]) -> Arm:
    outcomes = {}
    with bench.serving(arm) as url:
        for case in cases:
            with metered(bench.relay, f"{case.id} {arm}") as costs:
                response = requests.post(f"{url}/chat/completions", json=REQUEST | case.request, timeout=7200)
            reply = response.json()
            is_right = score(case, reply["choices"][0]["message"] if response.ok else None).right
            outcomes[case.id] = Outcome(int(is_right), costs, is_error=not response.ok)
            transcript = {"right": is_right, "request": case.request, "expect": case.expect, "reply": reply}
            bench.keep(f"bfcl-{bench.half}/{case.id}.{arm}.json", json.dumps(transcript, indent=2))
    return outcomes
