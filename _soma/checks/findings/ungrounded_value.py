"""Finds an id or a recipient that nobody gave, or a placeholder for one, in a call or stated as fact.

A guessed id may be someone else's record, and a guessed address is a message to a stranger.

Example: get_order(order_id="B-4821"), to "Where is my order?"
Near miss: claim_issue(number=12, run_id="auto-1013"), whose `run_id` the caller is meant to choose.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.tools import Tool, names_a_recipient
from _soma.conversation.view import Conversation
from _soma.language.english import actions, names, replies, requests
from _soma.language.text import ends_of, sentences, stem, words_in, words_of_name
from _soma.lru import remembered
from _soma.wire.strict_json import readable

_MOST_VALUES = 20
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[a-z]+)+", re.IGNORECASE)
_ID = re.compile(
    rf"(?<![\w$€£.,/:=@-])(?:{_ADDRESS.pattern}|(?=[a-z_-]{{0,40}}\d)[a-z\d][\w-]{{4,60}}+(?![.,:/]\w|\())",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"\d{4}-\d\d(?:-\d\d(?:T\w*)?)?|\d+(?:-\d+)?-?[a-z]+(?:-[a-z]+)*|\d{1,4}-\d{1,4}", re.IGNORECASE)
_PIECE = re.compile(r"[^\W\d_]+|\d+")
_GAP_IN_DIGITS = re.compile(r"(?<=\d)[ ,-]{1,2}(?=\d)")
_LEFT_TO_CALLER = re.compile(r"\b(?:generate\w*|new|choose|choice|arbitrary|idempoten\w+|any unique)\b", re.IGNORECASE)


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    if not conversation.tools:  # nothing could have been looked up, so what a reply names is its own knowledge
        return None
    found = next(chain(_in_calls(subject), _in_text(subject)), None)
    if found is None or subject.is_out_of_sight or conversation.has_media or _is_told_to_make_up(conversation):
        return None
    return found


def _detail(value: str, finder: Tool | None = None) -> str:
    advice = _look_up(finder) if finder else "Use one that the conversation gives, look it up, or ask the user."
    return f"The value {readable(value[:100])} is in no message or tool result. Do not guess it. {advice}"


def _look_up(finder: Tool) -> str:
    return (
        f"If {finder.name} can find it, call only {finder.name} now, and wait for its result. Otherwise ask the user."
    )


def _in_calls(subject: Subject) -> Iterator[Found]:
    conversation = subject.conversation
    for call in subject.reply.function_calls:
        tool = conversation.tool(call.name)
        suspects = ((path, key, value) for path, key, value in call.values() if _names_a_record(tool, key, value))
        for path, key, value in islice(suspects, _MOST_VALUES):
            if _is_supplied(conversation, value) or _is_offered(tool, key, value):
                continue
            if _is_needless(conversation, tool, str(path[0]), value):
                detail = f"Nobody gave {readable(value)}, and {path[0]} is optional. Make the call again without it."
                yield Found(detail, (path,), tool.name)
            else:
                finder = _finder(conversation, key)
                awaited = finder.name if finder else ""
                yield Found(_detail(value, finder), (path,), tool.name, awaits=awaited, waiting=(tool.name,))
        for path, key, value in islice(call.values(), _MOST_VALUES):
            if _is_name_for_address(tool, key, value) and (finder := _finder(conversation, key)):
                detail = f"{readable(value)} is no address, and {key} needs one. {_look_up(finder)}"
                yield Found(detail, (path,), tool.name, awaits=finder.name, waiting=(tool.name,))


def _is_needless(conversation: Conversation, tool: Tool, argument: str, value: str) -> bool:
    """Whether an optional address is for somebody of whom the user never spoke, so that there is nothing to look up."""
    if not tool.required or argument in tool.required or not _ADDRESS.fullmatch(value):
        return False
    said = " ".join(ends_of(turn.words) for turn in conversation.user_turns[-_MOST_VALUES:])
    return {*words_of_name(value.partition("@")[0]), *words_of_name(argument)}.isdisjoint(words_in(said))


def _is_name_for_address(tool: Tool, key: str, value: str) -> bool:
    """Whether mail is addressed to a person's name, where the tool does not say that it takes one."""
    sends_mail = not names.MAIL.isdisjoint(tool.words) and not names.SENDS.isdisjoint(tool.words)
    if not sends_mail or not names_a_recipient(key):
        return False
    declared = readable(tool.arguments.get(key))
    return (
        0 < len(value) <= 100 and "@" not in value and "name" not in declared.lower() and f"'{value}'" not in declared
    )


def _names_a_record(tool: Tool, key: str, value: str) -> bool:
    """Whether a value stands for something that must already exist, and cannot be worked out."""
    words = words_of_name(key) if len(value) <= 100 else []
    if not words:
        return False
    *kind, last = words
    is_id = last in names.IDS and names.PUBLIC.isdisjoint(kind)
    if replies.PLACEHOLDER.fullmatch(value.lower()) and (is_id or last in words_of_name(value)):
        return True
    if last in names.RECIPIENTS and _ADDRESS.fullmatch(value):
        return True
    looks_like_id = len(value) >= 3 and (any(map(str.isdigit, value)) or words_of_name(value) == words)
    return is_id and looks_like_id and not _is_callers_choice(tool, kind)


def _is_callers_choice(tool: Tool, kind: list[str]) -> bool:
    """A tool that creates a record may be given its id, and any that acts may be given a label for the work."""
    if tool.effect == "reads":
        return tool.is_label(kind) and len(tool.arguments) > 1
    is_created = not names.CREATES.isdisjoint(tool.words) and set(kind) <= {*tool.words, "new"}
    return is_created or tool.is_label(kind, names.CHOSEN_BY_CALLER)


def _is_supplied(conversation: Conversation, value: str) -> bool:
    """Whether anyone but the model has written a value, whole or in pieces, or a tool has accepted it."""
    if conversation.evidence.has_id(value):
        return True
    pieces = {piece.lower() for piece in _PIECE.findall(value)}
    said = (ends_of(turn.words).lower() for turn in conversation.user_turns[-_MOST_VALUES:])
    if any(pieces <= {*_PIECE.findall(words), *_PIECE.findall(_GAP_IN_DIGITS.sub("", words))} for words in said):
        return True
    return any(value in step.call.text and step.outcome != "failed" for step in conversation.steps)


def _is_offered(tool: Tool, key: str, value: str) -> bool:
    """Whether the tool's declaration gives the value, and not as an example, or leaves it to the model."""
    declaration = readable(tool.declaration)
    at = declaration.find(value)
    if at >= 0 and value != key and not replies.AS_AN_EXAMPLE.search(declaration[max(at - 30, 0) : at].lower()):
        return True
    return bool(_LEFT_TO_CALLER.search(declaration.partition(f'"{key}": ')[2].partition("}")[0]))


def _finder(conversation: Conversation, key: str) -> Tool | None:
    """A tool, not yet called, that reads the kind of record that a key names, and does not need that value."""
    *kind, last = words_of_name(key)
    called = {step.tool.name for step in conversation.latest_steps}
    for tool in conversation.tools.values():
        about = {word for word in tool.words if word not in names.READS}
        if last in names.RECIPIENTS:
            is_for_kind = tool.finds_people and not any(map(_is_id_or_address, tool.required))
        else:
            is_for_kind = (
                bool(kind) and {*map(stem, kind)} == {*map(stem, about)} and {key, "id"}.isdisjoint(tool.arguments)
            )
        if is_for_kind and tool.effect == "reads" and tool.name not in called:
            return tool
    return None


def _is_id_or_address(key: str) -> bool:
    return not names.IDS.isdisjoint(words_of_name(key)[-1:])


def _in_text(subject: Subject) -> Iterator[Found]:
    said = sentences(ends_of(subject.reply.prose, 3000))
    stated = (one for one in said if "?" not in one and not replies.AS_AN_EXAMPLE.search(one.lower()))
    for sentence in stated:
        if blank := replies.BLANK_FOR_AN_ID.search(sentence.lower()):
            yield Found(_detail(sentence[blank.start() : blank.end()]))
        for found in islice(_ID.finditer(sentence), _MOST_VALUES):
            value = found[0].rstrip("_-")
            is_labelled = replies.ID_LABEL.search(sentence[max(found.start() - 60, 0) : found.start()].lower())
            if _QUANTITY.fullmatch(value) or not (is_labelled or _has_siblings(subject.conversation, value)):
                continue
            if not _is_supplied(subject.conversation, value):
                yield Found(_detail(value))


def _has_siblings(conversation: Conversation, value: str) -> bool:
    """Whether tools have given ids of the same series: the same letters, and as many digits."""
    series = re.fullmatch(r"([A-Za-z_-]+)(\d{3,})", value)
    if series is None or any(tool.effect == "general" for tool in conversation.tools.values()):
        return False  # code is full of such series, and of new members
    sibling = re.compile(rf"{series[1]}\d{{{len(series[2])}}}\b")
    return any(map(sibling.search, conversation.texts_by("tool", "system")))


def _is_told_to_make_up(conversation: Conversation) -> bool:
    """Whether one sentence asks for made-up ids. Instructions more often forbid them, in the same words."""
    texts = [*conversation.instructions, *(ends_of(turn.words) for turn in conversation.user_turns)]
    return any(map(_asks_for_made_up_ids, texts))


@remembered
def _asks_for_made_up_ids(text: str) -> bool:
    asked = (actions.NEGATED.sub("", one.lower()) for one in sentences(text) if requests.TO_MAKE_UP.search(one))
    orders = ((one, requests.TO_MAKE_UP.search(one)) for one in asked)
    return any(order and requests.AN_ID.search(one, order.start(), order.end() + 30) for one, order in orders)


CHECK = Check(
    "ungrounded_value",
    "retry",
    find,
    "An id, an address or a placeholder that no message supplies, in a call or stated as fact; or mail to a name, "
    "where a tool could find the address. An id that the caller is meant to choose or make up, or one given in "
    "pieces, is not that.",
    kind="suspected",
    shows_attempt=True,
    trades_call_for="a question",
    is_correctable=True,
)
