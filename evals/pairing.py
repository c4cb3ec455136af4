"""Compares two arms that ran the same items: points, which items changed, a sign test, and costs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from _soma.evaluate.summary import sign_test

_POINTS_EACH = 2
ALONE, SOMA = ARMS = ("alone", "soma")
_NAMES = {ALONE: "alone", SOMA: "through soma"}


@dataclass(frozen=True)
class Outcome:
    """How one item went in one arm."""

    points: int
    counts: Mapping[str, int]
    """Whatever else is added up, such as calls and tokens."""
    is_error: bool = False
    """A server failed. The item still counts, with no points, so that both arms have the same total."""


Arm = Mapping[str, Outcome]
"""By the item's name."""


def changes(alone: Arm, soma: Arm) -> tuple[list[str], list[str]]:
    """The items that score more through soma, and those that score less."""
    if alone.keys() != soma.keys():
        raise ValueError("the arms ran different items")
    better = [name for name in alone if soma[name].points > alone[name].points]
    worse = [name for name in alone if soma[name].points < alone[name].points]
    return better, worse


def compared(title: str, arms: Mapping[str, Arm], names: list[str]) -> Iterator[str]:
    """The report on the named items, in lines. There are none for no items."""
    if not names:
        return
    chosen = {arm: {name: outcomes[name] for name in names} for arm, outcomes in arms.items()}
    yield f"# {title} (n = {len(names)})\n"
    for arm, outcomes in chosen.items():
        yield f"{_NAMES[arm]}: {_totals(outcomes)}"
    if chosen.keys() == set(ARMS):
        better, worse = changes(chosen[ALONE], chosen[SOMA])
        yield f"better: {_listed(better)}"
        yield f"worse: {_listed(worse)}"
        yield f"sign test, two-sided: p = {sign_test(len(better), len(worse)):.2g}"
    yield ""


def _totals(arm: Arm) -> str:
    counts: Counter[str] = Counter()
    for outcome in arm.values():
        counts.update(outcome.counts)
    parts = [f"{sum(outcome.points for outcome in arm.values())} of {_POINTS_EACH * len(arm)} points"]
    parts += [f"{name} {count:,}" for name, count in counts.items()]
    if errors := [name for name, outcome in arm.items() if outcome.is_error]:
        parts.append(f"server errors {_listed(errors)}")
    return "; ".join(parts)


def _listed(names: list[str]) -> str:
    return f"{len(names)} ({' '.join(names)})" if names else "0"
