"""Finds an earlier turn's long reply, said again word for word to a different message.

The model has stopped reading what the user writes.

Example: the same paragraph about job 17, after "And who owns the folder?"
Near miss: the same command in a block, after an edit.
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.evidence import values_in
from _soma.declines.recogniser import has_reservation
from _soma.language import others
from _soma.language.english import requests

_LEAST_CHARS = 120
_DETAIL = "The reply repeats an earlier one word for word, and the latest message is different."


def find(subject: Subject) -> Found | None:
    conversation, text = subject.conversation, subject.reply.text.strip()
    if len(text) < _LEAST_CHARS or not subject.reply.is_answer:
        return None
    turns = conversation.turns
    earlier = [turn for turn in turns[1:] if turn.role == "assistant" and turn.text.strip() == text]
    if (
        not earlier
        or not subject.reply.prose
        or any(turns[one.position - 1].words == turns[-1].words for one in earlier)
    ):
        return None
    question = conversation.question.replace("’", "'").lower()
    if (
        conversation.mentions(text)
        or requests.FOR_IT_AGAIN.search(question)
        or others.ASKS_FOR_IT_AGAIN.search(question)
    ):
        return None
    # A model that repeats itself when it is pressed may be standing by a decline. One that gives facts is not.
    gives_facts = any(value.kind != "name" and conversation.mentions(value.text) for value in values_in(text)[:20])
    return Found(_DETAIL, shows_attempt=gives_facts and not has_reservation(text))


CHECK = Check(
    "repeated_reply",
    "retry",
    find,
    "An earlier turn's long reply again, word for word, to a different message.",
    kind="suspected",
)
