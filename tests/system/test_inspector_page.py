"""The inspector in real Chromium, and what it and the metrics say when there are several workers."""

import json
import os
import random
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import requests

from tests.support.insight import scrape, snapshot
from tests.support.proxy import PERSON, QUESTION, free_port
from tests.support.shared_data import ROOT
from tests.support.upstream import NO, PASS, http_error, says

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = [pytest.mark.system, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")]

MARKUP = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--'


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    """A script error, or anything that the page's policy blocks, fails the test."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "401" in message.text or problems.append(message.text))
    yield page
    page.close()
    assert problems == []


@pytest.fixture
def busy(start_proxy, upstream):
    proxy = start_proxy(SOMA_CAPTURE="true")
    replies = [says("Hi"), http_error(429), says('{"name": "Ada", "age": "old"}', cost=0.25)]
    upstream.script(
        target=replies, classify=PASS, decline=NO, repair=says('{"name": "Ada", "age": 36}'), integrity=PASS
    )
    proxy.chat()
    proxy.chat(model="a-long-name-" * 20)
    proxy.chat(response_format=PERSON)
    return proxy


def test_an_empty_page_says_what_to_do_and_fills_by_itself(page, proxy, upstream):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#none")).to_contain_text(f"OPENAI_BASE_URL={proxy.url}")
    expect(page.locator("footer")).to_contain_text("SOMA_CAPTURE is off")
    upstream.script(target=says("Hi"), classify=PASS)
    for count in (1, 2):
        proxy.chat()
        expect(page.locator("#requests li")).to_have_count(count)
    expect(page.locator("#detail")).to_contain_text("Content is not kept")
    assert all(url.startswith(f"{proxy.origin}/inspect") for url in asked)


def test_a_repair_shows_its_calls_and_its_diff_and_filters_narrow_the_list(page, busy):
    page.goto(f"{busy.origin}/inspect")
    expect(page.locator(".call > :first-child")).to_contain_text(["target", "repair", "integrity"])
    expect(page.locator("del")).to_have_text('"old"')
    expect(page.locator("ins")).to_have_text("36")
    expect(page.locator("#models tr").first).to_contain_text("0.25")
    page.locator("#only-error").click()
    expect(page.locator("#requests .badge")).to_have_text(["error"])
    expect(page.locator("#detail")).to_contain_text("http_429")
    page.get_by_role("button", name="All recent").click()
    page.get_by_label("Filter requests").fill("SCHEMA_mismatch")
    expect(page.locator("#requests .badge")).to_have_text(["repaired"])


@pytest.mark.parametrize("arrives", ["in the page", "by polling"])
def test_markup_in_a_reply_is_shown_as_text(page, start_proxy, upstream, arrives):
    proxy = start_proxy(SOMA_CAPTURE="true", SOMA_MODE="checks")
    upstream.script(target={**says(f"<think>Hm.</think>{MARKUP}"), "model": MARKUP})
    page.goto(f"{proxy.origin}/inspect")
    proxy.chat(messages=[{"role": "user", "content": MARKUP}])
    if arrives == "in the page":
        page.reload()
    expect(page.locator("#detail pre")).to_contain_text([MARKUP] * 3)
    expect(page.locator("#models")).to_contain_text(MARKUP)
    assert (page.evaluate("window.ran"), page.locator("img").count(), page.locator("script").count()) == (None, 0, 2)


def test_the_key_is_asked_for_and_is_in_no_url_or_cookie(page, start_proxy, upstream):
    proxy, asked = start_proxy(SOMA_API_KEY="own-key"), []
    page.on("request", lambda request: asked.append(request.url))
    assert page.goto(f"{proxy.origin}/inspect").status == 401
    page.locator("#key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this soma's key")
    page.locator("#key").fill("own-key")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_visible()
    page.reload()
    expect(page.locator("main")).to_be_visible()
    assert page.goto(f"{proxy.url}/models").status == 401
    assert ("own-key" in "".join(asked), page.context.cookies(), upstream.seen) == (False, [], [])


def test_it_fits_a_phone_and_follows_the_colour_scheme(page, busy):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{busy.origin}/inspect")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_a_diff_loses_no_text_and_what_it_leaves_unmarked_is_common(page, proxy):
    page.goto(f"{proxy.origin}/inspect")
    chance = random.Random(1)
    sizes = [*(chance.randrange(30) for _ in range(400)), 6000, 6000]
    texts = ["".join(chance.choices(["a", "bb", " ", "\n", "😀", "{", "漢"], k=size)) for size in sizes]
    pairs = list(zip(texts[::2], texts[1::2], strict=True))
    for pair, sides in zip(pairs, page.evaluate("pairs => pairs.map(pair => diff(...pair))", pairs), strict=True):
        assert tuple("".join(text for text, _ in side) for side in sides) == pair
        assert len({"".join(text for text, changed in side if not changed) for side in sides}) == 1


def test_with_workers_the_metrics_are_everyones_and_the_page_says_whose_it_is(page, upstream, tmp_path):
    upstream.script(target=says("Hi"))
    port = free_port()
    soma = SimpleNamespace(origin=f"http://127.0.0.1:{port}")
    settings = {"SOMA_TARGET_URL": upstream.url, "PROXY_PORT": str(port), "SOMA_WORKERS": "2", "SOMA_MODE": "checks"}
    environ = {**os.environ, **settings, "SOMA_LOG_FORMAT": "json"}
    with subprocess.Popen([sys.executable, ROOT / "soma.py"], cwd=tmp_path, env=environ, stderr=subprocess.PIPE) as run:
        try:
            assert "listening" in json.loads(run.stderr.readline())["message"]
            # Connections that stay open make the workers take turns.
            sessions = [requests.Session() for _ in range(20)]
            for session in sessions:
                session.post(f"{soma.origin}/v1/chat/completions", json={"messages": QUESTION}, timeout=20)
            assert len({json.loads(run.stderr.readline())["pid"] for _ in sessions}) == 2
            assert {scrape(soma)["soma_requests_total", "checks", "pass"] for _ in range(4)} == {20}
            assert len(snapshot(soma)["requests"]) < 20
            page.goto(f"{soma.origin}/inspect")
            expect(page.locator("#about")).to_contain_text("of 2")
            page.goto("about:blank")
        finally:
            run.terminate()
