"""`estimated_cost`: which calls it covers, and at what rates."""

import json
import sys
from decimal import Decimal

import pytest

from _soma.record.history.filters import Filter
from _soma.record.history.totals import Window, figures
from _soma.report import Call
from _soma.upstream import prices
from tests.support.insight import scrape, snapshot
from tests.support.upstream import PASS, says

OWN = {"m": {"input": 2, "cached_input": 0.5, "output": 10}}
LOCAL = "http://127.0.0.1:8080/v1"


def used(prompt, completion, cached=0, written=0):
    details = {"cached_tokens": cached, "cache_write_tokens": written}
    return {"prompt_tokens": prompt, "completion_tokens": completion, "prompt_tokens_details": details}


def estimate(model, usage, url=LOCAL, own=None, requested=""):
    call = Call("target", requested, 0, usage=usage)
    call.model = model
    prices.Prices(own).add_estimate(call, url)
    return call.estimate


def test_it_sums_only_the_calls_with_no_reported_cost_and_stays_out_of_cost(start_proxy, upstream, stream):
    proxy = start_proxy(SOMA_MODE="repair", SOMA_PRICES=json.dumps(OWN))
    upstream.script(target=says("Hi", cost=0.25), classify={**PASS, "usage": used(1000, 100, cached=400)})
    answer = proxy.chat(stream=stream)
    assert (answer.body["cost"], answer.report["estimated_cost"]) == (0.25, 0.0024)
    assert answer.report["cost_complete"] is False

    upstream.script(target=says("Hi"), classify=PASS)
    answer = proxy.chat(stream=stream)
    assert ("cost" in answer.body, answer.report["estimated_cost"]) == (False, 0.000088)


def test_listed_dollars_are_never_added_to_the_currency_of_own_prices(start_proxy, upstream):
    pytest.importorskip("genai_prices")
    proxy = start_proxy(SOMA_MODE="repair", SOMA_PRICES=json.dumps(OWN), TRANSFORM_MODEL="gpt-4o")
    usage = used(1_000_000, 0)
    dollars = float(estimate("gpt-4o", usage))
    listed = {"model": "gpt-4o", "usage": usage}
    upstream.script(target=[says("Hi", usage=usage), {**says("Hi"), **listed}], classify={**PASS, **listed})
    mixed, only_listed = proxy.chat().report, proxy.chat(model="gpt-4o").report
    assert (mixed["estimated_cost"], mixed["estimated_cost_usd"]) == (2, dollars)
    assert (only_listed["estimated_cost"], "estimated_cost_usd" in only_listed) == (2 * dollars, False)

    totals, counted = snapshot(proxy)["totals"], scrape(proxy)
    assert (totals["estimate"], totals["estimate_usd"], totals["requests"]) == (2, 3 * dollars, 2)
    assert [counted["soma_cost_total", source, "target"] for source in ("estimated", "estimated_usd")] == [2, dollars]


def test_without_own_prices_the_estimated_counter_holds_the_listed_dollars(proxy, upstream):
    pytest.importorskip("genai_prices")
    upstream.script(target={**says("Hi"), "model": "gpt-4o"})
    dollars = proxy.chat().report["estimated_cost"]
    assert scrape(proxy)["soma_cost_total", "estimated", "target"] == dollars > 0


@pytest.mark.parametrize(
    ("flag", "has_prices", "expected"),
    [((), True, (3, 0)), ((), False, (0, 3)), ((False,), False, (3, 0)), ((True,), True, (0, 3))],
)
def test_a_stored_estimate_keeps_its_currency_and_an_old_one_follows_the_setting(flag, has_prices, expected):
    window, key = Window.last(60, 1000), json.dumps(["m", "pass", False, [], "m", False, *flag])
    stored = [(window.spans[0], key, b"[1, 1, 0, 0, 1, 5, 5, 1, 0, 3]")]
    totals = figures(stored, window, Filter(), has_prices)
    assert (totals["estimate"], totals["estimate_usd"]) == expected


def test_it_is_absent_without_a_price(proxy, upstream):
    upstream.script(target=says("Hi"), classify=PASS)
    assert "estimated_cost" not in proxy.chat().report


def test_an_own_price_wins_under_the_reported_or_the_requested_name():
    own = {"gpt-4o": {"input": 0, "output": 1}}
    assert estimate("gpt-4o", used(5, 1_000_000), own=own) == 1
    assert estimate("gpt-4o-2024-08-06", used(5, 1_000_000), own=own, requested="gpt-4o") == 1


@pytest.mark.parametrize("usage", [None, {}, {"total_tokens": 9}, used(-1, 5), used(10**400, 5), used("7", None)])
def test_odd_token_counts_get_no_estimate(usage):
    assert estimate("m", usage, own=OWN) is None


@pytest.mark.parametrize("prompt", [3000, 200_000, 200_001])
@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("gpt-4o-2024-08-06", LOCAL),
        ("claude-sonnet-4-5", "https://api.anthropic.com/v1"),
        ("gemini-2.5-pro", "https://generativelanguage.googleapis.com/v1beta"),
        ("llama-3.3-70b-versatile", "https://api.groq.com/openai/v1"),
    ],
)
def test_listed_prices_agree_with_the_librarys_own_sum(model, url, prompt):
    library = pytest.importorskip("genai_prices")
    usage = library.Usage(input_tokens=prompt, output_tokens=70, cache_read_tokens=1000, cache_write_tokens=500)
    expected = library.calc_price(usage, model, provider_api_url=None if url == LOCAL else url).total_price
    assert estimate(model, used(prompt, 70, cached=1000, written=500), url) == expected > 0


@pytest.mark.parametrize("model", ["deepseek-r1:8b", "deepseek-chat", "gpt-oss-20b", "gemini-2.5-pro:latest"])
def test_a_model_that_may_be_self_hosted_has_no_cloud_price(model):
    assert estimate(model, used(1000, 100)) is None


def test_a_write_for_an_hour_costs_its_own_rate():
    library, url = pytest.importorskip("genai_prices"), "https://api.anthropic.com/v1"
    usage = library.Usage(input_tokens=3000, output_tokens=70, cache_write_tokens=500, cache_write_1h_tokens=200)
    reported = {**used(3000, 70, written=500), "cache_creation": {"ephemeral_1h_input_tokens": 200}}
    cost = estimate("claude-sonnet-4-5", reported, url)
    assert cost == library.calc_price(usage, "claude-sonnet-4-5", provider_api_url=url).total_price
    assert cost > estimate("claude-sonnet-4-5", used(3000, 70, written=500), url)


def test_without_the_extra_only_own_prices_apply(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    prices._listed.cache_clear()
    request.addfinalizer(prices._listed.cache_clear)
    assert estimate("gpt-4o", used(5, 5)) is None
    assert estimate("m", used(5, 5), own=OWN) == Decimal("0.00006")
