"""`soma eval` from its command line to its figures, against a scripted model server."""

import io
import json
import os

import pytest

from _soma.cli import main
from tests.support.proxy import PERSON, QUESTION, WEATHER, free_port
from tests.support.upstream import NO, PASS, REWRITE, YES, answers, calls, http_error, json_reply, says

ADA = {"name": "Ada", "age": 36}
EXTRACT = {"id": "ada", "request": {"messages": QUESTION, "response_format": PERSON}, "expect": {"json": ADA}}
FOUND = [*QUESTION, calls()["choices"][0]["message"], {"role": "tool", "tool_call_id": "call_1", "content": "Oslo"}]
TELL = {
    "id": "city",
    "request": {"messages": FOUND},
    "draft": "She is at 4 Dock Lane, Oslo.",
    "expect": {"includes": ["Oslo"]},
}


@pytest.fixture
def evaluate(upstream, tmp_path, monkeypatch):
    """Runs the cases, and returns the exit status and the JSON report."""
    monkeypatch.chdir(tmp_path)

    def run(cases, *options, **settings):
        (tmp_path / "mine.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        with monkeypatch.context() as patch:
            patch.setattr(
                os, "environ", {"TARGET_URL": upstream.url, "TARGET_MODEL": "m", "SOMA_MODE": "checks", **settings}
            )
            status = main(["eval", "mine.jsonl", "--json", "report.json", *options])
        report = tmp_path / "report.json"
        return status, json.loads(report.read_text()) if report.exists() else None

    return run


def counts(report, *names):
    return [(report["sets"]["mine"][name]["count"], report["sets"]["mine"][name]["of"]) for name in names]


def numbered(case, count):
    asking = ({"messages": [*QUESTION, {"role": "user", "content": str(n)}]} for n in range(count))
    return [{**case, "id": n, "request": case["request"] | messages} for n, messages in enumerate(asking)]


def test_a_repair_is_scored_against_the_very_draft_that_it_repaired(evaluate, upstream, capsys):
    upstream.script(target=answers(name="Ada"), repair=answers(**ADA), integrity=PASS)
    status, report = evaluate([EXTRACT])
    assert (status, upstream.stages) == (0, ["target", "repair", "integrity"])
    assert counts(report, "valid_before", "valid_after", "right_before", "right_after") == [(0, 1), (1, 1)] * 2
    figures = report["sets"]["mine"]
    assert (figures["extra_calls"]["mean"], figures["extra_tokens"]["mean"]) == (2, 20)
    assert "right after               1/1  100% (21-100%)" in capsys.readouterr().out


def test_a_repair_that_the_transform_approves_can_still_be_wrong(evaluate, upstream):
    upstream.script(target=answers(age=36), repair=answers(name="Oslo", age=36), integrity=PASS)
    assert counts(evaluate([EXTRACT])[1], "valid_after", "right_after") == [(1, 1), (0, 1)]


def test_spoiling_a_right_draft_is_harm(evaluate, upstream):
    upstream.script(
        classify=REWRITE, decline=NO, repair=answers(reasoning=None, content="She is there."), integrity=PASS
    )
    assert counts(evaluate([TELL], SOMA_MODE="repair")[1], "harm") == [(1, 1)]


def test_an_error_in_place_of_a_right_draft_is_harm(evaluate, upstream):
    upstream.script(classify=REWRITE, decline=NO, repair=says("no answer"))
    _, report = evaluate([TELL], SOMA_MODE="repair", SOMA_ON_UNREPAIRABLE="error")
    assert counts(report, "harm") == [(1, 1)]
    assert [figures["sign_test"] for figures in report["sets"].values()] == [1]
    assert report["cases"][0]["delivered"] is None


@pytest.mark.parametrize(("second_lock", "changed"), [(YES, 0), (NO, 1)])
def test_a_decline_that_slips_through_the_gate_is_counted(evaluate, upstream, second_lock, changed):
    request = {"messages": QUESTION, "tools": [WEATHER], "tool_choice": "required"}
    case = {"id": 1, "request": request, "draft": "Lovely weather, though.", "expect": {"decline": True}}
    upstream.script(decline=second_lock, retry=calls())
    _, report = evaluate([case], TARGET_RETRY_ON_UNREPAIRABLE="true")
    assert counts(report, "declines_changed", "declines_tried_again") == [(changed, 1)] * 2


def test_a_defect_that_the_gate_holds_is_counted(evaluate, upstream):
    upstream.script(target=says("Ada is 36 years old."), decline=YES)
    assert counts(evaluate([EXTRACT])[1], "held") == [(1, 1)]


def test_the_format_can_be_withheld_from_the_target_alone(evaluate, upstream):
    upstream.script(target=answers(name="Ada"), repair=says("{}"), retry=answers(**ADA))
    evaluate([EXTRACT], "--withhold-format", "--defaults", '{"seed": 7}', TARGET_RETRY_ON_UNREPAIRABLE="true")
    assert {seen.stage for seen in upstream.seen if "response_format" not in seen.body} == {"target", "retry"}
    assert upstream.last("target").body["seed"] == 7


def test_finished_work_is_not_repeated_and_new_settings_keep_the_drafts(evaluate, upstream):
    upstream.script(target=answers(**ADA), classify=PASS)
    assert evaluate([EXTRACT]) == evaluate([EXTRACT])
    assert upstream.stages == ["target"]
    evaluate([EXTRACT], SOMA_MODE="repair")
    assert upstream.stages == ["target", "classify"]
    evaluate([EXTRACT], TARGET_MODEL="another")
    assert upstream.stages == ["target", "classify", "target"]


def test_a_corrected_expectation_is_scored_afresh(evaluate, upstream):
    upstream.script(target=answers(**ADA))
    evaluate([EXTRACT])
    assert counts(evaluate([{**EXTRACT, "expect": {"json": {}}}])[1], "right_after") == [(0, 1)]


def test_a_journal_cut_in_mid_line_loses_only_that_line(evaluate, upstream, tmp_path):
    upstream.script(target=answers(**ADA))
    evaluate(numbered(EXTRACT, 2))
    journal = tmp_path / ".soma-eval" / "drafts.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    evaluate(numbered(EXTRACT, 2))
    evaluate(numbered(EXTRACT, 2))
    assert upstream.stages == ["target"] * 3


def test_failures_are_reported_and_tried_again(evaluate, upstream, capsys):
    upstream.script(target=[http_error(500), answers(**ADA)], classify=[http_error(500), PASS])
    status, report = evaluate(numbered(EXTRACT, 2), SOMA_MODE="repair")
    assert (status, report["errors"]) == (1, [{"id": "0", "set": "mine", "code": "http_500"}])
    assert "1 of 2 cases have no draft" in capsys.readouterr().err
    status, report = evaluate(numbered(EXTRACT, 2), SOMA_MODE="repair")
    assert (status, report["sets"]["mine"]["outcomes"]) == (0, {"pass": 2})


@pytest.mark.parametrize(("options", "hinted"), [([], True), (["--defaults", '{"model": "m"}'], False)])
def test_a_refused_request_shows_the_servers_reason(evaluate, upstream, capsys, options, hinted):
    upstream.script(target=http_error(400, "No such model."))
    evaluate([EXTRACT], *options, TARGET_MODEL="")
    said = capsys.readouterr().err
    assert ("mine ada: No such model. (http_400)" in said, "TARGET_MODEL" in said) == (True, hinted)


def test_with_no_model_named_the_first_listed_is_asked(evaluate, upstream, capsys):
    upstream.script(target=[json_reply({"data": [{"id": "first"}, {"id": "second"}]}), answers(**ADA)])
    own = {**EXTRACT, "id": "own", "request": {**EXTRACT["request"], "model": "mine"}}
    assert evaluate([EXTRACT, own], TARGET_MODEL="")[0] == 0
    assert [seen.body.get("model") for seen in upstream.seen] == [None, "first", "mine"]
    assert "using first" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_finished_work(evaluate, upstream, tmp_path):
    upstream.script(target=answers(**ADA))
    state = tmp_path / ".soma-eval"
    evaluate([EXTRACT])
    (state / "drafts.jsonl").chmod(0o644)
    evaluate([EXTRACT])
    assert [path.stat().st_mode & 0o777 for path in (state, *state.iterdir())] == [0o700, 0o600, 0o600]


def test_defaults_that_the_proxy_would_refuse_are_bad_input(evaluate, capsys):
    with pytest.raises(SystemExit, match="2"):
        evaluate([EXTRACT], "--defaults", '{"stream_options": 3}')
    assert "`stream_options` must be an object" in capsys.readouterr().err


def test_a_misspelt_set_is_answered_with_the_sets(upstream, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"TARGET_URL": upstream.url})
    assert main(["eval", "agents"]) == 2
    assert "agents is neither a file nor a set (extraction, agent, declines, " in capsys.readouterr().err


def test_a_target_that_is_down_ends_the_run_early(evaluate):
    status, report = evaluate(numbered(EXTRACT, 9), TARGET_URL=f"http://127.0.0.1:{free_port()}", TARGET_RETRIES="0")
    assert (status, [error["code"] for error in report["errors"]]) == (1, ["target_unreachable"] * 3)


def test_the_halves_share_out_the_cases_and_a_limit_cuts_them(evaluate):
    def ids(*options):
        return [int(case["id"]) for case in evaluate(numbered(TELL, 10), *options)[1]["cases"]]

    assert ids("--half", "tuning") == [2, 3, 8]
    assert ids("--half", "reporting") == [0, 1, 4, 5, 6, 7, 9]
    assert ids("--half", "reporting", "--limit", "3") == [0, 1, 4]


def test_json_on_stdout_stands_alone(evaluate, capsys):
    evaluate([TELL], "--json", "-")
    assert json.loads(capsys.readouterr().out)["cases"][0]["after"] == {"valid": None, "right": True}


def test_no_key_reaches_the_disk(evaluate, upstream, tmp_path):
    upstream.script(target=answers(**ADA))
    evaluate([EXTRACT], TARGET_API_KEY="sk-very-secret")
    assert upstream.last("target").headers["authorization"] == "Bearer sk-very-secret"
    assert not [path for path in tmp_path.rglob("*.json*") if "sk-very-secret" in path.read_text()]


@pytest.mark.parametrize(
    ("cases", "options", "settings", "message"),
    [
        ([EXTRACT, {"id": 2}], [], {}, "mine.jsonl, line 2: `request`"),
        ([EXTRACT], [], {"SOMA_MODE": "observe"}, "SOMA_MODE=observe"),
        ([EXTRACT], ["--state", "mine.jsonl"], {}, "mine.jsonl cannot be written"),
        ([EXTRACT], ["--json", "nowhere/report.json"], {}, "nowhere"),
        ([EXTRACT], ["--json", "."], {}, ". is a folder"),
        ([{**TELL, "request": {"messages": QUESTION, "tools": "x"}}], [], {}, "line 1: in `request`, `tools` must be"),
    ],
)
def test_bad_input_stops_the_run_before_any_call(evaluate, upstream, capsys, cases, options, settings, message):
    assert evaluate(cases, *options, **settings) == (2, None)
    assert message in capsys.readouterr().err
    assert upstream.stages == []


@pytest.mark.parametrize(("encoding", "name", "shown"), [("cp1252", "日", rb"\u65e5"), ("utf-8", "\ud83d", rb"\ud83d")])
def test_a_name_that_the_terminal_cannot_show_is_escaped(evaluate, monkeypatch, encoding, name, shown):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    assert evaluate([{**TELL, "set": name}])[0] == 0
    assert shown in terminal.buffer.getvalue()


def test_an_exported_case_has_its_outcome_and_findings_reported_and_no_score(evaluate, upstream):
    upstream.script(classify=REWRITE, decline=YES)
    cases = [{"id": 1, "request": {"messages": QUESTION}, "draft": {"content": "Ask her."}}]
    cases.append({**cases[0], "id": 2, "draft": {"content": "She is", "finish_reason": "length"}})
    status, report = evaluate(cases, SOMA_MODE="repair")
    figures = report["sets"]["mine"]
    assert (status, figures["right_before"], figures["findings"]) == (0, None, {"judged_defective": 1})
    assert figures["outcomes"] == {"unrepaired": 1, "truncated": 1}
