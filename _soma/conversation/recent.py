"""An agent's latest steps, in a form in which two rounds of a loop compare equal."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from _soma.conversation.blocks import Block, blocks_in
from _soma.conversation.calls import Call
from _soma.conversation.steps import Step
from _soma.conversation.tools import Tool
from _soma.conversation.turns import Turn
from _soma.conversation.view import Conversation
from _soma.language.english import requests, runs

STEPS_BACK = 40

_VOLATILE = re.compile(
    r"\d(?:\d{3}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*+|\d?:\d\d:\d\d[\d.,]*+|(?<=0)x[0-9a-f]{6,}+"
    r"|(?<!\w\d)[\d.]{0,20}+(?:m[\d.]++)? ?(?:[mµn]?s|secs?|seconds?)\b)"
    r"|(?:[Dd]uration|[Ee]lapsed|[Tt]ime|pid|PID)\w{0,9}+\"?[:= ] ?\"?\d[\w.]*+|/tmp/tmp\w++|Chunk ID: \w++"
)
"""Clock times, durations, addresses and process ids, which differ between two runs that are otherwise the same."""
_MOST_SEARCHED = 50_000
_AS_TEXT = Tool("shell")


@dataclass(frozen=True)
class Round:
    """A step, and what it is compared by."""

    step: Step
    call: object
    result: str

    @property
    def trace(self) -> tuple[object, str]:
        return self.call, self.result


def key_of(tool: Tool, call: Call) -> object:
    """Equal for two calls that do the same. A command's description may be worded afresh each time."""
    arguments = call.arguments.value
    if tool.effect != "general" or not isinstance(arguments, dict) or runs.ASIDES.isdisjoint(arguments):
        return call.identity
    return call.name, json.dumps({key: arguments[key] for key in arguments.keys() - runs.ASIDES}, sort_keys=True)


def rounds_of(steps: list[Step]) -> list[Round]:
    """The steps as rounds. A result that the client has cleared counts as what the same call gave next."""
    rounds: list[Round] = []
    given: dict[object, list[str]] = {}
    for step in reversed(steps):
        key = key_of(step.tool, step.call)
        later = given.setdefault(key, [])
        twins = (result for result in later[:-4:-1] if step.is_cleared or _is_same(result, step.result))
        later.append(next(twins, step.result))
        rounds.append(Round(step, key, later[-1]))
    return rounds[::-1]


def as_shell_call(text: str, blocks: list[Block]) -> Call | None:
    """The action blocks of a text, as one call to a shell."""
    actions = [text[block.start : block.end].strip() for block in blocks if block.is_action]
    function = {"name": _AS_TEXT.name, "arguments": json.dumps({"command": "\n".join(actions)})}
    return Call({"type": "function", "function": function}) if actions else None


def written_steps(conversation: Conversation) -> list[Step]:
    """The steps of a client that reads actions from the text, and gives each result in the next user turn."""
    turns = conversation.turns[-2 * STEPS_BACK :]
    pairs = (pair for pair in pairwise(turns) if (pair[0].role, pair[1].role) == ("assistant", "user"))
    made = ((as_shell_call(own.text, blocks_in(own.text, conversation.syntax)), result) for own, result in pairs)
    return [Step(_AS_TEXT, call, result, None, after_question=True) for call, result in made if call]


def latest_request(conversation: Conversation) -> Turn | None:
    """The user's last turn that asks for something, and does not just prod the model to go on."""
    turns = conversation.user_turns
    return next((turn for turn in reversed(turns[1:]) if not _is_prod(conversation, turn)), turns[0] if turns else None)


def _is_prod(conversation: Conversation, turn: Turn) -> bool:
    """Whether a turn only says "continue", or is a reminder that a harness puts after each result."""
    if requests.FOR_IT_AGAIN.search(turn.words[:300]) and len(turn.words) < 100:
        return False
    if runs.TO_GO_ON.match(turn.words):
        return True
    opening = turn.words[:20]
    is_routine = any(other.words.startswith(opening) for other in conversation.user_turns[-4:] if other is not turn)
    return is_routine and conversation.turns[turn.position - 1].role == "tool"


def _is_same(one: str, other: str) -> bool:
    """Whether two results differ in nothing but what is volatile. Only those of about one length are searched."""
    if one == other or abs(len(one) - len(other)) > 20 + len(one) // 100 or len(one) > _MOST_SEARCHED:
        return one == other
    lines = zip_longest(one.split("\n"), other.split("\n"), fillvalue="")
    return all(left == right or _VOLATILE.sub("#", left) == _VOLATILE.sub("#", right) for left, right in lines)
