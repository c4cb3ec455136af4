"""Fits the pipeline's last word to a draft that the client has begun to read. Nothing that has gone is taken back."""

from dataclasses import replace

from _soma.completion import Json, calls_of, is_text, text_of, with_message, without
from _soma.repair.review import Review
from _soma.repair.trail import Delivery
from _soma.thinking import without_thinking
from _soma.watch.released import Released


def fitted(released: Released, first: Review, last: Delivery) -> Delivery:
    if not released.has_gone and (last.source is not first.source or last.outcome == "repaired"):
        return last
    if last.source is not first.source:
        return _with_recovery(released, first, last)
    if released.is_continued_by(last.choice["message"]):
        return last
    # Mends that were made on the way cannot be undone for a draft that goes out as it was written.
    if released.is_continued_by(first.subject.reply.message):
        return replace(last, choice=first.subject.choice, mends=first.mends)
    message = released.applied_to(last.choice["message"], released.whole_text(first.subject.conversation))
    choice = with_message(last.choice, message)
    mends = [name for name in first.mends if name != "duplicate_text"]
    if released.has_looped and not calls_of(message):  # soma ended it, so it is no more whole than at the token limit
        outcome = last.outcome if last.outcome == "declined" else "unrepaired"
        return replace(last, outcome=outcome, choice={**choice, "finish_reason": "length"}, mends=mends)
    outcome = "pass" if last.outcome == "mended" and not mends else last.outcome
    return replace(last, outcome=outcome, choice=choice, mends=mends)


def _with_recovery(released: Released, first: Review, last: Delivery) -> Delivery:
    """The first draft's words, with the new one's calls or the words of its decline."""
    new: Json = last.choice["message"]
    text = released.text
    # What was held back is dropped if it is the defect, and is delivered if the defect was in a call.
    if (
        text
        and not first.source.notes.failure
        and first.subject.reply.calls
        and all(one.found.tool or not one.shows_attempt for one in first.defects)
    ):
        text = released.whole_text(first.subject.conversation)
    if (last.outcome == "declined" or not text) and is_text(words := text_of(new.get("content"))):
        text = f"{text}\n\n{words}" if text else words
    kept = without(first.subject.reply.message, "tool_calls", "refusal")
    message = released.applied_to(kept, text) | {name: new[name] for name in ("tool_calls", "refusal") if new.get(name)}
    choice = {**without(last.choice, "logprobs"), "message": message}
    native = last.source.notes.native
    notes = replace(last.source.notes, issuer=first.source.notes.issuer, native=native and without_thinking(native))
    return replace(last, choice=choice, mends=first.mends, source=replace(last.source, notes=notes))
