"""What the mends and checks cost by themselves: on an agent's turn, and on replies that are made to be expensive.

It runs in process, in CPU time. A reply goes as far as it can without a model: mends, checks and the recogniser.
"""

from collections.abc import Callable
from functools import partial
from statistics import median

from _soma.checks.base import defects
from _soma.checks.run import check, mend
from _soma.checks.subject import Subject
from _soma.conversation.view import Conversation
from _soma.declines import recogniser
from _soma.server.memory import tune_collector
from bench import agent, scaling, table
from bench.agent import Json
from bench.bodies import APIS, ToolUse

_MOST_MS = 3
_REPLY_BYTES = 200_000
_CALL = '<tool_call>{"name": "read_file", "arguments": {"path": "a.py"}}</tool_call>'

_TURNS: dict[str, tuple[str, list[ToolUse]]] = {
    "a few words and a call": ("The first module may hold the cause.", [agent.NEXT_CALL]),
    "a call with an id that no message supplies": ("", [("read_ticket", {"path": "a", "id": "TK-48213"})]),
    "a call that an earlier step made": ("", [("read_file", {"path": "src/module_40.py"})]),
    "a closing answer": (
        "I updated src/module_3.py, where the limit was read before it was set, and ran the tests. All 212 pass now. "
        "Ticket TK-1042 describes the same fault, so it can probably be closed.",
        [],
    ),
}


def _repeated(unit: str) -> Callable[[int], str]:
    return lambda size: unit * (size // len(unit))


def _numbered(unit: str, opening: str = "") -> Callable[[int], str]:
    """No two parts are alike, so none can be passed over as seen. Numbers of one width meet the same rules."""

    def write(size: int) -> str:
        parts = (unit.replace("#", str(10_000 + number * 2)) for number in range(size // len(unit)))
        return (opening + "".join(parts)).encode()[:size].decode(errors="ignore")

    return write


_REPLIES = {
    "`<tool_call>`, repeated": _repeated("<tool_call>"),
    "`!`, repeated": _repeated("!"),
    "`<`, repeated": _repeated("<"),
    '`{"a":`, repeated': _repeated('{"a":'),
    "Fences": _repeated("```\n"),
    "One call as text, repeated": _repeated(_CALL),
    "Examples of calls": _numbered(f"For example, in case # {_CALL}\n"),
    "Cut JSON": _numbered('{"id": #, "s": "a b"}, ', "["),
    "Cut JSON in single quotes": _numbered("{'id': #, 's': 'a b'}, ", "["),
    "Cut list of numbers": _numbered("#,", "["),
    "Short sentences": _numbered("Row # is w#. "),
    "Near declines": _numbered("I can see # but I do not think we will. "),
    "Turns of a dialogue": _numbered("Is it #?\nUser: #\nName: #\n"),
    "Chinese": _numbered("第#行的内容已经检查过了，我们不需要修改。"),
}


def run() -> bool:
    recogniser.prepare()
    tune_collector()
    work = agent.request("openai", 220_000)
    turns = [(name, 1000 * _seconds(partial(_examine, work, *turn), 51)) for name, turn in _TURNS.items()]
    table.show("The checks on an agent's request of 220 KB", ("reply", "CPU ms"), turns)

    plain = {"messages": [{"role": "user", "content": "Go on."}]}
    requests = plain, {**plain, "tools": work["tools"]}, {**plain, "response_format": {"type": "json_object"}}
    rows = []
    for name, write in _REPLIES.items():
        small, large = write(_REPLY_BYTES // 10), write(_REPLY_BYTES)
        worst = max(requests, key=lambda request: _seconds(partial(_gate, request, large), 1))
        rows.append((name, *scaling.compare(partial(_gate, worst, small), partial(_gate, worst, large))))
    title = "Replies of 200 KB, to whichever costs most of a request for text, tools or JSON"
    table.show(title, ("reply", "CPU ms", "× a tenth's", "MB", "× a tenth's"), rows)
    is_cheap = all(milliseconds < _MOST_MS for _, milliseconds in turns)
    return is_cheap and all(max(time, memory) <= scaling.MOST for _, _, time, _, memory in rows)


def _seconds(work: scaling.Work, runs: int) -> float:
    return median(scaling.seconds(work) for _ in range(runs))


def _examine(request: Json, text: str, uses: list[ToolUse]) -> bool:
    choice = APIS["openai"].reply(request, text, uses)["choices"][0]
    return bool(defects(check(mend(Subject(Conversation(request), choice)).subject)))


def _gate(request: Json, text: str) -> None:
    if _examine(request, text, []) and not recogniser.is_decline(text):
        recogniser.is_wholly_data(text)
