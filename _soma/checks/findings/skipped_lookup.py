"""Finds an answer that makes up a current figure, where a tool for just that was never called.

The figure looks as if it had been fetched, and nothing tells the user that it was not.

Example: "The exchange rate is 1.07.", to "What is the current exchange rate?", with no call to `get_exchange_rate`.
Near miss: the same words, to "What was a typical exchange rate in the nineties?"
"""

from itertools import islice

from _soma.checks.base import Check, Found
from _soma.checks.sources import unsourced
from _soma.checks.subject import Subject
from _soma.conversation.evidence import texts_of
from _soma.conversation.reply import Reply
from _soma.language.english import names, replies, requests
from _soma.language.text import ends_of, sentences, stem, words_in, words_of_name
from _soma.wire.paths import scalars_of

_MOST_STATEMENTS = 50


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    if not (conversation.tools and subject.reply.is_answer) or subject.demand.tool_mode == "none":
        return None
    asked = [_stems(one) for one in conversation.question_sentences if requests.FOR_THE_PRESENT.search(one)]
    if not asked or subject.is_out_of_sight or conversation.has_media:
        return None
    called = {step.tool.name for step in conversation.steps}
    for tool in conversation.tools.values():
        about = {stem(word) for word in tool.words if word not in names.READS and word != "current"}
        if tool.effect != "reads" or tool.name in called or not about or not any(about <= one for one in asked):
            continue
        for topic, text in _statements(subject.reply):
            lacking = unsourced(conversation, text, text) if topic & about else []
            if figure := next((value.text for value in lacking if value.kind == "figure"), None):
                detail = f"No message or tool result gives {figure[:60]}. Do not guess it. Call {tool.name} to find it."
                return Found(detail, tool=tool.name, invites=frozenset({tool.name}))
    return None


def _statements(reply: Reply) -> list[tuple[set[str], str]]:
    """Each value of a JSON answer with the words of its key, or each assertion of a text with its own."""
    if reply.json.fault:
        said = (one for one in sentences(ends_of(reply.prose)) if "?" not in one)
        return [(_stems(one), one) for one in said if not replies.AS_AN_EXAMPLE.search(one.lower())][:_MOST_STATEMENTS]
    fields = islice(scalars_of(reply.json.value), _MOST_STATEMENTS)
    return [({*map(stem, words_of_name(str(path)))}, "".join(texts_of(value))) for path, value in fields]


def _stems(text: str) -> set[str]:
    return set(map(stem, words_in(text)))


CHECK = Check(
    "skipped_lookup",
    "retry",
    find,
    "The user asked for something current that a tool reads, and the answer gives a figure for it from nowhere.",
    kind="suspected",
    order=60,
    shows_attempt=True,
    is_cured_by_call=True,
)
