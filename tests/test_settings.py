"""Settings: their values, their errors, and `.env` as people type it."""

import os
import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest

import soma
from _soma.settings.envfile import load
from scripts import reference
from tests.support.shared_data import ROOT

URL = "http://127.0.0.1:9/v1"


def config(**settings):
    return soma.Config.from_env({"TARGET_URL": URL, **settings})


def test_from_env_reads_the_environment_and_not_the_file(monkeypatch, tmp_path):
    (tmp_path / ".env").write_text("TARGET_RETRIES=5")
    monkeypatch.chdir(tmp_path)
    settings = {"TARGET_URL": f" {URL} ", "SOMA_MODE": "Checks", "SOMA_CAPTURE": "YES", "TARGET_MODEL": " "}
    monkeypatch.setattr(os, "environ", {**settings, "TARGET_API_KEY": "sk-secret"})
    read = soma.Config.from_env()
    assert (read.target_url, read.mode, read.capture, read.target_model, read.target_retries) == (
        URL,
        "checks",
        True,
        None,
        1,
    )
    assert "sk-secret" not in repr((read, read.targets))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("TARGET_URL", "", "required"),
        ("TARGET_URL", "localhost:8080", "http://"),
        ("TARGET_URL", "http://user:secret@127.0.0.1", "password"),
        ("TARGET_URL", "http://localhost:8765/v1", "soma itself"),
        ("TARGET_FALLBACK_3_URL", "http://localhost:8765/v1", "soma itself"),
        ("TARGET_FALLBACK_2_PROTOCOL", "grpc", "one of"),
        ("SOMA_PROMPTS_DIR", "~no-such-user/prompts", "folder"),
        ("TARGET_API_KEY", "a secret", "without spaces"),
        ("TARGET_MODEL", "“m”", "curly quotes"),
        ("TARGET_TIMEOUT", "nan", "above 0"),
        ("TARGET_TIMEOUT", "30s", "no unit"),
        ("TARGET_RETRIES", "-1", "from 0"),
        ("TRANSFORM_JSON_MODE", "maybe", "true or false"),
        ("TRANSFORM_CONTEXT_MAX_CHARS", "4000001", "4000000"),
        ("TRANSFORM_FIELD_MAX_CHARS", "131073", "may not exceed"),
        ("TRANSFORM_DECISION_MAX_TOKENS", "255", "at least 256"),
        ("TRANSFORM_CONFIRM_REWRITES", "", "always verified"),
        ("TRANSFORM_SECONDARY_API_KEY", "secret", "needs"),
        ("ENABLE_REASONING", '{"tools": []}', "may not overwrite"),
        ("ENABLE_REASONING", "true", "JSON object"),
        ("SOMA_ALLOWED_ORIGINS", "*", "wildcard"),
        ("SOMA_PRICES", '{"m": 1}', "prices"),
        ("SOMA_PROMPTS_DIR", "no/such/folder", "folder"),
        ("PROXY_HOST", "0.0.0.0", "SOMA_API_KEY"),
    ],
)
def test_a_bad_setting_is_named_with_its_cause(name, value, cause):
    with pytest.raises(RuntimeError) as caught:
        config(**{name: value})
    assert name in str(caught.value)
    assert cause in str(caught.value)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("TRANSFORM_CONTEXT_MAX_CHARS", {"TRANSFORM_FIELD_MAX_CHARS": "200000"}),
        ("TRANSFORM_FIELD_MAX_CHARS", {"TRANSFORM_CONTEXT_MAX_CHARS": "8000"}),
        ("PROXY_PORT", {"TARGET_URL": "http://127.0.0.1:8765/v1"}),
    ],
)
def test_a_bad_settings_default_conflicts_with_nothing(name, others):
    with pytest.raises(RuntimeError) as caught:
        config(**{name: "many"}, **others)
    assert [line.split()[0] for line in str(caught.value).splitlines()] == [name]


def test_soma_target_url_wins():
    assert config(TARGET_URL="http://127.0.0.1:8765/v1", SOMA_TARGET_URL=URL).target_url == URL


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", "/v1/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/api/v4/", "/api/v4/chat/completions"),
        ("/chat/completions", "/chat/completions"),
        ("/d/chat/completions/?api-version=1", "/d/chat/completions?api-version=1"),
    ],
)
def test_url_forms(given, expected):
    origin = "http://127.0.0.1:9"
    assert config(TARGET_URL=origin + given).targets[0].url_for("/chat/completions") == origin + expected


def test_a_key_never_follows_a_new_url():
    other = "http://127.0.0.1:10"
    read = config(
        TARGET_API_KEY="k",
        TARGET_MODEL="a",
        TARGET_PROTOCOL="anthropic",
        TARGET_FALLBACK_1_MODEL="b",
        TARGET_FALLBACK_2_URL=other,
        TRANSFORM_URL=other,
        TRANSFORM_API_KEY="t",
        TRANSFORM_SECONDARY_MODEL="c",
    )
    assert [(e.url, e.api_key, e.protocol, e.model, e.trusted) for e in (*read.targets[1:], *read.transforms)] == [
        (URL, "k", "anthropic", "b", True),
        (other, None, "openai", "a", False),
        (other, "t", "openai", "a", False),
        (other, "t", "openai", "c", False),
    ]


PLAIN = f'TARGET_URL={URL}\nTARGET_API_KEY=a$b#c\nSOMA_MODE=checks\nENABLE_REASONING={{"a": 1}}\n'
TYPED = (
    f"# Mine\n\nexport TARGET_URL = \"{URL}\"  # local\n  TARGET_API_KEY='a$b#c'\n"
    "SOMA_MODE=CHECKS\u00a0 # cheap\nTARGET_MODEL=  # later\nENABLE_REASONING='{\"a\": 1}'"
)


@pytest.mark.parametrize("text", [PLAIN, TYPED, TYPED.replace("\n", "\r\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_means_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    expected = config(TARGET_API_KEY="a$b#c", SOMA_MODE="checks", ENABLE_REASONING='{"a": 1}')
    assert load({}, tmp_path / ".env") == (expected, [])


def test_the_environment_wins_over_the_file_unless_it_is_empty(tmp_path):
    (tmp_path / ".env").write_text(PLAIN)
    read, _ = load({"SOMA_MODE": "observe", "TARGET_URL": ""}, tmp_path / ".env")
    assert (read.mode, read.target_url) == ("observe", URL)


@pytest.mark.parametrize(
    ("line", "cause"),
    [(b'TARGET_MODEL="open', "line 3"), (b"TARGET_MODEL: m", "line 3"), (b"TARGET_MODEL=caf\xe9", "line 3.*UTF-8")],
)
def test_a_line_that_cannot_be_read_is_named(tmp_path, line, cause):
    (tmp_path / ".env").write_bytes(f"TARGET_URL={URL}\n\n".encode() + line)
    with pytest.raises(RuntimeError, match=cause):
        load({}, tmp_path / ".env")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("TRANSFROM_URL", "TRANSFORM_URL"),
        ("soma_mode", "SOMA_MODE"),
        ("SOMA_PROXY_PORT", "PROXY_PORT"),
        ("SOMA_PORT", "PROXY_PORT"),
        ("SOMA_HOST", "PROXY_HOST"),
    ],
)
def test_a_near_miss_gets_a_suggestion(tmp_path, typed, meant):
    _, warnings = load({"TARGET_URL": URL, "PATH": "/bin", "HTTP_PROXY": "x", typed: "x"}, tmp_path / ".env")
    assert warnings == [f"{typed} is not a setting; did you mean {meant}?"]


def test_start_up_names_every_bad_setting_and_exits_2(tmp_path):
    settings = {"TARGET_ULR": URL, "PROXY_PORT": "http", "SOMA_MODE": "fast"}
    result = subprocess.run(
        [sys.executable, ROOT / "soma.py"], cwd=tmp_path, env=settings, capture_output=True, text=True
    )
    assert result.returncode == 2
    assert [line.split()[1] for line in result.stderr.splitlines()] == [
        "SOMA_MODE",
        "PROXY_PORT",
        "TARGET_URL",
        "TARGET_ULR",
    ]


@pytest.mark.parametrize("name", reference.FILES)
def test_generated_files_are_current(name):
    assert (ROOT / name).read_text("utf-8") == reference.FILES[name](), "run `make docs`"


def test_the_example_file_works_as_it_is_and_uncommented(tmp_path):
    read, warnings = load({}, ROOT / ".env.example")
    assert (read, warnings) == (soma.Config.from_env({"TARGET_URL": read.target_url}), [])
    lines = (ROOT / ".env.example").read_text().splitlines()
    (tmp_path / ".env").write_text(
        "\n".join(line.removeprefix("# ") for line in lines if "=" in line and line.count(" ") < 2)
    )
    assert load({}, tmp_path / ".env") == (read, [])


def test_requirements_match_the_package():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = [
        line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith(("#", "pytest"))
    ]
    assert listed == declared


def test_routes_are_read_in_order_and_validated_when_built_by_hand():
    rules = {"7_MODELS": "claude-*, a[1m]", "7_URL": "http://a.test", "7_PROTOCOL": "anthropic", "2_MODELS": "claude-x"}
    read = config(TARGET_MODEL="big", TARGET_API_KEY="k", **{f"SOMA_ROUTE_{name}": one for name, one in rules.items()})
    served = (read.route_for(model).target for model in ("claude-x", "claude-y", "a[1m]", "a1", None))
    assert [(one.url, one.model, one.api_key, one.trusted) for one in served] == [
        (URL, None, "k", True),
        *[("http://a.test", None, None, False)] * 2,
        *[(URL, "big", "k", True)] * 2,
    ]
    assert read.validated() == read
    with pytest.raises(RuntimeError, match="SOMA_ROUTE_1_URL must be"):
        replace(read, route_rules=(replace(read.route_rules[0], url="a.test"),)).validated()


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"SOMA_ROUTE_3_URL": URL}, "SOMA_ROUTE_3_MODELS is required"),
        ({"SOMA_ROUTE_1_MODELS": "*", "SOMA_ROUTE_1_URL": "http://localhost:8765"}, "points at soma itself"),
        ({"SOMA_RELAY_PATHS": "files/.."}, "SOMA_RELAY_PATHS must list"),
        ({"SOMA_RELAY_PATHS": "/"}, "SOMA_RELAY_PATHS must list"),
        ({"SOMA_FORWARD_HEADERS": "x-tenant, Authorization"}, "may not name authorization"),
        ({"SOMA_FORWARD_HEADERS": "X-Soma-Key"}, "may not name x-soma-key"),
    ],
)
def test_bad_routes_paths_and_headers(settings, problem):
    with pytest.raises(RuntimeError, match=problem):
        config(**settings)
