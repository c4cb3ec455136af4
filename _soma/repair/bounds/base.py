"""The bounds that every repair keeps. Alone, they are those of JSON with a finding that names no field."""

from dataclasses import dataclass
from typing import Any

from _soma.checks.base import Finding, defects
from _soma.checks.subject import Subject
from _soma.conversation.evidence import Evidence, terms_in, texts_of
from _soma.conversation.reply import Reply
from _soma.language.english.replies import PLAIN
from _soma.language.text import gaps
from _soma.lazy import cached_property

PLAIN_TERMS = terms_in(" ".join(PLAIN))


@dataclass
class Bounds:
    """Blocks, rows and nulls stay, and nothing comes out of a system message or the reasoning."""

    draft: Subject
    findings: list[Finding]

    @property
    def needs_gate(self) -> bool:
        """Whether a repair within them could touch a decline, so that the `decline` stage must consent first."""
        return True

    @property
    def may_change(self) -> list[str] | None:
        """The only paths or sentences that a repair may change, where they are known."""
        return None

    @property
    def may_change_reasoning(self) -> bool:
        return not self.draft.owes_json

    @property
    def kept_strings(self) -> list[str]:
        """Strings of the draft's JSON that no repair can change or answer, however unwilling they sound."""
        return []

    def allow(self, repair: Reply, is_weighed: bool) -> bool:
        """Whether a repair keeps the bounds. `is_weighed` says that the gate's "no" had a probability behind it."""
        reply = self.draft.reply
        if _blocks_of(repair) != _blocks_of(reply) or not _keeps_rows_and_nulls(reply.json.value, repair.json.value):
            return False
        return not self.leaks(texts_of(repair.json.value) if not repair.json.fault else [repair.text])

    def leaks(self, texts: list[str]) -> bool:
        """Whether new texts take a word from what only the model was to see."""
        terms = terms_in("\n".join(texts)) - PLAIN_TERMS
        return any(self._private.has_term(term) for term in terms if not self._given.has_term(term))

    def invents(self, repair: Reply) -> bool:
        """Whether a repair holds a figure, id or name that is neither in the draft nor in the conversation."""
        if repair.json.fault:
            return bool(self._given.lacks(repair.text))
        return any(self._given.lacks(text, is_field=True) for text in texts_of(repair.json.value))

    @cached_property
    def given_texts(self) -> list[str]:
        """All that a repair may draw on. A user's check may name a value too."""
        conversation, reply = self.draft.conversation, self.draft.reply
        turns = [turn for turn in conversation.turns if turn.role != "system"]
        calls = [*(call for turn in turns for call in turn.calls), *reply.calls]
        return [
            reply.text,
            *texts_of(reply.json.value),
            *(turn.text for turn in turns),
            *(f"{call.name} {call.text}" for call in calls),
            *conversation.tools,
            *texts_of(self.draft.demand.schema, with_keys=True),
            *(finding.detail for finding in defects(self.findings) if not finding.check.is_correctable),
        ]

    @cached_property
    def _given(self) -> Evidence:
        return Evidence(self.given_texts)

    @cached_property
    def _private(self) -> Evidence:
        return Evidence([*self.draft.conversation.instructions, self.draft.reply.reasoning])


def changes_only(spans: list[tuple[int, int]], old: str, new: str) -> bool:
    """Whether all of a text outside some spans is kept byte for byte and in order, with nothing added at its ends."""
    if not spans:
        return new.strip() == old.strip()
    first, *middle, last = (old[start:end].strip() for start, end in gaps(spans, len(old)))
    new = new.strip()
    if not (new.startswith(first) and new.endswith(last)):
        return False
    at = len(first)
    for stretch in middle:
        if (at := new.find(stretch, at)) < 0:
            return False
        at += len(stretch)
    return at <= len(new) - len(last)


def _blocks_of(reply: Reply) -> list[str]:
    return [reply.text[block.start : block.end] for block in reply.blocks]


def _keeps_rows_and_nulls(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        shared = old.keys() & new.keys()
        return all(
            new[key] is None if old[key] is None else _keeps_rows_and_nulls(old[key], new[key]) for key in shared
        )
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and _keeps_rows_and_nulls(dict(enumerate(old)), dict(enumerate(new)))
    return True
