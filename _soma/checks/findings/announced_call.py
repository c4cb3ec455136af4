"""Finds a turn that ends by saying that it will now use a tool, and calls none.

An agent's loop stops at a turn with no call, so the work is left undone and nothing says so.

Example: "Next I will look up job 18:"
Near miss: "I can look up job 18 if you like."
"""

import re

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.tools import Tool
from _soma.language import others
from _soma.language.english import replies, requests
from _soma.language.text import sentences, stem

_TAIL = 600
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
    tools = _announced(said[-1], list(conversation.tools.values())) if said else None
    if tools is None or replies.NOT_NOW.search(said[-1]) or others.IF.search(said[-1]):
        return None
    if replies.ASKS_THE_USER.search(" ".join(said[-3:])) or any(map(_orders_words, conversation.question_sentences)):
        return None
    return Found(_DETAIL, invites=frozenset(tool.name for tool in tools))


def _orders_words(sentence: str) -> bool:
    return bool(requests.FOR_WORDS.search(sentence) or requests.FOR_A_PLAN.search(sentence))


def _announced(sentence: str, tools: list[Tool]) -> list[Tool] | None:
    """None unless the sentence announces a call; then those of the tools that it names, if any."""
    intent = replies.INTENT.search(sentence)
    if intent is None:
        return [] if replies.UNDER_WAY.match(sentence) or others.ANNOUNCES_A_LOOK.search(sentence) else None
    if sentence[: intent.start()].count('"') % 2 or "“" in sentence[: intent.start()]:
        return None
    verb, rest = intent["verb"] or intent["doing"], intent["rest"] or ""
    if verb in ("use", "call"):
        named = [tool for tool in tools if re.search(rf"\b{re.escape('_'.join(tool.words))}\b", rest)]
        return named if named or replies.A_TOOL.search(rest) else None
    if verb == "think" or (verb == "get" and rest.startswith((" back", " started"))):
        return None
    named = [tool for tool in tools if stem(verb) in map(stem, tool.words)]
    can_work = any(tool.effect == "general" or tool.writes_files for tool in tools)
    is_a_call = replies.LOOKS.fullmatch(verb) or replies.RUNS.fullmatch(verb) or verb == "get"
    return (
        named if named or is_a_call or sentence.endswith(":") or (can_work and replies.WORKS.fullmatch(verb)) else None
    )


CHECK = Check(
    "announced_call",
    "retry",
    find,
    "The turn ends by saying that it will now use a tool, and calls none. An offer or a question is not that.",
    kind="suspected",
    shows_attempt=True,
    is_cured_by_call=True,
)
