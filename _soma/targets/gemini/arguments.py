"""Builds a Gemini call's arguments, which come whole in `args`, or value by value in `partialArgs`."""

import re
from itertools import pairwise
from typing import Any

from _soma.completion import Json
from _soma.targets.base import Assembler, join_text
from _soma.wire.strict_json import readable

_STEP = re.compile(r"""\.([^.\[]+)|\[(\d{1,9})\]|\['((?:[^'\\]|\\.)*+)'\]|\["((?:[^"\\]|\\.)*+)"\]""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(['"\\])""")
_SCALARS = ("numberValue", "boolValue")


class Arguments:
    def __init__(self, assembler: Assembler) -> None:
        self._assembler = assembler
        self._root: Json = {}
        self._open_strings: dict[str, list[str]] = {}
        self._written: list[str] = []
        self._has_written = False

    def add(self, call: Json) -> None:
        typed = self._assembler.typed
        self._root |= typed(call.get("args"), dict, "`args`")
        for piece in typed(call.get("partialArgs"), list, "`partialArgs`"):
            self._add_piece(typed(piece, dict, "a partial argument"))

    def take_written(self) -> str:
        """Returns the values that are new since it was last called, as rough JSON without keys, for the watcher."""
        written, self._written = "".join(self._written), []
        opening, self._has_written = "" if self._has_written else "{", self._has_written or bool(written)
        return written and opening + written

    def value(self) -> Json:
        for path in list(self._open_strings):
            self._close_string(path)
        return self._root

    def _add_piece(self, piece: Json) -> None:
        path = self._assembler.typed(piece.get("jsonPath"), str, "`jsonPath`")
        scalar = next((piece[name] for name in _SCALARS if piece.get(name) is not None), None)
        if scalar is not None or "nullValue" in piece:
            self._put(path, scalar)
            self._written.append(f"{scalar}, ")
            return
        if path not in self._open_strings:
            self._put(path, "")  # takes its place now, to keep the order of keys and items
        text = self._assembler.typed(piece.get("stringValue"), str, "`stringValue`")
        self._open_strings.setdefault(path, []).append(text)
        self._written.append(readable(text)[1:-1])
        if not piece.get("willContinue"):
            self._written.append('", "')
            self._close_string(path)

    def _close_string(self, path: str) -> None:
        self._put(path, join_text(self._open_strings.pop(path)))

    def _put(self, path: str, value: Any) -> None:
        steps = self._steps(path)
        holder: Any = self._root
        for step, following in pairwise(steps):
            self._make_room(holder, step)
            if holder[step] is None:
                holder[step] = [] if isinstance(following, int) else {}
            holder = holder[step]
        self._make_room(holder, steps[-1])
        holder[steps[-1]] = value

    def _make_room(self, holder: Any, step: str | int) -> None:
        if isinstance(holder, dict) and isinstance(step, str):
            holder.setdefault(step, None)
        elif not (isinstance(holder, list) and isinstance(step, int) and step <= len(holder)):
            raise self._assembler.fault("a partial argument does not fit those before it")
        elif step == len(holder):
            holder.append(None)

    def _steps(self, path: str) -> list[str | int]:
        steps: list[str | int] = []
        position = 1
        while len(steps) < self._assembler.reading.max_depth and (match := _STEP.match(path, position)):
            name, index, single, double = match.groups()
            steps.append(int(index) if index else name or _ESCAPE.sub(r"\1", single or double or ""))
            position = match.end()
        if not (path.startswith("$") and steps and position == len(path)):
            raise self._assembler.fault("a partial argument has a bad jsonPath")
        return steps
