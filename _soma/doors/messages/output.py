"""Turns a completion into a message.

An Anthropic target's own message is delivered whole; if the pipeline changed its text or its unsigned reasoning, only
those blocks are replaced. Any other reply is translated, and its reasoning gets a signature that is visibly soma's.
"""

import secrets

import jiter

from _soma.completion import (
    Json,
    Notes,
    calls_of,
    is_final,
    is_sealed,
    member,
    reasoning_of,
    signals_decline,
    text_of,
    without,
)
from _soma.doors import carry
from _soma.doors.chat_messages import text_part
from _soma.doors.messages.content import is_unsigned_thinking
from _soma.doors.outcome import Tokens, extras, native_reply, unknown_finish
from _soma.errors import SomaError
from _soma.thinking import is_signed_block
from _soma.wire import strict_json


def message_of(completion: Json, notes: Notes, request: Json) -> Json:
    choice = completion["choices"][0]
    if reply := native_reply(notes, "anthropic"):
        reply = without(reply, "cost")  # one call's; the completion has the sum
        return _envelope(completion, request) | reply | {"content": _revised(reply["content"], choice["message"])}
    wants_thinking = member(request, "thinking", "type") not in (None, "disabled")
    blocks = _blocks(choice, notes, wants_thinking)
    return _envelope(completion, request) | {
        "content": blocks,
        **_ending(choice, request),
        **unknown_finish(choice, notes),
    }


def message_so_far(completion: Json, notes: Notes, request: Json) -> Json:
    """The message of a reply that is still coming, which the pipeline has not revised."""
    if reply := native_reply(notes, "anthropic"):
        return without(_envelope(completion, request) | reply, "cost")
    return without(message_of(completion, notes, request), "cost")


def partial_input(arguments: str) -> Json | None:
    """Parses the whole members of arguments that may have been cut; None if they are no object."""
    try:
        value = strict_json.loads(arguments) if strict_json.is_json(arguments) else _up_to_the_cut(arguments)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _up_to_the_cut(arguments: str) -> object:
    whole = arguments.rstrip("0123456789.+-")  # a last 12 may be the start of 1200
    value = jiter.from_json(whole.encode(), partial_mode=True, allow_inf_nan=False)
    strict_json.audit(value)
    return value


def _envelope(completion: Json, request: Json) -> Json:
    tokens = Tokens.of(completion.get("usage"))
    return {
        **extras(completion),
        "id": f"msg_{secrets.token_hex(16)}",
        "type": "message",
        "role": "assistant",
        "model": completion.get("model") or request.get("model") or "",
        "stop_reason": "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": max(0, tokens.prompt - tokens.cache_read - tokens.cache_write),
            "cache_creation_input_tokens": tokens.cache_write,
            "cache_read_input_tokens": tokens.cache_read,
            "output_tokens": tokens.output,
        },
    }


def _ending(choice: Json, request: Json) -> Json:
    if signals_decline(choice):
        return {"stop_reason": "refusal"}
    if choice.get("finish_reason") == "length":
        return {"stop_reason": "max_tokens"}
    if calls_of(choice["message"]):
        return {"stop_reason": "tool_use"}
    # Chat has no standard member for the sequence that ended a reply; these two are the servers' own.
    for matched in (choice.get("stop_reason"), choice.get("matched_stop")):
        if isinstance(matched, str) and matched in (request.get("stop_sequences") or ()):
            return {"stop_reason": "stop_sequence", "stop_sequence": matched}
    return {}


def _blocks(choice: Json, notes: Notes, wants_thinking: bool) -> list[Json]:
    message = choice["message"]
    thinks = reasoning_of(message) or (wants_thinking and is_sealed(message))
    texts = text_of(message.get("content")), text_of(message.get("refusal"))
    return [
        *([_thinking(message, notes)] if thinks else []),
        *(text_part(text) for text in texts if text),
        *(_tool_use(call, may_be_cut=is_final(choice)) for call in calls_of(message)),
    ]


def _thinking(message: Json, notes: Notes) -> Json:
    return {"type": "thinking", "thinking": reasoning_of(message), "signature": carry.pack(message, notes)}


def _tool_use(call: Json, may_be_cut: bool) -> Json:
    arguments = partial_input(member(call, "function", "arguments") or "")
    if arguments is None and not may_be_cut:
        problem = "a tool call's arguments are not a JSON object, which is all that Messages can carry"
        raise SomaError("invalid_target_response", f"The target's reply cannot be delivered: {problem}.")
    name = member(call, "function", "name") or ""
    return {"type": "tool_use", "id": call["id"], "name": name, "input": arguments or {}}


def _revised(blocks: list[Json], message: Json) -> list[Json]:
    """An Anthropic target's own blocks, with the pipeline's changes to their text and unsigned reasoning."""
    text = text_of(message.get("content"))
    if text != _joined(blocks, "text"):
        blocks = _with_text(blocks, text)
    has_signature = any(is_signed_block(block) and not is_unsigned_thinking(block) for block in blocks)
    reasoning = reasoning_of(message)
    if has_signature or reasoning.strip() == _joined(blocks, "thinking").strip():
        return blocks
    rest = [block for block in blocks if not is_unsigned_thinking(block)]
    return [_thinking({"reasoning_content": reasoning}, Notes()), *rest] if reasoning else rest


def _with_text(blocks: list[Json], text: str) -> list[Json]:
    """Replaces the text blocks with one.

    It takes the place of the last, which is after any server tool's result, or else stands before the calls.
    """
    kinds = [block.get("type") for block in blocks]
    texts = [place for place, kind in enumerate(kinds) if kind == "text"]
    place = texts[-1] if texts else [*kinds, "tool_use"].index("tool_use")
    earlier, later = (
        [block for block in side if block.get("type") != "text"] for side in (blocks[:place], blocks[place:])
    )
    return [*earlier, *([text_part(text)] if text else []), *later]


def _joined(blocks: list[Json], kind: str) -> str:
    return "".join(text_of(block.get(kind)) for block in blocks if block.get("type") == kind)
