"""Starting the server from the command line."""

import subprocess
import sys

import pytest

import soma
from _soma.store import store_at
from tests.support.proxy import free_port
from tests.support.shared_data import ROOT

TARGET = {"TARGET_URL": "http://127.0.0.1:9"}


@pytest.mark.parametrize("words", ["--port {}", "serve --port {}", "--port {} serve --host 127.0.0.1"])
def test_the_port_flag_wins_and_the_first_line_says_where_responses_are_kept(words, tmp_path):
    port = free_port()
    command = [sys.executable, ROOT / "soma.py", *words.format(port).split()]
    settings = {**TARGET, "PROXY_PORT": "1", "XDG_DATA_HOME": str(tmp_path), "SOMA_STORE_DAYS": "7"}
    with subprocess.Popen(command, cwd=tmp_path, env=settings, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if "ulimit" not in line)
        finally:
            server.kill()
    assert f"http://127.0.0.1:{port}/v1" in line
    assert f"{tmp_path / 'soma' / 'responses.sqlite3'} for 7 days" in line


@pytest.mark.parametrize(("flag", "cause"), [("--port=http", "PROXY_PORT must"), ("--host=0.0.0.0", "SOMA_API_KEY")])
def test_a_flag_meets_the_rules_of_its_setting(flag, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", TARGET)
    with pytest.raises(SystemExit, match="2"):
        soma.main([flag])
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("rediss://ann:secret@a.test/2?password=secret", "Redis at a.test:6379"),
        ("redis://:secret@a.test:7000,[::1]:7001", "Redis at a.test:7000, [::1]:7001"),
        ("redis+sentinel://:secret@a.test/main/1", "Redis 'main' of the Sentinels at a.test:26379"),
        ("redis://:sec/ret@a.test", "Redis"),
        ("redis://ann:12/ret@a.test", "Redis"),
    ],
)
def test_the_place_of_a_store_holds_no_password(url, place):
    assert store_at(url, 30).place == place
