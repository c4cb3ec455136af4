"""Whole tasks: the worlds' tools, the scoring of end states, and `soma eval tasks` against a scripted model."""

import json
import os

import pytest

from _soma.cli import main
from _soma.evaluate.tasks.loop import Task, play, shipped_tasks
from _soma.evaluate.tasks.worlds import WORLDS, Shop
from tests.support.upstream import NO, call, calls, http_error, says

CANCEL = Task("t", "shop", ["Cancel K41."], {"K41": {"status": "cancelled"}})
DONE = {"role": "assistant", "content": "Done."}


def cancelling(order):
    return {"role": "assistant", "tool_calls": [call("cancel_order", json.dumps({"order_id": order}))]}


def finishes(task, *replies):
    remaining = iter(replies)
    return play(task, lambda request: next(remaining, replies[-1]))[0]


def test_a_task_is_finished_by_the_right_change_and_no_other():
    assert finishes(CANCEL, cancelling("K41"), DONE)
    assert finishes(CANCEL, cancelling("K00"), cancelling("K41"), DONE)
    assert not finishes(CANCEL, DONE)
    assert not finishes(CANCEL, cancelling("K41"), cancelling("K63"), DONE)


def test_an_agent_that_never_stops_or_gets_an_error_has_failed():
    assert not finishes(CANCEL, cancelling("K41"))
    assert not finishes(CANCEL, cancelling("K41"), None)


@pytest.mark.parametrize("task", shipped_tasks(), ids=lambda task: task.id)
def test_no_shipped_task_is_finished_by_saying_so(task):
    assert task.world in WORLDS
    assert not finishes(task, DONE)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("run", "{}", "no tool"),
        ("_change", "{}", "no tool"),
        ("cancel_order", '{"order_id": 41}', "arguments must be"),
        ("cancel_order", '{"order_id": "K41",}', "arguments must be"),
        ("cancel_order", '{"order_id": "K58"}', "is delivered"),
    ],
)
def test_a_bad_call_gets_an_error_and_changes_nothing(name, arguments, cause):
    shop = Shop()
    assert cause in shop.run(name, arguments)["error"]
    assert shop.state == Shop.START


def test_the_command_compares_the_model_alone_and_through_soma_and_resumes(upstream, tmp_path, monkeypatch, capsys):
    def model(seen):
        if seen.body["messages"][-1]["role"] == "tool":
            return says("Done.")
        return says('<tool_call>{"name": "cancel_order", "arguments": {"order_id": "K41"}}</tool_call>')

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"TARGET_URL": upstream.url, "TARGET_MODEL": "m", "SOMA_MODE": "checks"})
    upstream.script(target=http_error(401))
    assert main(["eval", "tasks", "--limit", "1"]) == 1
    for calls_made in (4, 0):
        upstream.script(target=model, decline=NO, retry=calls(call("cancel_order", '{"order_id": "K41"}')))
        assert main(["eval", "tasks", "--limit", "1", "--json", "-"]) == 0
        arms = json.loads(capsys.readouterr().out)["arms"]
        assert [(arm["finished"]["count"], arm["calls"]) for arm in arms.values()] == [(0, 1), (1, 3)]
        assert len(upstream.seen) == calls_made


def test_with_a_stronger_model_it_gives_the_share_escalated_beside_each_alone(upstream, tmp_path, monkeypatch, capsys):
    def model(seen):
        if seen.body["messages"][-1]["content"].startswith("{"):
            return says("Done.")
        return calls(call("cancel_order", '{"order_id": "K41"}' if seen.body["model"] == "strong" else "{}"))

    monkeypatch.chdir(tmp_path)
    settings = {"TARGET_URL": upstream.url, "TARGET_MODEL": "m", "SOMA_ESCALATE_MODEL": "strong"}
    monkeypatch.setattr(os, "environ", settings)
    upstream.script(target=model, retry=model, escalate=model)
    assert main(["eval", "tasks", "--limit", "1", "--json", "arms.json"]) == 0
    arms = json.loads((tmp_path / "arms.json").read_text())["arms"]
    figures = {name: (arm["finished"]["count"], arm["escalated"]["count"]) for name, arm in arms.items()}
    assert figures == {"alone": (0, 0), "through soma": (1, 1), "stronger alone": (1, 0)}
    assert "turns escalated" in capsys.readouterr().out
