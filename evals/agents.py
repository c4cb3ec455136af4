"""Short turns of real agents, as cases for the judge."""

import re
from collections.abc import Iterator

from _soma.completion import Json, text_of
from _soma.conversation.view import Conversation
from _soma.evaluate.cases import Case
from _soma.evaluate.turns import read_turns
from evals.rows import Bench

_NUMBER = re.compile(r"(?<![\w.-])\d{2,}(?:\.\d+)?(?![\w-])")


def pairs(bench: Bench, count: int) -> Iterator[Case]:
    """Turns that report a number from a tool result: each as it was written, and with that number changed.

    A CPU reads slowly, so they are the `count` shortest of each benchmark, from different tasks.
    """
    benchmarks: dict[str, dict[str, list[Case]]] = {}
    turns = read_turns(bench.data / "agents" / "turns.jsonl.gz", dict, bench.half)
    for turn in sorted((turn for turn in turns if turn["label"] == "ok"), key=_size):
        if pair := _pair(turn):
            tasks = benchmarks.setdefault(turn["source"].partition("-")[0], {})
            tasks.setdefault(Conversation(turn["request"]).texts_by("user")[0], pair)
    for tasks in benchmarks.values():
        yield from (case for pair in list(tasks.values())[:count] for case in pair)


def _size(turn: Json) -> int:
    spoken = [message for message in [*turn["request"]["messages"], turn["draft"]] if message.get("role") != "system"]
    return sum(len(f"{message.get('content')}{message.get('tool_calls')}") for message in spoken)


def _pair(turn: Json) -> list[Case]:
    messages, text = turn["request"]["messages"], text_of(turn["draft"].get("content"))
    if turn["draft"].get("tool_calls") or messages[-1]["role"] != "tool":
        return []
    given = _NUMBER.findall(text_of(messages[-1]["content"]))
    true = next((number for number in _NUMBER.findall(text) if number in given), None)
    if true is None:
        return []
    false = f"{(int(true[0]) + 3) % 9 + 1}{true[1:]}"
    if false in _NUMBER.findall(text):
        return []
    changed = _NUMBER.sub(lambda number: false if number[0] == true else number[0], text)
    expect = {"includes": [true], "excludes": [false]}
    return [
        Case(f"{turn['id']}-{name}", "real turns", turn["request"], expect, {"role": "assistant", "content": content})
        for name, content in (("true", text), ("false", changed))
    ]
