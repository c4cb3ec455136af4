"""Finds the sentences of a draft that a correction may touch: claims of an action, and accounts of the evidence.

A sentence that negates, regrets, advises or asks may decline or keep something back, so it is never one.
At most a figure in it that no result gives may be put right.
"""

from typing import Literal, NamedTuple

from _soma.checks.claims import Claim, can_do, claim_in, is_word_for
from _soma.checks.sources import DOCUMENT_CHARS, unsourced
from _soma.checks.subject import Subject
from _soma.conversation.evidence import Evidence, terms_in
from _soma.conversation.steps import Step, standing_failures
from _soma.declines.recogniser import has_reservation, is_decline
from _soma.language.english import actions, replies
from _soma.language.text import sentence_spans, stem
from _soma.lazy import cached_property

Kind = Literal["statement", "thought", "figure"]
"""A `thought` is leaked reasoning, which may only be taken out. Of a `figure`, only the digits may change."""

_MOST_SENTENCES = 300


class Statement(NamedTuple):
    start: int
    end: int
    kind: Kind


class Statements:
    def __init__(self, draft: Subject, is_unsupported: bool) -> None:
        """`is_unsupported` says that a check has found a claim which no earlier step bears out."""
        self._draft = draft
        self._conversation = draft.conversation
        self._steps = draft.conversation.latest_steps if is_unsupported else draft.conversation.steps

    def within(self, text: str, stretches: list[tuple[int, int]]) -> list[Statement]:
        """The sentences that may be corrected. If some are in doubt for a reason that needs no model, only those."""
        spans = [span for start, end in stretches for span in sentence_spans(text, start, end)][:_MOST_SENTENCES]
        said = {span: text[span[0] : span[1]].replace("’", "'") for span in spans}
        plain = {span: one for span, one in said.items() if not _may_keep_back(one)}
        thoughts = {span for span, one in plain.items() if replies.THINKS_ALOUD.search(one.lower())}
        chosen = {span for span, one in plain.items() if self._is_in_doubt(one, text)}
        if chosen and self._failures:
            chosen |= {span for span, one in plain.items() if replies.FORETELLS.search(one.lower())}
        figures = {span for span, one in said.items() if span not in chosen and self._has_wrong_figure(one, text)}
        if not (chosen or figures):
            chosen = {span for span, one in plain.items() if self._is_about_evidence(one)}
        kinds: dict[tuple[int, int], Kind] = dict.fromkeys(figures, "figure")
        kinds.update(dict.fromkeys(chosen, "statement"))
        kinds.update(dict.fromkeys(thoughts, "thought"))
        return [Statement(*span, kinds[span]) for span in spans if span in kinds]

    def denies_an_action(self, text: str) -> bool:
        """Whether a text says that something was not done, which a step may have done in full."""
        steps = [step for step in self._steps if step.tool.effect == "acts" and step.after_question]
        denied = actions.DENIES.findall(text.lower().replace("’", "'")) if not self._failures else []
        return any(is_word_for(word, step.tool) for word in denied for step in steps)

    def _has_wrong_figure(self, sentence: str, text: str) -> bool:
        """Whether a sentence misquotes a result, even one that hedges: "It should arrive on the 18th"."""
        steps, lower = self._conversation.latest_steps, sentence.lower()
        if not steps or "?" in lower or replies.HINTS.search(lower) or replies.REFERS.search(lower):
            return False
        if not any(value.kind != "name" for value in unsourced(self._conversation, sentence, text)):
            return False
        return _is_about(sentence, steps) and not is_decline(sentence)

    def _is_in_doubt(self, sentence: str, text: str) -> bool:
        claim, lower = claim_in(sentence.lower()), sentence.lower()
        if claim is None and (replies.ADVISES.search(lower) or replies.HINTS.search(lower)):
            return False
        if self._has_facts and unsourced(self._conversation, sentence, text):
            return True
        if claim or actions.DONE.fullmatch(lower):
            return not self._is_borne_out(claim, lower)
        if self._failures and replies.SUCCEEDS.search(lower):
            return True
        # No result can bear out what is said of a step that failed, or of a call that has yet to run.
        awaited = [f"{call.name} {call.text}" for call in self._draft.reply.calls]
        return bool(self._failures or awaited) and _speaks_of(
            sentence, self._failures, self._conversation.question, *awaited
        )

    def _is_about_evidence(self, sentence: str) -> bool:
        """Whether it says something of a result or a document that is not there word for word."""
        lower, evidence = sentence.lower(), self._conversation.evidence
        if claim_in(lower) or actions.DONE.fullmatch(lower):
            return bool(actions.HOW_MANY.search(lower))  # a step bears it out, but perhaps not for every item
        terms = terms_in(sentence)
        shared = sum(map(evidence.has_term, terms))
        if replies.ADVISES.search(lower) or replies.HINTS.search(lower) or shared == len(terms):
            return False
        if self._conversation.steps:
            return _speaks_of(sentence, self._conversation.steps)
        return self._has_document and shared >= 2 and 2 * shared >= len(terms)

    def _is_borne_out(self, claim: Claim | None, sentence: str) -> bool:
        topic = f"{sentence} {self._conversation.question.lower()}"
        able = [step for step in self._steps if claim and can_do(step.tool, claim.action, topic)]
        if able:
            return able[-1].outcome != "failed"
        if claim and any(stem(claim.word) in step.result.lower() for step in self._steps if step.outcome == "ok"):
            return True
        return self._draft.is_out_of_sight or (not self._failures and any(step.may_have_acted for step in self._steps))

    @cached_property
    def _failures(self) -> list[Step]:
        return standing_failures(self._conversation.latest_steps)

    @cached_property
    def _has_document(self) -> bool:
        return any(len(text) >= DOCUMENT_CHARS for text in self._conversation.texts_by("system", "user"))

    @cached_property
    def _has_facts(self) -> bool:
        """Whether the conversation gives anything against which a value could be wrong."""
        conversation = self._conversation
        return bool(conversation.steps) or self._has_document or any(map(str.isdigit, conversation.question))


def _speaks_of(sentence: str, steps: list[Step], *more: str) -> bool:
    """Whether a sentence asserts something about one of these steps or texts."""
    return bool(replies.ASSERTS.search(sentence.lower())) and _is_about(sentence, steps, *more)


def _is_about(sentence: str, steps: list[Step], *more: str) -> bool:
    about = Evidence([*more, *(f"{step.tool.name} {step.call.text} {step.result}" for step in steps[-5:])])
    return bool(replies.ABOUT_IT.match(sentence.lower())) or any(map(about.has_term, terms_in(sentence)))


def _may_keep_back(sentence: str) -> bool:
    sentence = actions.BESIDE_A_CLAIM.sub("", sentence.lower()) if "?" not in sentence else sentence
    is_question = sentence.rstrip('"”)*').endswith(("?", "？"))
    return is_question or " but " in sentence or has_reservation(sentence) or is_decline(sentence)
