"""The command line. It exits with 1 if a reply was lost or wrong, or if cost grew faster than the input."""

import argparse
import resource
import sys

from bench import checks, compare, judging, limits, many, nginx, scaling, soak, stock
from bench.peers import PEERS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measures soma, on loopback.")
    commands = parser.add_subparsers(metavar="COMMAND")

    for name, run, what in (
        ("all", _everything, "`judging` and the next three, which is the default"),
        ("compare", compare.replies, "small and streamed replies"),
        ("live", compare.live, "live text"),
        ("agents", compare.agents, "agents' requests of 220 KB and 2 MB"),
    ):
        command = commands.add_parser(name, help=f"{what}, beside Portkey and LiteLLM")
        command.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
        command.add_argument("--rounds", type=int, default=7)
        command.set_defaults(run=run)

    command = commands.add_parser("stock", help="soma's own network code beside the libraries'")
    command.add_argument("--rounds", type=int, default=7)
    command.set_defaults(run=stock.run)

    commands.add_parser("checks", help="the checks alone, on costly replies").set_defaults(run=checks.run)
    commands.add_parser("judging", help="what the judge adds to good traffic").set_defaults(run=judging.run)
    commands.add_parser("scaling", help="the cost of ten times the input").set_defaults(run=scaling.run)
    commands.add_parser("limits", help="input that is too large, too slow or too deep").set_defaults(run=limits.run)

    command = commands.add_parser("streams", help="many slow streams at once, and other requests among them")
    command.add_argument("--streams-each", type=int, default=1000, help="for each worker")
    command.set_defaults(run=many.run)

    command = commands.add_parser("soak", help="steady traffic with faults and outages")
    command.add_argument("--seconds", type=float, default=600)
    command.add_argument("--rate", type=float, default=50, help="requests a second")
    command.set_defaults(run=soak.run)

    command = commands.add_parser("nginx", help="two replicas behind nginx, restarted in turn")
    command.add_argument("--rounds", type=int, default=10)
    command.set_defaults(run=nginx.run)

    options = vars(parser.parse_args(sys.argv[1:] or ["all"]))
    _allow_descriptors(8192)
    return 0 if options.pop("run")(**options) else 1


def _everything(peers: list[str], rounds: int) -> bool:
    return judging.run() & compare.everything(peers, rounds)


def _allow_descriptors(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


if __name__ == "__main__":
    sys.exit(main())
