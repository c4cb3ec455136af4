"""A context as a plain log, which models read better and more cheaply than JSON.

Each line is a label of ours and one JSON value, so no text can begin a line or a role of its own. The log only grows
as a conversation does, and the reply comes after it, so a server's cached prefix holds.
"""

import re
from collections.abc import Iterator

from _soma.completion import Json, is_text, objects, reasoning_of, text_of
from _soma.conversation.calls import Call
from _soma.conversation.turns import Turn
from _soma.conversation.view import Conversation
from _soma.repair.media import is_marked
from _soma.wire import strict_json

# Line breaks that JSON leaves as they are, and the start of anything that a server could take for a template's token.
_UNSAFE = re.compile(
    r"[\x85\u2028\u2029]|<(?=[|｜]|/?(?:s|think|SYS|[a-z]{1,20}[_:][a-z_]{1,30})>)"
    r"|\[(?=/?(?:INST|[A-Z]{2,12}_[A-Z]{2,12})\])"
)
_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)
_SPEAKERS = {"system": "System", "user": "User", "assistant": "Assistant"}
_CHOICES = {"none": "No tool may be called.", "required": "A tool must be called."}


def quoted(value: object) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", strict_json.readable(value))


def log_of(context: Json) -> str:
    """`context` has been fitted to the transform's limit, and has marks in place of media."""
    conversation = Conversation(context["request"])
    lines = [line for turn in conversation.turns for line in _lines(turn)]
    if "omitted" in context:
        lines.append(f"({context['omitted']['note']})")
    if conversation.has_server_tools:
        lines.append("(The assistant may have used tools whose results are hidden from you.)")
    if demand := _CHOICES.get(conversation.demand.tool_mode):
        lines.append(f"({demand})")
    return "\n".join(["Log:", *lines])


def reply_of(message: Json, calls: list[Json]) -> str:
    lines = [f"Private reasoning: {quoted(reasoning)}"] if is_text(reasoning := reasoning_of(message)) else []
    lines.append(f"Reply: {shown(text_of(message.get('content')))}")
    lines += (f"The reply also calls, with no result yet: {_call(Call(call))}" for call in calls)
    parts = (part for value in message.values() for part in objects(value if isinstance(value, list) else [value]))
    return "\n".join([*lines, *map(_media, filter(is_marked, parts))])


def _lines(turn: Turn) -> Iterator[str]:
    if turn.role == "tool":
        yield f"Tool {'error' if turn.error_flag else 'result'}: {shown(turn.text)}"
    elif is_text(turn.text):
        yield f"{_SPEAKERS.get(turn.role, 'Other')}: {quoted(turn.text)}"
    yield from map(_media, [*turn.media, *turn.server_output])
    yield from (f"Tool call: {_call(call)}" for call in turn.calls)


def _call(call: Call) -> str:
    return f"{call.name if _NAME.fullmatch(call.name) else quoted(call.name)} {shown(call.text or '{}')}"


def shown(text: object) -> str:
    """An object or array is shown as itself, since escaping its quotes would double its tokens."""
    is_structure = isinstance(text, str) and text.lstrip().startswith(("{", "[")) and strict_json.is_json(text)
    return quoted(strict_json.loads(str(text)) if is_structure else text)


def _media(part: Json) -> str:
    return f"Media, {'attached below' if 'soma_media_ref' in part else 'hidden from you'}: {quoted(part)}"
