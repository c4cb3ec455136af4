"""Runs real agent clients against a soma on loopback.

Each gets a scratch home, no telemetry, and a closed loopback port as its proxy, so it can reach nothing else.
"""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.proxy import free_port

_OPENCODE_PACKAGES = {"chat": "openai-compatible", "responses": "openai", "messages": "anthropic"}
_OPENCODE_WITHOUT = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def run(command, folder, **settings):
    home = folder / "home"
    home.mkdir(exist_ok=True)
    nowhere = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{free_port()}")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "NO_PROXY": "127.0.0.1", **nowhere, **settings}
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 120}
    return subprocess.run(command, cwd=folder, env=environment, **options)


def codex(proxy, folder, model="local", web_search="disabled", resume=False, idle_seconds=300, retries=0):
    """One turn. With `resume`, it is the next turn of the folder's last session."""
    limits = f"stream_max_retries={retries}, stream_idle_timeout_ms={int(idle_seconds * 1000)}"
    settings = (
        'model_provider="soma"',
        f'model_providers.soma={{name="soma", base_url="{proxy.url}", wire_api="responses", {limits}}}',
        f'web_search="{web_search}"',
        "analytics.enabled=false",
        "feedback.enabled=false",
        "check_for_update_on_startup=false",
        'otel.metrics_exporter="none"',
        "features.plugins=false",
        "features.apps=false",
    )
    options = ["--skip-git-repo-check", "-s", "workspace-write", "-m", model, *(f"--config={one}" for one in settings)]
    return run(["codex", "exec", *options, *(["resume", "--last"] if resume else []), "Go."], folder)


def opencode(proxy, folder, prompt="Go.", door="chat", idle_seconds=300):
    """One task, with every tool allowed. The title is given, or opencode would ask the model for one."""
    idle = int(idle_seconds * 1000)
    provider = {
        "npm": f"@ai-sdk/{_OPENCODE_PACKAGES[door]}",
        "options": {"baseURL": proxy.url, "apiKey": "unused", "chunkTimeout": idle, "headerTimeout": idle},
        "models": {"local": {"limit": {"context": 100_000, "output": 4096}}},
    }
    config = {"provider": {"soma": provider}, "enabled_providers": ["soma"], "share": "disabled", "permission": "allow"}
    settings = {f"OPENCODE_DISABLE_{feature}": "1" for feature in _OPENCODE_WITHOUT}
    settings |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_PURE": "1", "NPM_CONFIG_OFFLINE": "true"}
    return run(["opencode", "run", "--title", "Task", "-m", "soma/local", prompt], folder, PWD=str(folder), **settings)
