"""What the manual of 5806724 shows still works. What it does not show is free to change.

`interface.json` holds that manual's tables, as `record.py` read them. The lists here are from its prose and examples.
"""

import inspect
import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

import soma
from _soma.errors import STATUS_BY_CODE
from _soma.store.base import StoreError
from tests.released.record import ADA, settings_in
from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, USAGE, call, calls, http_error, says

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
RELEASED = json.loads((HERE / "interface.json").read_text())

CALLS = {
    "examine": "request completion",
    "Engine": "config",
    "Engine.complete": "self request",
    "Engine.review": "self request completion",
    "Engine.close": "self",
    "Config.from_env": "",
    "create_app": "config",
    "main": "",
    "buffer_sse": "response",
    "stream_response": "body chunk_chars",
    "validate_completion": "body source",
    "validate_target_message": "body",
    "deduplicate_message_text": "message",
    "prepare_task_context": "request completion media_mode",
}
PROTOCOLS = "openai responses anthropic gemini"
WORDS = {
    "TARGET_PROTOCOL": PROTOCOLS,
    "TRANSFORM_PROTOCOL": PROTOCOLS,
    "TRANSFORM_REASONING_MODE": "default off on",
    "TRANSFORM_MEDIA_MODE": "placeholder forward reject",
    "SOMA_MODE": "repair auto checks observe",
    "SOMA_ON_UNREPAIRABLE": "original error",
    "SOMA_STREAM": "buffered live",
    "SOMA_LOG_FORMAT": "text json",
    "SOMA_CAPTURE": "true false 1 0 yes no on off",
}
FLAGS = {
    "doctor": "",
    "eval": "--defaults --json --withhold-format --half --limit --state",
    "export": "--days --model --result --finding --limit",
}
ROUTES = [
    "POST /v1/chat/completions",
    "POST /chat/completions",
    "POST /v1/responses",
    "GET /v1/responses/resp_1",
    "DELETE /v1/responses/resp_1",
    "GET /v1/responses/resp_1/input_items",
    "POST /v1/responses/compact",
    "POST /v1/responses/input_tokens",
    "POST /v1/messages",
    "POST /v1/messages/count_tokens",
    "GET /v1/models",
    "GET /v1/models/my-model",
    "GET /healthz",
    "GET /metrics",
    "GET /inspect",
    "GET /inspect/data",
    "GET /inspect/requests/1",
    "GET /inspect/requests/1/case",
]


def config(**settings):
    return soma.Config.from_env({"TARGET_URL": "http://127.0.0.1:9", **settings})


def is_announced(setting):
    changelog = ROOT / "CHANGELOG.md"
    return changelog.exists() and bool(re.search(rf"\b{setting}\b", changelog.read_text("utf-8")))


@pytest.fixture(scope="module")
def app():
    return soma.create_app(config())


@pytest.fixture(scope="module")
def samples(app):
    families = text_string_to_metric_families(app.test_client().get("/metrics").text)
    return [sample for family in families for sample in family.samples]


@pytest.fixture(scope="module")
def codes(samples):
    """By label. Every series exists from the start, so these are all the codes that soma can report."""
    found = defaultdict(set)
    for sample in samples:
        for label, value in sample.labels.items():
            found[label].add(value)
    return found


def test_every_name_is_public():
    assert [name for name in RELEASED["names"] if name not in soma.__all__ or not hasattr(soma, name)] == []


def test_the_stages_keep_their_schemas():
    assert {name: getattr(soma, name) for name in RELEASED["schemas"]} == RELEASED["schemas"]


@pytest.mark.parametrize("name", CALLS)
def test_a_call_binds_by_position_and_by_name(name):
    owner, _, method = name.partition(".")
    signature = inspect.signature(getattr(getattr(soma, owner), method) if method else getattr(soma, owner))
    arguments = {argument: argument for argument in CALLS[name].split()}
    assert signature.bind(*arguments).arguments == signature.bind(**arguments).arguments == arguments


def test_the_results_of_the_library_keep_their_members():
    request, draft = {"messages": QUESTION, "response_format": PERSON}, says('{"name": "Ada",}')
    result = soma.examine(request, {"choices": draft["choices"]})
    assert json.loads(result.completion["choices"][0]["message"]["content"]) == {"name": "Ada"}
    assert (result.mends, result.findings) == (["json_syntax"], ["schema_mismatch"])
    context = soma.prepare_task_context(request, draft, "placeholder")
    assert QUESTION[0]["content"] in json.dumps(context.value)
    assert not context.media_parts


@pytest.mark.parametrize("remedy", [{}, *({"remedy": name} for name in ("report", "rewrite", "retry", "reject"))])
def test_an_own_check_is_given_the_draft(upstream, monkeypatch, remedy):
    seen = []

    @soma.check("watched", **remedy)
    def watched(draft):
        seen.append((draft.request["messages"], draft.text, list(draft.calls), draft.json))

    monkeypatch.setattr("os.environ", {"TARGET_URL": upstream.url, "SOMA_MODE": "checks"})
    with soma.Engine(checks=[watched]) as engine:
        engine.review({"model": "m", "messages": QUESTION, "tools": [WEATHER]}, calls(call(), content=ADA))
    assert (QUESTION, ADA, [call()], json.loads(ADA)) in seen


def test_a_failure_has_a_code_a_status_and_a_report():
    with soma.Engine(config()) as engine, pytest.raises(soma.SomaError) as caught:
        engine.complete({"model": "m", "messages": "not a list"})
    error = caught.value
    assert (error.code, error.status, error.report["outcome"]) == ("invalid_request", 400, "error")


def test_every_setting_is_still_declared():
    """That page is generated from the declarations."""
    assert RELEASED["settings"].keys() - settings_in(ROOT / "docs").keys() == set()
    assert soma.Config.from_env({"SOMA_TARGET_URL": "http://127.0.0.1:9", "TARGET_URL": "http://a.test"}) == config()


def test_every_default_stands_unless_the_changelog_names_it():
    tries = {"SOMA_RECOVERY_TRIES": "2"}  # or the next test's subject would count here too
    defaults = {name: default for name, default in RELEASED["settings"].items() if default}
    changed = {name for name, default in defaults.items() if config(**tries | {name: default}) != config()}
    # A changelog names many settings, so a change on purpose is also listed here.
    assert changed <= set(filter(is_announced, ["SOMA_MODE"]))


def test_an_explicit_false_turns_recovery_off_unless_the_changelog_names_it():
    name = "TARGET_RETRY_ON_UNREPAIRABLE"
    given = config(**{name: "false"})
    assert given == config(SOMA_RECOVERY_TRIES="0") or (is_announced(name) and given == config())


@pytest.mark.parametrize("name", WORDS)
def test_a_setting_takes_each_of_its_words_in_any_case(name):
    for word in WORDS[name].split():
        assert config(**{name: word.upper()}) == config(**{name: word})


@pytest.mark.parametrize("command", FLAGS)
def test_every_command_takes_its_flags(command, capsys):
    with pytest.raises(SystemExit) as stop:
        soma.main([command, "--help"])
    assert stop.value.code == 0
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_is_served_and_not_merely_relayed(app, route):
    method, path = route.split()
    assert app.url_map.bind("127.0.0.1").test(path, method)


def test_every_error_keeps_its_code_and_status():
    statuses = {**STATUS_BY_CODE, StoreError("down").code: StoreError("down").status}
    assert {code: statuses.get(code) for code in RELEASED["errors"]} == RELEASED["errors"]


@pytest.mark.parametrize("kind", RELEASED["codes"])
def test_no_code_is_gone(codes, kind):
    assert set(RELEASED["codes"][kind]) - codes[kind] == set()


def test_every_metric_keeps_its_labels(samples):
    labels = {sample.name.removesuffix("_count"): set(sample.labels) for sample in samples}
    pinned = {name: set(names) for name, names in RELEASED["metrics"].items()}
    assert {name: labels.get(name) for name in pinned} == pinned


def test_the_label_values_that_the_manual_names_exist(codes):
    assert codes["status"] >= {"ok", "failed"}
    assert codes["kind"] >= {"input", "output"}
    assert codes["source"] >= {"reported", "estimated"}
    assert codes["code"] >= {"http_429", "http_4xx", "http_5xx"}


def test_the_report_keeps_its_members(proxy, upstream, stream):
    upstream.script(target=says(f"```json\n{ADA}\n```", cost=0.0004), classify=PASS)
    answer = proxy.chat({"X-Soma-Mode": "checks", "X-Soma-Stream": "live"}, response_format=PERSON, stream=stream)
    report = {"outcome": "mended", "findings": [], "mends": ["json_syntax"], "cost_complete": True, "live": False}
    made = {"stage": "target", "model": "m", "status": "ok", "usage": USAGE, "cost": 0.0004}
    assert answer.report.items() >= report.items()
    assert [listed.items() >= made.items() for listed in answer.report["calls"]] == [True]
    assert (answer.headers["X-Soma-Outcome"], answer.body["cost"]) == ("mended", 0.0004)


def test_an_error_keeps_its_envelope_and_its_report(start_proxy, upstream):
    proxy = start_proxy(SOMA_PRICES='{"m": {"input": 1000000, "output": 1000000}}')
    upstream.script(target=calls(call("get_wether")), decline=NO)
    answer = proxy.chat({"X-Soma-Recovery-Tries": "0", "X-Soma-On-Unrepairable": "error"}, tools=[WEATHER])
    assert answer.error == (502, "unrepairable_reply")
    assert answer.body["error"].keys() >= {"message", "type", "param", "code"}
    assert (answer.report["findings"], answer.report["reasons"]) == (["unknown_tool"], ["recovery_off"])
    assert answer.report["estimated_cost"] == USAGE["total_tokens"] * len(upstream.seen)


def test_the_error_of_a_target_keeps_its_status(proxy, upstream):
    upstream.script(target=http_error(429))
    answer = proxy.chat()
    assert (answer.status, answer.report["calls"][0]["status"]) == (429, "http_429")
