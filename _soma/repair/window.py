"""Fits a transform's context within a size limit, and says under `omitted` what it lost.

The instructions, the latest user message and the draft are never cut, and the latest turn is never left out. What
makes way, in order: the tools' descriptions, the middle of long results, and the turns farthest from the draft.
"""

from _soma.completion import Json, objects, strings_in, text_of
from _soma.errors import SomaError
from _soma.repair.excerpt import LEAST, excerpt, nearness, terms_of
from _soma.task import tool_name
from _soma.wire.strict_json import readable

_NOTE = "Parts of the conversation were left out for length. The assistant saw them."
_RESULT_ROLES = ("tool", "function")


def too_long() -> SomaError:
    return SomaError("transform_context_too_large", "The request and the draft are too long for the transform.")


def window(value: Json, limit: int) -> Json:
    if len(readable(value)) <= limit:
        return value
    request, messages = _with_brief_tools(value["request"], limit // 8), value["request"]["messages"]
    omitted = {"messages": len(messages), "note": _NOTE}
    kept = {position: messages[position] for position in _binding(messages)}
    room = limit - len(readable({**value, "request": {**request, "messages": list(kept.values())}, "omitted": omitted}))
    if room < 0:
        raise too_long()

    terms = terms_of(" ".join(strings_in(value.get("failed_draft", {}).get("message"))))
    turns = [turn for turn in _turns(messages) if turn[0] not in kept]
    if sum(_size(messages[position]) for turn in turns for position in turn) > room:
        turns = _nearest_first(turns, messages, terms)
    for turn in turns:
        is_latest = turn[-1] == len(messages) - 1
        shown = _fitted([messages[position] for position in turn], room, terms, is_latest)
        if shown is None:
            if is_latest:
                raise too_long()
            break
        kept.update(zip(turn, shown, strict=True))
        room -= sum(map(_size, shown))
    request["messages"] = [kept[position] for position in sorted(kept)]
    return {**value, "request": request, "omitted": {**omitted, "messages": len(messages) - len(kept)}}


def _with_brief_tools(request: Json, limit: int) -> Json:
    """Cuts long tool declarations down to their names, which is all that a transform needs."""
    if len(readable(request.get("tools"))) <= limit:
        return dict(request)
    return {**request, "tools": [{"name": tool_name(tool) or tool.get("type")} for tool in objects(request["tools"])]}


def _binding(messages: list[Json]) -> list[int]:
    """The positions of the instructions and of the latest user message."""
    roles = [message.get("role") for message in messages]
    asked = [position for position, role in enumerate(roles) if role == "user"]
    return [position for position, role in enumerate(roles) if role in ("system", "developer")] + asked[-1:]


def _turns(messages: list[Json]) -> list[list[int]]:
    """The positions of each turn; tool results belong to the turn that called for them."""
    turns: list[list[int]] = []
    for position, message in enumerate(messages):
        follows_calls = bool(turns) and messages[turns[-1][0]].get("role") in ("assistant", *_RESULT_ROLES)
        if follows_calls and message.get("role") in _RESULT_ROLES:
            turns[-1].append(position)
        else:
            turns.append([position])
    return turns


def _nearest_first(turns: list[list[int]], messages: list[Json], terms: list[str]) -> list[list[int]]:
    """The latest turn, the two that share most with the draft, then the rest from the newest."""
    *earlier, latest = turns
    scores = nearness([readable([messages[position] for position in turn]) for turn in earlier], terms)
    best = sorted((number for number, score in enumerate(scores) if score), key=scores.__getitem__)[-2:]
    rest = [number for number in range(len(earlier)) if number not in best]
    return [latest, *(earlier[number] for number in reversed(rest + best))]


def _fitted(turn: list[Json], room: int, terms: list[str], is_latest: bool) -> list[Json] | None:
    """The turn within `room`, or None. One that must be shortened leaves room for others."""
    if sum(map(_size, turn)) <= room:
        return turn
    if room < LEAST:
        return None
    for share in (2, 4, 8) if is_latest else (4,):
        shown = [_shortened(message, room // share // len(turn), terms) for message in turn]
        if sum(map(_size, shown)) <= room:
            return shown
    return None


def _shortened(message: Json, limit: int, terms: list[str]) -> Json:
    """Shortens a message's text and its calls' arguments, since either can hold a whole file."""
    shorter, content = dict(message), message.get("content")
    if isinstance(content, str):
        shorter["content"] = excerpt(content, limit, terms)
    elif parts := objects(content):
        shorter["content"] = [_with_excerpt(part, "text", limit // len(parts), terms) for part in parts]
    if calls := objects(message.get("tool_calls")):
        shorter["tool_calls"] = [
            {**call, "function": _with_excerpt(call["function"], "arguments", limit // len(calls), terms)}
            if isinstance(call.get("function"), dict)
            else call
            for call in calls
        ]
    return shorter


def _with_excerpt(holder: Json, name: str, limit: int, terms: list[str]) -> Json:
    return {**holder, name: excerpt(text_of(holder[name]), limit, terms)} if name in holder else holder


def _size(message: Json) -> int:
    return len(readable(message)) + len(", ")
