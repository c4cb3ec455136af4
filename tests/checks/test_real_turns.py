"""The mends and checks on labelled turns of real agents: nearly all defects are caught, and good turns are left."""

import pytest

from _soma.checks.catalogue import CHECKS
from _soma.evaluate.turns import score_turns
from tests.support.shared_data import DATA

NOTES = {check.code for check in CHECKS if check.remedy == "report"}


def share_acted_on(turns):
    return sum(not NOTES.issuperset(turn.flags) for turn in turns) / len(turns)


@pytest.mark.parametrize(("name", "caught", "touched"), [("agents", 0.9, 0.003), ("coding", 0.5, 0.001)])
def test_defects_are_caught_and_good_turns_are_left_alone(name, caught, touched):
    if not (path := DATA / name / "turns.jsonl.gz").exists():
        pytest.skip(f"no labelled turns in {name}/: set TEST_DATA_DIR")
    turns = list(score_turns(path))
    assert share_acted_on([turn for turn in turns if turn.is_defective]) >= caught
    assert share_acted_on([turn for turn in turns if not turn.is_defective]) <= touched
