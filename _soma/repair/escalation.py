"""Decides whether a draft may be handed to the stronger model.

Only a failed attempt at the task may. The decision rests on the draft's form, so that no answer of the gate's can send
a decline, silence, plain prose or a null to a model that might say more.
"""

import re

from _soma.checks.base import Finding
from _soma.completion import text_of
from _soma.declines.recogniser import has_reservation, is_wholly_data
from _soma.hosted import server_tools_in
from _soma.language.english.replies import NO_VALUE
from _soma.repair.review import Review
from _soma.wire.strict_json import readable

_OPENS_AS_DATA = re.compile(r"\s*+(?:```\w*+\s*+)?[\[{]")
_PIECE = re.compile(r'"((?:[^"\\]|\\.)*+)"?|(\w[^\[\]{}:,"`]*+)')
"""A key or a value of JSON that may be broken, in quotes or bare."""


def is_failed_attempt(draft: Review) -> bool:
    """Whether it tries to do the task, and has a certain defect or is a loop."""
    if server_tools_in(draft.subject.reply.message) or any(one.found.shows_attempt is False for one in draft.defects):
        return False
    return any(_shows_failure(finding, draft) for finding in draft.defects)


def _shows_failure(finding: Finding, draft: Review) -> bool:
    reply = draft.subject.reply
    if finding.check.escalates:  # words that loop may be a quiet decline, said over and over
        return reply.makes_call or finding.check.is_cured_by_call or not has_reservation(reply.text)
    if finding.kind != "certain" or finding.check.is_correctable:
        return False
    if draft.subject.is_extraction:  # a forced call leaves a model no other place to decline
        return _is_plain_data(reply.function_calls[0].text)
    if reply.makes_call:
        return finding.remedy == "retry"
    return _is_plain_data(text_of(draft.written["message"].get("content")))  # a mend may have dropped its prose


def _is_plain_data(text: str) -> bool:
    """Whether it is JSON, whole or broken, that gives values, holds none back, and has no sentence in it."""
    found = set(_PIECE.findall(text)) if _OPENS_AS_DATA.match(text) else set()
    if not found or any(len(bare.split()) > 1 for _, bare in found):
        return False
    pieces = sorted(quoted or bare.strip() for quoted, bare in found)
    return not any(NO_VALUE.fullmatch(piece.lower()) for piece in pieces) and is_wholly_data(readable(pieces))
