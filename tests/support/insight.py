"""Reads what a running soma says about itself."""

import time

import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.support.proxy import CLOCK, WEATHER
from tests.support.upstream import call, calls


def snapshot(proxy, headers=None, **query):
    return requests.get(f"{proxy.origin}/inspect/data", query, headers=headers, timeout=10).json()


def recorded(proxy, count=1):
    """The inspector's requests, newest first, once there are this many: observed ones are recorded a little later."""
    deadline = time.monotonic() + 10
    while len(rows := snapshot(proxy)["requests"]) < count:
        assert time.monotonic() < deadline, f"only {len(rows)} of {count} requests were recorded"
        time.sleep(0.01)
    return rows


def samples(text):
    """Prometheus's text format as {(name, *label values in the order of their names): value}."""
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(one.name, *(value for _, value in sorted(one.labels.items()))): one.value for one in found}


def scrape(proxy):
    return samples(requests.get(f"{proxy.origin}/metrics", timeout=10).text)


def converse(proxy, upstream, turns=12, headers=None, task="How warm is each city?", wrong='{"town": "Lima"}'):
    """An agent's run, a turn at each step. Turn 7 takes three tries, and only turn 3 asks for the time."""
    messages = [{"role": "user", "content": task}]
    for turn in range(1, turns + 1):
        good = calls(call("get_time" if turn == 3 else "get_weather", f'{{"city": "City {turn}"}}', f"call_{turn}"))
        tries = [calls(call(arguments=wrong)), calls(call(arguments='{"city": 7}'))] if turn == 7 else []
        first, *later = [*tries, good]
        upstream.script(target=first, retry=later)
        system = {"role": "system", "content": f"It is {turn} o'clock."}
        message = proxy.chat(headers, messages=[system, *messages], tools=[WEATHER, CLOCK]).message
        messages += [message, {"role": "tool", "tool_call_id": f"call_{turn}", "content": f"{task} {turn} degrees"}]
        yield turn
