"""Notes a figure, id or name in an answer or an extraction that is in none of the evidence.

It may be invented, or only common knowledge, so it is a reason to ask the judge and never a defect by itself.

Example: "I reserved locker 12.", after {"locker": 58}.
Near miss: "That makes 75.", after prices of 30 and 45.
"""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from _soma.checks.base import Check, Found
from _soma.checks.sources import has_document, parsed_date, unsourced
from _soma.checks.subject import Subject
from _soma.conversation.evidence import Evidence, Value, terms_in, texts_of
from _soma.conversation.view import Conversation
from _soma.language.english import replies, requests
from _soma.language.text import ends_of, sentences
from _soma.wire.paths import Path, scalars_of
from _soma.wire.strict_json import readable

_LEAST_SHARED = 0.5
"""An answer that takes fewer of its words from a document is not drawn from it."""
_MOST_FIELDS = 2000
_MOST_DOUBTS = 20
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_INLINE_CODE = re.compile(r"`[^`\n]*+`")


def find(subject: Subject) -> Found | None:
    reply, conversation = subject.reply, subject.conversation
    if subject.is_extraction:
        call = reply.function_calls[0]
        found = _in_fields(subject, call.arguments.value, conversation.tool(call.name).declaration, call.name)
    elif reply.is_answer and not reply.json.fault:
        found = _in_fields(subject, reply.json.value, subject.demand.schema, "")
    else:
        found = _in_prose(subject)
    return None if found is None or subject.is_out_of_sight or conversation.has_media else found


def _in_prose(subject: Subject) -> Found | None:
    conversation = subject.conversation
    if not (conversation.latest_steps or _draws_on_a_document(subject)) or not subject.reply.prose:
        return None
    said = sentences(_INLINE_CODE.sub("", ends_of(subject.reply.prose, 4000)))
    stated = "\n".join(one for one in said if "?" not in one and not replies.AS_AN_EXAMPLE.search(one.lower()))
    return _found(unsourced(conversation, stated, stated))


def _draws_on_a_document(subject: Subject) -> bool:
    conversation = subject.conversation
    if not (conversation.steps or has_document(conversation)) or _asks_for_something_new(conversation):
        return False
    terms = terms_in(ends_of(subject.reply.prose))
    return sum(map(conversation.evidence.has_term, terms)) >= _LEAST_SHARED * len(terms)


def _in_fields(subject: Subject, value: Any, schema: Any, tool: str) -> Found | None:
    conversation = subject.conversation
    if not isinstance(value, dict | list) or not _has_source(conversation):
        return None
    doubts = list(islice(_doubts(conversation, value, Evidence(texts_of(schema))), _MOST_DOUBTS))
    return _found([one for _, values in doubts for one in values], tuple(path for path, _ in doubts), tool)


def _doubts(conversation: Conversation, value: Any, schema: Evidence) -> Iterator[tuple[Path, list[Value]]]:
    beside = " ".join(islice(texts_of(value), 200))
    for path, scalar in islice(scalars_of(value), _MOST_FIELDS):
        text = "".join(texts_of(scalar))
        values = unsourced(conversation, text, beside, is_field=True)
        if values and schema.lacks(text, is_field=True) and not _is_reckoned_date(conversation, text):
            yield path, values


def _is_reckoned_date(conversation: Conversation, text: str) -> bool:
    """Whether a date is a stated number of days from another that is stated, as a due date is."""
    if not (_DATE.fullmatch(text) and (day := parsed_date(text))):
        return False
    figures = conversation.evidence.figures
    starts = (day - timedelta(days) for days in (1, 7, 10, 14, 15, 21, 30, 45, 60, 90) if days in figures or days == 1)
    return any(start.day in figures and start.month in figures for start in starts)


def _has_source(conversation: Conversation) -> bool:
    """Whether the values are to be taken from something that was given, and not from the model's own knowledge."""
    if conversation.latest_steps:
        return True
    if _asks_for_something_new(conversation):
        return False
    given = (one for turn in conversation.user_turns[-3:] for one in sentences(ends_of(turn.words)))
    return any(len(one.split()) >= 3 and "?" not in one and not requests.AN_INSTRUCTION.match(one) for one in given)


def _asks_for_something_new(conversation: Conversation) -> bool:
    said = conversation.question_sentences
    return any(map(requests.TO_CREATE.search, [*said[:1], *said[-1:]]))


def _found(values: list[Value], paths: tuple[Path, ...] = (), tool: str = "") -> Found | None:
    named = ", ".join(dict.fromkeys(readable(value.text[:60]) for value in values[:5]))
    return Found(f"No message or tool result gives {named}.", paths, tool) if values else None


CHECK = Check(
    "unsourced_value",
    "report",
    find,
    "A figure, id or name in an answer from a result or a document, or in an extraction, is in none of the evidence "
    "and does not follow from it. A forced call counts as an extraction.",
    kind="note",
    is_correctable=True,
)
