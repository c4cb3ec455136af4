"""Holds a new draft to promise 2: it may not act twice, act unasked, or trade a usable call for words.

The first draft shows what the model meant to do by itself. Whatever a new one does beyond that is soma's doing.
"""

import re

from _soma.checks.base import Finding, defects
from _soma.checks.claims import is_asked_for
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.steps import Step
from _soma.conversation.tools import names_a_path
from _soma.language.english import names
from _soma.language.text import words_of_name
from _soma.report import Reason

_IDENTIFYING = names.IDS | names.RECIPIENTS | {"name", "url", "user", "channel"}
_LIKE_AN_ID = re.compile(r"(?=.*[^\W\d])\S*[\d@/]\S*")


def objection(first: Subject, findings: list[Finding], new: Subject, had_feedback: bool) -> Reason | None:
    """Why a new draft may not replace the first, which has these findings."""
    if first.reply.makes_call and not new.reply.makes_call and not _may_trade_call(findings, new):
        return Reason.CALL_KEPT
    meant = {call.name for call in first.reply.calls} | {name for one in findings for name in one.found.invites}
    tried = {call.name for call in first.reply.calls} | {one.found.tool for one in findings if one.kind == "certain"}
    already_made = {call.identity for call in first.reply.calls}
    for call in new.reply.calls:
        tool = new.conversation.tool(call.name)
        if tool.effect == "reads" or call.identity in already_made:
            continue
        if _acts_again(new, call, is_models_own=call.name in tried):
            return Reason.WOULD_ACT_AGAIN
        # Without feedback, a new draft is one more answer to the client's own request.
        is_invited = call.name in meant or not had_feedback or new.demand.tool_mode == "required"
        if tool.effect == "acts" and not (is_invited or tool.writes_files or is_asked_for(new.conversation, tool)):
            return Reason.WOULD_ACT_UNASKED
    return None


def _may_trade_call(findings: list[Finding], new: Subject) -> bool:
    trades = {finding.check.trades_call_for for finding in defects(findings)}
    return "words" in trades or ("a question" in trades and bool(re.search("[?？]", new.reply.prose)))


def _acts_again(new: Subject, call: Call, is_models_own: bool) -> bool:
    conversation = new.conversation
    acted = [
        step for step in (conversation.latest_steps if is_models_own else conversation.steps) if step.may_have_acted
    ]
    tool = conversation.tool(call.name)
    if tool.effect == "general":  # a command is often run again after other work
        return not is_models_own and bool(acted) and acted[-1].call.identity == call.identity
    alike = [step for step in acted if step.tool.words == tool.words]
    if any(step.call.identity[1] == call.identity[1] for step in alike):
        return True
    if is_models_own or any(names_a_path(key) for _, key, _ in call.values()):
        return False
    return any(_is_same_deed(step, call) for step in alike)


def _is_same_deed(step: Step, call: Call) -> bool:
    """Whether a call names nobody and nothing that an earlier one did not. Other wording makes no other deed."""
    earlier = step.call.text.casefold()
    named = (
        text
        for _, key, text in call.values()
        if not _IDENTIFYING.isdisjoint(words_of_name(key)[-1:]) or (len(text) < 100 and _LIKE_AN_ID.fullmatch(text))
    )
    return all(text.casefold() in earlier for text in named)
