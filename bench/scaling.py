"""Whether ten times the input costs about ten times as much, for each upstream protocol.

This one runs in process: no socket delivers a line byte by byte. Time is CPU time, and memory is the peak allocated.
"""

import gc
import json
import time
import tracemalloc
from collections.abc import Callable, Iterable
from statistics import median

from _soma.checks.run import check
from _soma.checks.subject import Subject
from _soma.completion import Ask, Json
from _soma.conversation.view import Conversation
from _soma.doors.chat.door import ChatDoor
from _soma.endpoint import Endpoint
from _soma.repair.context import prepare_task_context
from _soma.report import Report, Result
from _soma.server.memory import tune_collector
from _soma.targets import TARGETS
from _soma.targets.base import Reading
from _soma.upstream.replies import assemble
from _soma.watch.watcher import Watcher
from _soma.wire import strict_json
from bench import streams, table
from bench.bodies import APIS

Work = Callable[[], object]

MOST = 12
_ROUNDS = 5
_TOOL = {"type": "function", "function": {"name": "save", "parameters": {"type": "object"}}}
_CHAT = {"model": "bench", "messages": [{"role": "user", "content": "Go."}], "tools": [_TOOL], "stream": True}


def run() -> bool:
    tune_collector()
    cases = {
        "40,000 argument and reasoning fragments": (_fragments, 40_000),
        "a 1 MiB line, byte by byte": (_long_line, 1 << 20),
        "20,000 live fragments of reasoning and rows": (_watched, 20_000),
        "a history of 50,000 turns": (_history, 50_000),
    }
    rows = [
        (name, protocol, *compare(prepare(protocol, size // 10), prepare(protocol, size)))
        for name, (prepare, size) in cases.items()
        for protocol in streams.PROTOCOLS
    ]
    table.show("Against a tenth of the input", ("input", "protocol", "ms", "× time", "MB", "× memory"), rows)
    return all(row[3] <= MOST and row[5] <= MOST for row in rows)


def compare(small: Work, large: Work) -> tuple[float, float, float, float]:
    """The small input is run ten times for each run of the large one, so that both meet the same noise."""
    small()
    rounds = [(sum(seconds(small) for _ in range(10)) / 10, seconds(large)) for _ in range(_ROUNDS)]
    peak = _peak_bytes(large)
    ratio = median(long / short for short, long in rounds)
    return 1000 * median(long for _, long in rounds), ratio, peak / 1e6, peak / _peak_bytes(small)


def seconds(work: Work) -> float:
    gc.collect()
    started = time.process_time()
    work()
    return time.process_time() - started


def _peak_bytes(work: Work) -> int:
    gc.collect()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _fragments(protocol: str, count: int) -> Work:
    words = [f"{number:06} " for number in range(count)]
    events = list(streams.PROTOCOLS[protocol](words, words))
    return lambda: _deliver(protocol, events, "".join(words))


def _watched(protocol: str, count: int) -> Work:
    """Runs of equal rows keep the watcher's search for loops at its busiest, and none is long enough to be one."""
    rows = [f"| {number // 50:06} | blank |\\n" for number in range(count)]
    events = list(streams.PROTOCOLS[protocol](rows, rows))

    def work() -> None:
        watcher, door, ask = Watcher(), ChatDoor(), Ask(_CHAT)
        written: list[bytes] = []
        watcher.show = lambda progress: written.extend(door.live(progress, 512))
        watcher.begin(ask, protocol, is_retry=False)
        completion = assemble(events, TARGETS[protocol].assembler(ask, Reading()), watcher=watcher)
        if completion["choices"][0]["finish_reason"] != "tool_calls" or watcher.released.reasoning != "".join(rows):
            raise SystemExit(f"The {protocol} reply did not arrive whole.")

    return work


def _long_line(protocol: str, size: int) -> Work:
    data = b"".join(streams.PROTOCOLS[protocol](["Hm."], ["x" * size]))
    return lambda: _deliver(protocol, (data[at : at + 1] for at in range(len(data))), "x" * size)


def _deliver(protocol: str, blocks: Iterable[bytes], expected: str) -> None:
    """From the target's bytes, through the checks, to the client's."""
    assembler = TARGETS[protocol].assembler(Ask(_CHAT, {}), Reading())
    for block in blocks:
        assembler.feed(block)
    completion = assembler.finish()
    choice = completion["choices"][0]
    arguments = choice["message"]["tool_calls"][0]["function"]["arguments"]
    if check(Subject(Conversation(_CHAT), choice)) or json.loads(arguments) != {"text": expected}:
        raise SystemExit(f"The {protocol} reply did not arrive whole.")
    door = ChatDoor()
    b"".join(door.events(door.answer(Result(completion, Report())), 512))


def _history(protocol: str, turns: int) -> Work:
    """From the client's bytes to the target's, and to the context that a transform would be shown."""
    messages = [message for number in range(turns // 4) for message in _four_turns(f"{number:06}")]
    body = json.dumps({**_CHAT, "messages": [*messages, {"role": "user", "content": "Go."}]}).encode()
    draft = APIS["openai"].reply({}, "Done.", [])

    def work() -> None:
        ask = ChatDoor().read(strict_json.loads(body), {})
        strict_json.dumps(TARGETS[protocol].build(ask, Endpoint("http://127.0.0.1/v1", protocol), None).body)
        prepare_task_context(ask.chat, draft, "placeholder")

    return work


def _four_turns(name: str) -> list[Json]:
    call = {"id": f"call_{name}", "type": "function", "function": {"name": "save", "arguments": "{}"}}
    return [
        {"role": "user", "content": f"Save {name}."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "ok"},
        {"role": "assistant", "content": f"Saved {name}."},
    ]
