"""Real opencode, and a model with four habits that each ruin its task unless soma stands between them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.insight import recorded
from tests.support.upstream import NO, PASS, call, calls, says
from tests.system.clients import needs, opencode

pytestmark = [pytest.mark.system, needs("opencode")]

KEPT = "def add(a, b):\n    return a + b\n"
ADDED = "def sub(a, b):\n    return a - b\n\n\n"
FINISHED = {"calc.py": ADDED + KEPT, "checked.txt": "2 2\n"}
CHECK = 'python3 -c "import calc; print(calc.add(1, 1), calc.sub(3, 1))" > checked.txt'
HABITS = ("loops", "elides", "stops at a plan", "breaks a call")
MOST_STEPS = 6
DONE = "The work is over."


@dataclass
class Model:
    """Its task is to search, read calc.py, write it, and check it. Feedback cures every habit but the last."""

    folder: Path
    habits: tuple[str, ...]

    def __call__(self, seen):
        turns = seen.body["messages"][:-2] if seen.stage == "retry" else seen.body["messages"]  # less the feedback
        made = [one["function"]["name"] for turn in turns for one in turn.get("tool_calls", ())]
        habits = {"target": self.habits, "retry": ("breaks a call",), "escalate": ()}[seen.stage]
        return self._reply(made, habits, f"call_{len(made)}")

    def _reply(self, made, habits, call_id):
        def calling(name, **arguments):
            return calls(call(name, json.dumps(arguments), call_id))

        path = str(self.folder / "calc.py")
        if len(made) >= MOST_STEPS or "bash" in made:
            return says(DONE)
        if not made or ("loops" in habits and made[-1] == "grep"):
            return calling("grep", pattern="def sub", include="*.py")
        if "read" not in made:
            return calling("read", filePath=path)
        if "write" not in made:
            rest = "# ... rest of the file unchanged ...\n" if "elides" in habits else KEPT
            return calling("write", filePath=path, content=ADDED + rest)
        if "stops at a plan" in habits:
            return says("The function is in place. Next, I'll run a check.")
        return calling("bash", **{"script" if "breaks a call" in habits else "command": CHECK})


def work(server, upstream, tmp_path, habits):
    (tmp_path / "calc.py").write_text(KEPT)
    model = Model(tmp_path, habits)
    upstream.script(target=model, retry=model, escalate=model, decline=NO, classify=PASS)
    result = opencode(server, tmp_path, "Add sub() to calc.py, and check it.")
    assert result.returncode == 0, result.stderr
    return {name: (tmp_path / name).read_text() for name in FINISHED if (tmp_path / name).exists()}


def test_through_soma_the_task_is_finished(start_proxy, upstream, tmp_path):
    proxy = start_proxy(SOMA_ESCALATE_MODEL="strong")
    assert work(proxy, upstream, tmp_path, HABITS) == FINISHED
    assert [(row["outcome"], *row["findings"]) for row in reversed(recorded(proxy, 5))] == [
        ("pass",),
        ("retried", "repeated_call"),
        ("retried", "elided_content"),
        ("escalated", "announced_call"),
        ("pass",),
    ]


@pytest.mark.parametrize(
    ("habit", "left"),
    [
        ("loops", {"calc.py": KEPT}),
        ("elides", {"calc.py": f"{ADDED}# ... rest of the file unchanged ...\n", "checked.txt": ""}),
        ("stops at a plan", {"calc.py": ADDED + KEPT}),
        ("breaks a call", {"calc.py": ADDED + KEPT}),
    ],
)
def test_without_soma_each_habit_alone_leaves_it_undone_or_damaged(upstream, tmp_path, habit, left):
    assert work(upstream, upstream, tmp_path, (habit,)) == left
