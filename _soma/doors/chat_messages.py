"""Builds chat messages in the form that the most servers accept.

Content that is only text is one string. The instructions that open a conversation are one system message. A turn's
tool results follow it directly and hold only text, so their images come after them in a user message.
"""

from _soma.completion import Json, Marks


class ChatMessages:
    def __init__(self, marks: Marks | None = None, keeps_parts: bool = False) -> None:
        """`keeps_parts` is for cache markers: joining parts would change what an earlier turn has cached."""
        self.marks = marks or Marks()
        self._results = 0
        self._content = _unjoined if keeps_parts else content_of
        self._opening: list[Json] = []
        self._messages: list[Json] = []
        self._waiting: list[Json] = []
        """What was said since the last assistant turn, whose results may still come."""

    def instruct(self, parts: list[Json]) -> None:
        if not (self._messages or self._waiting):
            self._opening += parts
        elif parts:
            self._waiting.append({"role": "system", "content": self._content(parts)})

    def user(self, parts: list[Json]) -> None:
        self._waiting.append({"role": "user", "content": self._content(parts)})

    def assistant(self, message: Json) -> None:
        self._messages += [*self._waiting, message]
        self._waiting = []

    def failure_remark(self) -> Json:
        """The line that opens a result which its client flagged as an error. The chat shape has no such flag."""
        return self.remark("The tool reported an error.")

    def result(self, call_id: str, parts: list[Json], is_error: bool | None = None) -> None:
        if is_error is not None:
            self.marks.error_flags[self._results] = is_error
        self._results += 1
        texts, media = parts, [part for part in parts if part["type"] != "text"]
        if media:
            texts = [part for part in parts if part["type"] == "text"] or [self.remark("The result is attached below.")]
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": self._content(texts)})
        if media:
            self.user([self.remark(f"Attached to the result of tool call {call_id}:"), *media])

    def remark(self, line: str) -> Json:
        """A text part that the door wrote, marked so that no check takes it for the user's words."""
        self.marks.placeholders.add(line)
        return text_part(line)

    def omission(self, what: str) -> Json:
        """A part that stands for something which has no chat form."""
        self.marks.has_hidden = True
        return self.remark(f"[{what} is not shown here.]")

    def messages(self) -> list[Json]:
        opening = [{"role": "system", "content": self._content(self._opening)}] if self._opening else []
        return [*opening, *self._messages, *self._waiting]


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def function_call(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def assistant_message(text: str, calls: list[Json]) -> Json:
    if calls:
        return {"role": "assistant", "content": text or None, "tool_calls": calls}
    return {"role": "assistant", "content": text}


def content_of(parts: list[Json]) -> str | list[Json]:
    texts = [part["text"] for part in parts if part["type"] == "text"]
    return "\n\n".join(texts) if len(texts) == len(parts) else parts


def _unjoined(parts: list[Json]) -> str | list[Json]:
    return parts if len(parts) > 1 or any("cache_control" in part for part in parts) else content_of(parts)
