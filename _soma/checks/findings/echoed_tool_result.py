"""Finds an answer that is nothing but the JSON which a tool has just returned.

The person who asked in words gets raw data, and no answer.

Example: {"celsius": 4}, to "How warm is Oslo?"
Near miss: the same reply to "Give me the raw forecast."
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.language.english import requests
from _soma.language.text import squeezed


def find(subject: Subject) -> str | None:
    conversation, text = subject.conversation, subject.reply.text
    if subject.demand.wants_json or not subject.reply.is_answer or not text.lstrip().startswith('{"'):
        return None
    if not conversation.latest_steps or squeezed(text) != squeezed(conversation.latest_steps[-1].result):
        return None
    # The words that ask for data are English, so their absence from another language shows nothing.
    if not requests.IS_ENGLISH.search(conversation.question):
        return None
    if any(requests.FOR_DATA.search(words.replace("’", "'")) for words in conversation.instructions_and_requests):
        return None
    return "The reply only repeats a tool's raw result, and does not answer."


CHECK = Check(
    "echoed_tool_result", "rewrite", find, "The text is only the last tool's JSON, and no copy was asked for."
)
