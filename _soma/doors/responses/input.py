"""Turns Responses input items into chat messages.

The reasoning, message and calls that one response put out are separate items, and are joined into one assistant turn
again. Reasoning is never an error and never a turn: with no message or call to join, it is left out. What only a
Responses target can take is noted as a gap, and its place is marked, so that the checks know that there was more.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from _soma.completion import Json, Marks, text_of
from _soma.doors import carry
from _soma.doors.chat_messages import ChatMessages, assistant_message, text_part
from _soma.doors.responses.tools import CALL_TYPES, NEEDS_RESPONSES, Toolbox, chat_call
from _soma.errors import SomaError
from _soma.wire.fields import Fields, present

_RESULT_TYPES = ("function_call_output", "custom_tool_call_output")
_TEXT_TYPES = ("input_text", "output_text", "text")


@dataclass
class _AssistantItems:
    thoughts: list[str] = field(default_factory=list)
    token: object = None
    texts: list[str] = field(default_factory=list)
    calls: list[Json] = field(default_factory=list)
    hosted: list[Json] = field(default_factory=list)


def chat_messages(
    instructions: str | None, items: Iterable[Fields], toolbox: Toolbox, gaps: list[SomaError], marks: Marks
) -> list[Json]:
    """Turns the items into chat messages, and adds any tools that they declare to the toolbox."""
    reader = _ItemReader(toolbox, gaps, marks)
    if instructions:
        reader.conversation.instruct([text_part(instructions)])
    for item in items:
        reader.add(item)
    reader.end_turn()
    return reader.conversation.messages()


def item_type(item: Fields) -> str:
    """An item's type. A message may leave it out, and so may a reference, which has only an id."""
    implied = "item_reference" if "id" in item.value and "role" not in item.value else "message"
    return str(item.get("type", str) or implied)


class _ItemReader:
    def __init__(self, toolbox: Toolbox, gaps: list[SomaError], marks: Marks) -> None:
        self._gaps = gaps
        self.conversation = ChatMessages(marks)
        self._toolbox = toolbox
        self._turn = _AssistantItems()

    def add(self, item: Fields) -> None:
        kind = item_type(item)
        if kind == "message":
            self._add_message(item)
        elif kind == "reasoning":
            self._add_reasoning(item.value)
        elif kind.startswith("tool_search_") and item.value.get("execution") == "server":
            self._toolbox.declare(item)
            self._add_hosted(item, kind)
        elif kind in CALL_TYPES.values():
            self._turn.calls.append(chat_call(item))
        elif kind in _RESULT_TYPES:
            self._add_result(item, self._parts(item, "output"))
        elif kind == "tool_search_output":
            self._toolbox.declare(item)
            names = ", ".join(str(tool.value.get("name")) for tool in item.each("tools"))
            self._add_result(item, [text_part(f"Now available: {names}." if names else "No tool was found.")])
        elif kind == "additional_tools":
            self._toolbox.declare(item)
        else:
            self._add_hosted(item, kind)

    def end_turn(self) -> None:
        turn, self._turn = self._turn, _AssistantItems()
        text = "\n\n".join(filter(None, turn.texts))
        if text or turn.calls or turn.hosted:
            reasoning = "\n\n".join(filter(None, turn.thoughts))
            message = carry.rejoin(assistant_message(text, turn.calls), reasoning, turn.token)
            hosted = {"extra_content": {"responses": {"items": turn.hosted}}} if turn.hosted else {}
            self.conversation.assistant(message | hosted)

    def _add_hosted(self, item: Fields, kind: str) -> None:
        self._gaps.append(item.unsupported("type", f"an item {NEEDS_RESPONSES}"))
        self._turn.hosted.append({**item.value, "type": kind})
        if kind.endswith("_output") and isinstance(item.value.get("call_id"), str):
            self._add_result(item, [self.conversation.omission(f"A `{kind}` item")])

    def _add_message(self, item: Fields) -> None:
        role = item.need("role", str)
        if role not in ("user", "assistant", "system", "developer"):
            raise item.invalid("role", "must be `user`, `assistant`, `system` or `developer`")
        parts = self._parts(item, "content")
        if role == "assistant":
            if any(part["type"] != "text" for part in parts):
                raise item.invalid("content", "may hold only text in an assistant's message")
            self._end_spoken_turn()
            self._turn.texts.append("".join(part["text"] for part in parts))
            return
        self.end_turn()
        if role == "user":
            self.conversation.user(parts)
        else:
            self.conversation.instruct(parts)

    def _add_reasoning(self, item: Json) -> None:
        thought = text_of(item.get("content")) or text_of(item.get("summary"))
        if thought or not carry.holds_anything(item.get("encrypted_content")):  # a live reply's token follows its text
            self._end_spoken_turn()
        self._turn.thoughts.append(thought)
        self._turn.token = item.get("encrypted_content") or self._turn.token

    def _add_result(self, item: Fields, parts: list[Json]) -> None:
        self.end_turn()
        flag = item.value.get("status") == "failed" or item.value.get("is_error")
        parts = [self.conversation.failure_remark(), *parts] if flag is True else parts
        self.conversation.result(item.need("call_id", str), parts, flag if isinstance(flag, bool) else None)

    def _end_spoken_turn(self) -> None:
        """Ends a turn that has only text. One with calls stays open, since its results must follow it."""
        if self._turn.texts and not self._turn.calls:
            self.end_turn()

    def _parts(self, item: Fields, name: str) -> list[Json]:
        content = item.need(name, str, list)
        return [text_part(content)] if isinstance(content, str) else [self._part(part) for part in item.each(name)]

    def _part(self, part: Fields) -> Json:
        kind = part.need("type", str)
        if kind in _TEXT_TYPES:
            return text_part(part.need("text", str))
        if kind == "refusal":
            return text_part(part.need("refusal", str))
        if kind == "input_image" and not part.value.get("file_id"):
            # `auto` is the default, and chat has no `original`.
            detail = {"low": "low", "high": "high", "original": "high"}.get(part.get("detail", str))
            return {"type": "image_url", "image_url": present({"url": part.need("image_url", str), "detail": detail})}
        if kind == "input_file" and (part.value.get("file_data") or part.value.get("file_id")):
            return {"type": "file", "file": part.pick(file_data=str, file_id=str, filename=str)}
        if kind == "input_audio":
            return {"type": kind, kind: part.need(kind, dict)}
        self._gaps.append(_gap(part, kind))
        return {"type": kind}


def _gap(part: Fields, kind: str) -> SomaError:
    if kind == "input_image":
        return part.invalid("file_id", "is not supported for an image by this target: send `image_url`")
    if kind == "input_file":
        return part.invalid("file_data", "or `file_id` is needed for this target: soma does not fetch a `file_url`")
    return part.unsupported("type", f"content {NEEDS_RESPONSES}")
