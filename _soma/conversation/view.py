"""The conversation in a request. Each fact is worked out when it is first asked for, once, and in linear time."""

import re
from collections.abc import Iterator
from copy import deepcopy

from _soma import task
from _soma.completion import Json, Marks, objects
from _soma.conversation.blocks import Syntax
from _soma.conversation.calls import Call
from _soma.conversation.demand import Demand
from _soma.conversation.evidence import Evidence
from _soma.conversation.steps import Step
from _soma.conversation.tools import Tool
from _soma.conversation.turns import Turn
from _soma.language.text import ends_of, sentences
from _soma.lazy import cached_property

_CAPTION = re.compile(r"[^\n]{0,80}:|[^\n?]{0,60}\btool\b[^\n?]{0,40}")
_NO_MARKS = Marks()


class Conversation:
    def __init__(self, request: Json, marks: Marks = _NO_MARKS) -> None:
        """`request` is in OpenAI's chat shape, and is never changed."""
        self._request = request
        self._marks = marks
        self.demand = Demand.of(request)

    @cached_property
    def turns(self) -> list[Turn]:
        return [Turn(message, position, self._marks) for position, message in enumerate(self._request["messages"])]

    @cached_property
    def instructions(self) -> list[str]:
        """The system and developer messages."""
        return self.texts_by("system")

    @cached_property
    def user_turns(self) -> list[Turn]:
        """The turns in which the user wrote something. A reminder or an attachment beside a result is not one."""
        return [turn for turn in self.turns if turn.role == "user" and turn.words and not self._is_attachment(turn)]

    @property
    def instructions_and_requests(self) -> list[str]:
        return [*self.instructions, *(turn.words for turn in self.user_turns)]

    @cached_property
    def question(self) -> str:
        """What the user wrote last. Of a long message, its two ends."""
        return ends_of(self.user_turns[-1].words) if self.user_turns else ""

    @cached_property
    def question_sentences(self) -> list[str]:
        return sentences(self.question)

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """The tools that the client has declared by name."""
        hints = self._marks.read_only
        return {name: Tool(name, tool, hints.get(name)) for name, tool in task.declared_tools(self._request).items()}

    @cached_property
    def can_work(self) -> bool:
        """Whether a tool runs commands or writes files."""
        return any(tool.effect == "general" or tool.writes_files for tool in self.tools.values())

    def tool(self, name: str) -> Tool:
        """A tool that is not declared, or no longer, is known by its name alone."""
        return self.tools.get(name) or Tool(name)

    @cached_property
    def steps(self) -> list[Step]:
        return list(self._steps())

    @cached_property
    def latest_steps(self) -> list[Step]:
        """The steps since the user last wrote."""
        return [step for step in self.steps if step.after_question]

    @property
    def last_calls(self) -> list[Call]:
        """The calls of the model's last turn."""
        return next((turn.calls for turn in reversed(self.turns) if turn.role == "assistant"), [])

    @cached_property
    def evidence(self) -> Evidence:
        """All that the model was shown, apart from what it wrote itself."""
        return Evidence([turn.text for turn in self.turns if turn.role != "assistant"])

    @cached_property
    def own_words(self) -> Evidence:
        """All that the model wrote in earlier turns, with the arguments of its calls."""
        own = (turn for turn in self.turns if turn.role == "assistant")
        return Evidence([text for turn in own for text in (turn.text, *(call.text for call in turn.calls))])

    @cached_property
    def syntax(self) -> Syntax:
        """The blocks that the instructions set up. A model that has no system role gets them from the user."""
        opening = self.texts_by("user")[:1]
        return Syntax(self.instructions or opening, has_native_tools=self.offers_tools, opening=opening)

    @property
    def offers_tools(self) -> bool:
        return bool(objects(self._request.get("tools")))

    @cached_property
    def has_server_tools(self) -> bool:
        """Whether the server may run a tool itself."""
        return task.has_server_tools(self._request)

    @cached_property
    def has_hidden(self) -> bool:
        """Whether the model did or read things that this view lacks, such as a server's own tools."""
        return self.has_server_tools or self._marks.has_hidden or any(turn.server_output for turn in self.turns)

    @cached_property
    def has_media(self) -> bool:
        return any(turn.media for turn in self.turns)

    def texts_by(self, *roles: str) -> list[str]:
        return [turn.text for turn in self.turns if turn.role in roles]

    def mentions(self, text: str) -> bool:
        """Whether anyone but the model has written exactly this."""
        return any(text in turn.text for turn in self.turns if turn.role != "assistant")

    def copy_of_request(self) -> Json:
        """A copy that a user's own check may change freely."""
        return deepcopy(self._request)

    def _is_attachment(self, turn: Turn) -> bool:
        """Whether a user turn only carries a tool's image, which a chat client cannot send in the result itself."""
        follows_result = turn.position and self.turns[turn.position - 1].role == "tool"
        return bool(follows_result and turn.media and _CAPTION.fullmatch(turn.words))

    def _steps(self) -> Iterator[Step]:
        asked_at = self.user_turns[-1].position if self.user_turns else -1
        calls: list[Call] = []
        number = 0
        for turn in self.turns:
            if turn.role == "assistant":
                calls = turn.calls[::-1]
            elif turn.role == "tool":
                call = _answered(calls, turn)
                flag = self._marks.error_flags.get(number, turn.error_flag)
                yield Step(self.tool(call.name), call, turn, flag, turn.position > asked_at)
                number += 1


def _answered(waiting: list[Call], result: Turn) -> Call:
    """Takes the call that a result answers out of a list that is in reverse order. Results mostly come in order."""
    for at in range(len(waiting) - 1, max(len(waiting) - 100, -1), -1):
        if waiting[at].written.get("id") == result.call_id:
            return waiting.pop(at)
    return waiting.pop() if waiting else Call({"function": {"name": result.name}})
