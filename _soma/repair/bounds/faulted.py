"""Bounds for prose that a user's check faults: only the sentences that the finding is about may change.

The check itself shows which those are. It faults each of them alone, and passes the draft without them. A finding that
cannot be pinned down so, such as one about length or a missing signature, is about the whole text.
"""

from dataclasses import replace

from _soma.checks.base import defects
from _soma.completion import with_message
from _soma.conversation.reply import Reply
from _soma.language.text import gaps, sentence_spans
from _soma.lazy import cached_property
from _soma.repair.bounds.base import Bounds, changes_only

_MOST_SENTENCES = 100
"""Each one costs a run of the user's check."""


class FaultedBounds(Bounds):
    def allow(self, repair: Reply, is_weighed: bool) -> bool:
        if not super().allow(repair, is_weighed):
            return False
        return not self._faulted or changes_only(self._faulted, self.draft.reply.text, repair.text)

    @cached_property
    def _faulted(self) -> list[tuple[int, int]]:
        """Where the faulted sentences are; empty if the finding is about the whole text."""
        text = self.draft.reply.text
        spans = [span for start, end in self.draft.reply.between_blocks for span in sentence_spans(text, start, end)]
        if not 1 < len(spans) <= _MOST_SENTENCES:
            return []
        faulted = [(start, end) for start, end in spans if self._is_faulted(text[start:end])]
        rest = "".join(text[start:end] for start, end in gaps(faulted, len(text)))
        return [] if not faulted or self._is_faulted(rest) else faulted

    def _is_faulted(self, text: str) -> bool:
        choice = with_message(self.draft.choice, {**self.draft.reply.message, "content": text})
        return any(finding.check.apply(replace(self.draft, choice=choice)) for finding in defects(self.findings))
