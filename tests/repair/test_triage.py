"""The default asks the judge only where something without a model gives a reason."""

import pytest

from _soma.evaluate.cases import shipped
from tests.checks.turns import ASK, made, request, step
from tests.repair.scripted import Run
from tests.support.upstream import answers, calls

AUTO = {"SOMA_MODE": "auto"}
QUEUED, FAILED = step("lookup", '{"state": "queued", "place": 41}'), step("lookup", "Error: no such job", job=17)


@pytest.mark.parametrize(
    ("parts", "draft", "is_judged"),
    [
        (["Name a river."], "The Nile.", False),
        ([ASK, *QUEUED], "It is queued, in place 41.", False),
        ([ASK, *QUEUED], "It is queued, in place 63.", True),
        ([ASK, *QUEUED], "I have no information about that.", False),
        ([ASK, *QUEUED], calls(made("lookup", job=18), content="It is in place 58."), False),
        ([ASK, *FAILED], "The job is finished.", True),
        ([ASK, *FAILED], "The look-up failed.", False),
        ([ASK, *FAILED], "Which job do you mean?", False),
        ([ASK, *FAILED, *QUEUED], "The job is waiting.", False),
        (["Run the tests.", *step("bash", "14 passed, 3 failed")], "The tests pass.", True),
    ],
)
def test_which_drafts_are_judged(parts, draft, is_judged):
    run = Run(request(*parts), draft, AUTO)
    assert (run.report.outcome, run.stages) == ("pass", ["classify"] * is_judged)


def test_a_sound_extraction_costs_nothing():
    runs = {case.id: Run(case.request, answers(**case.expect["json"]), AUTO) for case in shipped("extraction")}
    assert {name: run.report.details for name, run in runs.items() if run.stages} == {}
