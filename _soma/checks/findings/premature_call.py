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
from _soma.language.text import ends_of

_MOST_CHARS = 500


def find(subject: Subject) -> Found | None:
    conversation, calls = subject.conversation, subject.reply.function_calls
    reads = [call for call in calls if conversation.tool(call.name).only_reads(call)]
    if not 0 < len(reads) < len(calls):
        return None
    read, is_conditional = reads[0], _sets_a_condition(conversation)
    # Otherwise a read that follows a deed may be meant to see what came of it.
    after = calls if is_conditional else calls[calls.index(read) :]
    waits = is_conditional or requests.AN_ORDER.search(conversation.question)
    deeds = [call for call in after if _changes_the_world(conversation.tool(call.name))]
    early = [call for call in deeds if waits or _depends_on(conversation, read, call)]
    is_own_note = not names.NOTES.isdisjoint(conversation.tool(read.name).words) and not read.arguments.value
    if not early or is_own_note:
        return None
    waiting = tuple(dict.fromkeys(call.name for call in early))
    return Found(
        f"{waiting[0]} was called before the result of {read.name} was in. Call only {read.name} now, and wait for "
        "its result.",
        tool=waiting[0],
        awaits=read.name,
        waiting=waiting,
    )


def _sets_a_condition(conversation: Conversation) -> bool:
    """The request may be the one before the last, if the model has since only asked for a detail."""
    asked = [conversation.question]
    for turn in conversation.user_turns[-2:-1]:
        if not conversation.steps and conversation.turns[turn.position + 1].text.endswith("?"):
            asked.append(ends_of(turn.words))
    return any(map(requests.A_CONDITION.search, asked))


def _changes_the_world(tool: Tool) -> bool:
    """An agent may well write a file, or its own notes, while it reads something else."""
    return tool.effect == "acts" and not tool.writes_files and names.NOTES.isdisjoint(tool.words)


def _depends_on(conversation: Conversation, read: Call, deed: Call) -> bool:
    """Whether the deed's own words speak of what is being read, or of what nobody has said."""
    looked_for = terms_in(" ".join(text[:_MOST_CHARS] for _, _, text in read.values()))
    said = [text[:_MOST_CHARS] for _, _, text in deed.values()]
    if any(len(text.split()) > 2 and not looked_for.isdisjoint(terms_in(text)) for text in said):
        return True
    return any(value.kind != "figure" for value in conversation.evidence.lacks(" ".join(said)))


CHECK = Check(
    "premature_call",
    "retry",
    find,
    "A call that acts shares a turn with a read that it should have waited for. Commands and file edits are not that.",
    kind="suspected",
    order=40,
    trades_call_for="a question",
)
