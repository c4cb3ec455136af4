"""Takes signed reasoning out of a turn, a request or a reply, and leaves what a server will still accept."""

from collections.abc import Callable
from dataclasses import replace

from _soma.completion import (
    Ask,
    Generation,
    Json,
    Native,
    calls_of,
    is_signed,
    member,
    objects,
    responses_items,
    seal_of,
    signatures_of,
    without,
)
from _soma.targets.gemini.contents import NO_SIGNATURE
from _soma.thinking import THINKING_TYPES, without_blocks, without_thinking
from _soma.wire.items import without_reasoning


def unsigned(message: Json) -> Json:
    """Takes the signed reasoning out of a turn. The output of the server's own tools stays."""
    if not is_signed(message):
        return message
    plain = without(message, "thinking_blocks", "reasoning_details", "extra_content")
    if calls := calls_of(message):
        plain["tool_calls"] = [_unsigned_call(call) for call in calls]
    layout = objects(member(message, "extra_content", "anthropic", "layout"))
    parts = objects(member(message, "extra_content", "google", "parts"))
    kept = {
        ("anthropic", "layout"): [entry for entry in layout if entry.get("type") != "thinking"],
        ("google", "parts"): [] if any("thoughtSignature" in part for part in parts) else parts,
        ("responses", "items"): without_reasoning(responses_items(message), lambda item: "is_written" not in item),
    }
    extra = {protocol: {name: entries} for (protocol, name), entries in kept.items() if entries}
    return {**plain, "extra_content": extra} if extra else plain


def unsigned_reply(generation: Generation) -> Generation:
    """Takes the signed reasoning out of a reply to feedback.

    Its signatures cover soma's words, so they would fail on replay in the client's conversation.
    """
    completion, notes = generation.completion, generation.notes
    choices = [{**choice, "message": unsigned(choice["message"])} for choice in completion["choices"]]
    if notes.native:
        notes = replace(notes, native=without_thinking(notes.native, _is_withheld))
    return replace(generation, completion={**completion, "choices": choices}, notes=notes)


def without_native_reasoning(request: Native, is_unwanted: Callable[[object], bool]) -> Json:
    """The body less the reasoning that has an unwanted signature; the same object if it has none."""
    body = request.body
    if request.protocol == "anthropic":
        return without_blocks(body, lambda block: block.get("type") in THINKING_TYPES and is_unwanted(seal_of(block)))
    kept = without_reasoning(body["input"], lambda item: is_unwanted(item.get("encrypted_content")))
    return body if len(kept) == len(body["input"]) else {**body, "input": kept}


def without_native_thinking(ask: Ask) -> Ask:
    """Takes a Messages client's thinking blocks out of the chat form, for a target of another protocol."""
    if not (native := ask.native_in("anthropic")):
        return ask
    blocks = (block for message in native.body["messages"] for block in objects(message["content"]))
    seals = {str(seal_of(block)) for block in blocks if block.get("type") in THINKING_TYPES}
    if not seals:
        return ask
    messages = [
        message if seals.isdisjoint(signatures_of(message)) else without(message, "thinking_blocks")
        for message in ask.chat["messages"]
    ]
    return ask.with_messages(messages)


def _unsigned_call(call: Json) -> Json:
    """Replaces a Gemini call's signature with the documented stand-in, since it refuses a call with none."""
    if member(call, "extra_content", "google", "thought_signature"):
        return {**call, "extra_content": {"google": {"thought_signature": NO_SIGNATURE}}}
    return call


def _is_withheld(reasoning: Json) -> bool:
    """Whether a reasoning item is encrypted or kept by its server. One in plain words is bound to nothing."""
    return bool(reasoning.get("encrypted_content")) or not reasoning.get("content")
