"""Applies a user's own checks to what is about to be delivered, and says whether it must be withheld."""

import json
import re
from collections.abc import Iterable, Iterator

from _soma.checks.base import Check, Finding
from _soma.checks.catalogue import CHECK_FAILED
from _soma.checks.subject import Subject
from _soma.completion import is_final, with_message
from _soma.repair.trail import Delivery

_OPENING = re.compile(r"[\[{]")


def broken_rules(own: Iterable[Check], delivery: Delivery) -> list[Finding]:
    """The findings that withhold a reply: any of `reject`, and any on a call or a JSON value."""
    rules = [check for check in own if check.remedy != "report"]
    if not rules:
        return []
    review, findings = delivery.review, delivery.review.findings
    dug_out = _value_in_prose(review.subject)
    if not any(finding.remedy == "reject" for finding in findings):
        findings = findings + list(_unseen(rules, delivery))
        findings += [found for check in rules if dug_out and (found := check.apply(dug_out))]
    is_for_a_program = review.subject.reply.makes_call or review.subject.is_data or dug_out is not None
    found_by_rules = (finding for finding in findings if finding.check in (*rules, CHECK_FAILED))
    return [one for one in found_by_rules if one.remedy == "reject" or (is_for_a_program and one.remedy != "report")]


def _unseen(rules: list[Check], delivery: Delivery) -> Iterator[Finding]:
    """The findings on words that the review did not check: in a cut reply, an unmended draft or a native body."""
    review, native = delivery.review, delivery.source.notes.native
    if review.state == "sound" and not (native and review.subject.reply.reasoning):
        return
    message = delivery.choice["message"] | ({"output": native.body.get("output")} if native else {})
    subject = Subject(review.subject.conversation, with_message(delivery.choice, message))
    if subject.reply.is_empty and not (subject.reply.reasoning or message.get("refusal")):
        return
    has_met_them = review.state == "sound" or (review.defects and not is_final(review.written))
    due = [check for check in rules if check.remedy == "reject" or not has_met_them]
    yield from filter(None, (check.apply(subject) for check in due))


def _value_in_prose(subject: Subject) -> Subject | None:
    """The JSON that a client could dig out of a reply that owed it, as a reply of its own."""
    text = subject.reply.text
    opening = _OPENING.search(text) if subject.owes_json and subject.reply.json.fault else None
    if opening is None:
        return None
    try:
        end = json.JSONDecoder().raw_decode(text, opening.start())[1]
    except (ValueError, RecursionError):
        return None
    message = {**subject.reply.message, "content": text[opening.start() : end]}
    return Subject(subject.conversation, with_message(subject.choice, message))
