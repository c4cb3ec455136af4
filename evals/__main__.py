"""Plays tool-eval-bench alone and through soma, with the model that a llama-server serves. A stopped run resumes."""

import argparse
from pathlib import Path

from evals import relay, scenarios
from evals.pairing import ARMS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__, parents=[relay.OPTIONS])
    add = parser.add_argument
    add("--scenarios", type=scenarios.select, default="all", help="odd, even, all, or such as 3,7 (default: all)")
    add("--arms", choices=ARMS, nargs="+", default=ARMS, help="(default: both)")
    add("--transcripts", type=Path, metavar="DIR", help="write each conversation there, with soma's reports")
    args = parser.parse_args()
    with relay.relaying(args) as model:
        arms = {arm: scenarios.played(model, arm, args.scenarios, args.transcripts) for arm in args.arms}
    print("\n".join(scenarios.report(arms)))


main()
