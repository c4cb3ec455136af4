"""Other forms of a replayed call, for servers that will not take back soma's feedback or another model's turn."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from _soma.completion import Ask, Json, calls_of, member, text_of
from _soma.upstream.roles import alternating

_SHORT_ID = re.compile("[A-Za-z0-9]{9}")


def in_words(ask: Ask) -> Ask:
    """The user's turn quotes the call: a model that sees itself write one as text writes the next as text too."""
    functions = [call.get("function") for message in ask.feedback for call in calls_of(message)]
    quoted = [f"Your call to {member(one, 'name')} with {member(one, 'arguments')} was not run." for one in functions]
    notes = [text_of(message.get("content")) for message in ask.feedback if message["role"] != "assistant"]
    said = alternating([{"role": "user", "content": text} for text in (*quoted, *notes)])
    return _with_feedback(ask, [{"role": "assistant", "content": "(a tool call)"}, *said])


def with_reasoning_field(ask: Ask) -> Ask:
    """Adds an empty `reasoning_content` to each of the assistant's turns that has none."""
    turns = ask.chat["messages"]
    messages = [{"reasoning_content": "", **turn} if turn["role"] == "assistant" else turn for turn in turns]
    return replace(ask, chat={**ask.chat, "messages": messages})


def with_short_ids(ask: Ask) -> Ask:
    """Gives each call an id of nine letters and digits. It is the same on every turn, so a cached prefix holds."""
    return replace(ask, chat={**ask.chat, "messages": list(map(_with_short_ids, ask.chat["messages"]))})


def _with_short_ids(message: Json) -> Json:
    if "tool_call_id" in message:
        return {**message, "tool_call_id": _short_id(message["tool_call_id"])}
    calls = [{**call, "id": _short_id(call.get("id"))} for call in calls_of(message)]
    return {**message, "tool_calls": calls} if calls else message


def _short_id(given: object) -> str:
    return str(given) if _SHORT_ID.fullmatch(str(given)) else hashlib.sha256(ascii(given).encode()).hexdigest()[:9]


def _with_feedback(ask: Ask, feedback: Sequence[Json]) -> Ask:
    messages = [*ask.chat["messages"][: -len(ask.feedback)], *feedback]
    return replace(ask, chat={**ask.chat, "messages": messages}, feedback=tuple(feedback))
