"""Other forms of soma's feedback, for servers that will not take a draft's call back as it was made."""

from collections.abc import Sequence
from dataclasses import replace

from _soma.completion import Ask, Json, calls_of, member, text_of
from _soma.upstream.roles import alternating


def in_words(ask: Ask) -> Ask:
    """The user's turn quotes the call: a model that sees itself write one as text writes the next as text too."""
    functions = [call.get("function") for message in ask.feedback for call in calls_of(message)]
    quoted = [f"Your call to {member(one, 'name')} with {member(one, 'arguments')} was not run." for one in functions]
    notes = [text_of(message.get("content")) for message in ask.feedback if message["role"] != "assistant"]
    said = alternating([{"role": "user", "content": text} for text in (*quoted, *notes)])
    return _with_feedback(ask, [{"role": "assistant", "content": "(a tool call)"}, *said])


def with_reasoning_field(ask: Ask) -> Ask:
    """Adds an empty `reasoning_content` to each replayed turn that has none."""
    return _with_feedback(
        ask, [{"reasoning_content": "", **turn} if turn["role"] == "assistant" else turn for turn in ask.feedback]
    )


def _with_feedback(ask: Ask, feedback: Sequence[Json]) -> Ask:
    messages = [*ask.chat["messages"][: -len(ask.feedback)], *feedback]
    return replace(ask, chat={**ask.chat, "messages": messages}, feedback=tuple(feedback))
