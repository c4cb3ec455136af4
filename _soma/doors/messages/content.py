"""Turns the turns of a Messages request into chat messages, and notes each block that chat cannot express.

Such a block is no error here, since an Anthropic target gets the request as it was written. Its place in the chat form
is marked, so that a judge knows that there was more than it sees.
"""

import itertools

from _soma.completion import Json, member, text_of
from _soma.doors import carry
from _soma.doors.chat_messages import ChatMessages, assistant_message, function_call, text_part
from _soma.thinking import THINKING_TYPES
from _soma.wire.fields import Fields
from _soma.wire.strict_json import readable

TOOL_CHANGES = ("tool_addition", "tool_removal")


def is_unsigned_thinking(block: object) -> bool:
    """Whether a block holds reasoning that no Anthropic server signed."""
    signature = member(block, "signature") or carry.PREFIX
    return member(block, "type") == "thinking" and str(signature).startswith(carry.PREFIX)


def blocks_of(owner: Fields, name: str = "content") -> list[Fields]:
    """The blocks of a content, each checked to have a `type`. A string is one text block."""
    content = owner.get(name, str, list)
    if isinstance(content, str):
        return [Fields(text_part(content))]
    blocks = list(owner.each(name))
    for block in blocks:
        block.need("type", str)
    return blocks


def marker_of(owner: Fields) -> Json:
    return {"cache_control": owner.value["cache_control"]} if owner.value.get("cache_control") else {}


class Turns:
    def __init__(self, request: Fields, keeps_markers: bool = False) -> None:
        self.untranslatable: list[str] = []
        self.blocks: list[Fields] = []
        """The blocks of all the messages."""
        self._keeps_markers = keeps_markers
        self._conversation = ChatMessages(keeps_parts=keeps_markers)
        self._conversation.instruct([part for part in self._content(request, "system") if part != text_part("")])
        for role, messages in itertools.groupby(request.each("messages"), _role):
            self._add(role, [blocks_of(message) for message in messages])
        self.messages, self.marks = self._conversation.messages(), self._conversation.marks

    def _add(self, role: str, contents: list[list[Fields]]) -> None:
        """Adds a run of messages of one role. An assistant's are one turn, so that results follow all its calls."""
        all_blocks = list(itertools.chain.from_iterable(contents))
        self.blocks += all_blocks
        if role == "assistant":
            self._add_assistant(contents, all_blocks)
            return
        for blocks in contents:
            if role == "user":
                self._add_user(blocks)
            else:
                self._conversation.instruct(self._parts(blocks))

    def _add_user(self, blocks: list[Fields]) -> None:
        results = _of_type(blocks, "tool_result")
        for block in results:
            is_error = block.value.get("status") == "failed" or block.get("is_error", bool)
            failure = [self._conversation.failure_remark()] if is_error else []
            parts = self._marked(failure + self._content(block), block)
            self._conversation.result(block.need("tool_use_id", str), parts, is_error)
        if len(results) < len(blocks) and (parts := self._parts(_other_than(blocks, "tool_result"))):
            self._conversation.user(parts)

    def _add_assistant(self, contents: list[list[Fields]], blocks: list[Fields]) -> None:
        calls = [
            function_call(block.need("id", str), block.need("name", str), readable(block.need("input", dict)))
            for block in _of_type(blocks, "tool_use")
        ]
        text = "\n\n".join(filter(None, map(self._spoken, contents)))
        if not (text or calls):
            return
        thoughts = _of_type(blocks, *THINKING_TYPES)
        reasoning = "".join(block.get("thinking", str) or "" for block in thoughts)
        tokens = [block.value.get("signature") for block in thoughts if is_unsigned_thinking(block.value)]
        token = next(filter(carry.holds_anything, reversed(tokens)), None)  # a live reply's comes after its text
        message = carry.rejoin(assistant_message(text, calls), reasoning, token)
        if signed := [block.value for block in thoughts if not is_unsigned_thinking(block.value)]:
            message["thinking_blocks"] = signed
        if self._keeps_markers and text and (marked := [block for block in blocks if marker_of(block)]):
            message["content"] = self._marked([text_part(text)], marked[-1])
        self._conversation.assistant(message)

    def _spoken(self, blocks: list[Fields]) -> str:
        spoken = _other_than(blocks, "tool_use", *THINKING_TYPES)
        return "".join([(_text(one) if one.value["type"] == "text" else self._omitted(one))["text"] for one in spoken])

    def _content(self, owner: Fields, name: str = "content") -> list[Json]:
        content = owner.value.get(name)
        return [text_part(content)] if isinstance(content, str) else self._parts(blocks_of(owner, name))

    def _parts(self, blocks: list[Fields]) -> list[Json]:
        shown = _other_than(blocks, *TOOL_CHANGES)
        return [part for block in shown for part in self._marked(self._translated(block), block)]

    def _marked(self, parts: list[Json], block: Fields) -> list[Json]:
        """Puts a block's cache marker on the last of the parts that it became."""
        return [*parts[:-1], parts[-1] | marker_of(block)] if self._keeps_markers and parts else parts

    def _translated(self, block: Fields) -> list[Json]:
        kind = block.value["type"]
        if member(block.value, "citations", "enabled"):
            self.untranslatable.append(block.path_of("citations"))
        if kind == "text":
            return [_text(block)]
        if kind == "image" and (url := _url(block.child("source"))):
            return [{"type": "image_url", "image_url": {"url": url}}]
        if kind == "document":
            return self._document(block)
        if kind == "search_result":
            return [*_captions(block, "title", "source"), text_part(text_of(block.need("content", list)))]
        if kind == "tool_reference":
            return [text_part(f"Now available: {block.need('tool_name', str)}.")]
        return [self._omitted(block)]

    def _document(self, block: Fields) -> list[Json]:
        source, captions = block.child("source"), _captions(block, "title", "context")
        kind = source.need("type", str)
        if kind == "text":
            return [*captions, text_part(source.need("data", str))]
        if kind == "content":
            return [*captions, *self._content(source)]
        if kind == "base64":
            return [*captions, {"type": "file", "file": {"filename": "document.pdf", "file_data": _url(source)}}]
        return [self._omitted(block)]

    def _omitted(self, block: Fields) -> Json:
        self.untranslatable.append(block.path)
        return self._conversation.omission(f"A `{block.value['type']}` block")


def _role(message: Fields) -> str:
    role: str = message.need("role", str)
    if role not in ("user", "assistant", "system"):
        raise message.invalid("role", "must be `user`, `assistant` or `system`")
    message.need("content", str, list)
    return role


def _of_type(blocks: list[Fields], *kinds: str) -> list[Fields]:
    return [block for block in blocks if block.value["type"] in kinds]


def _other_than(blocks: list[Fields], *kinds: str) -> list[Fields]:
    return [block for block in blocks if block.value["type"] not in kinds]


def _text(block: Fields) -> Json:
    return text_part(block.need("text", str))


def _captions(block: Fields, *names: str) -> list[Json]:
    return [text_part(text) for name in names if (text := block.get(name, str))]


def _url(source: Fields) -> str | None:
    kind = source.need("type", str)
    if kind == "base64":
        return f"data:{source.need('media_type', str)};base64,{source.need('data', str)}"
    return str(source.need("url", str)) if kind == "url" else None
