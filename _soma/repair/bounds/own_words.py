"""Bounds for text where JSON was due: a repair may put the draft's own words into JSON, and nothing else."""

import re
from collections.abc import Iterator
from typing import Any

from _soma.completion import objects
from _soma.conversation.evidence import Evidence, terms_in, texts_of
from _soma.conversation.reply import Reply
from _soma.language.text import words_in
from _soma.lazy import cached_property
from _soma.repair.bounds.base import Bounds
from _soma.wire.paths import scalars_of

_MOST_WORDS_RESPELLED = 4
_OPENS_AS_JSON = re.compile(r"""(?:\A|\n|:\s|```\w{0,8})\s*+(?:\{\s*+(?:["'“]|\w++\s*+:)|\[\s*+["'\d{\[])""")
_MEMBER = re.compile(
    r"""["'\w]\s*+:\s*+(?:"([^"\\\n]*+)"|'([^'\\\n]*+)'|(-?[\d.]++|true|false|null|none))\s*+[,}\n]""", re.I
)
_SPELLINGS = {True: {"true", "yes"}, False: {"false"}}


def is_attempt_at_json(reply: Reply) -> bool:
    return not reply.json.fault or bool(_OPENS_AS_JSON.search(reply.text))


class OwnWordsBounds(Bounds):
    def allow(self, repair: Reply, is_weighed: bool) -> bool:
        values = [item for _, item in scalars_of(repair.json.value) if item is not None]
        unspelled = [item for item in values if not self._draft.has(item)]
        picks = [item for item in unspelled if isinstance(item, bool) or item in self._choices]
        if (picks and not is_weighed) or not all(item in picks or self._asked.has(item) for item in unspelled):
            return False
        says_something = any(item != "" for item in values if item not in unspelled or item in picks)
        return says_something and self._keeps_members(repair.json.value)

    def _keeps_members(self, value: Any) -> bool:
        """Broken JSON still shows its values, and each must stay, in its order."""
        if not is_attempt_at_json(self.draft.reply):
            return True
        written = ("".join(found).lower() for found in _MEMBER.findall(self.draft.reply.text))
        kept = (_spelling(str(item).lower()) for _, item in scalars_of(value))
        return all(_spelling(text) in kept for text in written)

    @cached_property
    def _draft(self) -> "_Words":
        return _Words([self.draft.demand.prefill or "", self.draft.reply.text])

    @cached_property
    def _asked(self) -> "_Words":
        return _Words([turn.text for turn in self.draft.conversation.user_turns[-1:]])

    @cached_property
    def _choices(self) -> list[Any]:
        return list(_choices_in(self.draft.demand.schema))


class _Words:
    def __init__(self, texts: list[str]) -> None:
        self._evidence = Evidence(texts)
        self._words = f" {' '.join(words_in(' '.join(texts)))} "

    def has(self, value: Any) -> bool:
        """Whether a value is here word for word or, if it is short, in another spelling."""
        if isinstance(value, bool):
            return any(f" {word} " in self._words for word in _SPELLINGS[value])
        [text] = texts_of(value)
        words = words_in(text)
        if isinstance(value, str) and (f" {' '.join(words)} " if text.isascii() else " ".join(words)) in self._words:
            return True
        letters = [word for word in words if word.isalpha() and len(word) > 1]
        if len(letters) > _MOST_WORDS_RESPELLED or self._evidence.lacks(text, is_field=True):
            return False
        terms = terms_in(" ".join(letters))
        return all(map(self._evidence.has_term, terms)) and bool(terms or not letters)


def _spelling(text: str) -> str:
    """The same for "36", 36 and 36.0, and for null and None."""
    text = text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d*", text) else text
    return "none" if text == "null" else text


def _choices_in(schema: Any) -> Iterator[Any]:
    """The values that a schema lists to pick from."""
    pending = [schema]
    while pending:
        for node in objects([pending.pop()]):
            yield from (
                node["enum"] if isinstance(node.get("enum"), list) else [node["const"]] if "const" in node else []
            )
            pending += (inner for item in node.values() for inner in (item if isinstance(item, list) else [item]))
