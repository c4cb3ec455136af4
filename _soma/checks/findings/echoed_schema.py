"""Finds JSON that is the schema which it should have filled.

A loose schema accepts itself, so the client would take it for data.

Example: {"type": "object", "properties": {"name": {"type": "string"}}}, where a person was asked for.
Near miss: the same reply to "Fix this JSON schema if it is invalid".
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.completion import member
from _soma.language.english import requests
from _soma.language.text import squeezed
from _soma.wire import strict_json


def find(subject: Subject) -> str | None:
    if subject.owes_json and _echoes_schema(subject):
        return "The reply repeats the schema, and had to be a value that fits it."
    return None


def _echoes_schema(subject: Subject) -> bool:
    value, schema = subject.reply.json.value, subject.demand.schema
    properties = member(value, "properties")
    if not properties or not isinstance(properties, dict) or value.get("type") != "object":
        return False
    if member(schema, "properties", "properties") is not None:  # the client wants a schema back
        return False
    if properties == member(schema, "properties"):
        return True
    # A schema in a message may be the thing to check, fix or extract, and then the right reply can equal it.
    echoed = squeezed(strict_json.readable(value))
    quoting = (text for text in subject.conversation.texts_by("system", "user") if echoed in squeezed(text))
    return any(requests.TO_FIT_A_SCHEMA.search(text) and not requests.FOR_A_COPY.search(text) for text in quoting)


CHECK = Check("echoed_schema", "rewrite", find, "The JSON is the schema that it should have filled.")
