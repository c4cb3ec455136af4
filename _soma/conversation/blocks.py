"""Finds the blocks of a reply: fenced code, diffs, search-and-replace edits, and elements that the client defined.

soma changes no byte in a block. Where a block's end is in doubt the longer reading is taken, and one that never closes
runs to the end of the text. Feed the parser text in any split, then call `finish`.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from _soma.lazy import cached_property

Kind = Literal["fence", "diff", "edit", "element"]
SHELLS = ("sh", "bash", "shell", "zsh", "console", "powershell")

_SEARCH = r"^[ \t]*+(?:<{5,9}|-{5,9}) ?(?:SEARCH|ORIGINAL)\b"
_REPLACE = re.compile(r"^[ \t]*+(?:>{5,9}|\+{5,9}) ?(?:REPLACE|UPDATED)\b.*", re.MULTILINE)
_PATCH, _PATCH_END = r"^\*\*\* Begin Patch\b", re.compile(r"^\*\*\* End Patch\b", re.MULTILINE)
_DIFF = r"^(?:diff --git |--- (?:a/|/dev/null|\S+\.\w+\s)|@@ .*@@)"
_DIFF_END = re.compile(r"^(?![-+ @\\\r\n]|diff |index |(?:new|deleted|old) |rename |similarity |\Z)", re.MULTILINE)
_OPENING = re.compile(
    rf"(?P<fence>^[ \t]*+(?:[-*] |\d\. )?(?P<mark>`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+).*)|(?P<edit>{_SEARCH})"
    rf"|(?P<patch>{_PATCH})|(?P<diff>{_DIFF}.*)|(?<!`)<(?P<tag>[A-Za-z][\w:.-]{{0,40}}+)(?=[\s>/=])",
    re.MULTILINE,
)
_EMPTY_ELEMENT = re.compile(r"[^<>\n]{0,1000}/>")
_MAY_OPEN = re.compile(r"[`~<@*]|---|diff")
_CALL_TAGS = frozenset({"tool_call", "tool_calls", "tool_use", "function", "function_calls", "invoke", "parameter"})
_THOUGHTS = frozenset({"think", "thinking", "thought", "reasoning", "reflection", "scratchpad", "analysis"})
_NOT_ACTIONS = _THOUGHTS | {"answer", "response", "example", "b", "i", "em", "strong", "a", "p", "code", "cite", "ref"}


@dataclass(frozen=True)
class Block:
    kind: Kind
    start: int
    end: int
    is_action: bool
    """Whether the client reads it from the text and carries it out."""
    label: str
    """An element's tag or a fence's language. It is `diff` for any block that is an edit, or holds one."""
    is_closed: bool = True


class Syntax:
    """Which elements a conversation's instructions define, and which blocks its client carries out."""

    def __init__(self, instructions: list[str], has_native_tools: bool = False, opening: Sequence[str] = ()) -> None:
        """An element that only the user's `opening` message shows is kept whole, and is not taken for an action."""
        self._instructions = instructions
        self._opening = opening
        self._has_native_tools = has_native_tools
        self._known: dict[str, bool] = {}
        self._acting: set[str] = set()

    def defines(self, tag: str) -> bool:
        """Whether the instructions show this element. A chat template's own tags are not the client's to define."""
        if tag == "think" or (self._has_native_tools and tag in _CALL_TAGS):
            return False
        if tag not in self._known and len(self._known) < 200:
            is_instructed = _shows(self._instructions, tag)
            self._known[tag] = is_instructed or (tag not in _CALL_TAGS | _THOUGHTS and _shows(self._opening, tag))
            if is_instructed and tag not in _NOT_ACTIONS:
                self._acting.add(tag)
        return self._known.get(tag, False)

    def acts(self, kind: Kind, tag: str = "") -> bool:
        """Whether the client carries out such a block. It runs a fence only if it has no tools, and shows one."""
        if kind == "fence":
            return self._runs_fences
        if kind == "element":
            return self.defines(tag) and tag in self._acting
        return kind == "edit" or not self._has_native_tools

    @cached_property
    def _runs_fences(self) -> bool:
        return not self._has_native_tools and any("```" in text for text in self._instructions)


def _shows(texts: Sequence[str], tag: str) -> bool:
    return any(shape in text for text in texts for shape in (f"<{tag}>", f"</{tag}>", f"<{tag} ", f"<{tag}/"))


class BlockParser:
    """Finds blocks in text that comes in pieces. It reads whole lines, so it lags by the line still coming."""

    def __init__(self, syntax: Syntax) -> None:
        self.blocks: list[Block] = []
        self._syntax = syntax
        self._line: list[str] = []
        self._offset = 0
        self.open: Block | None = None
        """The block that the text is in. Its end is not known yet."""
        self._awaited: list[re.Pattern[str]] = []
        """What closes the open block, and each thing that is open inside it."""

    def at(self, position: int) -> Block | None:
        """The block that holds a position, closed or not."""
        if self.open and position >= self.open.start:
            return self.open
        before = bisect_right(self.blocks, position, key=lambda block: block.start) - 1
        return self.blocks[before] if before >= 0 and position < self.blocks[before].end else None

    def feed(self, piece: str) -> None:
        lines, line_end, rest = piece.rpartition("\n")
        if line_end:
            self._read("".join([*self._line, lines, line_end]))
            self._line = []
        self._line.append(rest)

    def finish(self) -> list[Block]:
        self._read("".join(self._line))
        if self.open:
            self._close(self._offset, is_closed=self.open.kind == "diff" and self._awaited[0] is _DIFF_END)
        return self.blocks

    def _read(self, text: str) -> None:
        at = 0
        if self.open or _MAY_OPEN.search(text):
            while found := (self._awaited[-1] if self.open else _OPENING).search(text, at):
                at = self._inside(found) if self.open else self._outside(found)
        self._offset += len(text)

    def _outside(self, found: re.Match[str]) -> int:
        """Opens the block that begins here, if one does. Returns where to read on."""
        kind: Kind
        if tag := found["tag"]:
            if not self._syntax.defines(tag):
                return found.end()
            kind, label, awaited = "element", tag, _element_end(tag)
        elif found["fence"]:
            language = found.string[found.end("mark") : found.end()].lower().split()
            kind, label, awaited = "fence", "".join(language[:1]), _fence_end(found["mark"][:20])
        else:
            kind, label = "edit" if found["edit"] else "diff", "diff"
            awaited = _REPLACE if found["edit"] else _PATCH_END if found["patch"] else _DIFF_END
        is_action = self._syntax.acts(kind, tag) or (
            kind == "fence" and "diff" in found[0] and self._syntax.acts("diff")
        )
        self.open, self._awaited = Block(kind, self._offset + found.start(), -1, is_action, label), [awaited]
        if tag and (empty := _EMPTY_ELEMENT.match(found.string, found.end())):
            self._close(self._offset + empty.end())
            return empty.end()
        return found.end()

    def _inside(self, found: re.Match[str]) -> int:
        assert self.open
        if found.lastgroup == "edit":  # the lines that it replaces may hold anything, fences too
            self.open = replace(self.open, is_action=True, label="diff")
            self._awaited.append(_REPLACE)
        elif found.lastgroup == "nested":
            self._awaited.append(found.re)
        elif len(self._awaited) > 1:
            self._awaited.pop()
        else:
            self._close(self._offset + found.end())
        return found.end()

    def _close(self, end: int, is_closed: bool = True) -> None:
        assert self.open
        self.blocks.append(replace(self.open, end=end, is_closed=is_closed))
        self.open = None


def blocks_in(text: str, syntax: Syntax) -> list[Block]:
    parser = BlockParser(syntax)
    parser.feed(text)
    return parser.finish()


@lru_cache(maxsize=64)
def _fence_end(mark: str) -> re.Pattern[str]:
    """What closes a fence. Models nest fences of one length, so one that names a language opens another."""
    fence = rf"^[ \t]*+{mark}{mark[0]}*+"
    return re.compile(rf"(?P<edit>{_SEARCH})|(?P<nested>{fence}(?=[\w+-]++[ \t\r]*+$))|{fence}", re.MULTILINE)


@lru_cache(maxsize=256)
def _element_end(tag: str) -> re.Pattern[str]:
    name = re.escape(tag)
    return re.compile(rf"(?P<nested><{name}>)|</{name}\s{{0,9}}>")
