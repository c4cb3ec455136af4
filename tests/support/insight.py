"""Reads what a running soma says about itself."""

import time

import requests
from prometheus_client.parser import text_string_to_metric_families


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
