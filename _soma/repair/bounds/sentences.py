"""Bounds for prose that may be false: its statements may be withdrawn or corrected, and every other sentence stays."""

import re
from collections import Counter

from _soma.checks.sources import DOCUMENT_CHARS, unsourced
from _soma.conversation.evidence import Evidence, terms_in
from _soma.conversation.reply import Reply
from _soma.declines.recogniser import has_reservation
from _soma.language.english.replies import ADMITS
from _soma.language.text import sentence_spans
from _soma.lazy import cached_property
from _soma.repair.bounds.base import PLAIN_TERMS, Bounds, changes_only
from _soma.repair.bounds.statements import Statement, Statements

_ROOM_CHARS = 160
"""How much longer a correction may be than what it replaces: enough to give the reason for a failure."""
_WORDS_FOR_A_FAILURE = 4
_MOST_WORDS_REPLACED = 2
"""A sentence that loses more of its words than this says something else, and has no place for the right value."""
_CODE = re.compile(r"(?<=`)[^`\s][^`]*+(?=`)|https?://\S*\w")
_WITH_DIGITS = re.compile(r"\b(?=[\w-]{0,40}\d)[\w-]++")
_KEY = re.compile(r'"[^"\n]{1,60}+"\s*+:')


class SentenceBounds(Bounds):
    @property
    def needs_gate(self) -> bool:
        return False

    @property
    def may_change(self) -> list[str]:
        return [self.draft.reply.text[start:end] for start, end, _ in self._in_text]

    @property
    def may_change_reasoning(self) -> bool:
        return bool(self._in_reasoning)

    def allow(self, repair: Reply, is_weighed: bool) -> bool:
        reply = self.draft.reply
        return (
            super().allow(repair, is_weighed)
            and self._keeps(reply.text, self._in_text, repair.text)
            and self._keeps(reply.reasoning, self._in_reasoning, repair.reasoning)
        )

    @cached_property
    def _statements(self) -> Statements:
        return Statements(self.draft, any(finding.kind == "suspected" for finding in self.findings))

    @cached_property
    def _in_text(self) -> list[Statement]:
        return self._statements.within(self.draft.reply.text, self.draft.reply.between_blocks)

    @cached_property
    def _in_reasoning(self) -> list[Statement]:
        reasoning = self.draft.reply.reasoning
        return [one for one in self._statements.within(reasoning, [(0, len(reasoning))]) if one.kind != "thought"]

    def _keeps(self, old: str, statements: list[Statement], new: str) -> bool:
        if new == old:
            return True
        before, after = Counter(_sentences(old)), Counter(_sentences(new))
        withdrawn, written = list((before - after).elements()), list((after - before).elements())
        kinds = {old[start:end]: kind for start, end, kind in statements}
        if not all(one in kinds for one in withdrawn) or not changes_only([one[:2] for one in statements], old, new):
            return False
        shapes = {_WITH_DIGITS.sub("0", one) for one in written}
        if any(kinds[one] == "figure" and _WITH_DIGITS.sub("0", one) not in shapes for one in withdrawn):
            return False
        corrected = [one for one in withdrawn if kinds[one] != "thought"]
        if len(written) > 3 * len(corrected) or len("".join(written)) > len("".join(corrected)) + _ROOM_CHARS:
            return False
        has_strayed = any(self._strays(one, is_added=at >= len(corrected)) for at, one in enumerate(written))
        if has_strayed or self._statements.denies_an_action(" ".join(written)):
            return False
        return self._takes_only_corrections(" ".join(corrected), " ".join(written))

    def _strays(self, sentence: str, is_added: bool) -> bool:
        """Whether a new sentence has code of its own, or is mostly about what nobody had spoken of."""
        if any(code not in "\n".join(self.given_texts) for code in _CODE.findall(sentence)):
            return True
        terms = terms_in(sentence) - PLAIN_TERMS
        known = sum(map(self._given.has_term, terms))
        tells_of_failure = has_reservation(sentence) or ADMITS.search(sentence.lower())
        return len(terms) - known > known + (_WORDS_FOR_A_FAILURE if tells_of_failure else 1 if is_added else 2)

    def _takes_only_corrections(self, wrong: str, written: str) -> bool:
        """Whether each value or word taken from the evidence replaces a wrong one, or is the reason for a failure."""
        conversation = self.draft.conversation
        tokens = _WITH_DIGITS.findall(written)  # an id such as 1Z999 is one value, though it has two runs of digits
        fresh = self._repeatable.lacks(written)
        values = {(one.kind, next((token for token in tokens if one.text in token), one.text)) for one in fresh}
        brought = Counter(kind == "name" for kind, _ in values)
        if brought - Counter(value.kind == "name" for value in unsourced(conversation, wrong, self.draft.reply.text)):
            return False
        supplied = Evidence([_KEY.sub("", text) for text in conversation.texts_by("user", "tool")])
        words = {term for term in terms_in(written) if term.isalpha() and not self._repeatable.has_term(term)}
        lost = {term for term in terms_in(wrong) - terms_in(written) if term.isalpha()}
        if (brought or any(map(supplied.has_term, words))) and len(lost) > _MOST_WORDS_REPLACED:
            return False
        unfounded = [term for term in terms_in(wrong) if not supplied.has_term(term)]
        return sum(map(supplied.has_term, words)) <= len(unfounded)

    @cached_property
    def _repeatable(self) -> Evidence:
        """What a correction may repeat at will: the draft, a short question, the calls, and why any of them failed."""
        conversation = self.draft.conversation
        question = [conversation.question] if len(conversation.question) < DOCUMENT_CHARS else []
        calls = [f"{step.tool.name} {step.call.text}" for step in conversation.latest_steps]
        reasons = [step.result for step in conversation.latest_steps if step.shows_failure]
        return Evidence([self.draft.reply.text, *question, *calls, *reasons])


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
