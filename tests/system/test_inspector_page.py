"""The inspector in real Chromium, in front of a soma that runs in this process."""

import json
import random
from urllib.parse import urlencode

import pytest

from _soma.report import Reason
from tests.support.insight import converse, recorded
from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, Raw, call, calls, chunk, http_error, says, sse

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.system

MARKUP = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--'
GOOD = '{"name": "Ada", "age": 36}'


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
    expect(page.locator("#welcome")).to_contain_text(f"OPENAI_BASE_URL={proxy.url}")
    expect(page.locator("footer")).to_contain_text("SOMA_CAPTURE is off")
    upstream.script(target=says("Hi"), classify=PASS)
    for count in (1, 2):
        proxy.chat()
        expect(page.locator("#requests li")).to_have_count(count)
    expect(page.locator("#detail")).to_contain_text("Content is not kept")
    assert all(url.startswith(f"{proxy.origin}/inspect") for url in asked)


def test_a_repair_shows_what_was_wrong_its_calls_and_its_diff(page, busy):
    page.goto(f"{busy.origin}/inspect")
    expect(page.locator("#detail dd").first).to_contain_text("$.age")
    expect(page.locator(".call > :first-child")).to_contain_text(["target", "repair", "integrity"])
    expect(page.locator("del")).to_have_text('"old"')
    expect(page.locator("ins")).to_have_text("36")
    expect(page.locator("#fixed b")).to_have_text("50.0%")
    expect(page.locator("#cost b")).to_have_text("≥$0.25")
    expect(page.locator("#tokens")).to_contain_text("had no count")


def test_filters_narrow_the_list_and_the_back_button_undoes_them(page, busy):
    badges = page.locator("#requests .badge")
    page.goto(f"{busy.origin}/inspect")
    page.locator("#only-error").click()
    expect(badges).to_have_text(["error"])
    expect(page.locator("#detail")).to_contain_text("The target answered HTTP 429")
    page.locator("#only-pass").click()
    expect(badges).to_have_text(["error", "pass"])
    page.get_by_label("Model", exact=True).select_option(label="m")
    expect(badges).to_have_text(["pass"])
    page.go_back()
    expect(badges).to_have_text(["error", "pass"])
    page.locator("#results button").first.click()
    page.locator("#findings button", has_text="http_429").click()
    expect(badges).to_have_text(["error"])
    page.get_by_title("Remove this filter").click()
    page.get_by_label("Search requests").fill("SCHEMA_mismatch")
    expect(badges).to_have_text(["repaired"])


def test_requests_observed_by_header_are_not_counted_as_fixed(page, start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks")
    upstream.script(target=[says(GOOD), says(GOOD[:-1] + ",}")])
    proxy.chat(response_format=PERSON)
    proxy.chat({"X-Soma-Mode": "observe"}, response_format=PERSON)
    recorded(proxy, 2)
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#would-change b")).to_have_text("100.0%")
    expect(page.locator("#fixed b")).to_have_text("0.0%")


def test_new_requests_wait_while_the_list_is_in_use_and_arrow_keys_move_through_it(page, busy):
    page.set_viewport_size({"width": 1280, "height": 700})
    page.goto(f"{busy.origin}/inspect")
    rows = page.locator("#requests button")
    rows.nth(1).hover()
    place = rows.nth(1).bounding_box()
    busy.chat(response_format=PERSON)
    expect(page.locator("#newer")).to_contain_text("1 new request")
    assert (rows.count(), rows.nth(1).bounding_box()) == (3, place)
    page.locator("#newer").click()
    expect(rows).to_have_count(4)
    page.locator("#detail").evaluate("detail => { detail.style.height = '100px'; detail.scrollTop = 50; }")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail")).to_contain_text("http_429")
    assert page.locator("#detail").evaluate("detail => detail.scrollTop") == 0
    page.keyboard.press("ArrowUp")
    expect(rows.nth(1)).to_have_attribute("aria-current", "true")


def test_a_withheld_draft_and_a_stream_that_failed_are_called_that(page, start_proxy, upstream):
    proxy = start_proxy(SOMA_CAPTURE=True, SOMA_ON_UNREPAIRABLE="error", SOMA_HEARTBEAT_SECONDS=0.05, TARGET_RETRIES=0)
    cut = Raw([sse(chunk({"content": "Ada"})), 1], end="cut")
    upstream.script(target=[cut, says('{"name": "Ada"}')], decline=NO, repair=says('{"name": "Ada", "age": 77}'))
    assert (proxy.chat(stream=True).status, proxy.chat(response_format=PERSON).status) == (200, 502)
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#tries .badge").first).to_have_text("not delivered")
    expect(page.locator("#tries li").nth(1)).to_contain_text(Reason.REPAIR_INVENTS.meaning)
    expect(page.locator("#tries ins").first).to_contain_text("77")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail")).to_contain_text("HTTP 200, then the reply failed")


def test_markup_is_shown_as_text(page, start_proxy, upstream):
    proxy = start_proxy(SOMA_CAPTURE="true", SOMA_MODE="observe")
    upstream.script(target={**says(f"<think>Hm.</think>{json.dumps({MARKUP: 1})}"), "model": MARKUP})
    closed = {"type": "json_schema", "json_schema": {"name": "x", "schema": {"additionalProperties": False}}}
    proxy.chat(model=MARKUP, messages=[{"role": "user", "content": MARKUP}], response_format=closed)
    page.goto(f"{proxy.origin}/inspect?{urlencode({'model': MARKUP, 'search': '<img'})}")
    for place in ("#models", "#model", "#requests", ".call", "pre.question"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    for place in ("#detail dd >> nth=0", "#detail pre >> nth=1"):
        expect(page.locator(place)).to_contain_text("</script><script>")
    page.evaluate("finding => go({ finding })", MARKUP)
    expect(page.locator("#results")).to_contain_text(MARKUP)
    assert (page.evaluate("window.ran"), page.locator("img").count(), page.locator("script").count()) == (None, 0, 1)


def test_the_key_is_asked_for_and_is_in_no_url_or_cookie(page, start_proxy, upstream):
    proxy, asked = start_proxy(SOMA_API_KEY="own-key"), []
    page.on("request", lambda request: asked.append(request.url))
    assert page.goto(f"{proxy.origin}/inspect").status == 401
    page.locator("#key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this soma's key")
    page.locator("#key").fill("own-key")
    page.keyboard.press("Enter")
    expect(page.locator("#periods button").first).to_be_focused()
    page.reload()
    expect(page.locator("#welcome")).to_contain_text("SOMA_API_KEY")
    proxy.chat()
    expect(page.locator("#requests .badge")).to_have_text(["turned away"])
    expect(page.locator("#detail")).to_contain_text("did not send SOMA_API_KEY")
    assert page.goto(f"{proxy.url}/models").status == 401
    assert ("own-key" in "".join(asked), page.context.cookies(), upstream.seen) == (False, [], [])


def test_it_fits_a_phone_and_follows_the_colour_scheme(page, busy):
    page.set_viewport_size({"width": 320, "height": 740})
    page.goto(f"{busy.origin}/inspect")
    expect(page.locator("del")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#requests .name").nth(1).bounding_box()["width"] > 180
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_a_diff_loses_no_text_and_what_it_leaves_unmarked_is_common(page, proxy):
    page.goto(f"{proxy.origin}/inspect")
    chance = random.Random(1)
    sizes = [*(chance.randrange(30) for _ in range(400)), 2000, 2000]
    texts = ["".join(chance.choices(["a", "bb", " ", "\n", "😀", "{", "漢"], k=size)) for size in sizes]
    pairs = list(zip(texts[::2], texts[1::2], strict=True))
    for pair, sides in zip(pairs, page.evaluate("pairs => pairs.map(pair => diff(...pair))", pairs), strict=True):
        assert tuple("".join(text for text, _ in side) for side in sides) == pair
        assert len({"".join(text for text, changed in side if not changed) for side in sides}) == 1


def test_a_long_repair_marks_only_what_changed(page, start_proxy, upstream):
    proxy, story = start_proxy(SOMA_CAPTURE="true", SOMA_MODE="checks"), " ".join(f"w{n}" for n in range(20_000))
    upstream.script(target=says(f'Here: {{"story": "{story}",}}'))
    proxy.chat(response_format={"type": "json_object"})
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("del")).to_have_text(["Here: ", ","])
    expect(page.locator("ins")).to_have_count(0)


def test_the_share_escalated_stands_beside_what_would_be(page, start_proxy, upstream):
    broken = calls(call(arguments="{}"))
    upstream.script(target=[says("Hello."), broken], retry=broken, escalate=calls(cost=0.25))
    proxy = start_proxy(SOMA_ESCALATE_MODEL="strong")
    for mode in ("auto", "auto", "observe"):
        proxy.post("/v1/chat/completions", {"messages": QUESTION, "tools": [WEATHER]}, {"X-Soma-Mode": mode})
    recorded(proxy, 3)
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#escalated")).to_have_text("Escalated50.0%1 of 2 · 1 fixed10 tokens · $0.25")
    expect(page.locator("#would-escalate")).to_contain_text("100.0%1 of 1")


def tab_to(page, target, key="Tab", most=8):
    for _ in range(most):
        page.keyboard.press(key)
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{most} presses of {key} did not reach {target}")


@pytest.mark.parametrize("width", [1280, 360])
def test_turn_seven_is_found_read_and_left_for_turn_eight_by_keyboard(page, start_proxy, upstream, tmp_path, width):
    proxy = start_proxy(SOMA_MODE="checks", SOMA_CAPTURE=True)
    run = converse(proxy, upstream, wrong=json.dumps({MARKUP.replace('"', "'"): 1}))
    other = converse(proxy, upstream, task="Another conversation.", headers={"X-Soma-Mode": "observe"})
    list(zip(run, other, strict=True))
    recorded(proxy, 24)
    page.set_viewport_size({"width": width, "height": 740})
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#requests li")).to_have_count(24)
    tab_to(page, page.locator("#skip"), most=1)
    page.keyboard.press("Enter")
    page.keyboard.type("get_time each city")
    expect(page.locator("#requests .name")).to_have_text(["Turn 3 · m"])
    tab_to(page, page.locator("#requests button"), most=1)
    page.keyboard.press("Enter")
    turn, tries = page.locator("#turn :checked"), page.locator("#tries li")
    for number in range(4, 8):
        expect(turn).to_contain_text(f"Turn {number - 1} of 12")
        page.keyboard.press("ArrowRight")
    expect(turn).to_have_text("Turn 7 of 12 · retried · get_weather")
    expect(page.locator("#turn")).to_be_in_viewport()
    page.screenshot(path=tmp_path / "turn.png")

    expect(tries.locator(".badge")).to_have_text(["not taken", "not taken", "taken: no check faulted it"])
    notes = ["<img src=x", "Make the call again now", "must be of type string"]
    drafts = ["</script><script>", '{"city": 7}', '{"city": "City 7"}']
    for place, (note, draft) in enumerate(zip(notes, drafts, strict=True)):
        tab_to(page, tries.nth(place), most=4)
        expect(tries.nth(place)).to_be_in_viewport()
        expect(tries.nth(place)).to_contain_text(note)
        expect(tries.nth(place).locator("pre").last).to_contain_text(draft)
    expect(tries.nth(1)).to_contain_text(Reason.RETRY_REPEATED.meaning)
    page.screenshot(path=tmp_path / "tries.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert (page.evaluate("window.ran"), page.locator("img").count(), page.locator("script").count()) == (None, 0, 1)

    page.keyboard.press("ArrowRight")
    expect(turn).to_contain_text("Turn 8 of 12")
    expect(page.locator("#detail pre").last).to_contain_text("City 8")
    expect(page.locator("#next-turn")).to_be_focused()
    expect(page.locator("#next-turn")).to_be_in_viewport()
    page.goto(page.url)
    expect(turn).to_contain_text("Turn 8 of 12")
    expect(page.locator("#detail h2")).to_be_in_viewport()


def test_a_long_list_is_one_tab_stop_and_a_double_click_doubles_no_row(page, start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks", SOMA_CAPTURE=True)
    upstream.script(target=says("Hi"))
    for _ in range(210):
        proxy.chat()
    page.goto(f"{proxy.origin}/inspect?period=ever&model=m")
    expect(page.locator("#periods [aria-pressed=true]")).to_have_text("day")
    assert page.url.endswith("/inspect?model=m")
    page.locator("#search").focus()
    tab_to(page, page.get_by_role("button", name="Download as a case"), most=3)
    page.evaluate("Promise.all([showOlder(), showOlder()])")
    expect(page.locator("#requests li")).to_have_count(200)


def test_a_request_that_was_chosen_while_soma_was_away_is_shown_once_it_is_back(page, busy):
    page.goto(f"{busy.origin}/inspect")
    expect(page.locator("#detail h2")).to_have_text("Repaired, then verified")
    page.route("**/inspect/*/**", lambda route: route.abort())
    page.route("**/inspect/data*", lambda route: route.abort())
    page.locator("#requests button").nth(1).click()
    expect(page.locator("#detail")).to_have_text("soma is not answering.")
    page.unroute_all()
    expect(page.locator("#detail .said")).to_have_text("The server says no.")


def test_a_change_of_capture_is_explained(page, start_proxy, upstream, tmp_path):
    settings = {"SOMA_MODE": "checks", "SOMA_STORE_URL": f"sqlite:///{tmp_path}/s.db", "SOMA_HISTORY_DAYS": 7}
    plain, capturing = start_proxy(**settings), start_proxy(**settings, SOMA_CAPTURE=True)
    upstream.script(target=says("Hi"))
    plain.chat()
    page.goto(f"{plain.origin}/inspect")
    expect(page.locator("#privacy")).to_contain_text("captured earlier stay")
    page.goto(f"{capturing.origin}/inspect")
    expect(page.locator("#detail")).to_contain_text("SOMA_CAPTURE was off when it came")


def test_a_model_that_only_fell_back_can_be_chosen_and_dollars_stay_dollars(page, start_proxy, upstream):
    prices = json.dumps({"m": {"input": 100_000, "output": 0}})
    proxy = start_proxy(SOMA_MODE="checks", TARGET_FALLBACK_1_MODEL="spare", TARGET_RETRIES=0, SOMA_PRICES=prices)
    upstream.script(target=[http_error(500), says("Hi", cost=0.25), says("Hi")])
    proxy.chat(model="down")
    proxy.chat()
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#cost b")).to_have_text("≥$0.25 + ¤0.7")
    page.get_by_label("Model", exact=True).select_option(label="down")
    expect(page.locator("#all")).to_contain_text("1 more failed here and fell back")
    expect(page.locator("#findings button")).to_contain_text(["http_500"])
    expect(page.locator("#requests .codes")).to_have_text(["fell back"])
    expect(page.locator("#detail")).to_contain_text("The target answered HTTP 500")


def test_listed_dollars_stand_apart_from_the_currency_of_own_prices(page, start_proxy, upstream):
    pytest.importorskip("genai_prices")
    proxy = start_proxy(SOMA_MODE="checks", SOMA_PRICES=json.dumps({"m": {"input": 1, "output": 0}}))
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    upstream.script(target=[says("Hi", usage=usage), {**says("Hi", usage=usage), "model": "gpt-4o"}])
    proxy.chat()
    dollars = proxy.chat(model="gpt-4o").report["estimated_cost"]
    page.goto(f"{proxy.origin}/inspect")
    expect(page.locator("#cost b")).to_have_text(f"≈${dollars:.2f} + ¤1.00")
    expect(page.locator(".call")).to_contain_text(f"≈${dollars:.2f}")
