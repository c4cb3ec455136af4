"""One message of a conversation, and which of its words are really its author's."""

import re

from _soma.completion import Json, Marks, objects, server_output, text_of
from _soma.conversation.calls import Call, calls_in
from _soma.lazy import cached_property

_ROLES = {"developer": "system", "function": "tool"}
_REMINDER = re.compile(
    r"<((?:system|environment|ide)[_-][\w-]{1,30}|[\w-]{0,30}reminder)(?: [^<>\n]{0,200})?>.*?(?:</\1>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
TEXT_PARTS = ("text", "input_text", "output_text", "refusal", "thinking", "reasoning")
_PLAIN = frozenset({"role", "content", "tool_calls", "tool_call_id"})
"""The only members of nearly every turn, which need no closer look."""


class Turn:
    def __init__(self, message: Json, position: int, marks: Marks) -> None:
        role = message.get("role")
        self.role = _ROLES.get(role, role) if isinstance(role, str) else ""
        """`system`, `user`, `assistant` or `tool`, unless the client has a role of its own."""
        self.position = position
        self.text = text_of(message.get("content"))
        """All the text that the model saw."""
        self._message = message
        self._marks = marks

    @cached_property
    def words(self) -> str:
        """The text without what a door or a client's harness has put beside it."""
        text = _REMINDER.sub("", self.text) if "</" in self.text else self.text
        if placeholders := self._marks.placeholders:
            text = "\n".join(line for line in text.split("\n") if line not in placeholders)
        return text.strip()

    @cached_property
    def calls(self) -> list[Call]:
        return calls_in(self._message)

    @property
    def call_id(self) -> object:
        """The id of the call whose result this is."""
        return self._message.get("tool_call_id")

    @property
    def name(self) -> str:
        return text_of(self._message.get("name"))

    @property
    def error_flag(self) -> bool | None:
        """What a chat client has said of a result, if anything."""
        flag = self._message.get("is_error")
        return flag if isinstance(flag, bool) else None

    @property
    def media(self) -> list[Json]:
        """Its images, audio and files."""
        if self._message.keys() <= _PLAIN and not isinstance(self._message.get("content"), list):
            return []
        parts = objects(self._message.get("content"))
        media = [part for part in parts if part.get("type", "text") not in TEXT_PARTS]
        return media + objects([self._message.get("audio")])

    @property
    def server_output(self) -> list[Json]:
        """The calls and results of the server's own tools, in its own shape."""
        if self._message.keys() <= _PLAIN:
            return []
        return objects(self._message.get("server_output")) or server_output(self._message)
