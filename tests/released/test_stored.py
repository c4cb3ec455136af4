"""What releases stored still opens whole.

58f1621 wrote the responses, `cases.jsonl` and `eval-state`. 5806724 wrote the histories and `exported.jsonl`, through
`record.py`: the same traffic without capture, as the model `plain`, and with it, as `captured`.
"""

import json
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest
import redis
import requests

import soma
from tests.support.insight import recorded, snapshot
from tests.support.upstream import NO, PASS, answers, calls, says
from tests.system.conftest import spawn, start_redis  # noqa: F401

HERE = Path(__file__).parent
EXPORTED = list(map(json.loads, (HERE / "exported.jsonl").read_text("utf-8").splitlines()))


@pytest.fixture(params=["sqlite", pytest.param("redis", marks=pytest.mark.system)])
def history(request, tmp_path, monkeypatch):
    """A copy of the store, and what the release read from it. The clock is put back, so nothing has expired."""
    if request.param == "sqlite":
        read = {**json.loads((HERE / "history.json").read_text()), "cases": EXPORTED}
        url = f"sqlite:///{shutil.copy(HERE / 'history.sqlite3', tmp_path)}"
    else:
        read = json.loads((HERE / "history-redis.json").read_text())
        url = request.getfixturevalue("start_redis")()[1]
        restore(url, read["keys"])
    clock, since = time.time, time.time() - read["time"]
    monkeypatch.setattr(time, "time", lambda: clock() - since)
    return {**read, "url": url}


def restore(url, keys):
    with redis.Redis.from_url(url) as store:
        writers = {
            "hash": lambda key, value: store.hset(key, mapping=value),
            "list": lambda key, value: store.rpush(key, *value),
            "zset": store.zadd,
        }
        for key, (kind, value) in keys.items():
            writers[kind](key, value)


def facts(value):
    """The values without their places, since the manual lets the shape of the inspector's data change."""
    if isinstance(value, dict | list):
        return set().union(*map(facts, value.values() if isinstance(value, dict) else value))
    return {value} if value else set()


def as_pinned(case):
    return {name: case[name] for name in ("id", "request", "draft")}


@pytest.mark.parametrize("capture", [False, True])
def test_a_history_opens_whole(history, start_proxy, capture):
    proxy = start_proxy(SOMA_STORE_URL=history["url"], SOMA_HISTORY_DAYS=30, SOMA_CAPTURE=capture)
    data = snapshot(proxy)
    assert [row["number"] for row in data["requests"]] == [row["number"] for row in history["requests"]]
    assert data["results"] == history["results"]
    for name in ("requests", "calls", "input", "output", "cost"):
        assert data["totals"][name] == pytest.approx(history["totals"][name]), name
    for row in history["requests"]:
        today = requests.get(f"{proxy.origin}/inspect/requests/{row['number']}", timeout=10).json()
        assert facts(row) - facts(today) == set()


@pytest.mark.parametrize(
    ("query", "results"),
    [
        ({"finding": "json_syntax"}, ["mended", "mended"]),
        ({"model": "plain", "result": "retried,repaired"}, ["retried", "repaired"]),
        ({"search": "nevn en"}, ["pass"]),
    ],
    ids=["finding", "model and result", "search"],
)
def test_a_history_can_still_be_narrowed(history, start_proxy, query, results):
    proxy = start_proxy(SOMA_STORE_URL=history["url"], SOMA_HISTORY_DAYS=30, SOMA_CAPTURE=True)
    assert [row["result"] for row in snapshot(proxy, **query)["requests"]] == results


def test_a_history_goes_on(history, start_proxy, upstream):
    proxy = start_proxy(SOMA_STORE_URL=history["url"], SOMA_HISTORY_DAYS=30, SOMA_MODE="checks")
    upstream.script(target=says("She is 36."))
    proxy.chat(model="plain")
    _, *earlier = recorded(proxy, len(history["requests"]) + 1)
    assert [row["number"] for row in earlier] == [row["number"] for row in history["requests"]]
    # The new request may be stamped by the true clock, and so lie after the period that is counted.
    assert Counter(snapshot(proxy)["results"]) >= Counter(history["results"])


def test_a_history_exports_the_same_cases(history, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {"SOMA_STORE_URL": history["url"]})
    assert soma.main(["export"]) == 0
    cases = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(map(as_pinned, cases)) == list(map(as_pinned, history["cases"]))


def test_exported_cases_are_all_evaluated_from_their_drafts(upstream, tmp_path, monkeypatch, capsys):
    repair = answers(name="Ada", age=36)
    upstream.script(classify=PASS, decline=NO, repair=repair, integrity=PASS, retry=calls())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {"TARGET_URL": upstream.url})
    assert soma.main(["eval", str(HERE / "exported.jsonl"), "--json", "-"]) == 0
    drafts = {case["id"]: case["draft"]["content"] for case in json.loads(capsys.readouterr().out)["cases"]}
    assert drafts == {case["id"]: case["draft"]["content"] for case in EXPORTED}
    assert "target" not in upstream.stages


def test_a_stored_conversation_opens_whole_and_goes_on(start_proxy, upstream, tmp_path):
    path = shutil.copy(HERE / "responses.sqlite3", tmp_path)
    client = start_proxy(SOMA_STORE_URL=f"sqlite:///{path}", SOMA_MODE="checks").openai()
    stored = json.loads((HERE / "responses.json").read_text())
    for response in stored:
        assert json.loads(client.responses.with_raw_response.retrieve(response["id"]).text) == response
    upstream.script(target=says("Yes."))
    client.responses.create(model="m", previous_response_id=stored[-1]["id"], input="Is that cold?")
    said = [message["content"] for message in upstream.last("target").body["messages"]]
    assert said == ["How warm is Oslo?", None, "4", "It is 4 degrees in Oslo.", "Is that cold?"]


def test_an_evaluation_resumes_from_its_stored_drafts(tmp_path, monkeypatch, capsys):
    state = shutil.copytree(HERE / "eval-state", tmp_path / "state")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {"TARGET_URL": "http://127.0.0.1:9", "SOMA_MODE": "checks"})
    assert soma.main(["eval", str(HERE / "cases.jsonl"), "--state", str(state), "--json", "-"]) == 0
    assert json.loads(capsys.readouterr().out)["cases"][0]["delivered"]["content"] == '{"age": 36}'
