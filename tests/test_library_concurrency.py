"""Forked workers, threads and tasks that share an engine each get only their own answers."""

import asyncio
import gc
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import soma
from _soma.checks.schema import validate
from _soma.declines import recogniser
from tests.support.proxy import PERSON, QUESTION
from tests.support.upstream import Raw, says
from tests.support.waiting import until

forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")


def echo(seen):
    words = seen.body["messages"][0]["content"]
    return Raw(delay=60) if words == "Stall" else says(words)


def asking(words):
    return {"messages": [{"role": "user", "content": words}]}


def said(answer):
    return answer["choices"][0]["message"]["content"]


def engine_for(upstream, **settings):
    upstream.script(target=echo)
    return soma.Engine(soma.Config(target_url=upstream.url, mode="checks", target_retries=0, **settings))


def in_forks(work, count=1):
    """What `work(number)` returns in each of so many forked processes, or the code of the error that it raises."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()

    def run(number):
        try:
            results.put((number, work(number)))
        except soma.SomaError as error:
            results.put((number, error.code))

    workers = [context.Process(target=run, args=(number,), daemon=True) for number in range(count)]
    try:
        for worker in workers:
            worker.start()
        return [result for _, result in sorted(results.get(timeout=30) for _ in workers)]
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


@forks
def test_forked_workers_and_their_parent_get_their_own_answers(upstream):
    def work(number):
        with engine:
            return [said(engine.complete(asking(f"{number}.{turn}"))) for turn in range(25)]

    with engine_for(upstream) as engine:
        engine.complete(asking("Before"))
        assert in_forks(work, 4) == [[f"{number}.{turn}" for turn in range(25)] for number in range(4)]
        assert said(engine.complete(asking("After"))) == "After"
    assert len(upstream.seen) == 102


@forks
def test_a_fork_in_mid_call_has_its_own_slots_and_its_calls_still_time_out(upstream):
    with engine_for(upstream, max_concurrency=1, target_total_timeout=2) as engine, ThreadPoolExecutor(1) as pool:
        busy = pool.submit(engine.complete, asking("Stall"))
        until(lambda: upstream.seen)
        assert in_forks(lambda _: engine.complete(asking("Stall"))) == ["target_timeout"]
        assert busy.exception().code == "target_timeout"


@forks
def test_a_lock_that_another_thread_held_at_the_fork_stops_no_worker(monkeypatch):
    monkeypatch.setattr(recogniser, "_compiled", {})
    is_held, is_over = threading.Event(), threading.Event()

    def hold():
        with validate._compilations._lock, recogniser._compiling:
            is_held.set()
            is_over.wait(60)

    def work(_):
        found = soma.examine({"messages": QUESTION, "response_format": PERSON}, says('{"name": "Ada"}'))
        return found.findings, recogniser.is_decline("I cannot help with that.")

    threading.Thread(target=hold, daemon=True).start()
    is_held.wait(10)
    try:
        assert in_forks(work) == [(["schema_mismatch"], True)]
    finally:
        is_over.set()


def test_32_threads_get_their_own_answers(upstream):
    words = [*map(str, range(320))]
    with engine_for(upstream) as engine, ThreadPoolExecutor(32) as pool:
        assert [*pool.map(lambda word: said(engine.complete(asking(word))), words)] == words


def test_200_cancelled_calls_end_and_the_others_get_their_own_answers(upstream, caplog):
    words = [*map(str, range(50))]

    def stalled():
        return [seen for seen in upstream.seen if seen.body["messages"][0]["content"] == "Stall"]

    async def main():
        doomed = [asyncio.create_task(engine.acomplete(asking("Stall"))) for _ in range(200)]
        await asyncio.to_thread(until, lambda: len(stalled()) == 200, 30)
        others = asyncio.gather(*(engine.acomplete(asking(word)) for word in words))
        for task in doomed:
            task.cancel()
        await asyncio.wait(doomed)
        assert all(task.cancelled() for task in doomed)
        return await others

    with engine_for(upstream) as engine:
        assert [*map(said, asyncio.run(main()))] == words
        until(lambda: all(seen.hung_up.is_set() for seen in stalled()))
    until(lambda: not any(thread.name.startswith("soma-call") for thread in threading.enumerate()))
    gc.collect()
    assert (len(upstream.seen), [record for record in caplog.records if record.name == "asyncio"]) == (250, [])


def test_a_cancelled_review_makes_no_further_call_and_frees_its_slot(upstream):
    async def main():
        task = asyncio.create_task(
            engine.areview({"messages": QUESTION, "response_format": PERSON}, says("Ada is 36."))
        )
        await asyncio.to_thread(until, lambda: upstream.seen)
        task.cancel()
        await asyncio.wait([task])
        return await engine.acomplete(asking("Next"))

    with engine_for(upstream, max_concurrency=1) as engine:
        upstream.script(target=echo, decline=Raw(delay=60), repair=Raw(delay=60))
        assert said(asyncio.run(main())) == "Next"
    assert (upstream.seen[0].hung_up.wait(10), upstream.stages[1:]) == (True, ["target"])
