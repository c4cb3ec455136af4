"""Reads a transform's rejection: which feature of the question it is about, if any."""

import re
from dataclasses import dataclass

from _soma.completion import Json, member
from _soma.errors import SomaError
from _soma.upstream.features import FORMATS, LIMITS, LOGPROBS, SYSTEM_ROLE
from _soma.upstream.roles import NO_SYSTEM_ROLE

_ALIASES = {
    LOGPROBS: r"log.?prob|n_probs",
    "json_schema": r"(response|output|text).?format|schema|output_config(?!\.effort)|grammar|structured",
    "json_object": r"(response_?|text.)format|json_object|json mode|mime_?type",
    # A limit that is too high is so under either name, and the other protocols have only their own.
    **dict.fromkeys(LIMITS, r"max_?(output_?|completion_?)?tokens"),
    "reasoning_effort": r"reasoning_effort|thinking.type.{0,9}disabled|thinking.?(config|budget|level|mode)|effort",
    "chat_template_kwargs": r"chat_template_kwargs|enable_thinking",
    SYSTEM_ROLE: rf"{NO_SYSTEM_ROLE}|roles must alternate",
}
_OF_THIS_PROMPT = re.compile(
    r"context (length|window|size|limit)|too (long|large)|maximum number of tokens|image", re.IGNORECASE
)
_OF_THE_ACCOUNT = re.compile(r"api.key|credit|no such model", re.IGNORECASE)
_COUNTS_THE_ANSWER = re.compile(r"(in|for) the (completion|output)|output tokens", re.IGNORECASE)
_ALLOWED = re.compile(r"(?:limit|context length(?: is| of)?) (\d{1,9})", re.IGNORECASE)
_REQUESTED = re.compile(r"requested (?:about |a total of )?(\d{1,9})", re.IGNORECASE)
_INPUT = re.compile(r"(\d{1,9}) input tokens", re.IGNORECASE)


@dataclass(frozen=True)
class Blame:
    features: frozenset[str] = frozenset()
    """The features to drop; empty if no simpler question would help."""
    is_guess: bool = False
    is_lasting: bool = True
    """False where the cause lies in this one question."""


def blame(error: SomaError, sent: Json, features: list[str], suspect: str | None) -> Blame:
    """Chooses what to drop: the features that the error names, or else the `suspect`, or else the least missed."""
    wording = f"{error.wording} {error.param or member(_detail(error), 'param') or ''}"
    if error.declined or _OF_THE_ACCOUNT.search(wording):
        return Blame()
    named = frozenset(name for name in features if re.search(_ALIASES.get(name, rf"\b{name}\b"), wording, re.I))
    if _is_bad_generation(error):
        return Blame(frozenset(FORMATS).intersection(features), is_lasting=False)
    if error.status == 413 or (_is_rejection(error) and _OF_THIS_PROMPT.search(wording)):
        limits = named.intersection(LIMITS)
        if not limits and (error.status == 413 or _COUNTS_THE_ANSWER.search(wording)):
            limits = frozenset(() if set(LIMITS).isdisjoint(features) else LIMITS)
        return Blame(limits, is_lasting=False)
    if _is_rejection(error):
        return Blame(named) if named else Blame(_guess(features, suspect), is_guess=True)
    if _has_no_provider(error, sent):
        return Blame(named or _guess(features, suspect))
    # Some say "forbidden" or "not implemented", and a template's refusal may be a 500.
    return Blame(named & {LOGPROBS, SYSTEM_ROLE}) if error.status in (403, 404, 500, 501) else Blame()


def room_left(error: SomaError, limit: int) -> int | None:
    """The tokens that the prompt leaves for an answer, if an error about the request's size gives the figures."""
    allowed = _ALLOWED.search(error.wording)
    if error.declined or error.status not in (400, 413, 422) or not allowed:
        return None
    if prompt := _INPUT.search(error.wording):
        return int(allowed[1]) - int(prompt[1])
    requested = _REQUESTED.search(error.wording)
    return int(allowed[1]) - (int(requested[1]) - limit) if requested else None


def is_about_every_question(error: SomaError, request: Json) -> bool:
    """Whether a rejection that outlasted every simplification would meet the next question too."""
    is_of_this_one = error.declined or _is_bad_generation(error) or _OF_THIS_PROMPT.search(error.wording)
    return not is_of_this_one and (_is_rejection(error) or _has_no_provider(error, request))


def requires_parameters(request: Json) -> bool:
    """Whether a router is told to reject the parameters that it would otherwise ignore."""
    return bool(member(request, "provider", "require_parameters"))


def _guess(features: list[str], suspect: str | None) -> frozenset[str]:
    """Picks features to drop when the error names none.

    The reasoning switches go together. The system role is never picked, since it sets data apart from rules.
    """
    if suspect in features:
        return frozenset({suspect})
    droppable = [name for name in features if name != SYSTEM_ROLE]
    switches = frozenset(droppable) - {LOGPROBS, *FORMATS, *LIMITS, "temperature"}
    return switches if switches.intersection(droppable[:1]) else frozenset(droppable[:1])


def _is_rejection(error: SomaError) -> bool:
    return error.status in (400, 422)


def _has_no_provider(error: SomaError, sent: Json) -> bool:
    """Whether a router found no provider that takes every parameter. It does not say which is the trouble."""
    return error.status == 404 and requires_parameters(sent)


def _is_bad_generation(error: SomaError) -> bool:
    """Whether the server rejected its model's answer, and not the question, for breaking the format."""
    return _is_rejection(error) and member(_detail(error), "failed_generation") is not None


def _detail(error: SomaError) -> object:
    return getattr(error, "detail", None)
