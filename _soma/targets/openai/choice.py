"""Joins the deltas of one choice of an OpenAI-compatible stream.

Text is concatenated, lists are appended, and for any other member the last value that is not null wins.
"""

from dataclasses import replace
from typing import Any

from _soma.completion import REASONING_FIELDS, Json, member, text_of, without
from _soma.errors import StreamError
from _soma.targets.base import Assembler, join_text
from _soma.targets.envelope import FINAL_REASONS, finish_reason
from _soma.targets.openai.calls import CallList

_TEXT_FIELDS = frozenset({"content", "refusal", *REASONING_FIELDS})
_JOINED_WITHIN = {"audio": ("data", "transcript"), "function_call": ("name", "arguments")}
_DETAIL_TEXTS = ("text", "summary")
# `message` and `text` are running or per-chunk copies of the delta, which would be stale in the whole.
_NOT_MEMBERS = frozenset({"index", "delta", "finish_reason", "logprobs", "message", "text"})


class _Fragments(list[str]):
    """Text that is joined once, at the end."""


class ChoiceBuilder:
    def __init__(self, assembler: Assembler, index: int) -> None:
        self.finish: str | None = None
        """The server's own word for why the choice ended."""
        self._assembler = assembler
        self._index = index
        self._choice: Json = {}
        self._message: Json = {}
        self._calls = CallList(assembler, index)
        self._whole: Json | None = None

    def add(self, choice: Json) -> None:
        delta = choice.get("delta")
        if not delta and "message" in choice:
            delta = self._unstreamed(choice["message"])
        for key, value in self._assembler.typed(delta, dict, "`delta`").items():
            if type(value) is str and key in _TEXT_FIELDS:
                self._add_text(self._message, key, value, key)
            elif value is not None:
                self._add_member(key, value)
        for key, value in choice.items():
            if value is not None and key not in _NOT_MEMBERS and (value != {} or key not in self._choice):
                _append_or_replace(self._choice, key, value)
        if logprobs := choice.get("logprobs"):
            self._add_logprobs(logprobs)
        word = read_finish(choice, self._assembler)
        if word and not (self.finish and finish_reason(self.finish) in FINAL_REASONS):
            self.finish = word

    def add_text(self, field: str, text: str) -> None:
        """Appends to a field that already has some text."""
        self._message[field].append(text)
        self._assembler.deltas.append((self._index, field, text))

    def build(self) -> Json:
        message = {"role": "assistant", "content": None, **_joined(self._message)}
        if "reasoning_details" in message:
            message["reasoning_details"] = [_joined(detail) for detail in message["reasoning_details"]]
        if calls := self._calls.build():
            message["tool_calls"] = calls
        reason = self.finish and finish_reason(self.finish)
        return {"index": self._index, "message": message, "finish_reason": reason, **self._choice}

    def _unstreamed(self, message: Any) -> Json | None:
        """The whole message of a server that cannot stream, to be read as one delta; None if it is a copy."""
        if type(message) is not dict or not any(without(message, "role").values()):
            return None
        if self._whole not in (None, message):  # fragments or running totals: nothing says which
            raise self._assembler.fault("its events hold different messages and no `delta`")
        if self._whole or self._calls or any(self._message.values()):
            return None
        self._whole = message
        return message

    def _add_text(self, owner: Json, key: str, text: str, channel: str) -> None:
        fragments = owner.get(key)
        if type(fragments) is not _Fragments:
            fragments = owner[key] = _Fragments()
        if text:
            fragments.append(text)
            self._assembler.deltas.append((self._index, channel, text))

    def _add_member(self, key: str, value: Any) -> None:
        typed = self._assembler.typed
        if key == "tool_calls":
            self._calls.add(typed(value, list, "`tool_calls`"))
        elif key == "content":
            for name, part in split_content(typed(value, list, "`content`"), {}, self._assembler).items():
                if type(part) is str:
                    self._add_text(self._message, name, part, name)
                elif part is not None:
                    self._add_member(name, part)
        elif key == "reasoning_details":
            for detail in typed(value, list, "`reasoning_details`"):
                self._add_detail(typed(detail, dict, "a reasoning detail"))
        elif key in _JOINED_WITHIN:
            self._add_within(
                self._message.setdefault(key, {}), typed(value, dict, f"`{key}`"), key, _JOINED_WITHIN[key]
            )
        elif key == "refusal" or type(self._message.get(key)) is _Fragments:
            raise self._assembler.fault(f"`{key}` has the wrong type")
        elif key not in ("role", "index"):
            _append_or_replace(self._message, key, value)
            self._assembler.steps += type(value) is list and bool(value)  # such as images

    def _add_within(self, owner: Json, given: Json, name: str, texts: tuple[str, ...]) -> None:
        for key, value in given.items():
            if value is None:
                continue
            if key in texts:
                self._add_text(owner, key, self._assembler.typed(value, str, f"`{name}.{key}`"), f"{name}.{key}")
            elif value != "" or key not in owner:
                owner[key] = value

    def _add_detail(self, detail: Json) -> None:
        details = self._message.setdefault("reasoning_details", [])
        if not (details and _continues(details[-1], detail)):
            details.append({})
            self._assembler.steps += bool(detail.get("data"))
        self._add_within(details[-1], detail, "reasoning_details", _DETAIL_TEXTS)

    def _add_logprobs(self, logprobs: Any) -> None:
        held = self._choice.setdefault("logprobs", {"content": None, "refusal": None})
        for key, value in (logprobs if type(logprobs) is dict else {}).items():
            if value is not None:
                _append_or_replace(held, key, value)


def read_finish(choice: Json, assembler: Assembler) -> str | None:
    """A choice's finish reason, if it has one. Raises if the choice reports a failure."""
    if choice.get("error") is not None or choice.get("finish_reason") == "error":
        raise StreamError(choice)
    word = choice.get("finish_reason")
    if word is None or word == "":
        return None
    finish_reason(assembler.typed(word, str, "`finish_reason`"))
    return str(word)


def split_content(parts: list[Any], message: Json, assembler: Assembler) -> Json:
    """The members that list-valued content stands for: text, reasoning, a refusal, and `content_parts` for the rest."""
    texts, thoughts, refusals, others = [], [], [], []
    for part in parts:
        kind = member(part, "type")
        if type(part) is str or (kind in ("text", None) and type(member(part, "text")) is str):
            texts.append(part if type(part) is str else part["text"])
        elif kind in ("thinking", "reasoning"):
            thought = part.get(kind) or part.get("text") or part.get("summary")
            thoughts += [_raw_text(piece) for piece in (thought if type(thought) is list else [thought])]
        elif kind == "refusal":
            refusals.append(_raw_text(part.get("refusal")))
        else:
            others.append(part)
    members: Json = {"content": "".join(texts) if texts else None}
    if thoughts:
        assembler.notes = replace(assembler.notes, reasoned_in_content=True)
        members["reasoning_content"] = text_of(message.get("reasoning_content")) + "".join(thoughts)
    if refusals:
        members["refusal"] = "".join(refusals)
    if others:
        members["content_parts"] = others
    return members


def _raw_text(piece: Any) -> str:
    text = piece if type(piece) is str else member(piece, "text")
    return text if type(text) is str else ""


def _continues(held: Json, detail: Json) -> bool:
    """Whether a reasoning detail is more of the last. It is not if joining them would lose a signature or data."""
    if held.get("type") != detail.get("type") or held.get("index") != detail.get("index"):
        return False
    if held.get("data") or (held.get("signature") and detail.get("text")):
        return False
    return not any(held.get(key) and detail.get(key) and held[key] != detail[key] for key in ("id", "signature"))


def _append_or_replace(owner: Json, key: str, value: Any) -> None:
    if type(value) is list and type(owner.get(key)) is list:
        owner[key].extend(value)
    else:
        owner[key] = value


def _joined(members: Json) -> Json:
    def join(key: str, value: Any) -> Any:
        if type(value) is _Fragments:
            return join_text(value)
        return _joined(value) if key in _JOINED_WITHIN and type(value) is dict else value

    return {key: join(key, value) for key, value in members.items()}
