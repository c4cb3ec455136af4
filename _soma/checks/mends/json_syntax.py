"""Takes one JSON value out of its wrapping and fixes its syntax, where that has only one reading."""

from _soma.checks.base import Change, Mend
from _soma.checks.subject import Subject
from _soma.declines.recogniser import is_decline
from _soma.markup.calls import written_call
from _soma.wire.json_mend import mend_json


def apply(subject: Subject) -> Change | None:
    if not (subject.owes_json and subject.reply.json.fault) or subject.reply.has_action_block:
        return None
    mended = None if written_call(subject.conversation, subject.reply.text) else mend_json(subject.reply.text)
    if mended is None or is_decline(mended.dropped):
        return None
    return Change({**subject.reply.message, "content": mended.json}, mended.dropped)


MEND = Mend(
    "json_syntax",
    50,
    apply,
    "Where JSON was asked for, one unambiguous value is taken out of fences, tags and prose, and its commas, quotes, "
    "comments, escapes, keys and Python literals are fixed.",
)
