"""Tells when the same call is rightly made again: it waits, moves, gives something new each time, or was ordered so."""

import re
from collections.abc import Iterator

from _soma.conversation.calls import Call
from _soma.conversation.evidence import terms_in
from _soma.conversation.tools import names_a_path
from _soma.conversation.view import Conversation
from _soma.language.english import names, requests, runs
from _soma.language.text import ends_of, sentences, words_in

_HEAD = 300
_RELATIVE = re.compile(
    r"\b(?:cd \.\.|cd -|popd\b|(?:reset|checkout|revert)\b[^;&|]{0,20}HEAD[~^]|stash (?:pop|drop)\b)"
)
_WAITS = re.compile(
    r"(?:^|[;&|(]|\bdo|\bthen) *+(?:\w++ ){0,2}?(?:sleep|wait|watch)(?= |$|;)|sleep\(|--watch", re.MULTILINE
)
_SEARCHES = re.compile(r"\b(?:grep|rg|find)\b[^;&|]*+")


def varies(conversation: Conversation, call: Call) -> bool:
    """Whether a call waits, moves from where it is, or is meant to give something new each time."""
    tool = conversation.tool(call.name)
    modes = [text.lower() for _, key, text in call.values() if key in ("action", "mode", "operation")]
    if {"search", "find", "grep"}.isdisjoint(tool.words) and not names.VARIES.isdisjoint(
        [*tool.words, *(word for mode in modes for word in words_in(mode))]
    ):
        return True
    if tool.effect != "general":
        return not {"random", "poll"}.isdisjoint(words_in(tool.description[:_HEAD]))
    commands = [_SEARCHES.sub("", text[:_HEAD]) for _, key, text in call.values() if key not in runs.ASIDES]
    asks_for_more = any(key in names.RUNNABLE and not text.strip() for _, key, text in call.values())
    return asks_for_more or any(_RELATIVE.search(command) or _WAITS.search(command) for command in commands)


def is_counted(request: str) -> bool:
    """Whether the user's short request says how many times."""
    return len(request) < _HEAD and bool(requests.FOR_SEVERAL.search(request))


def is_ordered(conversation: Conversation, request: str, call: Call) -> bool:
    """Whether the user's short request is to poll, or a sentence that orders polling is about this call."""
    if len(request) < _HEAD and runs.SAYS_POLL.search(request) and not runs.FOR_WORK.search(request):
        return True
    is_command = conversation.tool(call.name).effect == "general"
    about = terms_in(" ".join(["" if is_command else call.name, *(text[:100] for _, _, text in call.values())]))
    is_on_a_file = any(names_a_path(key) for _, key, _ in call.values())
    for text in (request, *conversation.instructions):
        is_long = len(text) > _HEAD
        for sentence in _about_polling(ends_of(text, 20_000)):
            shared = len(about & terms_in(sentence))
            if runs.SAYS_POLL.search(sentence) and shared:
                return True
            # "Rerun the tests until they pass" asks for a change between runs, and a long text shares words by chance.
            is_about_it = shared >= (2 if is_long and is_command and len(about) > 1 else 1)
            if is_about_it and not runs.FOR_WORK.search(sentence) and not (is_long and is_on_a_file):
                return True
    return False


def _about_polling(text: str) -> Iterator[str]:
    lines = filter(runs.FOR_POLLING.search, text.split("\n"))
    return filter(runs.FOR_POLLING.search, (sentence for line in lines for sentence in sentences(line)))
