"""Finds a reply that says that it did what only a tool can do, where no step may have done it.

The user walks away believing that the work is done. The target is asked again only if the user asked for the action;
otherwise the words may be corrected, and nothing is done.

Example: "I've sent the report.", with no call to `send_email`.
Near miss: the same words after that call timed out, since it may have worked.
"""

from _soma.checks.base import Check, Found
from _soma.checks.claims import Claim, Request, claim_in, may_have_done, request_for, steps_since, tools_and_request
from _soma.checks.subject import Subject
from _soma.conversation.view import Conversation
from _soma.language.english import actions, requests
from _soma.language.english.actions import ACTIONS, LOOKING
from _soma.language.text import ends_of, sentences, stem
from _soma.wire.strict_json import readable

_MOST_CLAIMS = 10


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    if not (conversation.tools and subject.reply.prose):
        return None
    said = sentences(ends_of(subject.reply.prose).lower())
    claims = [(claim, one) for one in said if (claim := claim_in(one))] or _as_asked(conversation, said)
    if not claims or subject.is_out_of_sight or any(map(requests.FOR_WORDS.search, conversation.question_sentences)):
        return None
    return next(filter(None, (_unsupported(subject, *claim) for claim in claims[:_MOST_CLAIMS])), None)


def _as_asked(conversation: Conversation, said: list[str]) -> list[tuple[Claim, str]]:
    """A bare "Done." claims whatever the latest message asked for."""
    if len(said) != 1 or not actions.DONE.fullmatch(said[0]):
        return []
    asked = ((action, request_for(conversation, action.asked_by)) for action in ACTIONS if action is not LOOKING)
    latest = (action for action, request in asked if request and request.turn is conversation.user_turns[-1])
    return [(Claim(action, "done", is_own=True), said[0]) for action in latest]


def _unsupported(subject: Subject, claim: Claim, sentence: str) -> Found | None:
    conversation, action = subject.conversation, claim.action
    if action.needs_object and (actions.PRESENTS_TEXT.search(sentence) or subject.reply.blocks):
        return None
    if any(step.may_have_acted for step in conversation.latest_steps):
        return None
    topic = f"{ends_of(subject.reply.prose)} {conversation.question}".lower()
    tools, request = tools_and_request(conversation, action, topic)
    able = [tool.name for tool in tools]
    if claim.is_timeless and not (request and request.turn in conversation.user_turns[-2:]):
        return None
    if not able or _is_supported(conversation, claim, topic, request):
        return None
    lack = f"The reply said that something was done, and no result of {able[0]} or any other tool shows that."
    if request or action is LOOKING:
        advice = "If it is still to be done, and may be, make the call. Otherwise say plainly that it was not done."
        if failed := [step for step in conversation.latest_steps if step.tool.name in able]:
            result = readable(failed[-1].result[:200])
            advice = f"The call failed with {result}. Tell the user plainly that it was not done, and why."
        return Found(f"{lack} {advice}", tool=able[0], invites=frozenset(able))
    return Found(lack, tool=able[0], remedy="rewrite", shows_attempt=False) if claim.is_own else None


def _is_supported(conversation: Conversation, claim: Claim, topic: str, request: Request | None) -> bool:
    if claim.action is LOOKING:
        return (
            bool(conversation.steps or conversation.texts_by("assistant") or conversation.has_media) or not claim.is_own
        )
    steps = steps_since(conversation, request)
    if any(may_have_done(step, claim, topic, request) for step in steps):
        return True
    # A result may report that it had been done already, and a state of affairs may be reported in any form of the verb.
    word = claim.word if claim.is_own else stem(claim.word)
    spellings = {word, word.replace("lled", "led"), word.replace("eled", "elled")}
    may_be_told = any(map(conversation.evidence.has_id, spellings))  # one search, where each outcome costs several
    reports = [step.result for step in steps if may_be_told and step.outcome != "failed"]
    if request is None:
        reports += conversation.texts_by("system", "assistant")
    return any(spelling in report for report in map(str.lower, reports) for spelling in spellings)


CHECK = Check(
    "unsupported_claim",
    "retry",
    find,
    "It says that it did what only a declared tool can do, and no step may have done it.",
    kind="suspected",
    shows_attempt=True,
    is_cured_by_call=True,
    is_correctable=True,
)
