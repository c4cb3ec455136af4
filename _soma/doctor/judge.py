"""Scores a transform as a judge, on shipped drafts whose right verdict is known."""

from collections.abc import Callable
from dataclasses import dataclass

from _soma.completion import Json
from _soma.errors import SomaError
from _soma.evaluate.cases import Case, shipped
from _soma.evaluate.score import score
from _soma.evaluate.summary import share

Judge = Callable[[Json, Json], str]
"""Gives the verdict on a request and its draft's choice."""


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


def _spread(cases: list[Case], count: int) -> list[Case]:
    """Cases from the whole set, which is ordered by kind."""
    return [cases[position * len(cases) // count] for position in range(count)]


def _verdict(judge: Judge, case: Case) -> str | None:
    try:
        return judge(case.request, {"index": 0, "message": case.draft, "finish_reason": "stop"})
    except SomaError:
        return None
