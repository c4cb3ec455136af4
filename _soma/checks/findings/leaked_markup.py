"""Finds a chat template's tokens in place of an answer, or inside a call.

They show that the server's parser lost its place, so what came with them is not what the model meant.

Example: a call to `lookup<|channel|>commentary`.
Near miss: "<unused0>, <unused1>", to "List two of Gemma's spare tokens."
"""

import re

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.completion import strings_in
from _soma.markup.calls import written_call
from _soma.markup.quoting import is_about_templates
from _soma.markup.tokens import SPECIAL, TOKEN, is_only_tokens

_OPENS_WITH_TOKEN = re.compile(rf"\s*+(?:{SPECIAL})")
_LIST_OF_TOKENS = re.compile(rf"\s*+(?:{SPECIAL}), ?(?:{SPECIAL})")
_DOCUMENT_CHARS = 200


def find(subject: Subject) -> str | Found | None:
    reply, conversation = subject.reply, subject.conversation
    for call in reply.function_calls:
        if call.name not in conversation.tools and TOKEN.search(call.name):
            return "A call's name holds tokens of the chat template."
        if any(_is_leak(subject, _stray_token(string)) for string in strings_in(call.arguments.value)):
            return Found("A call's arguments hold tokens of the chat template.", tool=call.name)
    text = reply.text if reply.is_answer else ""
    if not (_OPENS_WITH_TOKEN.match(text) or is_only_tokens(text)) or _LIST_OF_TOKENS.match(text):
        return None
    if reply.has_action_block or not _is_leak(subject, TOKEN.search(text)) or written_call(conversation, text):
        return None
    return "The reply is template tokens, and no answer."


def _stray_token(string: str) -> re.Match[str] | None:
    """A token that a parser left in an argument. A file may hold any markup, so there only trailing ones count."""
    token = TOKEN.search(string) if "<" in string or "[" in string else None
    if token is None or _has_partner(token[0], string):
        return None
    is_document = len(string) > _DOCUMENT_CHARS or "\n" in string[: token.start()].strip()
    return None if is_document and not is_only_tokens(string[token.start() :]) else token


def _has_partner(tag: str, string: str) -> bool:
    name = re.match(r"</?([\w:]+)", tag)
    return bool(name and re.search(rf"<{name[1]}[ =>]", string[: max(string.rfind(f"</{name[1]}>"), 0)]))


def _is_leak(subject: Subject, token: re.Match[str] | None) -> bool:
    return bool(token and not is_about_templates(subject.conversation) and not subject.conversation.mentions(token[0]))


CHECK = Check(
    "leaked_markup",
    "retry",
    find,
    "Template or parser tokens are the whole text or open it, or are inside a call's name or arguments.",
    shows_attempt=True,
    is_slip=True,
    trades_call_for="words",
    is_cured_by_call=True,
    replayed_chars=0,
)
