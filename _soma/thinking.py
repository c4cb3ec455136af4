"""Signed thinking, for doors and targets alike: where a chat turn holds it, and how a Messages request sheds it."""

from collections.abc import Callable
from dataclasses import replace

from _soma.completion import Json, Native, is_text, member, objects, seal_of, without
from _soma.wire.items import without_reasoning

THINKING_TYPES = ("thinking", "redacted_thinking")

ISSUER = "soma_issuer"
"""The member of a turn's `extra_content` in which a door's token names its signer and its prefix."""


def is_signed_block(block: Json) -> bool:
    """Whether a block is thinking that its server signed or encrypted."""
    return block.get("type") in THINKING_TYPES and is_text(seal_of(block))


def without_thinking(reply: Native, is_unwanted: Callable[[Json], bool] = lambda item: True) -> Native:
    """Takes out a Messages reply's thinking blocks, or a Responses reply's unwanted reasoning items."""
    if reply.protocol == "anthropic":
        output = {"content": [block for block in reply.body["content"] if block["type"] not in THINKING_TYPES]}
    else:
        output = {"output": without_reasoning(reply.body["output"], is_unwanted)}
    return replace(reply, body=reply.body | output)


def without_blocks(body: Json, is_unwanted: Callable[[Json], bool]) -> Json:
    """Takes unwanted blocks out of a Messages request. Returns the same object if it has none."""
    if not any(is_unwanted(block) for message in body["messages"] for block in objects(message["content"])):
        return body
    kept = []
    for message in body["messages"]:
        if not any(map(is_unwanted, objects(message["content"]))):
            kept.append(message)
        elif blocks := [block for block in message["content"] if not is_unwanted(block)]:
            kept.append({**message, "content": blocks})
    return without_unusable_thinking({**body, "messages": kept})


def without_unusable_thinking(body: Json) -> Json:
    """Turns budgeted thinking off in a tool loop that began without it, which Anthropic would reject."""
    if member(body, "thinking", "type") != "enabled":
        return body
    opening = _opening_of_tool_loop(objects(body.get("messages")))
    if opening is None or _has_block(opening, *THINKING_TYPES):
        return body
    plain = without(body, "thinking")
    # An edit that clears old thinking is itself an error while thinking is off.
    if edits := objects(member(body, "context_management", "edits")):
        kept = [edit for edit in edits if not str(edit.get("type")).startswith("clear_thinking")]
        plain["context_management"] = {**body["context_management"], "edits": kept}
    return plain


def _opening_of_tool_loop(messages: list[Json]) -> Json | None:
    """The first assistant message since the user last spoke without also returning a tool's result."""
    opening = None
    for message in reversed(messages):
        if message.get("role") == "assistant":
            opening = message
        elif message.get("role") == "user" and not _has_block(message, "tool_result"):
            break
    return opening


def _has_block(message: Json, *kinds: str) -> bool:
    return any(block.get("type") in kinds for block in objects(message.get("content")))
