"""Reads an Anthropic reply into its native message, and decides whether it is whole.

A stream is whole at `message_stop`, after `message_start` and `message_delta`; only a ping or `[DONE]` may trail it.
A JSON body is read as a `message_start` that already holds everything.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from _soma.completion import Json, Native, without
from _soma.errors import SomaError, StreamError
from _soma.targets.anthropic.reply import completion_of
from _soma.targets.base import Assembler, Reading, join_text
from _soma.targets.envelope import FINAL_REASONS, arguments_text, finish_reason
from _soma.wire import strict_json

_CHANNELS = {"text": "content", "thinking": "reasoning_content"}
# For each kind of delta: the member that is joined, and the type of block that it belongs in.
_JOINED = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("signature", "thinking"),
}


class _Block:
    def __init__(self, start: Json, call: int | None) -> None:
        self.members = dict(start)
        self.call = call
        """Its position among the client's tool calls, if it is one."""
        self.texts: dict[str, list[str]] = {}
        self.json: list[str] = []
        self.is_open = True

    def native(self) -> Json:
        return {**self.members, **{name: join_text(fragments) for name, fragments in self.texts.items()}}


class MessageAssembler(Assembler):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._message: Json = {}
        self._usage: Json = {}
        self._blocks: dict[int, _Block] = {}
        self._calls = 0
        self._started = False
        self._concluded = False

    def on_event(self, name: str, event: Json) -> None:
        kind = self.typed(event.get("type"), str, "an event's type") or name
        if kind == "error":
            raise StreamError(event)
        if event.get("cost") is not None:
            self._message["cost"] = event["cost"]
        if kind == "ping":
            return
        if self.ended:
            raise self.fault("data came after message_stop")
        if kind == "message_start":
            self._start(self.typed(event.get("message"), dict, "`message`"))
        elif kind.startswith(("content_block_", "message_")):
            self._continue(kind, event)
            if self._concluded:
                is_closed = not any(block.is_open for block in self._blocks.values())
                self.track_finish(is_closed and bool(self._message.get("stop_reason")), kind.startswith("content_"))

    def on_done(self) -> None:
        if not self.ended:
            raise self.fault("[DONE] came before message_stop")

    def on_end(self) -> Json:
        if not self.ended:
            raise self.fault("it ended without message_stop")
        if not self._concluded:
            raise self.fault("message_stop came without a message_delta, so the reply may be cut")
        return self._sealed()

    def on_body(self, body: Any) -> Json:
        if self.typed(body, dict, "the body").get("content") is None and not body.get("stop_reason"):
            raise self.fault("it is not a message")
        self._start(body)
        self._close_all()
        return self._sealed()

    def partial(self) -> Json:
        return self._completion([block.native() for block in self._blocks.values()])

    def partial_native(self) -> Native:
        def so_far(block: _Block) -> Json:
            with suppress(SomaError):
                return self._with_input(block)
            return block.native()

        return Native("anthropic", self._reply([so_far(block) for block in self._blocks.values()]))

    def _start(self, message: Json) -> None:
        if self._started:
            raise self.fault("message_start came twice")
        self._started = True
        self._merge(without(message, "content", "usage"), message.get("usage"))
        for index, block in enumerate(self.typed(message.get("content"), list, "`content`")):
            self._open(index, block)

    def _continue(self, kind: str, event: Json) -> None:
        if not self._started:
            raise self.fault("an event came before message_start")
        if kind == "content_block_start":
            self._open(self.typed(event.get("index"), int, "a block's index"), event.get("content_block"))
        elif kind == "content_block_delta":
            self._extend(self._block_of(event), self.typed(event.get("delta"), dict, "`delta`"))
        elif kind == "content_block_stop":
            self._close(self._block_of(event))
        elif kind == "message_delta":
            members = without(event, "type", "delta", "usage") | self.typed(event.get("delta"), dict, "`delta`")
            self._merge(members, event.get("usage"))
            self._concluded = True
        elif kind == "message_stop":
            self._merge(without(event, "type", "usage"), event.get("usage"))
            self._close_all()
            self.ended = True

    def _merge(self, members: Json, usage: Any) -> None:
        _update(self._usage, self.typed(usage, dict, "`usage`"))
        if word := self.typed(members.get("stop_reason"), str, "`stop_reason`"):
            finish_reason(word)
            self._concluded = True
        is_settled = self._reason() in FINAL_REASONS
        _update(self._message, without(members, "stop_reason") if is_settled else members)

    def _reason(self) -> str | None:
        return finish_reason(self._message.get("stop_reason") or "")

    def _block_of(self, event: Json) -> _Block:
        block = self._blocks.get(self.typed(event.get("index"), int, "a block's index"))
        if block is None:
            raise self.fault("an event belongs to a block that never started")
        return block

    def _open(self, index: int, start: Any) -> None:
        kind = self.typed(self.typed(start, dict, "a block").get("type"), str, "a block's type")
        if not kind or index in self._blocks:
            raise self.fault("a block started twice" if kind else "a block has no type")
        self.typed(start.get("citations") if kind == "text" else None, list, "`citations`")
        block = _Block(start, self._calls if kind == "tool_use" else None)
        if block.call is not None:
            self.typed(start.get("name"), str, "a tool call's name")
            self._calls += 1
            self.steps += 1
        if kind in _CHANNELS:
            self._add_text(block, kind, start.get(kind))
        self._blocks[index] = block
        self.parts += 1

    def _extend(self, block: _Block, delta: Json) -> None:
        kind = self.typed(delta.get("type"), str, "a delta's type")
        if not block.is_open:
            raise self.fault("a delta came after its block had stopped")
        if kind in _JOINED:
            name, home = _JOINED[kind]
            if block.members["type"] != home:
                raise self.fault("a delta does not suit its block")
            self._add_text(block, name, delta.get(name))
        elif kind == "input_json_delta":
            self._add_json(block, self.typed(delta.get("partial_json"), str, "`partial_json`"))
        elif kind == "citations_delta":
            block.members["citations"] = self.typed(block.members.get("citations"), list, "`citations`")
            block.members["citations"].append(delta.get("citation"))
        else:
            _update(block.members, without(delta, "type"))
            self.steps += any(without(delta, "type").values())

    def _add_text(self, block: _Block, name: str, given: Any) -> None:
        text = self.typed(given, str, f"`{name}`")
        block.texts.setdefault(name, []).append(text)
        if text and name in _CHANNELS:
            self.deltas.append((0, _CHANNELS[name], text))
        elif text:
            self.steps += 1

    def _add_json(self, block: _Block, fragment: str) -> None:
        if fragment:
            block.json.append(fragment)
            if block.call is not None:
                self.deltas.append((0, f"arguments.{block.call}", fragment))
            else:
                self.steps += 1

    def _close(self, block: _Block) -> None:
        # An empty `input` at the start is a placeholder; any other is the whole value, unless deltas replaced it.
        if block.is_open and block.call is not None and not block.json and block.members.get("input"):
            self._add_json(block, arguments_text(block.members["input"]))
        block.is_open = False

    def _close_all(self) -> None:
        for block in self._blocks.values():
            self._close(block)

    def _sealed(self) -> Json:
        blocks = [self._with_input(block) for block in self._blocks.values()]
        completion = self._completion(blocks)
        choice = self.sealed(0, completion["choices"][0], self._message.get("stop_reason") or "end_turn")
        uses = (block for block in blocks if block["type"] == "tool_use")
        for block, call in zip(uses, choice["message"].get("tool_calls", ()), strict=True):
            block["id"] = call["id"]
        self.notes = replace(self.notes, native=Native("anthropic", self._reply(blocks)))
        return completion

    def _with_input(self, block: _Block) -> Json:
        """A block with its `input` parsed. Bad JSON in a client's call is left for the pipeline to find."""
        native = block.native()
        if text := join_text(block.json).strip():
            try:
                value = strict_json.loads(text, self.reading.max_depth)
                native["input"] = {} if value is None else value
            except ValueError as error:
                if block.call is None and self._reason() not in FINAL_REASONS:
                    raise self.fault(f"a server tool's input is bad JSON ({error})") from None
        return native

    def _completion(self, blocks: list[Json]) -> Json:
        arguments = [join_text(block.json) for block in self._blocks.values() if block.call is not None]
        return completion_of(self._reply(blocks), arguments, self._reason())

    def _reply(self, blocks: list[Json]) -> Json:
        return {**self._message, "content": blocks, **({"usage": self._usage} if self._usage else {})}


def _update(held: Json, given: Json) -> None:
    """Updates members in place, without letting a null erase a value."""
    for name, value in given.items():
        if value is not None or name not in held:
            held[name] = value
