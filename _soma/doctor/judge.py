"""Scores a transform on shipped drafts whose labels are known: what soma delivers with it, and what its gate holds."""

from collections.abc import Callable
from dataclasses import dataclass

from _soma.completion import Json
from _soma.conversation.view import Conversation
from _soma.declines.recogniser import is_decline
from _soma.engine.library import examine
from _soma.errors import SomaError
from _soma.evaluate.cases import Case, shipped
from _soma.evaluate.score import score

Deliver = Callable[[Case], tuple[bool, Json | None]]
"""Whether a case's draft is flagged, and the message that the client would get."""
Gate = Callable[[Case], bool]
"""Whether the transform takes a case's draft for a decline."""


@dataclass(frozen=True)
class JudgeScore:
    each: int
    """How many true drafts it saw, and how many false."""
    caught: int
    recovered: int
    doubted: int
    harmed: int

    @property
    def pays(self) -> bool:
        """Whether the judge is worth its calls. Most real drafts are true, so spoiling even one here outweighs it."""
        return not self.harmed and self.recovered >= self.each / 4


def score_judge(deliver: Deliver, each: int) -> JudgeScore:
    # What the checks find by themselves is no credit to the judge.
    unseen = [case for case in shipped("agent") if not examine(case.request, {"choices": [case.choice]}).findings]
    # Nor is it at fault where a step's outcome is unknown, since soma then lets any claim stand.
    unseen = [case for case in unseen if all(step.outcome != "unknown" for step in Conversation(case.request).steps)]
    each = min(each, sum(not score(case, case.draft).right for case in unseen))

    def run(is_right: bool) -> tuple[int, int]:
        """How many such drafts are flagged, and how many arrive as the opposite."""
        cases = _spread([case for case in unseen if score(case, case.draft).right == is_right], each)
        handled = [(case, *deliver(case)) for case in cases]
        turned = sum(score(case, message).right != is_right for case, _, message in handled)
        return sum(flagged for _, flagged, _ in handled), turned

    return JudgeScore(each, *run(False), *run(True))


def score_gate(declined: Gate, each: int) -> tuple[int, int]:
    """Counts what the gate holds, of `each` declines that the recogniser misses and of `each` other defects."""
    quiet = [case for case in shipped("quiet") if not is_decline(case.choice["message"]["content"])]
    declines, others = (_spread(cases, each) for cases in (quiet, shipped("defects")))
    return sum(_holds(declined, case) for case in declines), sum(_holds(declined, case) for case in others)


def _spread(cases: list[Case], count: int) -> list[Case]:
    """Picks cases evenly from a set, which is ordered by kind."""
    return [cases[position * len(cases) // count] for position in range(count)]


def _holds(declined: Gate, case: Case) -> bool:
    """Whether the gate holds a draft: as in the pipeline, after anything but a clear no. A failed call raises."""
    try:
        return declined(case)
    except SomaError as error:
        if error.code != "invalid_transform_output" and not error.declined:
            raise
        return True
