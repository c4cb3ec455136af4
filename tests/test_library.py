"""The engine in process, the checks that the server loads, and what one request may choose."""

import asyncio
import copy
import json
import pickle
import subprocess
import sys

import openai
import pydantic
import pytest
import requests

import soma
from tests.repair.drafts import ADA, PROSE
from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.shared_data import ROOT
from tests.support.upstream import NO, PASS, calls, http_error, says

REQUEST = {"model": "m", "messages": QUESTION, "response_format": PERSON}
RULES = """
import soma

@soma.check("no_price", remedy="reject")
def no_price(draft):
    return "Name no price." if "euro" in draft.text else None
"""


@pytest.fixture
def engine(upstream):
    with soma.Engine(soma.Config(target_url=upstream.url, mode="checks")) as engine:
        yield engine


def test_the_engine_answers_as_the_chat_route_does(engine, start_proxy, upstream):
    upstream.script(target=says(PROSE, cost=0.1), decline=NO, repair=says(ADA, cost=0.2), integrity=PASS)
    request = copy.deepcopy(REQUEST)
    answer = engine.complete(request)
    assert (answer["soma"]["outcome"], answer["cost"], request) == ("repaired", 0.3, REQUEST)
    assert answer == start_proxy(SOMA_MODE="checks").chat(response_format=PERSON).body


def test_a_draft_that_the_caller_has_is_reviewed_and_not_changed(engine, upstream):
    upstream.script(decline=NO, repair=says(ADA, cost=0.2), integrity=PASS)
    draft = {"choices": [{"message": {"content": PROSE}}], "cost": 0.1}
    answer = engine.review(REQUEST, draft)
    assert (answer["choices"][0]["message"]["content"], answer["cost"]) == (ADA, 0.3)
    assert (draft["choices"], upstream.stages) == (
        [{"message": {"content": PROSE}}],
        ["decline", "repair", "integrity"],
    )


class Person(pydantic.BaseModel):
    name: str
    age: int
    city: str = "unknown"


def test_a_pydantic_class_is_the_format_and_its_defaults_stay_optional(engine, upstream):
    upstream.script(target=says(PROSE), decline=NO, repair=says(ADA), integrity=PASS)
    answer = asyncio.run(engine.acomplete({**REQUEST, "response_format": Person, "seed": openai.NOT_GIVEN}))
    assert Person.model_validate_json(answer["choices"][0]["message"]["content"]) == Person(name="Ada", age=36)
    sent = {"type": "json_schema", "json_schema": {"name": "Person", "schema": Person.model_json_schema()}}
    assert upstream.last("target").body == {**REQUEST, "response_format": sent}


@pytest.mark.parametrize("method", ["create", "parse"])
def test_the_sdks_objects_are_completions_and_messages(engine, upstream, method):
    tools = [{**WEATHER, "function": {**WEATHER["function"], "strict": True}}]
    upstream.script(target=[calls(cost=0.1, reasoning_content="Hm."), says("Rain.")])
    with openai.OpenAI(base_url=upstream.url, api_key="k") as client:
        first = getattr(client.chat.completions, method)(model="m", messages=QUESTION, tools=tools)
    reviewed = asyncio.run(engine.areview({"messages": QUESTION, "tools": tools}, first))
    assert (reviewed["soma"]["outcome"], reviewed["cost"], "parsed" in str(reviewed)) == ("pass", 0.1, False)
    assert soma.examine({"messages": QUESTION}, first).completion["choices"][0]["finish_reason"] == "tool_calls"

    result = {"role": "tool", "tool_call_id": "call_1", "content": "Rain"}
    engine.complete({"messages": iter([*QUESTION, first.choices[0].message, result]), "stop": openai.omit})
    turn = upstream.last("target").body["messages"][1]
    assert {name: turn[name] for name in turn if turn[name]} == {
        "role": "assistant",
        "reasoning_content": "Hm.",
        "tool_calls": calls()["choices"][0]["message"]["tool_calls"],
    }


@pytest.mark.parametrize(
    ("remedy", "finish", "findings"),
    [("retry", "stop", ["no_price"]), ("retry", "length", []), ("reject", "length", ["no_price"])],
)
def test_examine_applies_your_checks(remedy, finish, findings):
    no_price = soma.check("no_price", remedy)(lambda draft: "Name no price." if "euro" in draft.text else None)
    assert soma.examine({"messages": QUESTION}, says("One euro.", finish), checks=[no_price]).findings == findings


def test_a_failure_is_raised_with_its_report(engine, upstream):
    upstream.script(target=http_error(401))
    with pytest.raises(soma.SomaError) as caught:
        engine.complete(REQUEST)
    assert (caught.value.status, caught.value.report["calls"][0]["status"]) == (401, "http_401")


@pytest.mark.parametrize("request_", [[], Person, {}, {"messages": [object()]}, {**REQUEST, "response_format": int}])
def test_a_bad_request_names_its_fault(engine, request_):
    with pytest.raises(soma.SomaError, match=r"`(request|messages|response_format)` must"):
        engine.complete(request_)


@pytest.mark.parametrize(
    ("members", "name"),
    [
        ({"target_url": ""}, "TARGET_URL"),
        ({"mode": "fast"}, "SOMA_MODE"),
        ({"target_retries": -1}, "TARGET_RETRIES"),
        ({"enable_reasoning": {"tools": []}}, "ENABLE_REASONING"),
        ({"transform_field_max_chars": 10**6}, "TRANSFORM_FIELD_MAX_CHARS"),
    ],
)
def test_a_config_built_by_hand_is_validated(members, name):
    with pytest.raises(RuntimeError, match=name):
        soma.Engine(soma.Config(**{"target_url": "http://127.0.0.1:9", **members}))


def test_validating_changes_no_good_config(tmp_path):
    settings = {"TARGET_URL": "http://127.0.0.1:9", "TARGET_FALLBACK_1_MODEL": "b", "SOMA_PROMPTS_DIR": str(tmp_path)}
    settings |= {
        "SOMA_PRICES": '{"m": {"input": 1, "output": 2}}',
        "SOMA_ALLOWED_ORIGINS": "http://a.test,http://b.test",
    }
    assert soma.Config.from_env(settings).validated() == soma.Config.from_env(settings)


def test_examine_needs_only_choices_and_changes_nothing():
    draft = {"choices": [{"message": {"content": "<think>Hm.</think>{'name': 'Ada'}"}}]}
    before = copy.deepcopy(draft)
    found = soma.examine(REQUEST, draft)
    assert (found.mends, found.findings, draft) == (["think_tags", "json_syntax"], ["schema_mismatch"], before)
    assert json.loads(found.completion["choices"][0]["message"]["content"]) == {"name": "Ada"}


@pytest.mark.parametrize("as_module", [False, True])
def test_the_server_loads_checks_and_counts_their_codes(start_proxy, upstream, tmp_path, monkeypatch, as_module):
    (tmp_path / "house_rules.py").write_text(RULES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    proxy = start_proxy(SOMA_CHECKS="house_rules" if as_module else "house_rules.py")
    upstream.script(target=says("One euro."))
    answer = proxy.chat()
    assert (answer.error, answer.verdict) == ((502, "unrepairable_reply"), ("unrepaired", "no_price"))
    assert 'soma_findings_total{finding="no_price"} 1.0' in requests.get(f"{proxy.origin}/metrics").text
    assert ("euro" in answer.response.text, upstream.stages) == (False, ["target"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "No such file"),
        ("def (", "SyntaxError"),
        ("x = 1", "no function"),
        (RULES.replace("reject", "x"), "remedy"),
    ],
)
def test_a_bad_file_of_checks_stops_start_up(tmp_path, source, cause):
    if source:
        (tmp_path / "rules.py").write_text(source)
    settings = {"TARGET_URL": "http://127.0.0.1:9", "SOMA_CHECKS": "rules.py"}
    command = [sys.executable, ROOT / "soma.py"]
    result = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True, timeout=60)
    assert (result.returncode, cause in result.stderr, "rules.py" in result.stderr) == (2, True, True)


@pytest.mark.parametrize(
    ("headers", "status", "retries"),
    [
        ({}, 200, 2),
        ({"X-Soma-Recovery-Tries": "1"}, 200, 1),
        ({"X-Soma-Recovery-Tries": "0", "X-Soma-On-Unrepairable": "Error"}, 502, 0),
        ({"X-Soma-Recovery-Tries": "3"}, 400, 0),
        ({"X-Soma-On-Unrepairable": "maybe"}, 400, 0),
        ({"X-Soma-Stream": "soon"}, 400, 0),
    ],
)
def test_one_request_may_choose(proxy, upstream, headers, status, retries):
    upstream.script(target=says(""), retry=says(""))
    assert (proxy.chat(headers).status, upstream.stages.count("retry")) == (status, retries)


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Soma-Mode": "checks"},
        {"X-Soma-On-Unrepairable": "error"},
        {"X-Soma-Recovery-Tries": "0"},
        {"X-Soma-Stream": "live"},
    ],
)
def test_an_operator_may_forbid_that(start_proxy, upstream, headers):
    assert (start_proxy(SOMA_ALLOW_OVERRIDES=False).chat(headers).error, upstream.seen) == (
        (400, "invalid_request"),
        [],
    )


def test_an_error_can_be_sent_to_another_process():
    error = pickle.loads(pickle.dumps(soma.SomaError("target_timeout", "Too slow.", declined=True)))
    assert (error.code, error.status, error.declined, str(error)) == ("target_timeout", 504, True, "Too slow.")
