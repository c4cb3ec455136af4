"""Prints every figure in docs/evaluation.md, from the reporting halves. It can be stopped and run again."""

import argparse
from pathlib import Path

from evals import mending, peers, recogniser, rows

PARTS = {"mending": mending.report, "recogniser": recogniser.report, "soma": rows.report, "peers": peers.report}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the public sets")
    parser.add_argument("--url", default="http://127.0.0.1:8080/v1", help="llama-server (default: %(default)s)")
    parser.add_argument("--state", type=Path, default=Path(".soma-eval"), help="finished work (default: %(default)s)")
    parser.add_argument("--only", choices=PARTS, help="one part; mending and recogniser need no model")
    args = parser.parse_args()
    bench = rows.Bench(args.data, args.url, args.state)
    for name in [args.only] if args.only else PARTS:
        for line in PARTS[name](bench):
            print(line, flush=True)


main()
