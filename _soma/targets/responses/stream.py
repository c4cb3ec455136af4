"""Reads a Responses reply into its native response, and decides whether it is whole.

A stream is whole at `response.completed` or `response.incomplete`. That event's output stands, unless a server left
items out of it, and it must hold the words and the calls that were streamed. Items are known by their index, since some
servers change ids from one event to the next.
"""

from dataclasses import replace
from typing import Any

from _soma.completion import Json, Native, calls_of, member, without
from _soma.errors import StreamError
from _soma.targets.base import Assembler, Reading
from _soma.targets.envelope import finish_reason
from _soma.targets.responses.item import Item, checked
from _soma.targets.responses.reply import completion_of
from _soma.wire.items import CALL_TEXTS, PARAGRAPH, is_aside, said_in

# For each delta: the type of item that it belongs in, the kind of part that it fills, and its channel.
_DELTAS = {
    "response.output_text.delta": ("message", "output_text", "content"),
    "response.refusal.delta": ("message", "refusal", "refusal"),
    "response.reasoning_summary_text.delta": ("reasoning", "summary_text", "reasoning_content"),
    "response.reasoning_text.delta": ("reasoning", "reasoning_text", "reasoning_content"),
    "response.reasoning.delta": ("reasoning", "reasoning_text", "reasoning_content"),
    "response.function_call_arguments.delta": ("function_call", "function_call", "arguments"),
    "response.custom_tool_call_input.delta": ("custom_tool_call", "custom_tool_call", "arguments"),
}
_ENDS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled")


class ResponseAssembler(Assembler):
    def __init__(self, reading: Reading, wants_json: bool) -> None:
        super().__init__(reading)
        self._wants_json = wants_json
        self._response: Json = {}
        self._items: dict[int, Item] = {}
        self._latest = 0
        self._calls = 0
        self._has_reasoned = False
        self._output: list[Json] | None = None
        """The output as the last event or the body gave it."""

    def on_event(self, name: str, event: Json) -> None:
        kind = self.typed(event.get("type"), str, "an event's type") or name
        if kind in ("error", "response.error"):
            raise StreamError(event)
        if event.get("cost") is not None:
            self._response["cost"] = event["cost"]
        if not kind.startswith("response."):
            return
        if self.ended:
            raise self.fault("data came after response.completed")
        if kind in _DELTAS:
            self._extend(event, *_DELTAS[kind])
        elif kind == "response.output_item.added":
            self._open(self._index(event, len(self._items)), checked(event.get("item"), self))
        elif kind == "response.output_item.done":
            self._close(self._index(event, self._latest), checked(event.get("item"), self))
        elif kind in _ENDS:
            self._end(self.typed(event.get("response"), dict, "`response`"), kind.removeprefix("response."))
            self.ended = True
        elif kind == "response.created":
            if self._items:
                raise self.fault("response.created came after some output")
            self._response |= without(self.typed(event.get("response"), dict, "`response`"), "output", "usage")
        elif event.get("delta") or event.get("partial_image_b64"):  # a hosted tool is at work
            self.steps += 1

    def on_done(self) -> None:
        if not self.ended:
            raise self.fault("[DONE] came before response.completed")

    def on_error(self, event: Json) -> None:
        if event.get("object") == "response":
            self._take(event)

    def on_end(self) -> Json:
        if not self.ended:
            raise self.fault("it ended without response.completed")
        streamed = self._streamed()
        if len(self._output or ()) < len(streamed):
            is_whole = all(item.is_done for item in self._items.values()) or self._word() != "completed"
            if not is_whole or sorted(self._items) != list(range(len(streamed))):
                raise self.fault("an item of its output never came whole")
            self._output = streamed
        self._require_streamed(self._output or [])
        return self._sealed()

    def on_body(self, body: Any) -> Json:
        if self.typed(body, dict, "the body").get("output") is None and not body.get("status"):
            raise self.fault("it is not a response")
        self._end(body, "completed")
        return self._sealed()

    def partial(self) -> Json:
        word = self._word()
        reason = "content_filter" if word == "content_filter" else None
        output = max(self._output or [], self._streamed(), key=len)  # a failed response may leave items out
        return completion_of({**self._response, "output": output}, reason, self._wants_json)

    def partial_native(self) -> Native:
        return Native("responses", {**self._response, "output": self._streamed()})

    def _index(self, event: Json, default: int) -> int:
        given = event.get("output_index")
        return default if given is None else int(self.typed(given, int, "`output_index`"))

    def _open(self, index: int, value: Json) -> Item:
        if index in self._items:
            raise self.fault("an item was added twice")
        item = self._items[index] = Item(value)
        self._latest, item.call = index, self._calls
        self._calls += value["type"] in CALL_TEXTS
        self.steps += value["type"] in CALL_TEXTS
        self.parts += 1
        return item

    def _close(self, index: int, value: Json) -> None:
        item = self._items.get(index) or self._open(index, value)
        if item.value["type"] != value["type"] or (item.is_done and item.value != value):
            raise self.fault("two items have one index")
        self.steps += not item.is_done
        item.value, item.is_done = value, True

    def _extend(self, event: Json, home: str, kind: str, channel: str) -> None:
        index = self._index(event, self._latest)
        item = self._items.get(index) or self._open(index, checked({"type": home}, self))
        if item.is_done or item.value["type"] != home:
            raise self.fault("a delta does not suit its item")
        if not (text := self.typed(event.get("delta"), str, "`delta`")):
            return
        place = kind, self.typed(event.get("summary_index", event.get("content_index")), int, "a part's index")
        is_new = place not in item.fragments
        self.parts += is_new
        item.fragments.setdefault(place, []).append(text)
        if channel == "arguments":
            channel = f"arguments.{item.call}"
        elif channel == "reasoning_content" or (channel == "content" and is_aside(item.value, self._wants_json)):
            channel, text = "reasoning_content", PARAGRAPH + text if is_new and self._has_reasoned else text
            self._has_reasoned = True
        self.deltas.append((0, channel, text))

    def _end(self, response: Json, status: str) -> None:
        self._take(response)
        if status == "completed":
            status = self.typed(response.get("status"), str, "`status`") or status
        self._response["status"] = status
        if status in ("failed", "cancelled") or response.get("error"):
            raise StreamError(response if response.get("error") else {"code": status})
        if status not in ("completed", "incomplete"):
            raise self.fault("the response is not finished")

    def _take(self, response: Json) -> None:
        self._response |= without(response, "output")
        self._output = [checked(item, self) for item in self.typed(response.get("output"), list, "`output`")]

    def _streamed(self) -> list[Json]:
        return [self._items[index].so_far() for index in sorted(self._items)]

    def _require_streamed(self, output: list[Json]) -> None:
        """Raises unless the output holds the streamed calls and words, which a client may already have seen."""
        messages = [item for item in output if item["type"] == "message"]
        for kind in ("output_text", "refusal"):
            whole, start = "".join(said_in(message, kind) for message in messages), 0
            for index in sorted(self._items):
                if (start := whole.find(words := self._items[index].streamed(kind).strip(), start)) < 0:
                    raise self.fault("its output is not the text that was streamed")
                start += len(words)
        if sum(item["type"] in CALL_TEXTS for item in output) < self._calls:
            raise self.fault("its output lacks a call that was streamed")

    def _word(self) -> str:
        """The server's own word for why the response ended."""
        if self._response.get("status") != "incomplete":
            return "completed"
        reason = member(self._response, "incomplete_details", "reason")
        return reason if isinstance(reason, str) and reason else "incomplete"

    def _sealed(self) -> Json:
        output, word = self._output or [], self._word()
        calls = [item for item in output if item["type"] in CALL_TEXTS]
        if self._response["status"] == "completed":
            if any(call.get("status") == "incomplete" for call in calls):
                raise self.fault("it says that it is complete, and that one of its calls is not")
            reason = "stop"
        else:  # whatever the reason, it is no normal end
            reason = "content_filter" if finish_reason(word) == "content_filter" else "length"
        response = {**self._response, "output": output}
        self.audit(response)  # a Responses client gets members that the completion lacks
        completion = completion_of(response, None, self._wants_json)
        choice = self.sealed(0, completion["choices"][0], reason)
        if word not in ("completed", reason):
            choice["native_finish_reason"] = word
        made = (call for call in calls_of(choice["message"]) if call["type"] in ("function", "custom"))
        for item, call in zip(calls, made, strict=True):
            field = CALL_TEXTS[item["type"]]
            item |= {"call_id": call["id"], field: call[call["type"]][field]}
        self.notes = replace(self.notes, native=Native("responses", response))
        return completion
