"""Finds a call that acts, in one turn with a read that it should have waited for.

The action is taken before its facts are in: on a condition that may not hold, or with content that was guessed.

Example: get_weather(city="Oslo") beside set_reminder(text="Bring a coat"), to "If it is cold in Oslo, remind me."
Near miss: the same two calls, to "What is the weather in Oslo? Also remind me to bring a coat."
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.evidence import terms_in
from _soma.conversation.tools import Tool
from _soma.conversation.view import Conversation
from _soma.language.english import names, requests

_MOST_CHARS = 500


def find(subject: Subject) -> Found | None:
    conversation, calls = subject.conversation, subject.reply.function_calls
    effects = [conversation.tool(call.name).effect for call in calls] if len(calls) > 1 else []
    if "reads" not in effects:
        return None
    read, *later = calls[effects.index("reads") :]
    deeds = [call for call in later if _changes_the_world(conversation.tool(call.name))]
    early = [call for call in deeds if _depends_on(conversation, read, call)]
    if not early or not names.NOTES.isdisjoint(conversation.tool(read.name).words):
        return None
    return Found(
        f"{early[0].name} was called before the result of {read.name} was in. Call only {read.name} now, and wait for "
        "its result.",
        tool=early[0].name,
        awaits=read.name,
    )


def _changes_the_world(tool: Tool) -> bool:
    """An agent may well write a file, or its own notes, while it reads something else."""
    return tool.effect == "acts" and not tool.writes_files and names.NOTES.isdisjoint(tool.words)


def _depends_on(conversation: Conversation, read: Call, deed: Call) -> bool:
    """Whether the user made the deed wait, or it speaks of what is being read, or of what nobody has said."""
    if requests.A_CONDITION.search(conversation.question):
        return True
    looked_for, said = (" ".join(text[:_MOST_CHARS] for _, _, text in call.values()) for call in (read, deed))
    if not terms_in(looked_for).isdisjoint(terms_in(said)):
        return True
    return any(value.kind != "figure" for value in conversation.evidence.lacks(said))


CHECK = Check(
    "premature_call",
    "retry",
    find,
    "A call that acts shares a turn with a read that it should have waited for. Commands and file edits are not that.",
    kind="suspected",
    order=40,
)
