"""Fits a delivery to what a live client has already read. Nothing that has gone is taken back, or called fixed."""

from dataclasses import replace

from _soma.completion import Json, is_text, text_of, with_message, without
from _soma.conversation.view import Conversation
from _soma.errors import SomaError
from _soma.markup import channels
from _soma.repair.review import Review
from _soma.repair.runaways import has_looped
from _soma.repair.trail import Delivery
from _soma.report import Reason, Report
from _soma.thinking import without_thinking
from _soma.watch.released import Released


def text_differs() -> SomaError:
    message = "The model server's stream is invalid: its final text does not begin with the text that it streamed."
    return SomaError("invalid_target_stream", message)


def fitted(released: Released, first: Review, last: Delivery, report: Report) -> Delivery:
    """The delivery, made to continue the released text. Raises if the first draft does not begin with that."""
    conversation = first.subject.conversation
    if last.source is not first.source:
        message = released.continued_by(_as_read(released, conversation, first.written))
        if message is None:
            raise text_differs()
        return _with_new_draft(released, first, message, last, report)
    is_mended = "think_tags" in last.mends
    message = released.continued_by(
        last.choice["message"] if is_mended else _as_read(released, conversation, last.choice)
    )
    if message is None and released.continued_by(first.written["message"]):
        report.explain(Reason.TEXT_RELEASED)
        raise SomaError(
            "unrepairable_reply",
            "Text that went out live was not the answer, but reasoning or markup that the server left in it. "
            "Turn on the server's reasoning parser, or use SOMA_STREAM=buffered.",
        )
    if message is None:
        raise text_differs()
    is_said_twice = text_of(message.get("content")) == released.reasoning
    mends = [name for name in last.mends if not (name == "duplicate_text" and is_said_twice)]
    outcome = "pass" if last.outcome == "mended" and not mends else last.outcome
    return replace(last, outcome=outcome, choice=with_message(last.choice, message), mends=mends)


def _as_read(released: Released, conversation: Conversation, choice: Json) -> Json:
    """The message as the live client read it: an opening think block went as reasoning, mended or not."""
    message: Json = choice["message"]
    text = text_of(message.get("content"))
    if not released.is_parted:
        return message
    if parts := channels.parted(conversation, text):
        return {released.field: parts.thought, **message, "content": parts.answer}
    return {**message, "content": ""} if choice["finish_reason"] == "length" else message


def _with_new_draft(released: Released, first: Review, old: Json, last: Delivery, report: Report) -> Delivery:
    """Joins the released text and all of a new draft's, since any part of that may take a claim back or decline."""
    new = last.choice["message"]
    text, words = released.text, text_of(new.get("content"))
    if words.startswith(text):
        text = words
    else:
        # What was held back is dropped if it may be the defect, and ends its sentence if the defect was in a call.
        are_in_calls = all(one.found.tool and not one.found.awaits for one in first.defects)
        is_text_sound = first.subject.reply.calls and are_in_calls
        if is_text_sound and not first.source.notes.failure and first.subject.reply.text.startswith(text):
            text = first.subject.reply.text
        text = f"{text}\n\n{words}" if is_text(words) else text
    message = {**without(old, "tool_calls", "refusal", "annotations"), "content": text}
    if has_looped(first.findings):
        message[released.field] = released.reasoning
    message |= {name: new[name] for name in ("tool_calls", "refusal") if new.get(name)}
    choice = {**without(last.choice, "logprobs"), "message": message}
    native = last.source.notes.native
    notes = replace(last.source.notes, issuer=first.source.notes.issuer, native=native and without_thinking(native))
    last = replace(last, choice=choice, source=replace(last.source, notes=notes))
    # Reasoning is no part of the answer, so a loop in it does not count against a new draft.
    subject = replace(last.review.subject, choice={**choice, "message": {**new, "content": text}})
    remaining = [found for one in first.defects if text != words and (found := one.check.apply(subject))]
    if not remaining:
        return last
    report.explain(Reason.TEXT_RELEASED)
    review = replace(last.review, subject=subject, findings=last.review.findings + remaining)
    return replace(last, outcome="declined" if last.outcome == "declined" else "unrepaired", review=review)
