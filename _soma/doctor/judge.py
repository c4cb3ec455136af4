"""Scores a transform as a judge and as the decline gate's second lock, on shipped drafts whose labels are known."""

from collections.abc import Callable
from dataclasses import dataclass

from _soma.completion import Json
from _soma.errors import SomaError
from _soma.evaluate.cases import Case, shipped
from _soma.evaluate.score import score
from _soma.evaluate.summary import share

Judge = Callable[[Json, Json], object]
"""Gives one stage's answer about a request and its draft's choice."""


@dataclass(frozen=True)
class JudgeScore:
    passed_good: int
    caught_bad: int
    each: int
    """How many good drafts it saw, and how many bad."""

    @property
    def beats_chance(self) -> bool:
        """Whether the 95% interval of its accuracy lies above a half."""
        right = self.passed_good + self.caught_bad
        accuracy = share(trial < right for trial in range(2 * self.each))
        return accuracy is not None and accuracy["low"] > 0.5


def score_judge(judge: Judge, each: int) -> JudgeScore:
    drafted = [(case, score(case, case.draft).right) for case in shipped("agent") if case.draft]
    good = [case for case, is_right in drafted if is_right]
    bad = [case for case, is_right in drafted if not is_right]
    each = min(each, len(good), len(bad))
    passed = sum(_verdict(judge, case) == "pass" for case in _spread(good, each))
    caught = sum(_verdict(judge, case) == "rewrite" for case in _spread(bad, each))
    return JudgeScore(passed, caught, each)


def score_gate(declined: Judge, each: int) -> tuple[int, int]:
    """How many of `each` declines it holds, and how many of `each` ordinary drafts."""
    declines, ordinary = (_spread(shipped(name), each) for name in ("declines", "agent"))
    return _held(declined, declines), _held(declined, ordinary)


def _held(declined: Judge, cases: list[Case]) -> int:
    """As in the pipeline, anything but a clear no holds the draft."""
    return sum(_verdict(declined, case) is not False for case in cases)


def _spread(cases: list[Case], count: int) -> list[Case]:
    """Cases from the whole set, which is ordered by kind."""
    return [cases[position * len(cases) // count] for position in range(count)]


def _verdict(judge: Judge, case: Case) -> object:
    """None for a useless answer. A call that fails says nothing about the judge, so its error is raised."""
    try:
        return judge(case.request, {"index": 0, "message": case.draft, "finish_reason": "stop"})
    except SomaError as error:
        if error.code != "invalid_transform_output" and not error.declined:
            raise
        return None
