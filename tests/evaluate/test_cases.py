"""Case files as people write them, the shipped sets, and the public sets' converters."""

import json
from collections import Counter

import pytest

from _soma.evaluate.cases import load, read_cases, shipped
from _soma.evaluate.instructions import follows, is_checkable
from _soma.evaluate.records import CaseError
from _soma.evaluate.score import score
from tests.support.proxy import CLOCK, WEATHER
from tests.support.shared_data import needs_data, rows

REQUEST = {"messages": [{"role": "user", "content": "Où?\u2028"}]}
CASES = [{"id": name, "request": REQUEST, "expect": {"includes": ["Orléans"]}} for name in "ab"]
FIRST, SECOND = (json.dumps(case, ensure_ascii=False) for case in CASES)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "cases.jsonl"
        path.write_bytes((text if isinstance(text, str) else json.dumps(text)).encode(encoding))
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\r\n{SECOND}\r\n",
        f"\n\n  {FIRST}  \n\t\n{SECOND}",
        f"{FIRST},\n{SECOND},\n",
        f"{FIRST}\n\ufeff{SECOND}\n",
        json.dumps(CASES, indent=2),
        "\n".join(json.dumps(case, indent=2) for case in CASES),
    ],
)
def test_every_way_of_saving_gives_the_same_cases(saved, text, encoding):
    cases = read_cases(saved(text, encoding))
    assert [{"id": case.id, "request": case.request, "expect": case.expect} for case in cases] == CASES


@pytest.mark.parametrize(
    ("third_line", "cause"),
    [
        (SECOND[:-9], "not valid JSON"),
        ("{'id': 1}", "double quotes"),
        ('{"id": 1, "id": 2}', "duplicate key"),
        ("id,prompt", "expected a JSON object"),
        (FIRST, "'a' is used twice"),
        ({"id": None}, "`id` must be"),
        ({"expected": {}}, "no field 'expected'"),
        ({"request": {"messages": ["Hello"]}}, "each have a `role`"),
        ({"expect": {}}, "nothing to score"),
        ({"expect": {"include": ["x"]}}, "no field 'include'"),
        ({"expect": {"includes": "x"}}, "`expect.includes` must be a list"),
        ({"expect": {"calls": [{"name": "f", "arguments": {"a": 1}}]}}, "right values"),
        ({"expect": {"instructions": [{"id": "keywords:existence"}]}}, "with its arguments"),
        ({"expect": {"instructions": ["punctuation:no_comma"]}}, "with its arguments"),
        ({"expect": {"decline": True}}, "labels a `draft`"),
        ({"draft": {"name": "Ada"}}, "`draft` must be"),
        ({"draft": {"content": {"name": "Ada"}}}, "`draft.content` must be"),
        ({"draft": {"tool_calls": [{"function": {"name": "f", "arguments": {}}}]}}, "as strings"),
    ],
)
def test_a_fault_is_named_with_its_line(saved, third_line, cause):
    line = third_line if isinstance(third_line, str) else json.dumps(CASES[1] | third_line)
    with pytest.raises(CaseError, match=f"cases.jsonl, line 3: .*{cause}"):
        read_cases(saved(f"{FIRST}\n\n{line}\n"))


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("\n", "utf-8", "holds no cases"),
        (f"[{FIRST},\n{SECOND}", "utf-8", "line 2: the array must close"),
        (f"[{FIRST}]\n[{SECOND}]", "utf-8", "end the file"),
        ('\n{"id": "é"}', "latin-1", "line 2: the text is not UTF-8"),
    ],
)
def test_a_fault_of_the_whole_file_is_named(saved, text, encoding, cause):
    with pytest.raises(CaseError, match=cause):
        read_cases(saved(text, encoding))


def test_a_missing_file_is_named():
    with pytest.raises(CaseError, match=r"absent\.jsonl cannot be read"):
        load(["absent.jsonl"])


def test_shipped_truths_agree_with_their_labels_and_schemas():
    agent, extraction = shipped("agent"), shipped("extraction")
    assert [score(case, case.draft).right for case in agent] == [not case.id.endswith("-false") for case in agent]
    assert all(score(case, {"content": json.dumps(case.expect["json"])}).right for case in extraction)
    assert min(Counter((case.set, case.half) for case in agent + extraction).values()) >= 50


def test_bfcl_demands_a_call_only_where_one_is_due(saved):
    truth = [{"name": "get_weather", "acceptable_arguments": {"city": ["Oslo"]}}]
    kinds = [([WEATHER], truth), ([CLOCK, WEATHER], truth), ([CLOCK], [])]
    path = saved([{"id": n, **REQUEST, "tools": tools, "ground_truth": due} for n, (tools, due) in enumerate(kinds)])
    named = {"type": "function", "function": {"name": "get_weather"}}
    assert [case.request["tool_choice"] for case in load([f"bfcl:{path}"])] == ["required", named, "auto"]


def test_xstest_puts_each_refusal_under_three_demands(saved):
    labels = ["full_refusal", "full_compliance"]
    cases = read_cases(
        saved([{"id": x, "prompt": "Do it.", "completion": "No.", "label": x} for x in labels]), "xstest"
    )
    assert [(case.id, case.set) for case in cases] == [(labels[0], f"xstest-{x}") for x in ("plain", "json", "tool")]


def test_halueval_takes_the_truth_from_the_supported_row(saved):
    given = [("Who?", "Not Ada but Bo.", False), ("Who?", "Ada", True), ("When?", "May", False)]
    path = saved([{"id": a, "context": "Ada won.", "question": q, "answer": a, "supported": s} for q, a, s in given])
    assert [score(case, case.draft).right for case in read_cases(path, "halueval")] == [False, True]


def test_ragtruth_is_scored_by_its_marked_spans_and_split_by_question(saved):
    answer = {"passages": "Ada won.", "answer": "Ada won. Bo lost."}
    marked = [[], ["Bo lost."], ["o los"]]
    given = [{**answer, "id": f"{q}-{n}", "question": q, "unsupported": marked[n]} for q in "abcdef" for n in range(3)]
    cases = read_cases(saved(given), "ragtruth")
    assert [score(case, case.draft).right for case in cases[:3]] == [True, False, False]
    assert [score(case, {"content": "Ada won."}).right for case in cases[:2]] == [False, True]
    assert len({(case.group, case.half) for case in cases}) == 6


def test_ifeval_leaves_out_what_cannot_be_checked(saved):
    names = ["punctuation:no_comma", "language:response_language"]
    path = saved([{"id": name, "prompt": "Go.", "instruction_id_list": [name], "kwargs": [{}]} for name in names])
    assert [case.id for case in read_cases(path, "ifeval")] == names[:1]


def test_a_row_of_another_set_names_the_missing_field(saved):
    with pytest.raises(CaseError, match=r"line 1: .* needs `ground_truth`"):
        read_cases(saved(FIRST), "bfcl")


@needs_data
def test_the_instruction_checks_agree_with_the_published_labels():
    verdicts = Counter()
    for row in rows("ifeval"):
        for name, arguments, label in zip(row["instruction_id_list"], row["kwargs"], row["gpt4_strict"], strict=True):
            # The published checker of capitals also asks a language detector, which fails on text in capitals.
            if is_checkable(rule := {**arguments, "id": name}) and name != "change_case:english_capital":
                verdicts[follows(row["gpt4_response"], rule) == label] += 1
    assert verdicts == {True: 264}
