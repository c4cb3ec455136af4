"""Remembers a call that the target was asked to put off, and says so once, when the result that it waited for is in.

A model that never sees its first draft again takes that call for made, or forgets it. Only the tools' names are kept,
under a digest of the call that came first. The memory is a help and no promise, so a store that fails is done without.
"""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar

from _soma.completion import Ask, Json
from _soma.conversation.calls import Call, calls_in
from _soma.conversation.view import Conversation
from _soma.errors import SomaError
from _soma.lru import Lru
from _soma.wire.strict_json import dumps

T = TypeVar("T")

_MOST_KEPT = 10_000
_REST_SECONDS = 30


class Shelf(Protocol):
    """The part of a store that other processes share."""

    def put(self, owner: str, key: str, record: bytes) -> None: ...

    def get(self, owner: str, key: str) -> bytes | None: ...


class PutOffCalls:
    def __init__(self, reminder: str, shelf: Shelf | None = None) -> None:
        """`reminder` has `{tool}` in place of the tool's name. Without a shelf, only this process remembers."""
        self._reminder = reminder
        self._shelf = shelf
        self._kept: Lru[bytes] = Lru(_MOST_KEPT)
        self._has_any = False
        self._rests_until = 0.0

    def remember(self, owner: str, ask: Ask, delivered: Json, tools: tuple[str, ...]) -> None:
        """`delivered` is the message whose calls come first."""
        key, record = _key_of(Conversation(ask.chat, ask.marks), calls_in(delivered)[-1]), dumps(tools)
        self._kept.put((owner, key), record)
        self._has_any = True
        self._on_shelf(lambda shelf: shelf.put(owner, key, record))

    def reminding(self, owner: str, ask: Ask) -> Ask:
        """The request with the reminder after it, if one is due; otherwise the same object."""
        if not (self._has_any or self._shelf) or not ask.chat.get("tools"):
            return ask
        conversation = Conversation(ask.chat, ask.marks)
        calls, steps = conversation.last_calls[-1:], conversation.latest_steps
        if not (calls and steps) or conversation.demand.tool_mode == "none":
            return ask
        key = _key_of(conversation, calls[0])
        kept = self._kept.get((owner, key))
        if not kept and conversation.tool(calls[0].name).effect in ("reads", "unknown"):  # a command costs no query
            kept = self._on_shelf(lambda shelf: shelf.get(owner, key))
        if not kept or any(step.was_refused for step in steps):
            return ask
        done = {step.tool.name for step in steps if step.may_have_acted}
        tools = tuple(name for name in json.loads(kept) if name in conversation.tools and name not in done)
        # The same call may come again with the same id, after the reminder has had its effect.
        if not tools or sum(step.call.identity == calls[0].identity for step in steps) > 1:
            return ask
        # What follows a read may need its result too, so it waits for the next reminder.
        due = tools[:1] if conversation.tool(tools[0]).effect == "reads" else tools
        note = {"role": "user", "content": self._reminder.replace("{tool}", " and ".join(due))}

        def noted(chat: Json) -> Json:
            return {**chat, "messages": [*chat["messages"], note]}

        marked = ask.with_cache_markers
        with_markers = (lambda: noted(marked())) if marked else None
        return replace(ask, chat=noted(ask.chat), feedback=(note,), put_off=tools, with_cache_markers=with_markers)

    def _on_shelf(self, use: Callable[[Shelf], T]) -> T | None:
        if self._shelf is None or time.monotonic() < self._rests_until:
            return None
        try:
            return use(self._shelf)
        except SomaError:
            self._rests_until = time.monotonic() + _REST_SECONDS
            return None


def _key_of(conversation: Conversation, call: Call) -> str:
    """Some servers number their calls from 0 in every turn, so an id alone would not tell conversations apart."""
    return (
        "put_off_" + hashlib.sha256(dumps([conversation.question, call.written.get("id"), call.identity])).hexdigest()
    )
