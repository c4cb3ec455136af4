"""Real processes for the system tests."""

import os
import shutil
import subprocess
import time

import pytest

from bench.servers import free_port, is_listening

REDIS_PASSWORD = "the-store-password"


@pytest.fixture
def spawn(request, tmp_path):
    """Starts a server in a scratch folder, and returns once its port is open."""

    def start(command, port, **settings):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **settings}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=tmp_path, env=environment, **quiet)
        request.addfinalizer(process.wait)
        request.addfinalizer(process.kill)
        deadline = time.monotonic() + 30
        while process.poll() is None and time.monotonic() < deadline:
            if is_listening(port):
                return process
            time.sleep(0.05)
        pytest.fail(f"{command[:2]} did not start")

    return start


@pytest.fixture
def start_redis(spawn):
    """Each call starts it again, on the same port and data."""
    port = free_port()

    def start():
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not on PATH")
        options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", REDIS_PASSWORD, "--appendonly", "yes"]
        return spawn(["redis-server", *options], port), f"redis://:{REDIS_PASSWORD}@127.0.0.1:{port}/0"

    return start


@pytest.fixture(params=["sqlite", "redis"])
def store_url(request, start_redis, tmp_path):
    return start_redis()[1] if request.param == "redis" else f"sqlite:///{tmp_path}/store.db"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    """A script error, or anything that the page's policy blocks, fails the test."""
    page, problems = browser.new_page(), []
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=20_000)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Failed to load resource" in message.text or problems.append(message.text))
    yield page
    page.close()
    assert problems == []
