"""Returns a model's signed reasoning to the server that issued it, and to no other.

Many clients drop the fields they do not know, and many servers refuse a tool loop without them. So what a turn carried
is remembered for its owner, and put back when that turn comes again. A turn is known by its calls (ids, names and the
values of the arguments), or else by its text. Two different turns that look alike are both forgotten, because one
conversation's reasoning must never enter another.

Claude's thinking is also bound to all that came before it, so it returns only under the prefix that it was signed for.
"""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from _soma.completion import (
    SEALED_FIELDS,
    Ask,
    Generation,
    Json,
    Send,
    calls_of,
    is_sealed,
    is_signed,
    member,
    objects,
    responses_items,
    signatures_of,
    text_of,
    unsealed,
    without,
)
from _soma.endpoint import Endpoint
from _soma.errors import UpstreamError
from _soma.lru import Lru
from _soma.targets.gemini.contents import NO_SIGNATURE
from _soma.thinking import ISSUER
from _soma.upstream.prefix import Prefix, digest, is_bound, spelled_calls
from _soma.upstream.unsigning import unsigned, unsigned_reply, without_native_reasoning, without_native_thinking
from _soma.wire import strict_json

CAPACITY_BYTES = 64 * 1024 * 1024

_ENTRY_BYTES = 320
# A turn without calls has no id, and a short answer such as "Yes." is also found in examples that no model wrote.
_DISTINCTIVE_CHARS = 32
_AMBIGUOUS = b""
_VOID = "void"
"""Stands in place of the prefix of a signature that its issuer has refused."""
_REFUSED = re.compile(r"invalid .?signature.? in .?thinking|bound to a different|invalid_encrypted_content", re.I)


@dataclass(frozen=True)
class Signer:
    """One server, as one owner knows it."""

    owner: str
    issuer: str
    """The server's protocol and address."""

    @property
    def mark(self) -> str:
        return _mark_of(self.issuer)


class Signatures:
    def __init__(self, capacity_bytes: int = CAPACITY_BYTES) -> None:
        self._turns: Lru[bytes] = Lru(capacity_bytes * 3 // 4)
        """What each turn carried, as JSON: immutable, and of a known size."""
        self._origins: Lru[tuple[str, str]] = Lru(capacity_bytes // 4)
        """The issuer and the prefix, by signature.

        An entry under an owner says that something is remembered for it, and one under a signer that some of that is
        bound to a prefix. Without them, requests skip the look-ups.
        """
        self._largest = capacity_bytes // 8

    def sending(self, send: Send, owner: str, target: Endpoint) -> Send:
        """Wraps the calls to one target."""
        # One gateway host may front several providers, so the path counts; the query may hold a key, and does not.
        signer = Signer(owner, f"{target.protocol} {target.url_for('').partition('?')[0]}")

        def signed(ask: Ask) -> Generation:
            sent = self.restore(ask, signer)
            try:
                generation = send(sent)
            except UpstreamError as error:
                if not self._void_if_refused(error, sent, signer) or (plainer := self.restore(ask, signer)) == sent:
                    raise
                generation = send(sent := plainer)
            if ask.feedback:
                generation = unsigned_reply(generation)
            prefix = self.remember(generation, sent, signer)
            notes = replace(generation.notes, issuer=f"{signer.mark}{prefix}")
            return Generation(generation.completion, generation.author, ask, notes)

        return signed

    def remember(self, generation: Generation, sent: Ask, signer: Signer) -> str:
        """Remembers what a reply's turns carry. Returns the prefix that they are bound to, or ""."""
        messages = objects([choice.get("message") for choice in objects(generation.completion.get("choices"))])
        messages = [message for message in messages if "tool_calls" in message or is_sealed(message)]
        prefix = ""
        if any(map(is_bound, messages)) and not _goes_as_written(sent, signer):
            prefix = Prefix(sent.chat, objects(sent.chat.get("messages"))).value()
            self._origins.put(signer, ("", ""), _ENTRY_BYTES)
        for message in messages:
            if generation.notes.reasoned_in_content:
                message = without(message, "reasoning_content")
            self._remember_turn(unsigned(message) if is_bound(message) else message, signer, "")
            if prefix:
                self._remember_turn(message, signer, prefix)
            self._remember_origin(message, signer, prefix)
        return prefix

    def restore(self, ask: Ask, signer: Signer) -> Ask:
        """The request as this server should get it; the same object if nothing changes."""
        if ask.native and _goes_as_written(ask, signer):
            body = without_native_reasoning(ask.native, lambda signature: self._is_foreign(signature, signer))
            return ask if body is ask.native.body else replace(ask, native=replace(ask.native, body=body))
        ask = without_native_thinking(ask)
        messages = ask.chat.get("messages")
        if not isinstance(messages, list):
            return ask
        restored: list[Any] = []
        prefix, is_known = Prefix(ask.chat, restored), self._origins.get(signer.owner) is not None
        for message in messages:
            if member(message, "role") == "assistant" and (is_known or "extra_content" in message):
                message = self._restored(message, signer, prefix, _is_translated(ask, signer))
                if "reasoning_content" in ask.avoided:
                    message = without(message, "reasoning_content")
            restored.append(message)
        if all(new is old for new, old in zip(restored, messages, strict=True)):
            return ask
        return ask.with_messages(restored)

    def _remember_turn(self, message: Json, signer: Signer, prefix: str) -> None:
        carried = _carried_by(message)
        if not carried or (turn := _identity(message)) is None:
            return
        key, entry = digest(signer.owner, signer.issuer, turn, prefix), strict_json.dumps(carried)
        if self._turns.get(key) not in (None, entry) or len(entry) > self._largest:
            entry = _AMBIGUOUS
        self._turns.put(key, entry, len(entry) + _ENTRY_BYTES)
        self._origins.put(signer.owner, ("", ""), _ENTRY_BYTES)

    def _remember_origin(self, message: Json, signer: Signer, prefix: str) -> None:
        for signature in _signatures(message):
            # Nothing says that a server signs the same thought differently each time, so each prefix has an entry too.
            under_prefix = [digest(signer.owner, signature, prefix)] if prefix else []
            for key in (signer.owner, digest(signer.owner, signature), *under_prefix):
                self._origins.put(key, (signer.issuer, prefix), _ENTRY_BYTES)

    def _void_if_refused(self, error: UpstreamError, sent: Ask, signer: Signer) -> bool:
        """Marks a request's signatures void if the error refuses one, and says whether it did.

        Only its issuer can tell that a signature no longer fits, if this process never saw it issued.
        """
        if error.declined or not _REFUSED.search(f"{error.wording} {error.detail.get('code')}"):
            return False
        for message in objects(sent.chat.get("messages")):
            for signature in signatures_of(message):
                self._origins.put(digest(signer.owner, signature), (signer.issuer, _VOID), _ENTRY_BYTES)
        self._origins.put(signer.owner, ("", ""), _ENTRY_BYTES)
        return True

    def _origin(self, signature: object, signer: Signer) -> tuple[str, str]:
        known = self._origins.get(digest(signer.owner, signature)) if isinstance(signature, str) else None
        return known or (signer.issuer, "")

    def _is_foreign(self, signature: object, signer: Signer) -> bool:
        return self._origin(signature, signer)[0] != signer.issuer

    def _restored(self, given: Json, signer: Signer, prefix: Prefix, is_translated: bool) -> Json:
        """Gives a turn what this server wants back, and takes out what it must not get.

        A signature that a client itself sends in the server's own protocol is left for the server to judge.
        """
        message, marked_prefix = _unmarked(given, signer)
        if any(self._is_foreign(signature, signer) for signature in _signatures(message)):
            message = unsealed(message)
        is_clients_own = not is_translated and is_signed(message)
        if (turn := _identity(message)) and (entry := self._entry(turn, signer, prefix)):
            message = _with_carried(message, json.loads(entry))
        return message if is_clients_own or self._fits(message, signer, prefix, marked_prefix) else unsigned(message)

    def _fits(self, message: Json, signer: Signer, prefix: Prefix, marked_prefix: str) -> bool:
        """Whether a turn's signatures hold under this prefix. One whose prefix is unknown is taken to."""
        for signature in signatures_of(message):
            latest = self._origin(signature, signer)[1]
            if latest == _VOID:
                return False
            is_elsewhere = (signed_under := marked_prefix or latest) and signed_under != prefix.value()
            if is_elsewhere and not self._origins.get(digest(signer.owner, signature, prefix.value())):
                return False
        return True

    def _entry(self, turn: str, signer: Signer, prefix: Prefix) -> bytes | None:
        bound = self._origins.get(signer) and self._turns.get(digest(signer.owner, signer.issuer, turn, prefix.value()))
        return bound or self._turns.get(digest(signer.owner, signer.issuer, turn, ""))


@lru_cache(maxsize=256)
def _mark_of(issuer: str) -> str:
    return digest(issuer)[:16]


def _goes_as_written(ask: Ask, signer: Signer) -> bool:
    return bool(ask.native and signer.issuer.startswith(ask.native.protocol))


def _is_translated(ask: Ask, signer: Signer) -> bool:
    return ask.is_translation or not signer.issuer.startswith("openai")


def _carried_by(message: Json) -> Json:
    """The members of a turn that its server may want back, with its calls' under `tool_calls`."""
    calls = calls_of(message)
    if not calls and not is_signed(message):
        return {}
    names = (*SEALED_FIELDS, "reasoning_content") if calls else tuple(SEALED_FIELDS)
    carried = {name: message[name] for name in names if message.get(name)}
    if calls and message.get("reasoning_content") == "":
        carried["reasoning_content"] = ""  # a server that demands the field does so even when it was empty
    if any(call.get("extra_content") for call in calls):
        carried["tool_calls"] = [call.get("extra_content") for call in calls]
    return carried


def _with_carried(message: Json, carried: Json) -> Json:
    """Adds remembered members to a turn, where the client has not kept its own."""
    restored = {**message, **{name: value for name, value in carried.items() if not message.get(name)}}
    if extras := carried.get("tool_calls"):
        restored["tool_calls"] = [
            {**call, "extra_content": extra} if extra and not call.get("extra_content") else call
            for call, extra in zip(calls_of(message), extras, strict=True)
        ]
    return message if restored == message else restored


def _unmarked(message: Json, signer: Signer) -> tuple[Json, str]:
    """Takes off the mark of a door's token, and returns the turn and the prefix that the mark names.

    A turn that another server signed loses its signatures.
    """
    mark = member(message, "extra_content", ISSUER)
    if mark is None:
        return message, ""
    if not str(mark).startswith(signer.mark):
        return unsealed(message), ""
    extra = without(message["extra_content"], ISSUER)
    plain = {**message, "extra_content": extra} if extra else without(message, "extra_content")
    return plain, str(mark).removeprefix(signer.mark)


def _signatures(message: Json) -> list[str]:
    found = [signature for signature in signatures_of(message) if signature != NO_SIGNATURE]
    # A server tool's blocks are of use only to their server, signed or not.
    layout = member(message, "extra_content", "anthropic", "layout") or responses_items(message)
    return [*found, json.dumps(layout, sort_keys=True)] if layout else found


def _identity(message: Json) -> str | None:
    """A key for a turn that survives any client and door: its calls, or else its text if that is distinctive."""
    if calls := spelled_calls(message):
        return repr(calls)
    text = text_of(message.get("content")).strip()
    return text if len(text) >= _DISTINCTIVE_CHARS else None
