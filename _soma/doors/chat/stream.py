"""A completion as Chat Completions chunks: role, reasoning, content, calls, finish, postlude, `[DONE]`.

SDKs concatenate every repeated string and cannot merge two lists without indexes, so only text is ever sent in parts.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from _soma.completion import REASONING_FIELDS, Json, calls_of, objects, text_of, without
from _soma.doors.base import Progress, slices
from _soma.wire import sse
from _soma.wire.fields import present
from _soma.wire.strict_json import dumps

_CLOSING_MEMBERS = ("usage", "cost", "soma")
_SERVICE_TIERS = ("auto", "default", "flex", "scale", "priority", "fast")
_SEALED_REASONING = ("reasoning_details", "thinking_blocks")
_SLICED = (*REASONING_FIELDS, "content", "refusal")


def chunks(completion: Json, chunk_chars: int) -> Iterator[bytes]:
    if chunk_chars < 1:
        raise ValueError("chunk_chars must be at least 1")
    yield from ChunkWriter().finish(completion, chunk_chars, postlude=True)


class ChunkWriter:
    def __init__(self) -> None:
        self.head: Json = {}
        """What every chunk repeats, once the first has gone live."""
        self._identity: Json = {}
        """The id and time of a keep-alive that went first. Later chunks keep them, or SDKs would drop those."""
        self._gone: Mapping[str, int] = {}
        self._frames: dict[str, list[bytes]] = {}
        """By field: the bytes on either side of the text of a live chunk."""

    def start(self, completion: Json) -> bytes:
        self.head = _head(completion) | self._identity
        return _chunk(self.head, 0, {"role": "assistant"})

    def keep_alive(self, stand_in: Json) -> bytes:
        """An empty chunk, since SDKs hide comments from a client's timer. `stand_in` supplies its id and time."""
        if not (self.head or self._identity):
            self._identity = {"id": stand_in["id"], "created": stand_in["created"]}
        return _chunk(self.head or _head(stand_in) | self._identity, 0, {})

    def live(self, progress: Progress, size: int) -> Iterator[bytes]:
        self._gone = progress.lengths
        for field, text in progress.pieces:
            if field not in self._frames:
                self._frames[field] = _chunk(self.head, 0, {field: ""}).rsplit(b'""', 1)
            for start in range(0, len(text), size):
                yield dumps(text[start : start + size]).join(self._frames[field])

    def finish(self, completion: Json, size: int, postlude: bool) -> Iterator[bytes]:
        """Writes all of a completion that has not gone yet.

        Without a `postlude`, usage, cost and the report ride on the last finish chunk, so `choices[0]` never fails.
        """
        head = _head(completion) | self._identity | self.head
        closing = {key: completion[key] for key in _CLOSING_MEMBERS if completion.get(key) is not None}
        if isinstance(closing.get("usage"), dict):
            closing["usage"] = _valid_usage(closing["usage"])
        extras = _extras(completion, head)
        if self._identity:
            extras["native_id"] = completion.get("id")
        for position, choice in enumerate(completion["choices"]):
            index = choice["index"] if type(choice.get("index")) is int and not self.head else position
            yield from (_chunk(head, index, delta) for delta in self._unwritten(choice["message"], size))
            is_last = position == len(completion["choices"]) - 1
            members = extras if postlude else extras | closing
            yield sse.encode({**head, "choices": [_finish(choice, index)], **(members if is_last else {})})
        if postlude and closing:
            yield sse.encode({**head, "choices": [], **closing})
        yield b"data: [DONE]\n\n"

    def _unwritten(self, message: Json, size: int) -> Iterator[Json]:
        empty = {name: "" for name in _SLICED if message.get(name) == ""}
        if opening := empty if self.head else {"role": "assistant", **empty}:
            yield opening
        rests = {field: text_of(message.get(field))[length:] for field, length in self._gone.items()}
        yield from _deltas(message | rests, size)


def _chunk(head: Json, index: int, delta: Json) -> bytes:
    return sse.encode({**head, "choices": [{"index": index, "delta": delta, "finish_reason": None}]})


def _head(completion: Json) -> Json:
    created = completion.get("created")
    head = {
        "id": str(completion.get("id") or ""),
        "object": "chat.completion.chunk",
        "created": int(created) if isinstance(created, int | float) else 0,
        "model": str(completion.get("model") or ""),
    }
    if isinstance(completion.get("system_fingerprint"), str):
        head["system_fingerprint"] = completion["system_fingerprint"]
    # The chunk schema lists the tiers, and typed clients reject any other.
    if completion.get("service_tier") in _SERVICE_TIERS:
        head["service_tier"] = completion["service_tier"]
    return head


def _extras(completion: Json, head: Json) -> Json:
    known = (*head, *_CLOSING_MEMBERS, "choices", "system_fingerprint", "service_tier")
    return present(without(completion, *known))


def _deltas(message: Json, size: int) -> Iterator[Json]:
    rest = present(without(message, "role", "tool_calls"))
    for name in (*REASONING_FIELDS, *_SEALED_REASONING, "content", "refusal"):
        value = rest.pop(name, "")
        if isinstance(value, str):
            yield from ({name: piece} for piece in slices(value, size))
        else:
            yield {name: value}
    if rest:
        yield rest
    for index, call in enumerate(calls_of(message)):
        yield from ({"tool_calls": [fragment]} for fragment in _call_fragments(call, index, size))


def _call_fragments(call: Json, index: int, size: int) -> Iterator[Json]:
    function = call.get("function")
    if not isinstance(function, dict):
        yield {**call, "index": index}
        return
    yield {"index": index, **without(call, "index"), "function": {**function, "arguments": ""}}
    for piece in slices(function.get("arguments") or "", size):
        yield {"index": index, "function": {"arguments": piece}}


def _finish(choice: Json, index: int) -> Json:
    extras = present(without(choice, "index", "message", "delta", "finish_reason", "logprobs"))
    if isinstance(logprobs := choice.get("logprobs"), dict):
        tokens = {name: _valid_tokens(logprobs.get(name)) for name in ("content", "refusal")}
        extras["logprobs"] = {**logprobs, **tokens}
    reason = choice.get("finish_reason") or ("tool_calls" if calls_of(choice["message"]) else "stop")
    return {"index": index, "delta": {}, "finish_reason": reason, **extras}


def _valid_tokens(tokens: Any) -> list[Json] | None:
    """Fills the members that the schema requires of a token and some servers leave out."""
    if tokens is None:
        return None
    return [
        {"bytes": None, **token, "top_logprobs": [{"bytes": None, **top} for top in objects(token.get("top_logprobs"))]}
        for token in objects(tokens)
    ]


def _valid_usage(usage: Json) -> Json:
    """Drops the nulls from `usage` and adds the total, as the chunk schema requires."""
    valid: Json = {key: present(value) if isinstance(value, dict) else value for key, value in present(usage).items()}
    counts = valid.get("prompt_tokens"), valid.get("completion_tokens")
    if "total_tokens" not in valid and all(type(count) is int for count in counts):
        valid["total_tokens"] = valid["prompt_tokens"] + valid["completion_tokens"]
    return valid
