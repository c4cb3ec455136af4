"""Turns a trail into a list of tries, for the history. A try holds no review, which would keep the whole request."""

from collections.abc import Sequence

from _soma.checks.base import Finding
from _soma.completion import Json, text_of
from _soma.repair.trail import Attempt, Trail
from _soma.report import Reason, Try


def tries_of(trail: Trail, position: int) -> list[Try]:
    """The tries for one choice; none if only the first draft was made, with no reminder."""
    first, chosen = trail.first, trail.chosen
    reminder = first.source.ask.feedback
    if not trail.attempts and not reminder:
        return []
    tries = [Try("target", position, first.written, _details(first.findings), (), _note(reminder), chosen is None)]
    for attempt in trail.attempts:
        tries += [
            Try("repair", position, choice, _details(findings), (reason,))
            for choice, findings, reason in attempt.rejected
        ]
        listed = {reason for _, _, reason in attempt.rejected}
        reasons = tuple(reason for reason in dict.fromkeys(attempt.reasons) if reason not in listed)
        choice, findings = _what_came(attempt)
        if choice or set(reasons) - {Reason.CONTEXT_SHORTENED}:  # that alone ends no step
            note = _note(attempt.feedback[len(reminder) :])
            tries.append(Try(attempt.stage, position, choice, _details(findings), reasons, note, attempt is chosen))
    return tries


def _what_came(attempt: Attempt) -> tuple[Json | None, list[Finding]]:
    if attempt.draft:
        return attempt.draft.written, attempt.draft.findings
    return (attempt.result.subject.choice, attempt.result.findings) if attempt.result else (None, [])


def _details(findings: list[Finding]) -> dict[str, str]:
    return {finding.code: finding.detail for finding in findings}


def _note(feedback: Sequence[Json]) -> str:
    """soma's own words, without the draft that it replayed before them."""
    return "\n\n".join(text_of(message["content"]) for message in feedback if message["role"] != "assistant")
