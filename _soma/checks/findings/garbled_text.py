r"""Finds text that was escaped once too often or once too seldom, in a file that is written or in JSON.

The JSON is valid and the tool reports a success, so nothing else shows the damage.

Example: a source file that is one line, with `\n` spelled out; or a form feed and "rac", where `\frac` was meant.
Near miss: `printf("a\nb\n");` as a file's one line, or LaTeX's `\nabla f \neq 0`.
"""

import re
from collections.abc import Iterator
from itertools import islice

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.view import Conversation
from _soma.conversation.writes import Write, writes_in
from _soma.wire.paths import Path, scalars_of, spelled

_STRING = re.compile(r"""(?<!\\)"(?:[^"\\]|\\.)*+"|(?<![\\\w])[bfr]?'(?:[^'\\]|\\.)*+'|(?<![\\`])`[^`]{1,200}+`(?!`)""")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES_OF_JSON = frozenset("nrt\"'\\/u")
_MEANT = re.compile(
    r"\\n(?:abla|eq?|u|i|ot(?:in)?|ew(?:line|page|command)|oindent|[lg]eq|mid|eg|onumber)(?![a-z_(.]| =)"
    r"|(?<!\w)[A-Z]:\\\w++\\"
    r"|\$[^$]{0,80}?\\n[a-z][^$]{0,80}+\$(?![\w{(])"
    r"|%[\d.-]*+[sdf]\\n|\\n(?:[\]|+]|/(?![/*])|\*(?! ))|\bprintf |\becho -e "
)
"""LaTeX, a Windows path, a format or a pattern, whose backslashes are its own."""
_KEEPS_ESCAPES = (".properties", ".env", ".sed", ".tsv")
_INDENTED = re.compile(r"\\n(?:  |\\t)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1a]")
_LOST_BACKSLASH = re.compile(r"\t(?:imes|heta|ext(?:bf|it|rm)?(?=\{))\b|\r(?:ight(?:arrow)?|ho)\b")
_MOST_FIELDS = 2000
_TWICE = "has its line ends escaped twice, so it is one line with \\n spelled out. Escape each line end once."
_SELDOM = "has the control character U+{:04X} in place of a letter. Write the letter itself, and a backslash as \\\\."


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    for write in writes_in(conversation, subject.reply):
        if fault := _fault(conversation, write.text, may_be_one_line=_may_be_one_line(write)):
            return Found(f"The text for {write.path[:200]} {fault}", tool=write.tool_name)
    for tool, path, text in islice(_fields(subject), _MOST_FIELDS):
        if fault := _fault(conversation, text, may_be_one_line=False):
            return Found(f"The text at {spelled(path)} {fault}", (path,), tool, shows_attempt=True)
    return None


def _fields(subject: Subject) -> Iterator[tuple[str, Path, str]]:
    """The strings of the JSON that was asked for, as a reply or as a forced call."""
    reply = subject.reply
    if subject.is_extraction:
        tool, value = reply.function_calls[0].name, reply.function_calls[0].arguments.value
    else:
        tool, value = "", reply.json.value if subject.owes_json else None
    return ((tool, path, text) for path, text in scalars_of(value) if isinstance(text, str))


def _may_be_one_line(write: Write) -> bool:
    """Whether escaped line ends may be meant: by the file's format, or in an edit that lies inside a string."""
    if write.path.endswith(_KEEPS_ESCAPES):
        return True
    return not write.is_whole and ("\\n" in write.replaces or not _INDENTED.search(write.text))


def _fault(conversation: Conversation, text: str, may_be_one_line: bool) -> str | None:
    if not may_be_one_line and _is_escaped_twice(text) and not _is_copied(conversation, text):
        return _TWICE
    for found in islice(_CONTROL.finditer(text), 100):
        before, after = text[max(found.start() - 1, 0) : found.start()], text[found.end() : found.end() + 1]
        is_in_word = after.islower() or (before.isalpha() and found[0] != "\f")
        if is_in_word and not _is_given(conversation, found[0]):
            return _SELDOM.format(ord(found[0]))
    lost = _LOST_BACKSLASH.search(text) if "$" in text or "\\" in text or "{" in text else None
    is_indent = lost and not text[text.rfind("\n", 0, lost.start()) + 1 : lost.start()].strip()
    return _SELDOM.format(ord(lost[0][0])) if lost and not is_indent and not conversation.mentions(lost[0]) else None


def _is_escaped_twice(text: str) -> bool:
    if "\\n" not in text or "\n" in text.strip():
        return False
    bare = _STRING.sub("s", text)
    escapes = _ESCAPE.findall(bare)
    lines = [line for line in bare.split("\\n") if any(map(str.isalnum, line))]
    is_text = escapes.count("n") >= 2 and len(lines) >= 2 and (" " in bare or len(lines) > 2)
    return is_text and _ESCAPES_OF_JSON.issuperset(escapes) and not _MEANT.search(bare)


def _is_copied(conversation: Conversation, text: str) -> bool:
    """Whether the user wrote it so. In a tool's JSON every line end looks like this."""
    at = text.index("\\n")
    return any(text[max(at - 20, 0) : at + 22] in turn.text for turn in conversation.user_turns)


def _is_given(conversation: Conversation, character: str) -> bool:
    """Whether the conversation shows or names a control character, as it does for a format that needs one."""
    spellings = character, f"\\u{ord(character):04x}", f"\\x{ord(character):02x}", f"0x{ord(character):02x}"
    return any(map(conversation.mentions, spellings))


CHECK = Check(
    "garbled_text",
    "retry",
    find,
    "A file that is written, or JSON that was asked for, has its line ends escaped twice, or control characters in "
    "place of letters.",
    kind="suspected",
    is_slip=True,
)
