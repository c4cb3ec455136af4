"""A message as Messages events, in Anthropic's order. A kind of block that has no deltas starts whole."""

from collections.abc import Iterator

from _soma.completion import Json, objects, text_of, without
from _soma.doors.blocks import BlockWriter, Step, Words
from _soma.wire.strict_json import readable

_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use")
_IN_DELTA = ("stop_reason", "stop_sequence", "stop_details", "container")
_BESIDE_DELTA = ("usage", "context_management")
# SDKs build their final message from `message_start`, and take only the members that they know from `message_delta`.
_AT_BOTH_ENDS = ("cost", "soma")


class MessageWriter(BlockWriter):
    text_type = "text"
    protocol = "anthropic"

    def __init__(self) -> None:
        super().__init__()
        self.arguments: dict[str, str] = {}
        """Each call's arguments as the target wrote them, by id, so that their spelling and a cut survive."""
        self._has_started = False

    def start(self, message: Json) -> Iterator[Json]:
        if not self._has_started:
            self._has_started = True
            opened = {**without(message, *_IN_DELTA, *_BESIDE_DELTA), "stop_reason": None, "stop_sequence": None}
            usage = {**message["usage"], "output_tokens": 0}
            yield {"type": "message_start", "message": {**opened, "content": [], "usage": usage}}

    def finish(self, message: Json, size: int) -> Iterator[Json]:
        yield from self.start(message)
        yield from self.rest(message["content"], size)
        beside = _only(message, _BESIDE_DELTA + _AT_BOTH_ENDS)
        yield {"type": "message_delta", "delta": _only(message, _IN_DELTA), **beside}
        yield {"type": "message_stop"}

    def holders(self, block: Json) -> list[tuple[Json, str]]:
        return [(block, block["type"])] if block["type"] in ("text", "thinking") else []

    def is_call(self, block: Json) -> bool:
        return bool(block["type"] == "tool_use")

    def steps(self, index: int, block: Json) -> Iterator[Step]:
        def delta(kind: str, **members: object) -> Json:
            return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **members}}

        def words(kind: str, field: str, text: object) -> Words:
            return Words(text_of(text), lambda piece: delta(kind, **{field: piece}), is_live=kind != "input_json_delta")

        kind, start = block["type"], block
        filling: list[Step] = []
        if kind == "text":
            said = words("text_delta", "text", block.get("text"))
            cited = [delta("citations_delta", citation=citation) for citation in objects(block.get("citations"))]
            start = {**block, "text": "", **({"citations": []} if cited else {})}
            filling = [said, *cited] if self.is_live else [*cited, said]  # more may come while the text is open
        elif kind == "thinking":
            signed = [delta("signature_delta", signature=block["signature"])] if block.get("signature") else []
            start = {**block, "thinking": "", "signature": ""}
            filling = [words("thinking_delta", "thinking", block.get("thinking")), *signed]
        elif kind in _CALL_TYPES:
            text = self.arguments.get(str(block.get("id")), readable(block.get("input") or {}))
            start, filling = {**block, "input": {}}, [words("input_json_delta", "partial_json", text)]
        elif kind == "compaction":
            summary = _only(block, ("content", "encrypted_content"))
            start, filling = {**block, **dict.fromkeys(summary)}, [delta("compaction_delta", **summary)]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from filling
        yield {"type": "content_block_stop", "index": index}


def _only(members: Json, names: tuple[str, ...]) -> Json:
    return {name: members[name] for name in names if name in members}
