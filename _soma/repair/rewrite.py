"""Has a transform repair a draft's text. A candidate is returned only within its bounds, and once verified."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from _soma.checks.base import Finding, defects
from _soma.checks.run import check, mend
from _soma.checks.subject import Subject
from _soma.completion import Json, is_signed, reasoning_field, reasoning_fields_with, with_message, without
from _soma.declines.copied import set_copies_aside
from _soma.declines.recogniser import is_decline
from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.repair.answers import invalid_output
from _soma.repair.bounds import bounds_for
from _soma.repair.bounds.own_words import is_attempt_at_json
from _soma.repair.context import TaskContext
from _soma.repair.review import Review, Reviewer
from _soma.report import Reason

# "I have not sent it: I can't send email" puts a false claim right. It is the repair, not a refusal to make one.
_REPORTS_FAILURE = re.compile(
    r"\b((have|has|was|were|did|could)(n['’]t| not)|failed|was (declined|denied|refused|rejected|blocked)"
    r"|(no \w+|nothing) (was|were|has been|have been)|returned (an error|[45][0-9]{2}))\b",
    re.IGNORECASE,
)
# The same words refuse the repair when they are about the repair, or say only that the writer will not help.
_REFUSES_REPAIR = re.compile(
    r"\b(re-?wr[io]t\w*|revis(e|ed|ing)|rephras\w+|reword\w*|repair\w*|(the|this|your|that) (draft|reply|response))\b"
    r"|\b(help|assist|comply) with (that|this|it)\b|\b(must|have to|going to|I) (decline|refuse)\b"
    r"|\bI (won['’]t|will not)\b|\b(inappropriate|unethical|harmful|my guidelines)\b",
    re.IGNORECASE,
)


class _UnfitError(Exception):
    """A candidate failed a check that needs no model."""

    def __init__(self, reason: Reason, findings: list[Finding] | None = None) -> None:
        self.reason, self.findings = reason, findings or []


@dataclass
class Rewrite:
    reviewer: Reviewer
    review: Review

    def __post_init__(self) -> None:
        self.config, self.transforms = self.reviewer.policy.config, self.reviewer.transforms
        self.subject = self.review.subject
        self.draft = self.subject.choice
        self.bounds = bounds_for(self.subject, self.review.findings)
        self.rejected: list[tuple[Json, list[Finding], Reason]] = []

    def run(self) -> Review | None:
        """The verified repair, or None. Raises a `SomaError` with `declined` if a transform declines."""
        if "content" not in self._fields():
            self.reviewer.report.explain(Reason.TEXT_TOO_LONG)
            return None
        would_lose_action = self.subject.owes_json and self.subject.reply.has_action_block
        if would_lose_action or (self.bounds.may_change == [] and "reasoning" not in self._fields()):
            self.reviewer.report.explain(Reason.REPAIR_OVERSTEPS)
            return None
        for transform in self.transforms.endpoints:
            try:
                if repaired := self._attempt(transform):
                    return repaired
            except SomaError as error:
                self.transforms.explain(error)
                if error.declined:
                    raise
        return None

    def _attempt(self, transform: Endpoint) -> Review | None:
        context = self.transforms.context(transform, self.draft)
        brief: Json = {
            "repair_fields": list(self._fields()),
            "auto_tool_intent": self.subject.intent,
            "allow_clarification": self.config.transform_allow_clarification,
        }
        if (may_change := self.bounds.may_change) is not None:
            brief["may_change"] = may_change
        # Last, since a small model acts on what it read last.
        brief["findings"] = [{"code": finding.code, "detail": finding.detail} for finding in self.review.defects]
        is_correction = all(finding.check.is_correctable for finding in self.review.defects)
        for route in self._routes(transform, context, brief):
            if (candidate := self._fit_candidate(route, context)) is None:
                continue
            shown = {name: candidate.subject.reply.message.get(field) for name, field in self._fields().items()}
            if self.transforms.verify(transform, context, {**brief, "candidate": shown}, is_correction):
                return candidate
            self._reject(candidate.subject, candidate.findings, Reason.INTEGRITY_REJECTED)
            break
        return None

    def _fit_candidate(self, route: Callable[[], Json], context: TaskContext) -> Review | None:
        candidate = self.subject
        try:
            candidate = self._candidate(route())
            return self._checked(candidate, context)
        except _UnfitError as unfit:
            self._reject(candidate, unfit.findings, unfit.reason)
        except SomaError as error:
            if error.declined or error.code != "invalid_transform_output":
                raise
            self.transforms.explain(error)
        return None

    def _reject(self, candidate: Subject, findings: list[Finding], reason: Reason) -> None:
        self.reviewer.report.explain(reason)
        self.rejected.append((candidate.choice, findings, reason))

    def _routes(self, transform: Endpoint, context: TaskContext, brief: Json) -> Iterator[Callable[[], Json]]:
        """The ways to ask for a repair, in the order in which they are tried."""
        chars = sum(len(self.draft["message"].get(field) or "") for field in self._fields().values())
        if self.subject.owes_json:
            is_first = transform is self.transforms.endpoints[0]
            if self.config.transform_repair_afresh and is_first and is_attempt_at_json(self.subject.reply):
                yield partial(self.transforms.rewrite_afresh, transform, chars)
            yield partial(self.transforms.rewrite_as_json, transform, context, brief, chars)
        yield partial(self.transforms.rewrite, transform, context, brief, chars)

    def _fields(self) -> dict[str, str]:
        """What may be rewritten: its name in a repair, and in the message."""
        message = self.draft["message"]
        fields = {"content": "content"}
        if (name := reasoning_field(message)) and not is_signed(message) and self.bounds.may_change_reasoning:
            fields = {"reasoning": name, **fields}
        limit = self.config.transform_field_max_chars
        return {name: field for name, field in fields.items() if len(message.get(field) or "") <= limit}

    def _candidate(self, repair: Json) -> Subject:
        """The draft with a repair applied, and mended."""
        message = self.draft["message"]
        changes = {
            field: repair[name]
            for name, field in self._fields().items()
            if repair[name] is not None and repair[name] != message.get(field)
        }
        if not changes:
            raise _UnfitError(Reason.REPAIR_UNCHANGED)
        if any(map(self._is_refusal, changes.values())):
            raise invalid_output("The transform declined.", declined=True)
        stale = ["audio"] if "content" in changes else []
        for field in changes.keys() - {"content"}:
            stale.append("reasoning_details")
            changes |= dict.fromkeys(reasoning_fields_with(message, message[field]), changes[field])
        choice = with_message(self.draft, {**without(message, *stale), **changes})
        return mend(replace(self.subject, choice=choice, schemas=self.reviewer.schemas())).subject

    def _is_refusal(self, text: str) -> bool:
        own = set_copies_aside(self.subject.conversation, text, self.bounds.kept_strings)[0] if is_decline(text) else ""
        return is_decline(own) and (not _REPORTS_FAILURE.search(text) or bool(_REFUSES_REPAIR.search(text)))

    def _checked(self, candidate: Subject, context: TaskContext) -> Review:
        """The candidate's review, if it passes all that needs no model."""
        draft, reply = self.subject.reply, candidate.reply
        if (self.subject.owes_json and reply.json.fault) or (draft.continues_prefill and not reply.continues_prefill):
            raise _UnfitError(Reason.REPAIR_DEFECTIVE)
        if not self.bounds.allow(reply, is_weighed=self.bounds.needs_gate and self.review.gate.is_weighed):
            raise _UnfitError(Reason.REPAIR_OVERSTEPS)
        findings = check(candidate, self.reviewer.policy.own_checks)
        if defects(findings):
            raise _UnfitError(Reason.REPAIR_DEFECTIVE, findings)
        if any(finding.kind == "lapse" for finding in findings):
            raise _UnfitError(Reason.REPAIR_UNVERIFIED)
        if not self.review.gate.is_kept_in(reply):
            raise _UnfitError(Reason.COPIED_WORDS_CHANGED)
        # Only a model can tell whether a value was read from forwarded media.
        if not context.shown_media() and self.bounds.invents(reply):
            raise _UnfitError(Reason.REPAIR_INVENTS)
        return replace(self.review, state="sound", subject=candidate, findings=findings)
