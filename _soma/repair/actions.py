"""Rejects a new draft that would act twice, act unasked, or trade a usable call for words.

The first draft shows what the model meant to do by itself. Whatever a new one does beyond that is soma's doing.
"""

import re
from typing import Literal

from _soma.checks.base import Finding, defects
from _soma.checks.claims import is_asked_for
from _soma.checks.polling import is_counted
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.evidence import terms_in
from _soma.conversation.recent import as_shell_call, written_steps
from _soma.conversation.steps import Step
from _soma.conversation.tools import Tool, names_a_recipient
from _soma.conversation.view import Conversation
from _soma.language.english import actions, names, runs
from _soma.language.english.replies import ASKS_THE_USER
from _soma.language.text import ends_of, squeezed, words_of_name
from _soma.repair.commands import runs_unasked
from _soma.report import Reason

Cause = Literal["feedback", "the same request", "a stronger model"]
"""How a new draft was got. What the target does in answer to the client's own request is never unasked."""

_MOST_TURNS = 12
_IDENTIFYING = names.IDS | names.RECIPIENTS | {"name", "url", "user", "channel"}
_LIKE_AN_ID = re.compile(r"(?=.*[^\W\d])\S*[\d@/]\S*")


def objection(first: Subject, findings: list[Finding], new: Subject, cause: Cause) -> Reason | None:
    """Why a new draft may not replace the first; None if it may. `findings` are the first draft's."""
    conversation, faults = new.conversation, defects(findings)
    if _loses_a_call(first, faults, new):
        return Reason.CALL_KEPT
    if _doubles_an_action(first, new) or _writes_an_action_again(first, new):
        return Reason.WOULD_ACT_AGAIN
    tried = {call.name for call in first.reply.calls} | {one.found.tool for one in findings if one.kind == "certain"}
    already_made = {(call.name.lower(), call.identity[1]) for call in first.reply.calls}
    for call in new.reply.calls:
        tool = conversation.tool(call.name)
        only_steers = conversation.can_work and not names.STEERING.isdisjoint(tool.words)
        if tool.only_reads(call) or only_steers or (call.name.lower(), call.identity[1]) in already_made:
            continue
        # In a loop of messages, a reworded one to the same people is still a repeat.
        is_models_own = call.name in tried and not (_recipients(call) and any(one.check.escalates for one in faults))
        if _acts_again(conversation, call, is_models_own):
            return Reason.WOULD_ACT_AGAIN
        if tool.effect != "general" and any(one.tool is tool and one.was_refused for one in conversation.latest_steps):
            return Reason.WOULD_ACT_UNASKED
        is_free = cause == "the same request" or (cause != "feedback" and (tool.effect != "acts" or tool.writes_files))
        if not (is_free or _is_invited(first, faults, tool) or is_asked_for(conversation, tool)):
            return Reason.WOULD_ACT_UNASKED
    return Reason.WOULD_ACT_UNASKED if cause != "the same request" and runs_unasked(first, new) else None


def _loses_a_call(first: Subject, faults: list[Finding], new: Subject) -> bool:
    """Whether the first draft has a usable call that the new one drops."""
    are_slips = all(one.check.is_slip for one in faults)
    called = {call.name for call in first.reply.calls}
    sound = called.intersection(first.conversation.tools) - {one.found.tool for one in faults}
    if new.reply.makes_call:  # all of a draft that only has a suspected slip can be used
        is_usable = are_slips and all(one.kind == "suspected" for one in faults)
        return is_usable and not sound <= {call.name for call in new.reply.calls}
    if not first.reply.makes_call:
        return False
    trades = {one.trades_call_for for one in faults}
    # A call that cannot be read would make the whole draft an error, and words are better than that.
    is_readable = all(one.found.tool for one in faults) and not any(call.arguments.fault for call in first.reply.calls)
    if are_slips and is_readable and sound:
        return True
    return "words" not in trades and not ("a question" in trades and ASKS_THE_USER.search(new.reply.prose.lower()))


def _is_invited(first: Subject, faults: list[Finding], tool: Tool) -> bool:
    """Whether the first draft, or the kind of work, leads to a tool that does more than read."""
    conversation, calls = first.conversation, first.reply.calls
    if any(call.name == tool.name for call in calls) or any(tool.name in one.found.invites for one in faults):
        return True
    is_looking = all(
        call.name in conversation.tools and conversation.tool(call.name).effect == "reads" for call in calls
    )
    if calls and is_looking and all(one.check.is_slip for one in faults):  # a slip in a read calls for a read
        return False
    if first.demand.tool_mode == "required" or tool.effect == "general":
        return True
    if tool.effect == "unknown":
        is_only_kind = not any(other.effect == "reads" for other in conversation.tools.values())
        return is_only_kind or not terms_in(" ".join(tool.words)).isdisjoint(terms_in(conversation.question))
    return tool.writes_files and not names.EDITS.isdisjoint(tool.words)


def _doubles_an_action(first: Subject, new: Subject) -> bool:
    """Whether a new draft does one thing twice, or writes twice to the same people, and the first did not."""

    def doubled(subject: Subject) -> int:
        acting = [call for call in subject.reply.calls if subject.conversation.tool(call.name).effect == "acts"]
        return len(acting) - len({(call.name, _recipients(call) or call.identity) for call in acting})

    return doubled(new) > doubled(first) and not is_counted(new.conversation.question)


def _writes_an_action_again(first: Subject, new: Subject) -> bool:
    if first.reply.makes_call or not new.reply.has_action_block:
        return False
    call = as_shell_call(new.reply.text, new.reply.blocks)
    return call is not None and _runs_again(written_steps(new.conversation), call)


def _acts_again(conversation: Conversation, call: Call, is_models_own: bool) -> bool:
    """Whether a call repeats what a step may have done. `is_models_own`: the first draft tried the same tool."""
    is_asked_anew = bool(runs.ONCE_MORE.search(actions.NEGATED.sub("", conversation.question[-300:].lower())))
    steps = conversation.latest_steps if is_models_own or is_asked_anew else conversation.steps
    acted, tool = [step for step in steps if step.may_have_acted], conversation.tool(call.name)
    if tool.effect in ("general", "reads"):
        return not is_models_own and _runs_again(acted, call)
    alike = [step for step in acted if step.tool.words == tool.words]
    if any(step.call.identity[1] == call.identity[1] for step in alike):
        return True
    recipients = _recipients(call)
    if is_models_own or (tool.writes_files and not recipients):
        return False
    alike += [step for step in acted if recipients and step.tool.words[:1] == tool.words[:1]]
    is_new = _has_new_words(conversation, call)
    return any(_is_same_action(step, call) for step in alike if step.after_question or not is_new)


def _has_new_words(conversation: Conversation, call: Call) -> bool:
    """Whether a call carries something that the user has only now spoken of, and so is for another action."""
    earlier = " ".join(ends_of(turn.words) for turn in conversation.user_turns[-_MOST_TURNS:-1])
    carried = terms_in(" ".join(text[:200] for _, _, text in call.values()))
    return bool(carried & terms_in(conversation.question) - terms_in(earlier))


def _runs_again(steps: list[Step], call: Call) -> bool:
    """Whether a command is the last one that did any work. Running an older one again is normal."""
    worked = [step for step in steps if not runs.ONLY_LOOKS.fullmatch(_command(step.call))] or steps
    return bool(worked) and squeezed(_command(worked[-1].call)) == squeezed(_command(call))


def _command(call: Call) -> str:
    return runs.LAUNCHER.sub("", " ".join(text for _, key, text in call.values() if key not in runs.ASIDES))


def _recipients(call: Call) -> frozenset[str]:
    """The people to whom a call sends a message. The `to` of a flight is a place, and is left out."""
    is_message = not names.MESSAGING.isdisjoint(Tool(call.name).words)
    named = (text for _, key, text in call.values() if names_a_recipient(key))
    return frozenset(text.casefold() for text in named if is_message or "@" in text)


def _is_same_action(step: Step, call: Call) -> bool:
    """Whether a call names only the people and records that a step named, however its other text is worded."""
    earlier = step.call.text.casefold()
    for _, key, text in call.values():
        *kind, last = words_of_name(key) or [""]
        is_name = last in _IDENTIFYING or (len(text) < 100 and _LIKE_AN_ID.fullmatch(text))
        if is_name and not step.tool.is_label(kind) and text.casefold() not in earlier:
            return False
    return True
