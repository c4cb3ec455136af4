"""Steady traffic with faults and outages, while soma's memory, threads and descriptors are watched.

One request in ten meets a fault of its own. Every reply opens with its own request's tag, so a cut reply and another
client's reply are both `wrong`.
"""

import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from itertools import chain

from bench import table
from bench.client import Receipt, User, Wording
from bench.mock import FAULTS, RUNAWAY, Order
from bench.outages import Neighbours

_CLIENTS = 32
_PERIODS = 10
_OUTAGES = {3: "model_killed", 5: "log_blocked", 7: "store_locked"}
"""By period. The first periods let the caches fill, and the last show what the outages left behind."""
_SETTLED_PERIOD = 2
_MOST_GROWTH = 1.15
_STALL_SECONDS = 15
_RECOVERY_SECONDS = 1
"""Counted with an outage: SQLite sleeps between tries, so it does not see at once that a lock has gone."""


@dataclass(frozen=True)
class _Kind:
    share: float
    stream: bool = False
    headers: tuple[tuple[str, str], ...] = ()
    protocol: str = "openai"


_KINDS = {
    "unstreamed": _Kind(0.2),
    "buffered": _Kind(0.35, stream=True),
    "live": _Kind(0.35, stream=True, headers=(("X-Soma-Stream", "live"),)),
    "judged by a hung transform": _Kind(0.05, headers=(("X-Soma-Mode", "repair"),)),
    "a stored response": _Kind(0.05, protocol="responses"),
}


@dataclass(frozen=True)
class _Sample:
    kind: str
    fault: str
    outage: str
    receipt: Receipt

    @property
    def is_right(self) -> bool:
        needs_the_store = _KINDS[self.kind].protocol == "responses"
        may_fail = self.outage == "model_killed" or (self.outage == "store_locked" and needs_the_store)
        expected = {"": "whole", RUNAWAY: "whole", "hang_up": "left"}.get(self.fault, "error")
        is_expected = self.receipt.verdict in (expected, "error" if may_fail else expected)
        return is_expected and self.receipt.seconds < _STALL_SECONDS


class _Traffic:
    def __init__(self, port: int, seconds: float, rate: float) -> None:
        self.outage = ""
        self._port, self._until, self._rate = port, time.monotonic() + seconds, rate

    def talk(self, seed: int) -> list[_Sample]:
        dice, samples, due = random.Random(seed), list[_Sample](), time.monotonic()
        with closing(User(self._port)) as client:
            while time.monotonic() < self._until:
                name = dice.choices(list(_KINDS), [kind.share for kind in _KINDS.values()])[0]
                fault, outage = dice.choice((*FAULTS, RUNAWAY, "hang_up")) if dice.random() < 0.1 else "", self.outage
                receipt = _ask(client, _KINDS[name], f"tag{seed}-{len(samples)}", fault, dice)
                samples.append(_Sample(name, fault, outage or self.outage, receipt))
                due = max(due, time.monotonic() - 1) + dice.expovariate(self._rate / _CLIENTS)
                time.sleep(max(min(due, self._until) - time.monotonic(), 0))
        return samples


def run(seconds: float, rate: float) -> bool:
    with ExitStack() as stack, ThreadPoolExecutor(_CLIENTS) as pool:
        neighbours = Neighbours(stack, TARGET_TIMEOUT=2, SOMA_HEARTBEAT_SECONDS=0.2)
        soma, readings = neighbours.soma, []
        traffic = _Traffic(soma.port, seconds + len(_OUTAGES) * _RECOVERY_SECONDS, rate)
        clients = pool.map(traffic.talk, range(_CLIENTS))
        for period in range(_PERIODS):
            outage = traffic.outage = _OUTAGES.get(period, "")
            with getattr(neighbours, outage)() if outage else nullcontext():
                time.sleep(seconds / _PERIODS)
                readings.append((period + 1, outage, soma.megabytes(), soma.threads(), soma.descriptors()))
            time.sleep(_RECOVERY_SECONDS if outage else 0)
        samples = list(chain.from_iterable(clients))
    table.show("Soak", ("period", "outage", "MB", "threads", "descriptors"), readings)
    _show(f"{len(samples):,} requests, {neighbours.crashes} crashes", samples)
    is_flat = readings[-1][2] <= _MOST_GROWTH * readings[_SETTLED_PERIOD][2]
    return is_flat and not neighbours.crashes and all(sample.is_right for sample in samples)


def _ask(client: User, kind: _Kind, tag: str, fault: str, dice: random.Random) -> Receipt:
    client.headers, client.wording = dict(kind.headers), Wording(kind.protocol)
    if fault == "hang_up":
        client.send(Order(tag, 100, 0.01), kind.stream)
        time.sleep(dice.uniform(0, 0.5))
        client.close()
        return Receipt("left", 0)
    words, pause = dice.choices([(10, 0.0), (300, 0.0), (20, 0.015)], [6, 2, 2])[0]
    return client.ask(Order(tag, words, pause, fault), kind.stream)


def _show(title: str, samples: list[_Sample]) -> None:
    groups = defaultdict(list)
    for sample in samples:
        met = "a runaway" if sample.fault == RUNAWAY else "a fault" if sample.fault else sample.outage or "nothing"
        groups[met, sample.kind].append(sample)
    rows = (
        (
            *key,
            ", ".join(f"{n:,} {verdict}" for verdict, n in Counter(s.receipt.verdict for s in group).most_common()),
            sum(not sample.is_right for sample in group),
            float(max(sample.receipt.seconds for sample in group)),
        )
        for key, group in sorted(groups.items())
    )
    table.show(title, ("what it met", "request", "verdicts", "not as expected", "longest, s"), rows)
