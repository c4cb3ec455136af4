"""`GET /metrics`: what is counted, that labels are bounded, and that workers' counts add up."""

import os
import subprocess
import sys
import textwrap

import pytest
import requests

from tests.support.insight import scrape
from tests.support.proxy import PERSON
from tests.support.shared_data import ROOT
from tests.support.upstream import NO, PASS, http_error, says


def test_a_repair_is_counted_by_outcome_finding_and_stage(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="repair", SOMA_PRICES='{"m": {"input": 1000000, "output": 0}}')
    upstream.script(
        target=says("Ada, 36", cost="0.5"), decline=NO, repair=says('{"name": "Ada", "age": 36}'), integrity=PASS
    )
    assert proxy.chat(response_format=PERSON).verdict == ("repaired", "invalid_json")
    counted = scrape(proxy)
    assert counted["soma_requests_total", "repair", "repaired"] == 1
    assert counted["soma_requests_total", "repair", "pass"] == 0
    assert counted["soma_findings_total", "invalid_json"] == 1
    assert counted["soma_calls_total", "integrity", "ok"] == 1
    assert counted["soma_tokens_total", "input", "target"] == 7
    assert counted["soma_cost_total", "reported", "target"] == 0.5
    assert counted["soma_cost_total", "estimated", "repair"] == 7
    assert counted["soma_request_seconds_count", "repaired"] == 1
    assert counted["soma_request_seconds_bucket", "600.0", "repaired"] == 1
    assert 0 < counted["soma_call_seconds_sum", "target"] < counted["soma_request_seconds_sum", "repaired"]


def test_nothing_that_a_client_or_a_target_sends_adds_a_series_or_lowers_a_counter(proxy, upstream):
    before = scrape(proxy)
    odd = {"prompt_tokens": -5, "completion_tokens": 10**400}
    upstream.script(target=[http_error(418), says("Hi", cost=-3, usage=odd)], classify=PASS)
    assert [proxy.chat(model=name).status for name in ("one", "gpt-4o")] == [418, 200]
    requests.get(f"{proxy.origin}/nowhere", timeout=10)
    after = scrape(proxy)
    assert after.keys() == before.keys()
    assert min(after.values()) == 0
    assert (after["soma_errors_total", "http_4xx"], after["soma_errors_total", "not_found"]) == (1, 1)
    assert after["soma_calls_total", "target", "failed"] == after["soma_calls_total", "target", "ok"] == 1


def test_two_apps_in_one_process_count_apart(start_proxy, upstream):
    busy, idle = start_proxy(SOMA_MODE="repair"), start_proxy(SOMA_MODE="repair")
    upstream.script(target=says("Hi"), classify=PASS)
    busy.chat()
    assert [scrape(proxy)["soma_requests_total", "repair", "pass"] for proxy in (busy, idle)] == [1, 0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="workers need fork")
def test_workers_counts_add_up_and_outlive_them():
    """Two generations of three workers, all killed. It runs apart, since forking a threaded test run is unsafe."""
    program = """
        import multiprocessing, signal
        from _soma.record.counts import Counts

        counts, context = Counts(4, processes=3), multiprocessing.get_context("fork")

        def work(done):
            for _ in range(5000):
                counts.add([(0, 1)])
            counts.add([(1 + counts.row(), 1)])
            done.release()
            signal.pause()

        for generation in range(2):
            done = context.Semaphore(0)
            workers = [context.Process(target=work, args=(done,), daemon=True) for _ in range(3)]
            for worker in workers:
                worker.start()
            for worker in workers:
                done.acquire(timeout=10)
            for worker in workers:
                worker.kill()
                worker.join()
        print(counts.totals())
    """
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)], cwd=ROOT, text=True, timeout=60)
    assert printed.strip() == "[30000.0, 2.0, 2.0, 2.0]"
