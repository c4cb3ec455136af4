"""The inspector in real Chromium, in front of real processes: workers, replicas, nginx, a restart and a freeze."""

import json
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from bench import nginx, servers
from tests.support.insight import scrape, snapshot
from tests.support.proxy import PERSON, QUESTION
from tests.support.shared_data import ROOT
from tests.support.upstream import NO, PASS, says
from tests.support.waiting import until

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.system

GOOD = '{"name": "Ada", "age": 36}'


def start(upstream, **settings):
    """A real process, for what a thread cannot show."""
    soma = servers.soma(urlsplit(upstream.url).port, **settings)
    soma.origin = f"http://127.0.0.1:{soma.port}"
    return soma


def ask(origin, session=requests, headers=None, **members):
    body = {"model": "m", "messages": QUESTION, "response_format": PERSON, **members}
    return session.post(f"{origin}/v1/chat/completions", json=body, headers=headers, timeout=20)


def wait_until_idle(soma):
    """A worker that still holds the start-up probe counts as full, and the other may then take both clients."""
    requests.get(f"{soma.origin}/healthz", timeout=20)
    until(lambda: not any(one.raddr for process in soma.family() for one in process.net_connections()), seconds=20)


@pytest.mark.parametrize("behind_nginx", [False, True])
def test_a_filtered_link_reopens_at_the_same_place(page, upstream, tmp_path, behind_nginx):
    settings = {"SOMA_STORE_URL": f"sqlite:///{tmp_path}/s.db", "SOMA_HISTORY_DAYS": 30, "SOMA_CAPTURE": True}
    model, key = "org/m & é?#", {"X-Soma-Key": "own-key"}
    with ExitStack() as stack:
        replicas = [stack.enter_context(start(upstream, SOMA_API_KEY="own-key", **settings)) for _ in range(2)]
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        front = stack.enter_context(nginx.start(folder, replicas)) if behind_nginx else replicas[0]
        origin = f"http://127.0.0.1:{front.port}"
        upstream.script(target=says(GOOD[:-1] + ",}"))
        for number in range(130):
            ask(origin, headers={**key, "X-Request-Id": f"req-{number}"}, model=model if number % 10 else "other")
        assert [snapshot(replica, key)["totals"]["requests"] for replica in replicas * 2][-1] == 130

        def open_at(url):
            page.goto(url)
            page.locator("#key").fill("own-key")
            page.keyboard.press("Enter")

        open_at(f"{origin}/inspect")
        page.get_by_role("button", name="week").click()
        page.locator("#models button", has_text=model).click()
        page.locator("#findings button").click()
        page.locator("#only-mended").click()
        page.get_by_label("Search requests").fill("oslo")
        page.wait_for_url("**search=oslo")
        page.wait_for_function("() => state.cursor !== null")
        page.get_by_role("button", name="Show older requests").click()
        expect(page.locator("#requests li")).to_have_count(117)
        page.locator("#requests button").nth(110).click()
        page.wait_for_url("**request=*")
        link = page.url
        number = link.rpartition("=")[2]
        request_id = requests.get(f"{origin}/inspect/requests/{number}", headers=key, timeout=20).json()["id"]

        page.evaluate("sessionStorage.clear()")
        open_at(link)
        expect(page.locator("#detail")).to_contain_text(f"id {request_id}")
        expect(page.locator("#requests [aria-current=true]")).to_have_attribute("value", number)
        page.locator("#list").evaluate("list => list.scrollIntoView()")
        expect(page.locator("#requests [aria-current=true]")).to_be_in_viewport()
        expect(page.locator("main [aria-pressed=true]")).to_contain_text(["json_syntax", "mended", model])
        expect(page.locator("#periods [aria-pressed=true]")).to_have_text("week")
        expect(page.get_by_label("Search requests")).to_have_value("oslo")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download as a case").click()
        case = json.loads(download.value.path().read_text())
        assert (case["request"]["model"], case["draft"]["content"]) == (model, GOOD[:-1] + ",}")
        page.goto("about:blank")


def test_traffic_observed_on_two_workers_is_read_after_a_restart_exported_and_evaluated(
    page, upstream, store_url, tmp_path
):
    drafts = [GOOD] * 11 + [GOOD[:-1] + ",}"] * 2 + ["Ada, 36"] * 6 + ["I can't help with that."]
    upstream.script(target=[says(draft) for draft in drafts])
    settings = {"SOMA_STORE_URL": store_url, "SOMA_HISTORY_DAYS": 7, "SOMA_CAPTURE": True, "SOMA_LOG_FORMAT": "json"}
    # A worker with one connection open is full, and leaves the next to the other.
    with start(upstream, SOMA_MODE="observe", SOMA_WORKERS=2, SOMA_MAX_CONCURRENCY=1, **settings) as soma:
        with requests.Session() as one, requests.Session() as other:
            assert {ask(soma.origin, session).status_code for session in (one, other) * 10} == {200}
        assert soma.stop() == 0
        lines = map(json.loads, soma.log().splitlines())
        assert len({line["pid"] for line in lines if line["message"] == "request"}) == 2
        soma.start()
        page.goto(f"{soma.origin}/inspect")
        expect(page.locator("#would-change")).to_contain_text("40.0%8 of 20 observed2 mendable, 6 defective")
        expect(page.locator("#findings button")).to_contain_text(["invalid_json735.0%", "json_syntax210.0%"])
        expect(page.locator("#fixed")).to_have_count(0)
        page.goto("about:blank")

    def run(*arguments, **environ):
        command = [sys.executable, ROOT / "soma.py", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environ, timeout=120)

    (tmp_path / "mine.jsonl").write_bytes(run("export", SOMA_STORE_URL=store_url))
    upstream.script(decline=NO, repair=says(GOOD), integrity=PASS)
    results = json.loads(run("eval", "mine.jsonl", "--json", "-", TARGET_URL=upstream.url, SOMA_MODE="checks"))["cases"]
    outcomes = sorted(result["outcome"] for result in results)
    assert outcomes == ["declined"] + ["mended"] * 2 + ["pass"] * 11 + ["repaired"] * 6
    assert "target" not in upstream.stages


def test_a_frozen_soma_is_not_live(page, upstream):
    with start(upstream) as soma:
        page.goto(f"{soma.origin}/inspect")
        expect(page.locator("#live")).to_have_text("Live")
        soma.process.send_signal(signal.SIGSTOP)
        expect(page.locator("#trouble")).to_have_text("soma is not answering.")
        expect(page.locator("#live")).to_have_text("Not live")
        soma.process.send_signal(signal.SIGCONT)
        expect(page.locator("#live")).to_have_text("Live")
        page.goto("about:blank")


def test_in_memory_the_metrics_are_every_workers_and_the_page_says_whose_it_is(page, upstream):
    upstream.script(target=says(GOOD))
    with start(upstream, SOMA_WORKERS=2, SOMA_MAX_CONCURRENCY=1) as soma:
        wait_until_idle(soma)
        with requests.Session() as one, requests.Session() as other:
            for session in (one, other) * 3:
                ask(soma.origin, session)
        assert {scrape(soma)["soma_requests_total", "checks", "pass"] for _ in range(4)} == {6}
        assert len(snapshot(soma)["requests"]) == 3
        page.goto(f"{soma.origin}/inspect")
        expect(page.locator("#partial")).to_contain_text("of 2")
        page.goto("about:blank")
