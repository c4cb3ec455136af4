"""The text that a reply writes to files: in a call's arguments, a shell's here-document, a patch or an action block.

A tool is known by the shape of its call, a path beside a text, and not by any one harness's names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from _soma.completion import Json, objects
from _soma.conversation.calls import Call
from _soma.conversation.reply import Reply
from _soma.conversation.tools import Tool, names_a_path
from _soma.conversation.view import Conversation
from _soma.language.english import files
from _soma.language.text import words_in, words_of_name

_FILE_NAME = re.compile(r"[\w./\\~-]{1,300}\.[A-Za-z]\w{0,7}")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?['\"]?(\w++)['\"]?[^\n]{0,300}+\n")
_REDIRECTION = re.compile(r"(?:\bcat\b[^|;&>\n]{0,60}>(?![>&])|\btee (?!-a))\s*+['\"]?([^\s'\"<;|&]++)")
_ADDED_FILE = re.compile(r"^\*\*\* Add File: (.++)\n((?:\+.*+\n)++)", re.MULTILINE)
_ELEMENT = re.compile(r"<([\w-]++)>\s*+<([\w-]++)>([^<\n]{1,300})</\2>\s*+<([\w-]++)>\n?(.*)</\4>", re.DOTALL)
_MODES = ("mode", "command", "action", "operation")
_MOST_FILES = 100


@dataclass(frozen=True)
class Write:
    path: str
    text: str
    tool: Tool | None
    """None for an action that is written as text."""
    is_whole: bool = True
    """False where the text is added to the file, or replaces a part of it."""
    replaces: str = ""

    @property
    def tool_name(self) -> str:
        return self.tool.name if self.tool else ""


def writes_in(conversation: Conversation, reply: Reply) -> Iterator[Write]:
    for call in reply.calls:
        if (tool := conversation.tool(call.name)).effect != "reads":
            yield from _in_call(call, tool)
    for block in reply.blocks if reply.has_action_block else ():
        text = reply.text[block.start : block.end] if block.is_action else ""
        if element := _ELEMENT.match(text):
            tag, path_key, path, text_key, content = element.groups()
            if write := _in_arguments({path_key: path, text_key: content}, Tool(tag)):
                yield Write(write.path, write.text, None, write.is_whole)
        yield from _in_script(text, None)


def _in_call(call: Call, tool: Tool) -> Iterator[Write]:
    value = call.arguments.value
    if not isinstance(value, dict):
        yield from _in_script(call.text, tool)
        return
    listed = [entry for item in value.values() for entry in objects(item)]
    yield from filter(None, (_in_arguments(arguments, tool) for arguments in (value, *listed[:_MOST_FILES])))
    for _, _, text in call.values():
        if tool.effect == "general" or text.startswith("*** Begin Patch"):
            yield from _in_script(text, tool)


def _in_arguments(arguments: Json, tool: Tool) -> Write | None:
    strings = {key: text for key, text in arguments.items() if isinstance(text, str) and text}
    paths = [key for key in strings if names_a_path(key) and "\n" not in strings[key]]
    paths = paths or [key for key, text in strings.items() if _FILE_NAME.fullmatch(text)]
    if not paths or files.WRITES.isdisjoint([*tool.words, *words_in(tool.description[:80])]):
        return None
    words = {key: set(words_of_name(key)) for key, item in arguments.items() if item not in (None, False, "")}
    old = [key for key in strings if words[key] & files.OLD_TEXT]
    texts = [strings[key] for key in strings if key not in (*paths[:1], *old) and not words[key] & files.NOT_CONTENT]
    if not texts:
        return None
    modes = [word for key in _MODES for word in words_of_name(strings.get(key, "")[:30])]
    is_part = bool(old) or not files.A_PLACE.isdisjoint(set().union(tool.words, modes, *words.values()))
    return Write(strings[paths[0]], max(texts, key=len), tool, not is_part, strings[old[0]] if old else "")


def _in_script(script: str, tool: Tool | None) -> Iterator[Write]:
    for path, lines in _ADDED_FILE.findall(script) if "*** Add File" in script else ():
        yield Write(path, lines[1:].replace("\n+", "\n"), tool)
    at = 0
    while opening := _HERE_DOCUMENT.search(script, at):
        if (at := script.find(f"\n{opening[1]}", opening.end() - 1)) < 0:
            return
        if file := _REDIRECTION.search(script, script.rfind("\n", 0, opening.start()) + 1, opening.end()):
            yield Write(file[1], script[opening.end() : at + 1], tool)
