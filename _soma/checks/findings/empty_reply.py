"""Finds a reply with nothing in it.

An agent takes it for the end of its work, and a person sees a blank.

Example: "" with the finish reason `stop`.
Near miss: the same, under "If there is none, output nothing."
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.language import others
from _soma.language.english.requests import FOR_SILENCE


def find(subject: Subject) -> str | None:
    if not subject.reply.is_empty or _may_have_hit_stop(subject):
        return None
    asked = subject.conversation.instructions_and_requests
    is_asked = any(FOR_SILENCE.search(text.replace("’", "'")) or others.FOR_SILENCE.search(text) for text in asked)
    return None if is_asked else "The reply was empty."


def _may_have_hit_stop(subject: Subject) -> bool:
    """Whether a stop sequence may have ended the reply. Most servers do not say, so having one is enough."""
    native = subject.choice.get("native_finish_reason")
    if native == "stop_sequence" or isinstance(subject.choice.get("stop_reason"), str):
        return True
    return subject.demand.has_stop and native not in ("end_turn", "eos", "eos_token")


CHECK = Check(
    "empty_reply",
    "retry",
    find,
    "No text, call or audio after a normal stop, unless silence was asked for or a stop sequence may have ended it.",
    shows_attempt=True,
    needs_feedback=False,
)
