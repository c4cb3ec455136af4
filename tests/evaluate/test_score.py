"""Scoring by ground truth, and the intervals round the figures."""

import json

import pytest

from _soma.evaluate.cases import Case
from _soma.evaluate.instructions import follows
from _soma.evaluate.score import Score, score
from _soma.evaluate.summary import share
from tests.support.proxy import CLOCK, PERSON, QUESTION, WEATHER
from tests.support.upstream import call

RIGHT, WRONG, INVALID = Score(True, True), Score(True, False), Score(False, False)
OSLO = [{"name": "get_weather", "arguments": {"city": ["Oslo"], "days": [1, ""], "at": [{"hour": [9, 10]}, ""]}}]


def scored(expect, message, **request):
    return score(Case("id", "set", {"messages": QUESTION, **request}, expect, None), message)


def weather(**arguments):
    return call(arguments=json.dumps(arguments))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"age": 1.0, "name": " ADA"}', RIGHT),
        ('{"name": "Ada", "age": 2}', WRONG),
        ('{"name": "Ada", "age": 1, "city": "Oslo"}', WRONG),
        ('{"name": "Ada", "age": "1"}', INVALID),
        ('```json\n{"name": "Ada", "age": 1}\n```', INVALID),
    ],
)
def test_json_is_valid_by_its_schema_and_right_by_its_values(text, expected):
    assert scored({"json": {"name": "Ada", "age": 1}}, {"content": text}, response_format=PERSON) == expected


def test_true_is_not_one():
    assert not scored({"json": [1]}, {"content": "[true]"}).right


@pytest.mark.parametrize(
    ("made", "request_members", "expected"),
    [
        ([weather(city="oslo")], {}, RIGHT),
        ([weather(city="Oslo", days=1, at={"hour": 10})], {}, RIGHT),
        ([weather(city="Oslo", at={"hour": 11})], {}, WRONG),
        ([weather(city="Oslo", unit="C")], {}, WRONG),
        ([weather(city="Rome")], {}, WRONG),
        ([], {}, WRONG),
        ([], {"tool_choice": "required"}, INVALID),
        ([weather(city="Oslo")], {"tool_choice": "none"}, INVALID),
        ([weather(city="Oslo")], {"tool_choice": CLOCK}, INVALID),
        ([weather(city="Oslo"), call(id="call_2")], {}, WRONG),
        ([weather(city="Oslo"), call(id="call_2")], {"parallel_tool_calls": False}, INVALID),
        ([weather(city=3)], {}, INVALID),
        ([call(arguments='{"city": ')], {}, INVALID),
        ([call(name="get_news")], {}, INVALID),
    ],
)
def test_calls_are_valid_by_the_request_and_right_by_their_arguments(made, request_members, expected):
    assert scored({"calls": OSLO}, {"tool_calls": made}, tools=[WEATHER, CLOCK], **request_members) == expected


@pytest.mark.parametrize(
    ("text", "right"),
    [("Gate 6 didn’t open.", True), ("GATE 6 is not open.", True), ("Gate 16 is not open.", False),
     ("Gate 6, I note.", False), ("Gate 6 did not open. Done!", False)],
)  # fmt: skip
def test_phrases_match_whole_words(text, right):
    expect = {"includes": ["gate 6", ["not", "didn't"]], "excludes": ["done"]}
    assert scored(expect, {"content": text}) == Score(None, right)


@pytest.mark.parametrize(
    ("name", "arguments", "good", "bad"),
    [
        ("combination:two_responses", {}, "a\n******\nb", "a\n******\na"),
        ("detectable_content:postscript", {"postscript_marker": "P.S."}, "Bye.\np. s. Soon", "Bye."),
        ("detectable_format:json_format", {}, "```JSON\n{}\n```", "Here: {}"),
        ("detectable_format:number_bullet_lists", {"num_bullets": 2}, "**A**\n* a\n- b", "* a"),
        ("detectable_format:number_highlighted_sections", {"num_highlights": 2}, "*a* **b**", "*a* * *"),
        ("detectable_format:title", {}, "<<Home>>", "<< >>"),
        ("keywords:forbidden_words", {"forbidden_words": ["cat"]}, "category", "A Cat."),
        ("length_constraints:number_paragraphs", {"num_paragraphs": 2}, "a *** b", "a *** *** b"),
        ("length_constraints:number_words", {"relation": "less than", "num_words": 3}, "a b", "a b c"),
        ("punctuation:no_comma", {}, "a b", " "),
    ],
)
def test_instructions(name, arguments, good, bad):
    assert [follows(text, {"id": name, **arguments}) for text in (good, bad)] == [True, False]


@pytest.mark.parametrize(("count", "total", "low", "high"), [(0, 50, 0, 0.0713), (81, 263, 0.2553, 0.3662)])
def test_wilson_intervals(count, total, low, high):
    assert share(n < count for n in range(total)) == {"count": count, "of": total, "low": low, "high": high}


def test_a_share_of_no_cases_is_no_figure():
    assert share([]) is None
