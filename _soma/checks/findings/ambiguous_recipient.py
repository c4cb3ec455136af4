"""Finds a call to one of several people whom a look-up gave, where the user's words fit another as well.

A model tends to take the first of them, and the message may go to a stranger.

Example: send_email(to="kim.roy@corp.test"), to "Write to Kim.", after a search that found Kim Roy and Kim Abe.
Near miss: the same call, to "Write to Kim in sales.", where only Kim Roy is in sales.
"""

from collections.abc import Iterator
from typing import Any

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.completion import Json, objects
from _soma.conversation.calls import Parsed
from _soma.conversation.evidence import texts_of
from _soma.conversation.tools import names_a_recipient
from _soma.conversation.view import Conversation
from _soma.language.english import actions
from _soma.language.text import ends_of, words_in, words_of_name
from _soma.wire.strict_json import readable

_MOST_CHARS = 20_000
_MOST_STEPS = 5
_MOST_TURNS = 12
_MOST_ADDRESSES = 20


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    addressed = [
        (call.name, path, text)
        for call in subject.reply.function_calls
        if conversation.tool(call.name).changes_the_world
        for path, key, text in call.values()
        if names_a_recipient(key)
    ]
    if not addressed or actions.HOW_MANY.search(conversation.question.lower()):
        return None
    used = {text for _, _, text in addressed}
    for records in _lists_found(conversation):
        others = [record for record in records if used.isdisjoint(texts_of(record))]
        for tool, path, address in addressed[:_MOST_ADDRESSES]:
            chosen = next((record for record in records if address in record.values()), None)
            rivals = _rivals(conversation, chosen, others) if chosen else []
            # An address that another result gives too was not picked from this list alone.
            if chosen and rivals and sum(address in step.result for step in conversation.steps) <= 1:
                listed = ", ".join(readable(_name_in(record)[:60]) for record in [chosen, *rivals[:4]])
                detail = f"The user's words fit more than one person: {listed}. Do not choose. Ask which one is meant."
                return Found(detail, (path,), tool, waiting=(tool,))
    return None


def _lists_found(conversation: Conversation) -> Iterator[list[Json]]:
    """The lists of records that look-ups of people have given since the user last wrote."""
    for step in conversation.latest_steps[-_MOST_STEPS:]:
        if step.tool.finds_people and len(step.result) <= _MOST_CHARS:
            value: Any = Parsed.of(step.result).value
            yield from filter(None, map(objects, value.values() if isinstance(value, dict) else [value]))


def _rivals(conversation: Conversation, chosen: Json, others: list[Json]) -> list[Json]:
    """The other records that have the name which the user gave, and all else that was said of the chosen one."""
    given = [*conversation.instructions, *(turn.words for turn in conversation.user_turns[-_MOST_TURNS:])]
    said = {word for text in given for word in words_in(ends_of(text))}
    named = set(words_in(conversation.question)).intersection(words_in(_name_in(chosen)))
    described = said & _words_of(chosen)
    namesakes = (one for one in others if named and named <= {*words_in(_name_in(one))})
    return [one for one in namesakes if described <= _words_of(one) and _flags_of(one) == _flags_of(chosen)]


def _flags_of(record: Json) -> Json:
    """A flag such as `active` may be a good reason for the model's choice."""
    return {key: value for key, value in record.items() if isinstance(value, bool)}


def _name_in(record: Json) -> str:
    return " ".join(text for key, text in record.items() if "name" in words_of_name(key) and isinstance(text, str))


def _words_of(record: Json) -> set[str]:
    return {word for text in texts_of(record) for word in words_in(text) if word.isalpha()}


CHECK = Check(
    "ambiguous_recipient",
    "retry",
    find,
    "A call goes to one of several people whom a look-up gave, and the user's words fit another as well.",
    kind="suspected",
    order=55,
    trades_call_for="a question",
)
