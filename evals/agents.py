"""Real agent turns: how many `auto` judges, and short ones as cases for the judge."""

import gzip
import json
import re
from collections.abc import Iterator

from _soma.checks.run import check, mend
from _soma.checks.subject import Subject
from _soma.completion import Json, text_of
from _soma.conversation.view import Conversation
from _soma.evaluate.cases import Case, half_of
from _soma.evaluate.summary import format_share, share
from _soma.repair.triage import is_worth_judging
from _soma.task import texts_by
from evals.rows import Bench

_NUMBER = re.compile(r"(?<![\w.-])\d{2,}(?:\.\d+)?(?![\w-])")


def good_turns(bench: Bench) -> Iterator[Json]:
    """Split by conversation, as `soma eval` splits them."""
    with gzip.open(bench.data / "agents" / "turns.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    stored = {row["def"]: row["value"] for row in rows if "def" in row}
    for row in rows:
        if row.get("label") == "ok":
            conversation, length = row["request"]["messages"]
            request = {"messages": stored[conversation][:length], "tools": stored[row["request"]["tools"]]}
            if half_of(conversation) == bench.half:
                yield {**row, "request": request}


def report(bench: Bench) -> Iterator[str]:
    subjects = (
        mend(Subject(Conversation(turn["request"]), {"message": turn["draft"]})).subject for turn in good_turns(bench)
    )
    judged = share(is_worth_judging(subject, check(subject)) for subject in subjects)
    yield f"# SOMA_MODE=auto\n\ngood agent turns that are judged: {format_share(judged)}\n"


def pairs(bench: Bench, count: int) -> Iterator[Case]:
    """Turns that report a number from a tool result: each as it was written, and with that number changed.

    A CPU reads slowly, so they are the `count` shortest of each benchmark, from different tasks.
    """
    benchmarks: dict[str, dict[str, list[Case]]] = {}
    for turn in sorted(good_turns(bench), key=_size):
        if pair := _pair(turn):
            tasks = benchmarks.setdefault(turn["source"].partition("-")[0], {})
            tasks.setdefault(texts_by(turn["request"], "user")[0], pair)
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
