"""Reads an OpenAI-compatible reply, and decides whether it is whole.

A stream is whole once every choice has a finish reason. With none, usage on a chunk without text and then `[DONE]` will
do. After `[DONE]` there may be one postlude of usage or cost, and one more `[DONE]`.
"""

from contextlib import suppress
from enum import Enum, auto
from typing import Any

from _soma.completion import Json, objects, without
from _soma.errors import SomaError
from _soma.targets.base import Assembler, Reading
from _soma.targets.envelope import finish_reason
from _soma.targets.openai.calls import is_placeholder
from _soma.targets.openai.choice import ChoiceBuilder, read_finish, split_content
from _soma.targets.openai.run import Run

_FIRST_WINS = frozenset({"id", "model", "created"})
_PER_CHUNK = frozenset({"choices", "object", "obfuscation"})
_KEEP_ALIVE_NAMES = frozenset({"ping", "keepalive", "keep-alive", "heartbeat"})


class _State(Enum):
    OPEN = auto()
    DONE = auto()
    POSTLUDE = auto()
    CLOSED = auto()


class ChatAssembler(Assembler):
    def __init__(self, reading: Reading, choices: int = 1) -> None:
        super().__init__(reading)
        self._asked_choices = choices
        self._state = _State.OPEN
        self._members: Json = {}
        self._choices: dict[int, ChoiceBuilder] = {}
        self._run: Run | None = None
        self._usage_came_last = False
        self._unread: list[Json] = []
        """The choices of a body or a failed event, which may show a decline although they are never assembled."""

    def on_payload(self, name: str, payload: bytes) -> None:
        run = None if name else self._run
        if run and (text := run.text_in(payload)):
            self._choices[run.index].add_text(run.field, text)
            return
        self._dispatch(name, payload)
        if run and run is self._run:
            run.learn_spelling(payload)

    def on_event(self, name: str, event: Json) -> None:
        if (run := self._run) and (text := run.next_text(event)):
            self._choices[run.index].add_text(run.field, text)
        elif name not in _KEEP_ALIVE_NAMES or "choices" in event:
            self._read_event(event)

    def on_done(self) -> None:
        if self._state not in (_State.OPEN, _State.POSTLUDE):
            raise self.fault("[DONE] came once too often")
        self._state = _State.DONE if self._state is _State.OPEN else _State.CLOSED
        self.ended, self._run = True, None

    def on_error(self, event: Json) -> None:
        self._merge_members({key: event.get(key) for key in ("usage", "cost")})
        self._unread = objects(event.get("choices"))

    def on_end(self) -> Json:
        self._require_end()
        choices = [self.sealed(at, one.build(), one.finish or "stop") for at, one in enumerate(self._in_order())]
        return {**self._members, "object": "chat.completion", "choices": choices}

    def on_body(self, body: Any) -> Json:
        choices = self.typed(self.typed(body, dict, "the body").get("choices"), list, "`choices`")
        if not choices:
            raise self.fault("it has no choices")
        self._members, self._unread = without(body, "choices"), objects(choices)
        return {**body, "choices": [self._whole_choice(index, choice) for index, choice in enumerate(choices)]}

    def partial(self) -> Json:
        choices = [builder.build() for builder in self._in_order()]
        for choice in self._unread:
            messages = objects([choice.get("delta"), choice.get("message"), {}])
            reason = None
            with suppress(SomaError):
                reason = finish_reason(str(choice.get("finish_reason")))
            choices.append({"message": messages[0], "finish_reason": reason})
        return {**self._members, "choices": choices}

    def _in_order(self) -> list[ChoiceBuilder]:
        return [self._choices[index] for index in sorted(self._choices)]

    def _read_event(self, event: Json) -> None:
        self._run, deltas_before, steps_before = None, len(self.deltas), self.steps
        has_call = has_finish = False
        try:
            if self._state is not _State.OPEN:
                self._accept_postlude(event)
            self._merge_members(event)
            for choice in self.typed(event.get("choices"), list, "`choices`"):
                if type(choice) is not dict:
                    raise self.fault("a choice is not an object")
                index = choice.get("index")
                index = index if type(index) is int else 0
                if index not in self._choices:
                    self._choices[index] = ChoiceBuilder(self, index)
                self._choices[index].add(choice)
                has_call = has_call or bool((choice.get("delta") or {}).get("tool_calls"))
                has_finish = has_finish or self._choices[index].finish is not None
        except SomaError:
            self._unread = objects(event.get("choices"))
            for choice in self._unread:
                read_finish(choice, self)  # a reported failure outranks any other fault of its event
            raise
        if has_call or len(self.deltas) > deltas_before:
            self._usage_came_last = False
        elif event.get("usage"):
            self._usage_came_last = True
        if has_finish or self.finished:
            self.track_finish(self._is_finished(), len(self.deltas) > deltas_before or self.steps > steps_before)
        if len(self.deltas) == deltas_before + 1 and not self.finished:
            self._run = Run.start(event, *self.deltas[-1][:2])

    def _merge_members(self, event: Json) -> None:
        members = self._members
        for key, value in event.items():
            if key in _FIRST_WINS:
                if value and key not in members:
                    members[key] = value
            # An empty `usage` is a placeholder, and must not erase the real one.
            elif value is not None and key not in _PER_CHUNK and (value != {} or key not in members):
                members[key] = value

    def _accept_postlude(self, event: Json) -> None:
        is_postlude = (
            event.get("choices") == []
            and event.keys() <= {"choices", "usage", "cost"}
            and (event.get("usage") is not None or event.get("cost") is not None)
        )
        if self._state is not _State.DONE or not is_postlude:
            raise self.fault("data came after [DONE]")
        self._state = _State.POSTLUDE

    def _is_finished(self) -> bool:
        return len(self._choices) >= self._asked_choices and all(one.finish for one in self._choices.values())

    def _require_end(self) -> None:
        finished = [builder.finish is not None for builder in self._choices.values()]
        if not finished:
            raise self.fault("it ended without any choice" + ("" if self.ended else " or [DONE]"))
        if not self.ended and not self._is_finished():
            raise self.fault("it ended with neither a finish reason nor [DONE]")
        if all(finished):
            return
        if any(finished):
            raise self.fault("[DONE] came while a choice still had no finish reason")
        if not (self._usage_came_last or self.reading.allow_bare_done):
            raise self.fault(
                "[DONE] came with no finish reason and no closing usage, so the reply may be cut "
                "(set TARGET_ALLOW_BARE_DONE=true if this server always ends so)"
            )

    def _whole_choice(self, index: int, given: Any) -> Json:
        """Validates and seals a choice of a JSON body. A body delimits itself, so it needs no finish reason."""
        choice = dict(self.typed(given, dict, "a choice"))
        word = read_finish(choice, self)
        if choice.get("message") is None and finish_reason(word or "") == "content_filter":
            choice["message"] = {}
        message = choice.get("message")
        if type(message) is not dict:
            raise self.fault("a choice has no message")
        if type(message.get("content")) is list:
            message.update(split_content(message["content"], message, self))
        self.typed(message.get("content"), str, "`content`")
        if entries := self.typed(message.get("tool_calls"), list, "`tool_calls`"):
            calls = [entry for entry in entries if not is_placeholder(self.typed(entry, dict, "a tool call"))]
            message["tool_calls"] = calls
            if not calls:
                del message["tool_calls"]
        message["role"] = message.get("role") or "assistant"
        message.setdefault("content", None)
        choice.setdefault("index", index)
        return self.sealed(index, choice, word or "stop")
