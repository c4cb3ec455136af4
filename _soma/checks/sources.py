"""Tells which values of a text neither stand in the conversation nor follow from it."""

import re
from datetime import date
from decimal import Decimal

from _soma.conversation.evidence import Value
from _soma.conversation.figures import NUMBER, readings
from _soma.conversation.view import Conversation

DOCUMENT_CHARS = 400
"""A message of this length may be a document that an answer is drawn from."""
_MOST_DOUBTS = 20
_MOST_COUNTED = 12
_DEGREES = re.compile(r"(?<![\d.])([0-9]{1,4}(?:\.[0-9]{1,2})?) ?(?:° ?|degrees )([CF])")


def has_document(conversation: Conversation) -> bool:
    return any(len(text) >= DOCUMENT_CHARS for text in conversation.texts_by("system", "user", "tool"))


def parsed_date(text: str) -> date | None:
    """An ISO date, if it is one that days can be added to and taken from."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return day if 1 < day.year < 9999 else None


def unsourced(conversation: Conversation, text: str, beside: str, is_field: bool = False) -> list[Value]:
    """The values of a text that are not in the evidence, and do not follow from it and the figures `beside` them."""
    lacking = conversation.evidence.lacks(text, is_field)
    if lacking:  # what the model said earlier, or sent to a tool, was checked in its own turn
        lacking = conversation.own_words.lacks(text, is_field, among=set(lacking))
    others = {number for token in NUMBER.findall(beside)[:200] for number in readings(token)} if lacking else set()
    converted = {found[1] for found in _DEGREES.finditer(text) if _is_converted(conversation, found)} if lacking else ()
    doubts = (value for value in lacking[:_MOST_DOUBTS] if value.text not in converted)
    return [value for value in doubts if not _follows(conversation, value, others)]


def _is_converted(conversation: Conversation, found: re.Match[str]) -> bool:
    """Whether a temperature is one of the evidence, on the other scale."""
    degrees = Decimal(found[1])
    other = (degrees - 32) * 5 / 9 if found[2] == "F" else degrees * 9 / 5 + 32
    return any(round(other, places) in conversation.evidence.figures for places in (0, 1))


def _follows(conversation: Conversation, value: Value, others: set[Decimal]) -> bool:
    if value.kind != "figure":
        return False
    if value.text.isdecimal() and int(value.text) <= _MOST_COUNTED and _counts(conversation, int(value.text)):
        return True
    return conversation.evidence.figures.imply(value.text, others - readings(value.text))


def _counts(conversation: Conversation, number: int) -> bool:
    """Whether a small number may be a count of things that are listed."""
    texts = [step.result for step in conversation.latest_steps] or [conversation.question]
    return number <= 1 or any(text.count(",") + text.count("\n") + text.count(" and ") + 1 >= number for text in texts)
