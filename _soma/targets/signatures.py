"""Returns a model's signed reasoning to the server that issued it, and to no other.

Many clients drop the fields they do not know, and many servers refuse a tool loop without them. So what a turn carried
is remembered for its owner, and put back when that turn comes again. A turn is known by its calls (ids, names and the
values of the arguments), or else by its text. Two different turns that look alike are both forgotten, because one
conversation's reasoning must never enter another.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from _soma.completion import Ask, Json, Native, calls_of, is_signed, member, objects, text_of, without
from _soma.lru import Lru
from _soma.targets.anthropic_thinking import THINKING_TYPES, without_unusable_thinking
from _soma.wire import strict_json

CAPACITY_BYTES = 64 * 1024 * 1024

_SEALED_FIELDS = ("thinking_blocks", "reasoning_details", "extra_content")
_ENTRY_BYTES = 320
# A turn without calls has no id, and a short answer such as "Yes." is also found in examples that no model wrote.
_DISTINCTIVE_CHARS = 32


@dataclass(frozen=True)
class _Carried:
    """What a turn carried, as JSON: immutable, and of a known size."""

    fields: bytes


_AMBIGUOUS = _Carried(b"")


class Signatures:
    def __init__(self, capacity_bytes: int = CAPACITY_BYTES) -> None:
        self._turns: Lru[_Carried] = Lru(capacity_bytes * 3 // 4)
        self._issuers: Lru[str] = Lru(capacity_bytes // 4)
        """By signature. An owner's own entry only says that there may be something to do for that owner."""
        self._largest = capacity_bytes // 8

    def remember(self, completion: Json, owner: str, issuer: str) -> None:
        for choice in objects(completion.get("choices")):
            message = choice.get("message")
            if isinstance(message, dict):
                self._remember_turn(message, owner, issuer)
                self._remember_issuer(message, owner, issuer)

    def restore(self, ask: Ask, owner: str, issuer: str) -> Ask:
        """The request as `issuer` should get it; the same object if that needs no change."""
        messages = ask.chat.get("messages")
        if self._issuers.get(owner) is None or not isinstance(messages, list):
            return ask
        restored = [
            self._restore_turn(message, owner, issuer) if member(message, "role") == "assistant" else message
            for message in messages
        ]
        if _differ(restored, messages):
            ask = replace(ask, chat={**ask.chat, "messages": restored})
        if ask.native and (native := self._strip_native(ask.native, owner, issuer)):
            ask = replace(ask, native=native)
        return ask

    def _remember_turn(self, message: Json, owner: str, issuer: str) -> None:
        carried = _carried_by(message)
        if not carried or (turn := _identity(message)) is None:
            return
        key, entry = _digest(owner, issuer, turn), _Carried(strict_json.dumps(carried))
        if self._turns.get(key) not in (None, entry) or len(entry.fields) > self._largest:
            entry = _AMBIGUOUS
        self._turns.put(key, entry, len(entry.fields) + _ENTRY_BYTES)
        self._issuers.put(owner, issuer, _ENTRY_BYTES)

    def _remember_issuer(self, message: Json, owner: str, issuer: str) -> None:
        for signature in _signatures(message):
            self._issuers.put(_digest(owner, signature), issuer, _ENTRY_BYTES)
            self._issuers.put(owner, issuer, _ENTRY_BYTES)

    def _is_foreign(self, signature: Any, owner: str, issuer: str) -> bool:
        return isinstance(signature, str) and self._issuers.get(_digest(owner, signature)) not in (None, issuer)

    def _restore_turn(self, message: Json, owner: str, issuer: str) -> Json:
        if any(self._is_foreign(signature, owner, issuer) for signature in _signatures(message)):
            message = _unsealed(message)
        turn = _identity(message)
        entry = self._turns.get(_digest(owner, issuer, turn)) if turn else None
        return _with_carried(message, json.loads(entry.fields)) if entry and entry.fields else message

    def _strip_native(self, native: Native, owner: str, issuer: str) -> Native | None:
        """A Messages request less the thinking of other servers, or None if it has none."""

        def is_foreign(block: Any) -> bool:
            is_thinking = member(block, "type") in THINKING_TYPES
            return is_thinking and self._is_foreign(block.get("signature") or block.get("data"), owner, issuer)

        messages = native.body.get("messages")
        if not isinstance(messages, list):
            return None
        kept = []
        for message in messages:
            content = member(message, "content")
            if not isinstance(content, list) or not any(map(is_foreign, content)):
                kept.append(message)
            elif blocks := [block for block in content if not is_foreign(block)]:
                kept.append({**message, "content": blocks})
        if not _differ(kept, messages):
            return None
        return replace(native, body=without_unusable_thinking({**native.body, "messages": kept}))


def _carried_by(message: Json) -> Json:
    """The members of a turn that its server may want back, with its calls' under `tool_calls`."""
    calls = calls_of(message)
    if not calls and not is_signed(message):
        return {}
    names = (*_SEALED_FIELDS, "reasoning_content") if calls else _SEALED_FIELDS
    carried = {name: message[name] for name in names if message.get(name)}
    if calls and message.get("reasoning_content") == "":
        carried["reasoning_content"] = ""  # a server that demands the field does so even when it was empty
    if any(call.get("extra_content") for call in calls):
        carried["tool_calls"] = [call.get("extra_content") for call in calls]
    return carried


def _with_carried(message: Json, carried: Json) -> Json:
    """Fills only what is missing: what the client kept stands."""
    restored = {**message, **{name: value for name, value in carried.items() if not message.get(name)}}
    if extras := carried.get("tool_calls"):
        restored["tool_calls"] = [
            {**call, "extra_content": extra} if extra and not call.get("extra_content") else call
            for call, extra in zip(calls_of(message), extras, strict=True)
        ]
    return message if restored == message else restored


def _unsealed(message: Json) -> Json:
    plain = without(message, *_SEALED_FIELDS)
    if calls := calls_of(message):
        plain["tool_calls"] = [without(call, "extra_content") for call in calls]
    return plain


def _signatures(message: Json) -> Iterator[str]:
    blocks = objects(message.get("thinking_blocks")) + objects(message.get("reasoning_details"))
    found = [block.get("signature") or block.get("data") for block in blocks]
    for holder in (message, *calls_of(message)):
        if google := member(holder, "extra_content", "google"):
            found.append(member(google, "thought_signature"))
            found += [part.get("thoughtSignature") for part in objects(member(google, "parts"))]
    # A server tool's blocks are of use only to their server, signed or not.
    if layout := member(message, "extra_content", "anthropic", "layout"):
        found.append(json.dumps(layout, sort_keys=True))
    return (signature for signature in found if signature and isinstance(signature, str))


def _identity(message: Json) -> str | None:
    """What a turn still has after any client and door have handled it. Text beside calls may have been repaired."""
    if calls := calls_of(message):
        return repr([(call.get("id"), member(call, "function", "name"), _arguments_value(call)) for call in calls])
    text = text_of(message.get("content")).strip()
    return text if len(text) >= _DISTINCTIVE_CHARS else None


def _arguments_value(call: Json) -> str:
    """The same for any spelling of one value: spacing, key order, escapes, 1 or 1.0."""
    arguments = member(call, "function", "arguments") or "{}"
    try:
        value = json.loads(arguments if isinstance(arguments, str) else json.dumps(arguments), parse_int=float)
        return json.dumps(value, sort_keys=True)
    except (ValueError, RecursionError):
        return str(arguments)


def _digest(*texts: str) -> bytes:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "surrogatepass")).digest()


def _differ(new: list[Any], old: list[Any]) -> bool:
    return len(new) != len(old) or any(a is not b for a, b in zip(new, old, strict=True))
