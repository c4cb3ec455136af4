"""Installed away from the checkout, with only its declared dependencies, the `soma` command repairs a reply."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import requests

import soma
from tests.support.proxy import PERSON, QUESTION, Answer, free_port
from tests.support.shared_data import ROOT
from tests.support.upstream import NO, PASS, says

pytestmark = pytest.mark.system


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300, **options).stdout


def is_in_docker_context(path):
    """As Docker reads `.dockerignore`: a pattern covers all that is below it, and the last that matches decides."""
    is_sent = True
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        pattern = line.removeprefix("!")
        assert line.startswith("#") or "/" not in pattern.removeprefix("**/"), "this test cannot read such a pattern"
        names = path.parts if pattern.startswith("**/") else path.parts[:1]
        if any(fnmatchcase(name, pattern.removeprefix("**/")) for name in names):
            is_sent = line.startswith("!")
    return is_sent


def wheel_from_docker_context(folder):
    def left_out(parent, names):
        return [name for name in names if not is_in_docker_context(Path(parent, name).relative_to(ROOT))]

    context = shutil.copytree(ROOT, folder / "context", ignore=left_out)
    assert not any((context / name).exists() for name in (".env.example", ".git", ".venv", "tests"))
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, context)
    return next(folder.glob("soma_proxy-*.whl"))


def git_url(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


def wait_for(url):
    for _ in range(300):
        with suppress(requests.ConnectionError):
            return requests.get(url, timeout=5)
        time.sleep(0.1)
    raise TimeoutError(url)


@pytest.mark.parametrize("source", [wheel_from_docker_context, git_url])
def test_the_installed_command_repairs_a_reply(source, upstream, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", source(tmp_path))
    command, port = tmp_path / "venv/bin/soma", free_port()
    away = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"]}}
    assert run(command, "--version", **away) == f"soma {soma.__version__}\n"
    assert all(name in run(command, "--help", **away) for name in ("serve", "doctor", "eval"))

    assert run(tmp_path / "venv/bin/python", "-m", "soma", "--version", **away) == f"soma {soma.__version__}\n"
    (tmp_path / "typed.py").write_text("import soma\nreveal_type(soma.examine({}, {}).findings)\n")
    python = f"--python-executable={tmp_path}/venv/bin/python"
    assert "list[str]" in run(sys.executable, "-m", "mypy", python, "typed.py", **away).replace("builtins.", "")

    (tmp_path / ".env").write_text(f"TARGET_URL={upstream.url}\nPROXY_PORT={port}\n")
    upstream.script(target=says("Ada is 36."), decline=NO, repair=says('{"name": "Ada", "age": 36}'), integrity=PASS)
    with subprocess.Popen([command], **away) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/healthz")
            request = {"model": "m", "messages": QUESTION, "response_format": PERSON}
            answer = Answer(requests.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=request, timeout=20))
            inspector = requests.get(f"http://127.0.0.1:{port}/inspect", timeout=20)
        finally:
            server.terminate()
    assert (answer.verdict, inspector.status_code) == (("repaired", "invalid_json"), 200)
    assert "declines changed" in run(command, "eval", "declines", "--limit", "1", **away)
