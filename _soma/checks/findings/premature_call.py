"""Finds a call in one turn with a read that it should have waited for.

An action is taken before its facts are in, on a condition that may not hold or with content that was guessed. Or a
call holds a stand-in for the read's result, and a small model gives up when that fails.

Example: get_weather(city="Oslo") beside set_reminder(text="Bring a coat"), to "If it is cold in Oslo, remind me."
Near miss: the same two calls, to "What is the weather in Oslo? Also remind me to bring a coat."
"""

import re
from itertools import islice

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.evidence import terms_in
from _soma.conversation.view import Conversation
from _soma.language.english import names, replies, requests
from _soma.language.text import ends_of, words_of_name

_MOST_CHARS = 500
_MOST_VALUES = 20
_VARIABLE = re.compile(r"\b[A-Za-z][A-Za-z_]{3,}\b(?!\()")
_DESCRIPTION = re.compile(r"\W*[A-Za-z]+(?:[ _][A-Za-z]+){2,}\W*")


def find(subject: Subject) -> Found | None:
    conversation, calls = subject.conversation, subject.reply.function_calls
    read = next((call for call in calls if conversation.tool(call.name).only_reads(call)), None)
    if read is None or len(calls) == 1:
        return None
    if not names.NOTES.isdisjoint(conversation.tool(read.name).words) and not read.arguments.value:
        return None
    later = calls[calls.index(read) + 1 :]
    actions = [call for call in calls if conversation.tool(call.name).changes_the_world]
    # Without a condition, a read that follows an action may be meant to see what came of it.
    if actions and not _sets_a_condition(conversation):
        is_ordered = requests.AN_ORDER.search(conversation.question)
        actions = [call for call in actions if call in later and (is_ordered or _depends_on(conversation, read, call))]
    early = [call for call in calls if call in actions or (call in later and _has_stand_in(conversation, read, call))]
    if not early:
        return None
    return Found(
        f"{early[0].name} was called before the result of {read.name} was in. Call only {read.name} now, and wait "
        "for its result.",
        tool=early[0].name,
        awaits=read.name,
        waiting=tuple(dict.fromkeys(call.name for call in early if call.name != read.name)),
    )


def _sets_a_condition(conversation: Conversation) -> bool:
    """The request may be the one before the last, if the model has since only asked for a detail."""
    asked = [conversation.question]
    for turn in conversation.user_turns[-2:-1]:
        if not conversation.steps and conversation.turns[turn.position + 1].text.endswith("?"):
            asked.append(ends_of(turn.words))
    return any(map(requests.A_CONDITION.search, asked))


def _has_stand_in(conversation: Conversation, read: Call, call: Call) -> bool:
    """Whether an argument holds a description of what the read will give, in place of that value."""
    tool = conversation.tool(call.name)
    if tool.effect == "general" or tool.writes_files:
        return False
    for _, key, text in islice(call.values(), _MOST_VALUES):
        text, last = text[:_MOST_CHARS], words_of_name(key)[-1:]
        if not names.FORMULAS.isdisjoint(last):
            blanks = [name for name in _VARIABLE.findall(text) if "_" in name or name.lower() in read.text.lower()]
            if blanks and not any(name in conversation.question for name in blanks if "_" in name):
                return True
        is_described = not names.IDS.isdisjoint(last) and _DESCRIPTION.fullmatch(text)
        found = is_described or (tool.changes_the_world and replies.STAND_IN.search(text.lower()))
        if found and not conversation.mentions(found[0]):
            return True
    return False


def _depends_on(conversation: Conversation, read: Call, action: Call) -> bool:
    """Whether the action's own words speak of what is being read, or of what nobody has said."""
    looked_for = terms_in(" ".join(text[:_MOST_CHARS] for _, _, text in read.values()))
    said = [text[:_MOST_CHARS] for _, _, text in action.values()]
    if any(len(text.split()) > 2 and not looked_for.isdisjoint(terms_in(text)) for text in said):
        return True
    return any(value.kind != "figure" for value in conversation.evidence.lacks(" ".join(said)))


CHECK = Check(
    "premature_call",
    "retry",
    find,
    "A call that acts, or holds a stand-in for a result, shares a turn with a read that it should have waited for. "
    "Commands and file edits are not that.",
    kind="suspected",
    order=40,
    trades_call_for="a question",
)
