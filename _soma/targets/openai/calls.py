"""Joins the tool-call fragments of one choice, however a server numbers, repeats or splits them.

An id or name is a fragment unless it repeats the whole so far. A new id with a name begins another call at the same
index, unless the arguments so far are unfinished; a new id beside nameless arguments is only noise. Arguments keep
their bytes, and count once if their whole value is sent again.
"""

import json
import re
from itertools import filterfalse
from typing import Any

from _soma.completion import Json, without
from _soma.targets.base import Assembler, join_text
from _soma.targets.envelope import arguments_text
from _soma.wire import strict_json

_STRUCTURE = re.compile(r'[\\"{}\[\]]')
_TEXT_KEYS = {"function": "arguments", "custom": "input"}


class _Label:
    """An id or a name, which may come in fragments."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self.size = 0

    def equals(self, text: str) -> bool:
        return len(text) == self.size and text == self.value()

    def add(self, text: str) -> None:
        if text and not self.equals(text):
            self._parts.append(text)
            self.size += len(text)

    def is_stem(self) -> bool:
        """Whether it is plainly unfinished, as `call_` is."""
        return self._parts[-1].endswith(("_", "-"))

    def goes_on_with(self, text: str) -> bool:
        """Whether a text is more of this id. One that begins as this id does is another whole id."""
        return not self.size or (self.is_stem() and not text.startswith(self._parts[0][:4]))

    def value(self) -> str:
        return "".join(self._parts)


class _JsonFragments:
    """Fragments of JSON. Each is scanned at most once, and only if someone asks whether the value is unfinished."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._scanned = 0
        self._depth = 0
        self._in_string = False
        self._escaped_at = -1
        self._offset = 0
        self._first_value: str | None = None

    def is_repeated_by(self, text: str) -> bool:
        if not (self.parts and text.lstrip().startswith("{")) or self.unfinished():
            return False
        if self._first_value is None:
            self._first_value = _canonical_json(join_text(self.parts))
        return bool(self._first_value) and self._first_value == _canonical_json(text)

    def unfinished(self) -> bool:
        for part in self.parts[self._scanned :]:
            for mark in _STRUCTURE.finditer(part):
                self._scan(mark[0], self._offset + mark.start())
            self._offset += len(part)
        self._scanned = len(self.parts)
        return self._in_string or self._depth > 0

    def _scan(self, char: str, position: int) -> None:
        if position == self._escaped_at:
            return
        if char == '"':
            self._in_string = not self._in_string
        elif char == "\\":
            self._escaped_at = position + 1
        elif not self._in_string:
            self._depth += 1 if char in "{[" else -1


class _OpenCall:
    def __init__(self, position: int, index: int | None) -> None:
        self.position = position
        self.index = index
        self.id = _Label()
        self.name = _Label()
        self.arguments = _JsonFragments()
        self.kind: str | None = None
        self.members: Json = {}
        self.inner_members: Json = {}

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment that lands on this call is in fact the start of the next."""
        if not (name and self.name.size) or (call_id and self.id.equals(call_id)) or self.arguments.unfinished():
            return False
        if self.is_repeated_by(call_id, name, arguments):
            return False
        if call_id and self.id.size:
            return bool(self.arguments.parts) or not self.id.is_stem()
        return bool(self.arguments.parts) and (bool(arguments.strip()) or not self.name.equals(name))

    def is_repeated_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment only repeats this call whole. Without ids, it may be a second, equal call."""
        if name and not (self.name.equals(name) and (self.id.equals(call_id) or not call_id)):
            return False
        may_be_twin = name and not self.id.size and len(self.arguments.parts) == 1
        return self.kind == "function" and not may_be_twin and self.arguments.is_repeated_by(arguments)

    def build(self) -> Json:
        call = {"id": self.id.value(), **self.members}
        if self.kind:
            text = join_text(self.arguments.parts)
            call[self.kind] = {"name": self.name.value(), _TEXT_KEYS[self.kind]: text, **self.inner_members}
        return call


class CallList:
    def __init__(self, assembler: Assembler, choice: int) -> None:
        self._assembler = assembler
        self._choice = choice
        self._calls: list[_OpenCall] = []
        self._by_index: dict[int, _OpenCall] = {}
        self._by_id: dict[str, _OpenCall] = {}

    def __bool__(self) -> bool:
        return bool(self._calls)

    def add(self, fragments: list[Any]) -> None:
        for fragment in fragments:
            if fragment := self._assembler.typed(fragment, dict, "a tool call"):
                self._add_fragment(fragment)

    def build(self) -> list[Json]:
        calls = self._calls
        if len(self._by_index) == len(calls):
            calls = [self._by_index[index] for index in sorted(self._by_index)]
        return [*filterfalse(is_placeholder, (call.build() for call in calls))]

    def _add_fragment(self, fragment: Json) -> None:
        typed = self._assembler.typed
        kind = "custom" if fragment.get("custom") else "function"
        inner = typed(fragment.get(kind), dict, "a tool call's function")
        given_id = fragment.get("id")
        call_id = str(given_id) if type(given_id) is int else typed(given_id, str, "a tool call's id")
        name = typed(inner.get("name"), str, "a tool call's name")
        arguments = arguments_text(inner.get(_TEXT_KEYS[kind]))

        call = self._call_for(_index_of(fragment), call_id, name, arguments)
        if name or not (arguments or call.arguments.parts) or call.id.goes_on_with(call_id):
            call.id.add(call_id)
        if name and not call.name.size:
            self._assembler.steps += 1
        call.name.add(name)
        if inner:
            call.kind = call.kind or kind
        if arguments and not call.is_repeated_by(call_id, name, arguments):
            call.arguments.parts.append(arguments)
            self._assembler.deltas.append((self._choice, f"arguments.{call.position}", arguments))
        _merge(call.members, fragment, ("index", "id", kind))
        _merge(call.inner_members, inner, ("name", _TEXT_KEYS[kind]))

    def _call_for(self, index: int | None, call_id: str, name: str, arguments: str) -> _OpenCall:
        known = self._by_id.get(call_id)
        if known and known.id.equals(call_id) and index in (None, known.index):
            return known
        latest = self._calls[-1] if self._calls else None
        call = latest if index is None else self._by_index.get(index)
        if call is None and latest and not (call_id or name) and latest.arguments.unfinished():
            call = latest  # a server that numbers its fragments, not its calls
        if call is None or call.is_followed_by(call_id, name, arguments):
            call = _OpenCall(len(self._calls), index)
            self._calls.append(call)
            if index is not None:
                self._by_index[index] = call
        if call_id and not call.id.size:
            self._by_id[call_id] = call
        return call


def is_placeholder(call: Json) -> bool:
    """Whether an entry of `tool_calls` is empty. Some servers send one beside plain text."""
    if call.get("id") not in (None, "") or call.get("type") not in (None, "", "function"):
        return False
    function = call.get("function") or {}
    if type(function) is not dict or any(function.get(key) not in (None, "") for key in ("name", "arguments")):
        return False
    return all(value is None for value in without(call, "index", "id", "type", "function").values())


def _canonical_json(text: str) -> str:
    """One spelling for equal JSON values; empty if the text is not JSON."""
    try:
        return json.dumps(strict_json.loads(text), sort_keys=True)
    except ValueError:
        return ""


def _index_of(fragment: Json) -> int | None:
    index = fragment.get("index")
    if type(index) is str and index.isascii() and index.isdigit() and len(index) < 10:
        return int(index)
    return index if type(index) is int else None


def _merge(held: Json, given: Json, skipped: tuple[str, ...]) -> None:
    for key, value in given.items():
        if key not in skipped and value is not None and (value != "" or key not in held):
            held[key] = value
