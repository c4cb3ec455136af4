"""Clients whose pins clash with the tests' own, and which therefore live in environments of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.proxy import free_port


def program(name):
    """From .venv/NAME, or else from PATH. The test skips without it."""
    found = shutil.which(name, path=Path(sys.prefix, name, "bin")) or shutil.which(name)
    return Path(found or pytest.skip(f"{name} is neither in .venv/{name} nor on PATH")).resolve()


def run_offline(command, folder, home, typed="", **settings):
    """Its proxy is a closed loopback port, so it can reach nothing but this machine."""
    nowhere = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{free_port()}")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "NO_PROXY": "127.0.0.1", **nowhere, **settings}
    done = subprocess.run(
        command, cwd=folder, env=environment, input=typed, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
