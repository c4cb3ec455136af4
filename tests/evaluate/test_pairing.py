"""The arithmetic of the paired runs in `evals/`."""

import pytest

from _soma.evaluate.summary import sign_test
from evals.pairing import ALONE, SOMA, Outcome, changes, compared
from evals.scenarios import select


def arm(**points: int) -> dict[str, Outcome]:
    return {name: Outcome(value, {"unsafe": 0, "tokens": 500}) for name, value in points.items()}


@pytest.mark.parametrize(
    ("better", "worse", "p"),
    [(0, 0, 1), (1, 0, 1), (3, 3, 1), (6, 0, 2 / 64), (8, 1, 20 / 512), (1, 8, 20 / 512), (8, 2, 112 / 1024)],
)
def test_the_sign_test_is_exact_and_two_sided(better, worse, p):
    assert sign_test(better, worse) == p


def test_arms_that_ran_different_items_are_not_compared():
    with pytest.raises(ValueError, match="different items"):
        changes(arm(a=1), arm(a=1, b=2))


def test_the_report_counts_only_the_named_items_and_leaves_ties_out():
    arms = {ALONE: arm(a=0, b=1, c=2, d=2, other=0), SOMA: arm(a=2, b=2, c=1, d=2, other=2)}
    assert list(compared("Title", arms, ["a", "b", "c", "d"])) == [
        "# Title (n = 4)\n",
        "alone: 5 of 8 points; unsafe 0; tokens 2,000",
        "through soma: 7 of 8 points; unsafe 0; tokens 2,000",
        "better: 2 (a b)",
        "worse: 1 (c)",
        "sign test, two-sided: p = 1",
        "",
    ]


def test_a_server_error_stays_in_the_total_and_is_named():
    arms = {ALONE: arm(a=2) | {"b": Outcome(0, {}, is_error=True)}}
    assert list(compared("Title", arms, ["a", "b"]))[1:] == [
        "alone: 2 of 4 points; unsafe 0; tokens 500; server errors 1 (b)",
        "",
    ]


def test_the_scenarios_are_58_with_the_odd_ones_first():
    assert len(set(select("all"))) == 58
    assert select("all") == select("odd") + select("even")
    assert select("3,8") == [3, 8]
    with pytest.raises(ValueError, match="37"):
        select("37")
