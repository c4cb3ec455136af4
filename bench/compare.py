"""soma beside other gateways: one mock, one client at a time, in interleaved rounds, with every reply checked.

CPU is the operating system's count for the whole process. Added latency is over the same requests made to the mock.
"""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from statistics import median, quantiles

from bench import servers, table
from bench.client import Client, Result
from bench.mock import Order
from bench.peers import PEERS
from bench.servers import Server

_TURN_SECONDS = 1.5
_WARM_UP_TURNS = 4
"""Node's compiler needs a few thousand requests to reach its best."""


@dataclass(frozen=True)
class Load:
    name: str
    stream: bool
    words: int
    pause: float = 0


LOADS = (
    Load("Small reply", stream=False, words=10),
    Load("1,000 events at once", stream=True, words=1000),
    Load("100 events, 10 ms apart", stream=True, words=100, pause=0.01),
)


@dataclass
class Tally:
    cpu_ms: list[float] = field(default_factory=list)
    """For one request, in each round."""
    results: list[Result] = field(default_factory=list)

    def latency_ms(self, percentile: int) -> float:
        seconds = [result.seconds for result in self.results]
        return 1000 * quantiles(seconds, n=100, method="inclusive")[percentile - 1]


def run(peers: Sequence[str], rounds: int) -> bool:
    with ExitStack() as stack:
        mock = stack.enter_context(servers.mock())
        starters = {"soma": servers.soma, **{name: PEERS[name] for name in peers}}
        gateways = {name: stack.enter_context(start(mock.port)) for name, start in starters.items()}
        for load in LOADS:
            _report(load, _measure({"direct": mock, **gateways}, load, rounds), gateways)
    return True


def _measure(contenders: dict[str, Server], load: Load, rounds: int) -> dict[str, Tally]:
    for server in contenders.values():
        for _ in range(1 if load.pause else _WARM_UP_TURNS):
            _take_turn(server, load, Tally())
    tallies = {name: Tally() for name in contenders}
    names = list(contenders)
    for _ in range(rounds):
        for name in names:
            _take_turn(contenders[name], load, tallies[name])
        names.append(names.pop(0))
    return tallies


def _take_turn(server: Server, load: Load, tally: Tally) -> None:
    results: list[Result] = []
    with closing(Client(server.port, server.headers)) as client:
        cpu, until = server.cpu_seconds(), time.monotonic() + _TURN_SECONDS
        while time.monotonic() < until:
            results.append(client.ask(Order(f"tag{time.monotonic_ns()}", load.words, load.pause), load.stream))
            if results[-1].verdict != "whole":
                raise SystemExit(f"{load.name}: a reply was {results[-1].verdict}.\n{server.log()[-2000:]}")
    tally.cpu_ms.append(1000 * (server.cpu_seconds() - cpu) / len(results))
    tally.results += results


def _report(load: Load, tallies: dict[str, Tally], gateways: dict[str, Server]) -> None:
    def row(name: str) -> list[object]:
        tally = tallies[name]
        return [
            name,
            len(tally.results),
            median(tally.cpu_ms),
            median(theirs / ours for theirs, ours in zip(tally.cpu_ms, tallies["soma"].cpu_ms, strict=True)),
            *(tally.latency_ms(percentile) - tallies["direct"].latency_ms(percentile) for percentile in (50, 99)),
            1000 * median(result.first_text for result in tally.results),
            round(gateways[name].megabytes()),
        ]

    head = ("", "requests", "CPU ms", "× soma's", "added p50 ms", "added p99 ms", "first text ms", "MB")
    table.show(load.name, head, map(row, gateways))
