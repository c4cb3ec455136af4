"""Prints the figures in docs/evaluation.md for the model that a llama-server serves. It can be stopped and resumed."""

import argparse
import importlib
import tempfile
from pathlib import Path

from _soma.evaluate.cases import HALVES
from evals import scenarios
from evals.arms import PairedBench
from evals.pairing import ARMS
from evals.relay import relaying
from launcher.families import DEFAULT_MODEL

# Imported when they run, so that only the parts with peers need the peers.
PARTS = {
    "mending": "mending.report",
    "recogniser": "recogniser.report",
    "scenarios": "scenarios.report",
    "bfcl": "bfcl.report",
    "ragtruth": "ragtruth.report",
    "declines": "stages.declines",
    "gate": "stages.gate",
    "judge": "stages.judge",
    "delivery": "stages.delivery",
    "integrity": "stages.integrity",
    "json": "rows.report",
    "json-peers": "peers.report",
    "tasks-alone": "tasks.alone",
    "tasks-soma": "tasks.through_soma",
    "tasks-escalate": "tasks.escalating",
    "tasks-forge": "tasks.behind_forge",
}


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds eval/ and agents/")
    add("--model", default=DEFAULT_MODEL, help="what the server serves (default: %(default)s)")
    add("--url", default="http://127.0.0.1:8080/v1", help="llama-server (default: %(default)s)")
    add("--state", type=Path, default=Path(".soma-eval"), help="the model's answers (default: %(default)s)")
    add("--half", choices=HALVES, default="reporting", help="(default: %(default)s)")
    add("--only", choices=PARTS, nargs="+", default=PARTS, help="some parts; the first two need no model")
    add = parser.add_argument_group("the paired parts: scenarios, bfcl and ragtruth").add_argument
    add("--arms", choices=ARMS, nargs="+", default=ARMS, help="for scenarios and bfcl (default: both)")
    add("--scenarios", type=scenarios.select, default="all", help="odd, even, all, or such as 3,7 (default: all)")
    add("--limit", type=int, metavar="N", help="run the first N items of each part")
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="a setting of soma's to try")
    add("--transcripts", type=Path, metavar="DIR", help="write each item's conversation there, with soma's reports")
    args = parser.parse_args()
    journal = args.state / f"{args.model.replace('/', '--')}.jsonl"
    with relaying(args.url, journal) as relay, tempfile.TemporaryDirectory() as scratch:
        pairing = (args.arms, args.scenarios, args.limit, dict(args.set), args.transcripts)
        bench = PairedBench(args.data, args.model, relay, Path(scratch), args.half, *pairing)
        for name in args.only:
            module, function = PARTS[name].split(".")
            for line in getattr(importlib.import_module(f"evals.{module}"), function)(bench):
                print(line, flush=True)


main()
