"""Bounds for text where JSON was due: a repair may put the draft's own words into JSON, and nothing else."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from _soma.completion import objects
from _soma.conversation.reply import Reply
from _soma.lazy import cached_property
from _soma.repair.bounds.base import Bounds
from _soma.repair.bounds.source import Source, is_same_name
from _soma.wire.paths import scalars_of

_OPENS_AS_JSON = re.compile(r"""(?:\A|\n|:\s|```\w{0,8})\s*+(?:\{\s*+(?:["'“]|\w++\s*+:)|\[\s*+["'\d{\[])""")
_SCALAR = re.compile(
    r"""[:\[,]\s*+(?:"([^"\\\n]*+)"|'([^'\\\n]*+)'"""
    r"""|((?<=: )\d{1,3}(?:,\d{3})++[\d.]*+|-?[\d.]++|true|false|null|none))"""
    r"""(?=\s*+(?:[,}\]]|\Z)|\s*\n|\s++["']|(?<=\d) )"""
    r'|"(?:[^"\\\n]|\\.)*+"',
    re.IGNORECASE,
)
"""A value of broken JSON. The last branch steps over any other string, so that nothing in one is taken for a value."""
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d{1,25}|(?=\.\d))(?:\.\d{0,25})?")
_NULL = re.compile(r"""(\w{1,60})["'*]*\s*+[:=]\s*+(?:null|none)\b""", re.IGNORECASE)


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
        """Whether a repair keeps, in order, each value that the draft's broken JSON shows."""
        text = self.draft.reply.text
        opening = _OPENS_AS_JSON.search(text)
        if opening is None:  # in prose only a null is known for a value
            nulls = _NULL.findall(text)[:100]
            filled = (str(path[-1]) for path, item in scalars_of(value) if path and item is not None)
            return not any(is_same_name(key, null) for key in filled for null in nulls)
        found = (one[one.lastindex] for one in _SCALAR.finditer(text, opening.start()) if one.lastindex)
        kept = (_spelling(str(item).lower()) for _, item in scalars_of(value))
        return all(_spelling(written.lower()) in kept for written in found)

    @cached_property
    def _draft(self) -> Source:
        return Source([self.draft.demand.prefill or "", self.draft.reply.text])

    @cached_property
    def _asked(self) -> Source:
        return Source([turn.text for turn in self.draft.conversation.user_turns[-1:]])

    @cached_property
    def _choices(self) -> list[Any]:
        return list(_choices_in(self.draft.demand.schema))


def _spelling(text: str) -> str:
    """The same for "36", 36 and 36.0, and for null and None."""
    if _NUMBER.fullmatch(text):
        return str(Decimal(text.replace(",", "")).normalize())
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
