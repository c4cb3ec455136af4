"""Links the turns of a conversation by keyed digests, so that the links need no content.

A request's `opening` stands for its messages up to the model's first answer, and is the same in every turn. Its `end`
stands for its latest exchange, and `follows` for the one before, which was the end of the previous request. Only those
three stretches are read, so a long conversation costs little more, and a client may clear old results.
"""

import hashlib
import secrets
from collections.abc import Collection, Sequence

from _soma.completion import Json, calls_of, member, objects, text_of
from _soma.record.entry import NAME_CHARS, Entry
from _soma.record.history.content import REAL_KEY
from _soma.task import declared_tools, tool_name

_EDGE_CHARS = 1000
_MOST_MESSAGES = _MOST_TOOLS = 16
_AS_CAPITALS = str.maketrans("0123456789abcdef", "ABCDEFGHIJKLMNOP")
"""Writes a digest in capitals, so that a search, which is in lower case, cannot match a part of it."""


class Linker:
    """Makes the digests. They are keyed by secrets that no store holds, so its reader cannot test a guess."""

    def __init__(self, own_keys: Collection[str]) -> None:
        self._own_keys = sorted(own_keys)
        self._secret = secrets.token_hex(16)

    def turn_of(self, entry: Entry) -> Json:
        """The members that a row gains from its request."""
        if entry.request is None:
            return {}
        messages, key = objects(entry.request.get("messages")), self._key_for(entry)
        starts = _answers_in(messages)
        bounds = [0, *starts, len(messages)]

        def digest(turn: int) -> str:
            return _digest(key, turn, messages[bounds[turn - 1] : bounds[turn]])

        turn, opening = len(starts) + 1, digest(1)
        links = {"opening": opening, **({"follows": digest(turn - 1), "end": digest(turn)} if starts else {})}
        return {"turn": turn, "links": links, "tools": _tools_called(entry, entry.request)}

    def _key_for(self, entry: Entry) -> bytes:
        """The key of a request's digests.

        With no real API key it is this server's own secret, so links end at a restart.
        """
        keys = [entry.credential.key if entry.credential else "", *self._own_keys]
        if not any(map(REAL_KEY.fullmatch, keys)):
            keys.append(self._secret)
        return hashlib.sha256("\0".join(["soma turns", *keys]).encode(errors="replace")).digest()


def conversation_of(row: Json, alike: Sequence[Json]) -> list[Json]:
    """The turns that lead to a row and on from it, among the rows with its opening. At a fork it takes the latest."""
    latest_by_end: dict[str, Json] = {}
    latest_by_turn: dict[int, Json] = {}
    before: dict[int, Json] = {}
    after: dict[int, Json] = {}
    for one in sorted(alike, key=lambda one: one["time"]):
        links, turn = one["links"], one["turn"]
        # The turn just before may have made way for newer records.
        nearest = max((earlier for earlier in latest_by_turn if earlier < turn), default=0)
        if previous := latest_by_end.get(links.get("follows")) or latest_by_turn.get(nearest):
            before[one["number"]], after[previous["number"]] = previous, one
        latest_by_end[links.get("end", links["opening"])] = latest_by_turn[turn] = one
    turns = [row]
    while previous := before.get(turns[0]["number"]):
        turns.insert(0, previous)
    while following := after.get(turns[-1]["number"]):
        turns.append(following)
    return turns


def _answers_in(messages: list[Json]) -> list[int]:
    """The positions at which the model's answers begin. An opening greeting and a closing prefill are not answers."""
    roles = [message.get("role") for message in messages]
    while roles and roles[-1] == "assistant":
        roles.pop()
    first = roles.index("user") if "user" in roles else 0
    return [place for place in range(first + 1, len(roles)) if roles[place] == "assistant" != roles[place - 1]]


def _digest(key: bytes, turn: int, messages: list[Json]) -> str:
    """Digests one exchange, less its instructions, in which many clients put the time."""
    digest = hashlib.blake2b(b"%d" % turn, key=key, digest_size=8)
    for message in messages[-_MOST_MESSAGES:]:
        if message.get("role") not in ("system", "developer"):
            text = text_of(message.get("content"))
            part = (
                f"{message.get('tool_call_id')} {len(text)} {text[:_EDGE_CHARS]}{text[_EDGE_CHARS:][-_EDGE_CHARS:]}\0"
            )
            digest.update(part.encode(errors="replace"))
    return digest.hexdigest().translate(_AS_CAPITALS)


def _tools_called(entry: Entry, request: Json) -> list[str]:
    """The declared tools that any draft called. An undeclared name is the model's own text, and so is content."""
    choices = [*objects(member(entry.delivered, "choices")), *objects(member(entry.draft, "choices"))]
    choices += [one.choice for one in entry.report.tries if one.choice]
    names = dict.fromkeys(tool_name(call) for choice in choices for call in calls_of(choice["message"]))
    declared = declared_tools(request) if names else {}
    return [name[:NAME_CHARS] for name in names if name and name in declared][:_MOST_TOOLS]
