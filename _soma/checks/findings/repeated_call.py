"""Finds a call that can bring nothing new: it was made before, gave the same result, and nothing has changed since.

A model that is stuck repeats one call, or a cycle of them, until its budget is spent.

Example: lookup(job=17) again, after "Error: no such job".
Near miss: the same call after {"state": "running"}, which is polling.
"""

from collections import Counter
from itertools import pairwise

from _soma.checks import polling
from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.recent import STEPS_BACK, Round, as_shell_call, key_of, latest_request, rounds_of, written_steps
from _soma.conversation.steps import Step
from _soma.conversation.tools import names_a_path
from _soma.conversation.view import Conversation
from _soma.language.english import results
from _soma.wire.strict_json import readable

_HEAD = 300
_MOST_NAMED = 5


def find(subject: Subject) -> Found | None:
    conversation, reply = subject.conversation, subject.reply
    calls = reply.function_calls
    if len(calls) < len(reply.calls) or not reply.makes_call:
        return None
    twice = _twice_over(calls)
    if twice and not polling.varies(conversation, twice) and not polling.is_counted(conversation.question):
        detail = f"The reply made the same call to {twice.name} twice. If once is enough, make it once."
        return Found(detail, tool=twice.name, trades_call_for="nothing")
    steps = conversation.steps[-STEPS_BACK:] if calls else written_steps(conversation)
    calls = calls or list(filter(None, [as_shell_call(reply.text, reply.blocks)]))
    keys = [key_of(conversation.tool(call.name), call) for call in calls]
    names = {call.name for call in calls}
    if not {key_of(step.tool, step.call) for step in steps if step.call.name in names}.issuperset(keys):
        return None
    rounds = rounds_of(steps)
    earlier = [_fruitless(rounds, key) for key in keys]
    if not all(earlier) or not all(_is_stuck(subject, *pair) for pair in zip(calls, earlier, strict=True)):
        return None
    return Found(_feedback(subject, rounds, earlier[0]), tool=calls[0].name if reply.calls else "")


def _twice_over(calls: list[Call]) -> Call | None:
    """A call that one turn makes twice running. With another call between them, the second may find a change."""
    identities, half = [call.identity for call in calls], len(calls) // 2
    if half and identities[:half] == identities[half:]:
        return calls[0]
    return next((first for first, second in pairwise(calls) if first.identity == second.identity), None)


def _fruitless(rounds: list[Round], key: object) -> list[Step]:
    """The earlier times that a call was made in vain; none if it may bring something new."""
    places = [at for at, one in enumerate(rounds) if one.call == key]
    last = places[-1]
    seen = {one.trace for one in rounds[: last + 1]}
    has_news = any(one.trace not in seen and not _changed_nothing(one.step) for one in rounds[last:])
    if has_news or rounds[last].step.is_cleared:
        return []
    # An earlier time counts if all that came after it was done twice over, as in a cycle.
    times = Counter(one.trace for one in rounds)
    once = (at for at, one in enumerate(rounds[:last]) if times[one.trace] == 1 and not _changed_nothing(one.step))
    start = max(once, default=-1)
    alike = [at for at in places if at == last or (at > start and times[rounds[at].trace] > 1)]
    # Its result may differ from the one before only as part of a cycle, such as of edits that undo each other.
    has_changed = len(places) > 1 and rounds[places[-2]].result != rounds[last].result
    is_retimed = len(places) > 1 and rounds[places[-2]].step.result != rounds[last].step.result
    return [rounds[at].step for at in alike] if len(alike) >= (3 if has_changed else 2 if is_retimed else 1) else []


def _changed_nothing(step: Step) -> bool:
    return step.outcome == "failed" and not step.may_have_acted


def _is_stuck(subject: Subject, call: Call, alike: list[Step]) -> bool:
    """Whether it has been made in vain more often than a careful agent would."""
    conversation, last = subject.conversation, alike[-1]
    asking = latest_request(conversation) if subject.reply.calls else next(iter(conversation.user_turns), None)
    request, asked_at = (asking.words, asking.position) if asking else ("", -1)
    patience = _patience(conversation, request, call, last)
    # The user may have changed something, but a plain tool's refusal of its arguments stands.
    is_refusal = last.outcome != "ok" and last.tool.effect != "general"
    times = sum(is_refusal or step.position > asked_at for step in alike)
    return patience is not None and times >= patience and not polling.is_ordered(conversation, request, call)


def _patience(conversation: Conversation, request: str, call: Call, last: Step) -> int | None:
    """How many fruitless runs of a call make a loop; None if it may be repeated without limit."""
    head, varies = last.result[:_HEAD], polling.varies(conversation, call)
    is_general, is_counted = last.tool.effect == "general", polling.is_counted(request)
    if last.outcome == "failed" and not results.PASSING_FAULT.search(head):
        return 3 if varies or is_counted else 1 if last.after_question and not is_general else 2
    if varies and not last.shows_failure:
        return None
    if last.outcome != "ok":  # a lost answer or a passing fault earns one more try than some failed tests do
        return 2 if last.outcome == "unknown" and last.shows_failure and not varies else 3
    if results.UNFINISHED.search(head) and not any(names_a_path(key) for _, key, _ in call.values()):
        is_a_status = len(last.result) < _HEAD or head.startswith(("{", "["))  # a long text has such words by chance
        return None if is_a_status else 4
    # A command, or a tool of unknown effect, may be run once more to be sure.
    return 4 if is_counted else 1 if last.after_question and last.tool.effect in ("reads", "acts") else 2


def _feedback(subject: Subject, rounds: list[Round], alike: list[Step]) -> str:
    last, times = alike[-1], "once" if len(alike) == 1 else f"{len(alike)} times"
    what = f"This exact call to {last.call.name}" if subject.reply.calls else "This exact action"
    later = dict.fromkeys(
        f"{one.step.call.text[:120]} gave {readable(one.step.result[:60])}"
        for one in rounds
        if one.step.position > last.position
    )
    others = f" After it, {'; '.join(list(later)[:_MOST_NAMED])}." if later else ""
    return (
        f"{what} was already made {times}, and gave {readable(last.result[:120])}.{others} Nothing has changed since. "
        "Do not repeat it. Change the arguments, use another tool, or answer the user now."
    )


CHECK = Check(
    "repeated_call",
    "retry",
    find,
    "The same call again, alone or in a cycle, with nothing new since the same result; or twice in one turn. Polling, "
    "a relative move, and a read after the client cleared its result are not that.",
    kind="suspected",
    trades_call_for="words",
    escalates=True,
)
