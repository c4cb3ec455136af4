"""Finds a whole file that is written with a remark in place of a part of it.

The tool reports a success, and the lines that the remark stands for are gone.

Example: write_file with the line "# ... rest of the file unchanged ...".
Near miss: the same, to a tool that asks for such marks, or for a file that already held that line.
"""

import re
from collections.abc import Iterator

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.completion import strings_in
from _soma.conversation.view import Conversation
from _soma.conversation.writes import Write, writes_in
from _soma.language.english import files
from _soma.language.text import sentences, words_in
from _soma.wire.strict_json import readable

_ELLIPSIS = re.compile(r"\.{3,}|…")
_REMARK = re.compile(
    r"^[ \t]*+(?:pass +)?(?:#++|//++|\{?/\*++|<!--|--|;++|%++|[\[(]|(?=(?:\.\.\.|…) ?[ (\[]))(?P<body>[^\n]{4,120}+)$",
    re.MULTILINE,
)
_OPENS_WITH_ELLIPSIS = re.compile(r"[ (\[]*+(?:\.\.\.(?!rest\b(?! of))|…)")
_SHOWN = re.compile(r'^[ \t]*+(```|~~~).*?^[ \t]*+\1|""".*?"""', re.MULTILINE | re.DOTALL)
"""A fenced example or a long string, in which such a remark is part of the text."""
_MOST_REMARKS = 20


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    for write in writes_in(conversation, subject.reply):
        remarks = list(dict.fromkeys(_remarks(write.text)))[:_MOST_REMARKS] if write.is_whole else []
        new = [remark for remark in remarks if not _was_given(conversation, remark)]
        if new and not _asks_for_marks(conversation, write):
            return Found(
                f"The text for {write.path[:200]} has {readable(new[0])} in place of a part of the file. It replaces "
                "the whole file, so that part would be lost. Write the file in full, or edit only what changes.",
                tool=write.tool_name,
            )
    return None


def _remarks(text: str) -> Iterator[str]:
    for line in _REMARK.finditer(_SHOWN.sub("", text)):
        body, words = line["body"], " ".join(words_in(line["body"]))
        is_opened = _OPENS_WITH_ELLIPSIS.match(body) and files.AFTER_AN_ELLIPSIS.match(words)
        trails_off = _ELLIPSIS.search(body) and files.WHOLE_REMARK.fullmatch(f"{words} here")
        if is_opened or trails_off or files.WHOLE_REMARK.fullmatch(words):
            yield line[0].strip()


def _was_given(conversation: Conversation, remark: str) -> bool:
    """Whether a file that was read, or the user, has this line. Instructions mostly show one to forbid it."""
    if remark.lower().endswith("here") and files.FOR_A_SKELETON.search(conversation.question[:300]):
        return True
    said = (line for text in conversation.texts_by("user") if remark in text for line in text.split("\n"))
    by_user = any(remark in line and not files.FORBIDS.search(line.partition(remark)[0]) for line in said)
    return by_user or any(remark in text for text in conversation.texts_by("tool"))


def _asks_for_marks(conversation: Conversation, write: Write) -> bool:
    """Whether the tool wants such remarks, as one does that has another model merge the text into the file."""
    described = list(strings_in(write.tool.declaration)) if write.tool else []
    told = [line for text in conversation.instructions for line in text.split("\n") if write.tool_name in line]
    about = (_ELLIPSIS.sub(" ellipsis ", text) for text in (*described, *told) if files.LEFT_OUT.search(text))
    clauses = (clause for text in about for one in sentences(text) for clause in files.NEW_CLAUSE.split(one))
    return any(
        files.LEFT_OUT.search(one) and files.A_MARK.search(one) and not files.FORBIDS.search(one) for one in clauses
    )


CHECK = Check(
    "elided_content",
    "retry",
    find,
    "A whole file is written with a remark in place of a part of it. A mark that the tool asks for, or that the file "
    "already held, is not that.",
    kind="suspected",
)
