"""Finds a call whose arguments are not JSON, or break its tool's schema.

The client would crash on it, or run the tool with the wrong types.

Example: lookup({"job": "seventeen"}), where `job` is an integer.
Near miss: `null` for an optional argument whose description offers it.
"""

import re

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.completion import call_fault, member
from _soma.conversation.calls import Call
from _soma.wire.paths import value_at

_OFFERS_NULL = re.compile(r"(?<!not )(?<!non-)(?<!never )(?<!not be )\b(?:null|none|nil)\b", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\d ]++(?: [^\d ]++){2,}(?<=[.!।])|[^\d]{4,}。")


def find(subject: Subject) -> Found | None:
    calls = subject.reply.function_calls
    for call in calls:
        if call.name and call.arguments.fault:
            return Found(
                f"The arguments for {call.name[:100]} are not valid JSON ({call.arguments.fault}).", tool=call.name
            )
    if fault := call_fault(subject.reply.message):
        return Found(f"A call was malformed: {fault}.")
    wrong = [found for call in calls if (found := _mismatch(subject, call))]
    if not wrong:
        return None
    paths = dict.fromkeys(path for found in wrong for path in found.paths)
    # In a forced call, a null or a sentence is the model's word that it gives no value, and that stands.
    values = [value_at(call.arguments.value, path) for call in calls[:1] for path in paths]
    is_withheld = subject.demand.tool_mode == "required" and len(calls) == 1 and all(map(_gives_no_value, values))
    detail = " ".join(dict.fromkeys(found.detail for found in wrong))
    return Found(detail, tuple(paths), wrong[0].tool, shows_attempt=False if is_withheld else None)


def _gives_no_value(value: object) -> bool:
    return value is None or (isinstance(value, str) and bool(_SENTENCE.fullmatch(value)))


def _mismatch(subject: Subject, call: Call) -> Found | None:
    tool, value = subject.conversation.tools.get(call.name), call.arguments.value
    if tool is None or not tool.is_function:
        return None
    if not isinstance(value, dict):
        return Found(f"The arguments for {tool.name} broke its schema: $: must be an object.", ((),), tool.name)
    verdict = subject.schemas.check(_without_invited_nulls(value, tool.schema), tool.schema)
    if not verdict.problems:
        return None
    return Found(f"The arguments for {tool.name} broke its schema: {verdict.wording}.", verdict.paths, tool.name)


def _without_invited_nulls(value: object, schema: object) -> object:
    """Drops each null that an optional argument's description or default allows, though its type does not."""
    if isinstance(value, list) and (items := member(schema, "items")):
        return [_without_invited_nulls(item, items) for item in value]
    if not isinstance(value, dict) or not isinstance(listed := member(schema, "properties"), dict):
        return value
    required = member(schema, "required")
    return {
        key: _without_invited_nulls(item, listed.get(key))
        for key, item in value.items()
        if item is not None or (isinstance(required, list) and key in required) or not _invites_null(listed.get(key))
    }


def _invites_null(schema: object) -> bool:
    if not isinstance(schema, dict):
        return False
    return schema.get("default", True) is None or bool(_OFFERS_NULL.search(str(schema.get("description", ""))))


CHECK = Check(
    "invalid_tool_arguments",
    "retry",
    find,
    "A call's arguments are not JSON, or break its tool's schema.",
    is_slip=True,
    trades_call_for="words",
)
