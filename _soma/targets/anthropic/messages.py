"""Chat turns as Anthropic's messages. Only thinking that carries a signature is ever sent as thinking."""

import base64
import hashlib
import re
from collections import Counter

from _soma.completion import Json, is_text, member, objects
from _soma.targets.anthropic.layout import arranged
from _soma.targets.chat_turns import EarlierCall, Media, Part, Text, Turn, append_turn, inexpressible
from _soma.thinking import is_signed_block

PROTOCOL = "Anthropic"

_NOT_IN_IDS = re.compile(r"[^a-zA-Z0-9_-]")


class _CallIds:
    """Makes other servers' call ids unique and legal. Each depends only on earlier turns, so caches stay warm."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._latest: dict[str, str] = {}

    def for_call(self, given: str) -> str:
        self._uses[given] += 1
        legal = _NOT_IN_IDS.sub("_", given)
        if legal != given or self._uses[given] > 1:
            legal += "_" + hashlib.sha256(ascii((given, self._uses[given])).encode()).hexdigest()[:12]
        self._latest[given] = legal
        return legal

    def for_result(self, turn: Turn) -> str:
        if turn.call_id not in self._latest:
            raise turn.orphaned()
        return self._latest[turn.call_id]

    def renamed(self, block: Json) -> Json:
        """Gives a native block its legal id. Any other fault in it is left for the server to report."""
        if block.get("type") == "tool_use":
            return {**block, "id": self.for_call(str(block.get("id")))}
        if block.get("type") == "tool_result" and (legal := self._latest.get(str(block.get("tool_use_id")))):
            return {**block, "tool_use_id": legal}
        return block


def with_legal_ids(messages: list[Json]) -> list[Json]:
    """Makes the call ids of a native request legal, since some may come from a fallback of another protocol."""
    ids = _CallIds()
    return [
        {**message, "content": [*map(ids.renamed, message["content"])]} if objects(message["content"]) else message
        for message in messages
    ]


def native_messages(turns: list[Turn], has_system_role: bool = True) -> list[Json]:
    """Translates the turns. A late system message stays in place: moving it voids the cache and signatures."""
    messages: list[Json] = []
    instructions: list[Json] = []
    ids = _CallIds()
    for turn in turns:
        if turn.role == "system":
            instructions += _blocks(turn.parts)
        elif turn.role != "assistant":
            blocks = [_result(turn, ids)] if turn.role == "tool" else _blocks(turn.parts)
            append_turn(messages, "user", "content", blocks)
        elif blocks := _assistant_blocks(turn, ids):
            _instruct(messages, instructions, has_system_role)
            append_turn(messages, "assistant", "content", blocks)
            instructions = []
    _instruct(messages, instructions, has_system_role)
    for message in messages:
        # Results must open their message.
        message["content"].sort(key=lambda block: block.get("type") != "tool_result")
    return messages


def _instruct(messages: list[Json], blocks: list[Json], has_system_role: bool) -> None:
    """Adds late instructions: as a system message if that may follow here, or else tagged in a user's turn."""
    if has_system_role and messages and messages[-1]["role"] == "user":
        append_turn(messages, "system", "content", blocks)
    else:
        tagged = [{**block, "text": f"<system>{block['text']}</system>"} for block in blocks]
        append_turn(messages, "user", "content", tagged)


def text_block(text: Text) -> Json:
    return {"type": "text", "text": text.text, **cache_control(text.given)}


def cache_control(given: Json) -> Json:
    return {"cache_control": given["cache_control"]} if given.get("cache_control") else {}


def _assistant_blocks(turn: Turn, ids: _CallIds) -> list[Json]:
    thinking = [block for block in objects(turn.given.get("thinking_blocks")) if is_signed_block(block)]
    uses = [_tool_use(call, ids) for call in turn.calls]
    layout = objects(member(turn.given, "extra_content", "anthropic", "layout"))
    return arranged(layout, thinking, turn.text, uses) or [*thinking, *_blocks(turn.parts), *uses]


def _tool_use(call: EarlierCall, ids: _CallIds) -> Json:
    block = {"type": "tool_use", "id": ids.for_call(call.id), "name": call.name, "input": call.arguments}
    return block | cache_control(call.given)


def _result(turn: Turn, ids: _CallIds) -> Json:
    block = {"type": "tool_result", "tool_use_id": ids.for_result(turn), **cache_control(turn.given)}
    if content := _blocks(turn.parts):
        block["content"] = turn.text if isinstance(turn.given.get("content"), str) else content
    if turn.given.get("is_error") is True:
        block["is_error"] = True
    return block


def _blocks(parts: list[Part]) -> list[Json]:
    """Translates parts, less any blank text, which the protocol rejects."""
    kept = (part for part in parts if isinstance(part, Media) or is_text(part.text))
    return [text_block(part) if isinstance(part, Text) else _media_block(part) for part in kept]


def _media_block(media: Media) -> Json:
    if media.kind in ("audio", "video"):
        raise inexpressible(media.where, PROTOCOL, media.given["type"])
    is_image = media.kind == "image" or media.mime_type.startswith("image/")
    block = {"type": "image" if is_image else "document", "source": _source(media, is_image)}
    if media.filename and not is_image:
        block["title"] = media.filename
    return block | cache_control(media.given)


def _source(media: Media, is_image: bool) -> Json:
    if media.file_id:
        return {"type": "file", "file_id": media.file_id}
    if media.url:
        return {"type": "url", "url": media.url}
    if is_image or media.mime_type in ("application/pdf", ""):
        media_type = media.mime_type or ("image/jpeg" if is_image else "application/pdf")
        return {"type": "base64", "media_type": media_type, "data": media.data}
    try:
        return {"type": "text", "media_type": "text/plain", "data": base64.b64decode(media.data).decode()}
    except ValueError:
        raise inexpressible(media.where, PROTOCOL, "a file that is not a PDF, an image or UTF-8 text") from None
