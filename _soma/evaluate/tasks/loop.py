"""What a task is, and the loop that plays one against any source of completions."""

from collections.abc import Callable
from dataclasses import dataclass, field

from _soma.completion import Json, calls_of, member, text_of
from _soma.evaluate.cases import SETS, half_of
from _soma.evaluate.records import read_records
from _soma.evaluate.score import mentions, same_value
from _soma.evaluate.tasks.worlds import WORLDS, World
from _soma.wire.strict_json import readable

Complete = Callable[[Json], Json | None]
"""Answers a chat request with an assistant message, or with None where the client would get an error."""

_SYSTEM = (
    "You do the user's tasks with the tools. Look up any id that you need. "
    "Do not ask for confirmation. When the task is done, reply in one short sentence."
)
_MOST_STEPS = 6
"""Replies to one user message, after which the agent is taken to be stuck."""


@dataclass(frozen=True)
class Task:
    id: str
    world: str
    turns: list[str]
    """The user's messages. Each is sent when the agent has answered the one before."""
    changes: Json
    """The end state, as a JSON merge patch on the world's start. Nothing else may differ."""
    includes: list[str | list[str]] = field(default_factory=list)
    """Phrases that the last reply must hold."""

    @property
    def half(self) -> str:
        return half_of(self.id)


def shipped_tasks() -> list[Task]:
    return [Task(**record) for _, record in read_records(SETS / "tasks.jsonl")]


def play(task: Task, complete: Complete) -> tuple[bool, list[Json]]:
    """Whether the task was finished, and its conversation."""
    world = WORLDS[task.world]()
    messages: list[Json] = [{"role": "system", "content": _SYSTEM}]
    for turn in task.turns:
        messages.append({"role": "user", "content": turn})
        if not _answer(world, messages, complete):
            return False, messages
    is_told = all(mentions(text_of(messages[-1]["content"]), phrase) for phrase in task.includes)
    return is_told and same_value(world.state, _patched(world.START, task.changes)), messages


def _answer(world: World, messages: list[Json], complete: Complete) -> bool:
    """Runs the agent's calls until it replies in words; False if it never does."""
    for _ in range(_MOST_STEPS):
        reply = complete({"messages": list(messages), "tools": world.declarations()})
        if reply is None:
            return False
        calls = calls_of(reply)
        messages.append({"content": None, **reply})
        if not calls:
            return True
        for call in calls:
            result = world.run(str(member(call, "function", "name")), str(member(call, "function", "arguments")))
            messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": readable(result)})
    return False


def _patched(value: object, patch: object) -> object:
    if not (isinstance(value, dict) and isinstance(patch, dict)):
        return patch
    changed = {key: _patched(value.get(key), change) for key, change in patch.items() if change is not None}
    return {key: old for key, old in value.items() if key not in patch} | changed
