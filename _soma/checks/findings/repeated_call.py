"""Finds a call that can bring nothing new: it was made before, gave the same result, and nothing has changed since.

A model that is stuck repeats one call, or a cycle of them, until its budget is spent.

Example: lookup(job=17) again, after "Error: no such job".
Near miss: the same call after {"state": "running"}, which is polling.
"""

import re
from itertools import pairwise

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.evidence import terms_in
from _soma.conversation.steps import Step
from _soma.conversation.view import Conversation
from _soma.language.english import names, requests, results
from _soma.language.text import ends_of, sentences, words_in
from _soma.wire.strict_json import readable

_STEPS_BACK = 40
_HEAD = 300
_RELATIVE = re.compile(r"\b(?:cd \.\.|cd -|popd\b|HEAD[~^]|stash pop\b)")
_WAITS = re.compile(r"\b(?:sleep|wait|watch)\b")


def find(subject: Subject) -> Found | None:
    conversation, calls = subject.conversation, subject.reply.function_calls
    if not calls or len(calls) < len(subject.reply.calls):
        return None
    if (twice := _twice_over(calls)) and not _varies(conversation, twice) and not _is_counted(conversation):
        return Found(
            f"The reply made the same call to {twice.name} twice. If once is enough, make it once.", tool=twice.name
        )
    steps = conversation.steps[-_STEPS_BACK:]
    earlier = [_fruitless(conversation, steps, call) for call in calls]
    if not all(earlier):
        return None
    times = "once" if len(earlier[0]) == 1 else f"{len(earlier[0])} times"
    result = readable(earlier[0][-1].result[:120])
    return Found(
        f"This exact call to {calls[0].name} was already made {times}, and gave {result}. "
        "Nothing has changed since. Do not repeat it. Change the arguments, use another tool, or answer the user now.",
        tool=calls[0].name,
    )


def _twice_over(calls: list[Call]) -> Call | None:
    """Another call between two alike may change what the second finds."""
    identities, half = [call.identity for call in calls], len(calls) // 2
    if half and identities[:half] == identities[half:]:
        return calls[0]
    return next((first for first, second in pairwise(calls) if first.identity == second.identity), None)


def _fruitless(conversation: Conversation, steps: list[Step], call: Call) -> list[Step]:
    """The earlier steps that show this call to be in vain; none if it may bring something new."""
    same = [step for step in steps if step.call.name == call.name and step.call.identity == call.identity]
    if not same or same[-1].is_cleared or (len(same) > 1 and same[-2].result != same[-1].result):
        return []
    if _has_news(steps, same[-1]) or _is_polling_ordered(conversation, call):
        return []
    # An earlier time counts if all that came after it has been tried again since, as in a cycle.
    since = {_trace(step) for step in steps[steps.index(same[-1]) :]}
    alike = [
        step
        for step in same
        if all(_trace(later) in since or _changed_nothing(later) for later in steps[steps.index(step) :])
    ]
    return alike if _is_stuck(conversation, call, alike) else []


def _is_stuck(conversation: Conversation, call: Call, alike: list[Step]) -> bool:
    last, head = alike[-1], alike[-1].result[:_HEAD]
    if last.outcome == "unknown" or (last.outcome == "failed" and results.PASSING_FAULT.search(head)):
        return len(alike) >= 3
    is_excused = _varies(conversation, call) or _is_counted(conversation)
    if last.outcome == "failed":
        is_plain = last.after_question and last.tool.effect != "general"
        return len(alike) >= (3 if is_excused else 1 if is_plain else 2)
    if _varies(conversation, call) or results.UNFINISHED.search(head):
        return False
    # A command, or a tool of unknown effect, may be run once more to be sure.
    patience = 4 if is_excused else 1 if last.tool.effect in ("reads", "acts") else 2
    return sum(step.after_question for step in alike) >= patience


def _has_news(steps: list[Step], since: Step) -> bool:
    """Whether a later step did not fail, and was new or gave a result that it had not given before."""
    at = steps.index(since) + 1
    seen = set(map(_trace, steps[:at])) if at < len(steps) else set()
    return any(_trace(step) not in seen and not _changed_nothing(step) for step in steps[at:])


def _trace(step: Step) -> tuple[object, str]:
    return step.call.identity, step.result


def _changed_nothing(step: Step) -> bool:
    return step.outcome == "failed" and not step.may_have_acted


def _varies(conversation: Conversation, call: Call) -> bool:
    """Whether a call waits, moves from where it is, or is meant to give something new each time."""
    tool = conversation.tool(call.name)
    modes = [text.lower() for _, key, text in call.values() if key in ("action", "mode", "operation")]
    if not names.VARIES.isdisjoint([*tool.words, *(word for mode in modes for word in words_in(mode))]):
        return True
    if tool.effect == "general":
        return bool(_RELATIVE.search(call.text[:_HEAD]) or _WAITS.search(call.text[:_HEAD]))
    return not {"random", "poll"}.isdisjoint(words_in(tool.description[:_HEAD]))


def _is_counted(conversation: Conversation) -> bool:
    """Whether the user's short request says how many times."""
    return len(conversation.question) < _HEAD and bool(requests.FOR_SEVERAL.search(conversation.question))


def _is_polling_ordered(conversation: Conversation, call: Call) -> bool:
    """Whether a sentence that orders polling is about this call."""
    about = terms_in(f"{call.name} {' '.join(text[:100] for _, _, text in call.values())}")
    texts = [conversation.question, *(ends_of(text, 20_000) for text in conversation.instructions)]
    ordered = (one for text in texts if requests.FOR_POLLING.search(text) for one in sentences(text))
    return any(requests.FOR_POLLING.search(one) and not about.isdisjoint(terms_in(one)) for one in ordered)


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
