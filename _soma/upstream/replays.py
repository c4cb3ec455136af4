"""Other forms of a replayed call, for servers that will not take back soma's feedback or another model's turn."""

import hashlib
import re
from dataclasses import replace

from _soma.completion import Ask, Json, calls_of, member, text_of
from _soma.upstream.roles import alternating

_SHORT_ID = re.compile("[A-Za-z0-9]{9}")


def in_words(ask: Ask) -> Ask:
    """Rewrites feedback so that the user's turn quotes the call.

    The assistant's turn must not: a model that sees itself write a call as text writes the next as text too.
    """
    functions = [call.get("function") for message in ask.feedback for call in calls_of(message)]
    quoted = [f"Your call to {member(one, 'name')} with {member(one, 'arguments')} was not run." for one in functions]
    notes = [text_of(message.get("content")) for message in ask.feedback if message["role"] != "assistant"]
    said = alternating([{"role": "user", "content": text} for text in (*quoted, *notes)])
    feedback = ({"role": "assistant", "content": "(a tool call)"}, *said)
    return replace(ask.with_messages([*ask.chat["messages"][: -len(ask.feedback)], *feedback]), feedback=feedback)


def with_reasoning_field(ask: Ask) -> Ask:
    """Adds an empty `reasoning_content` to each of the assistant's turns that has none."""
    turns = ask.chat["messages"]
    messages = [{"reasoning_content": "", **turn} if turn["role"] == "assistant" else turn for turn in turns]
    return ask.with_messages(messages)


def with_short_ids(ask: Ask) -> Ask:
    """Gives each call an id of nine letters and digits. It is the same on every turn, so a cached prefix holds."""
    return ask.with_messages(list(map(_with_short_ids, ask.chat["messages"])))


def _with_short_ids(message: Json) -> Json:
    if "tool_call_id" in message:
        return {**message, "tool_call_id": _short_id(message["tool_call_id"])}
    calls = [{**call, "id": _short_id(call.get("id"))} for call in calls_of(message)]
    return {**message, "tool_calls": calls} if calls else message


def _short_id(given: object) -> str:
    return str(given) if _SHORT_ID.fullmatch(str(given)) else hashlib.sha256(ascii(given).encode()).hexdigest()[:9]
