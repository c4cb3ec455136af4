"""Finds a turn that ends by saying that it will now use a tool, and calls none.

An agent's loop stops at a turn with no call, so the work is left undone and nothing says so.

Example: "Next I will look up job 18:"
Near miss: "I can look up job 18 if you like."
"""

import re

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.tools import Tool
from _soma.conversation.view import Conversation
from _soma.language import others
from _soma.language.english import replies, requests
from _soma.language.text import sentences, stem

_TAIL = 600
_SHORT_REQUEST = 600
_YOU = re.compile(r"\byour?\b")
_DETAIL = "The reply said that it would now use a tool, and made no call. If that step is due, make the call."


def find(subject: Subject) -> Found | None:
    conversation, reply = subject.conversation, subject.reply
    if not conversation.tools or subject.demand.tool_mode == "none" or conversation.has_server_tools:
        return None
    if not reply.prose.rstrip().endswith(reply.text.rstrip()[-3:] or "\0"):  # it ends with a block, or is no answer
        return None
    said = sentences(reply.prose[-_TAIL:].lower())
    while len(said) > 1 and (replies.STAND_BY.match(said[-1]) or others.STAND_BY.match(said[-1])):
        said.pop()
    tools = _announced(said[-1], conversation) if said else None
    if tools is None or _is_for_later(said[-1], conversation):
        return None
    if replies.ASKS_THE_USER.search(" ".join(said[-3:])) or _wants_words(conversation):
        return None
    return Found(_DETAIL, invites=frozenset(tool.name for tool in tools))


def _is_for_later(sentence: str, conversation: Conversation) -> bool:
    """Whether the step waits on a condition. A coding agent's "Let me run it to see what happens when" does not."""
    intent = replies.INTENT.search(sentence)
    is_at_once = sentence.endswith(":") or replies.AT_ONCE.match(sentence)
    if intent and is_at_once and conversation.can_work and not _YOU.search(sentence):
        sentence = sentence[: intent.start()]
    return bool(replies.NOT_NOW.search(sentence) or others.IF.search(sentence))


def _wants_words(conversation: Conversation) -> bool:
    """Whether the user asked for a text or a plan. A phrase in a long task counts only until the work begins."""
    if any("plan mode" in turn.text.lower() for turn in conversation.user_turns[-1:]):  # a harness's reminder counts
        return True
    if conversation.latest_steps and len(conversation.question) > _SHORT_REQUEST:
        return False
    said = conversation.question_sentences
    return any(requests.FOR_WORDS.search(one) or requests.FOR_A_PLAN.search(one) for one in said)


def _announced(sentence: str, conversation: Conversation) -> list[Tool] | None:
    """None unless the sentence announces a call; then those of the tools that it names, if any."""
    intent, tools = replies.INTENT.search(sentence), conversation.tools.values()
    if intent is None:
        leads_in = sentence.startswith(("now ", "next")) and sentence.endswith(":") and not _YOU.search(sentence)
        return [] if leads_in or replies.UNDER_WAY.match(sentence) or others.ANNOUNCES_A_LOOK.search(sentence) else None
    if sentence[: intent.start()].count('"') % 2 or "“" in sentence[: intent.start()]:
        return None
    verb, rest = intent["verb"] or intent["doing"], intent["rest"] or ""
    if verb in ("use", "call"):
        named = [tool for tool in tools if re.search(rf"\b{re.escape('_'.join(tool.words))}\b", rest)]
        return named if named or replies.A_TOOL.search(rest) else None
    if verb == "think" or (verb == "get" and rest.startswith((" back", " started"))):
        return None
    named = [tool for tool in tools if stem(verb) in map(stem, tool.words)]
    is_work = replies.WORKS.fullmatch(verb) and not rest.startswith((" you", " my best")) and conversation.can_work
    is_a_call = replies.LOOKS.fullmatch(verb) or replies.RUNS.fullmatch(verb) or verb == "get"
    return named if named or is_a_call or sentence.endswith(":") or is_work else None


CHECK = Check(
    "announced_call",
    "retry",
    find,
    "The turn ends by saying that it will now use a tool, and calls none. An offer or a question is not that.",
    kind="suspected",
    shows_attempt=True,
    is_cured_by_call=True,
)
