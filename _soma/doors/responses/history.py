"""Reads stored turns back: the conversation that led to a response, and pages of its input items.

A turn holds only its own items, so a chain takes linear space. A chain with a missing link is an error: a conversation
is never shortened in silence.
"""

from collections.abc import Iterator, Mapping
from typing import Protocol, TypedDict

from _soma.completion import Json
from _soma.doors.responses.input import item_type
from _soma.doors.responses.output import is_own_id, item_id, response_id_of
from _soma.errors import SomaError, invalid_request
from _soma.wire.fields import Fields

_PAGE_SIZES = {str(size): size for size in range(1, 101)}


class StoredTurn(TypedDict):
    """What later turns need of a response."""

    id: str
    previous_id: str | None
    input: list[Json]
    output: list[Json]


class Records(Protocol):
    """The stored turns of one credential. Every method raises a `SomaError` if the store fails."""

    def check(self) -> None: ...

    def turn(self, response_id: str) -> StoredTurn | None: ...

    def save(self, turn: StoredTurn, response: Json) -> None: ...


def missing(param: str | None = None) -> SomaError:
    problem = "is stored for this credential: it may have expired, been deleted, or been made with `store: false`."
    return SomaError("not_found", f"No response with this {f'`{param}`' if param else 'id'} {problem}", param=param)


def earlier_items(records: Records, previous_id: str) -> list[Fields]:
    """Every item up to and including a response's output."""
    param = "previous_response_id"
    chain = _chain(records, previous_id, param)
    return [Fields(item, param) for turn in chain for item in (*turn["input"], *turn["output"])]


def resolved(records: Records, items: list[Fields], gaps: list[SomaError]) -> Iterator[Fields]:
    """The items, with each `item_reference` replaced by the stored item that it names, if soma made that."""
    known: Json = {}
    for item in items:
        if item_type(item) != "item_reference":
            yield item
            continue
        wanted = item.need("id", str)
        if wanted not in known and (turn := records.turn(response_id_of(wanted))):
            known |= {stored["id"]: stored for stored in (*_listed([turn]), *turn["output"])}
        if wanted in known:
            yield Fields(known[wanted], item.path)
        elif wanted.startswith("rs_"):  # echoed reasoning is never an error
            yield from () if is_own_id(wanted) else [Fields({"type": "reasoning", "id": wanted, "summary": []})]
        elif is_own_id(wanted):
            raise missing(item.path_of("id"))
        else:
            gaps.append(missing(item.path_of("id")))
            yield item


def input_page(records: Records, response_id: str, query: Mapping[str, str]) -> Json:
    """One page of all the items that a response was made from, earlier turns included."""
    order, limit = query.get("order", "desc"), _PAGE_SIZES.get(query.get("limit", "20"))
    if order not in ("asc", "desc"):
        raise invalid_request("order", "must be `asc` or `desc`")
    if limit is None:
        raise invalid_request("limit", "must be a whole number from 1 to 100")
    items = _listed(_chain(records, response_id))
    if order == "desc":
        items.reverse()
    start = _place(items, query, "after") + 1 if query.get("after") else 0
    end = _place(items, query, "before") if query.get("before") else len(items)
    is_backward = query.get("before") and not query.get("after")
    page = items[start:end][-limit:] if is_backward else items[start:end][:limit]
    first, last = (page[0]["id"], page[-1]["id"]) if page else (None, None)
    return {"object": "list", "data": page, "first_id": first, "last_id": last, "has_more": start + limit < end}


def _chain(records: Records, response_id: str, param: str | None = None) -> list[StoredTurn]:
    """The stored turns that lead to a response, oldest first, and then its own."""
    latest = records.turn(response_id)
    if latest is None:
        raise missing(param)
    chain = [latest]
    while previous_id := chain[-1]["previous_id"]:
        earlier = records.turn(previous_id)
        if earlier is None:
            message = f"An earlier turn of this conversation, {previous_id}, has expired or was deleted."
            raise SomaError("not_found", message, param="previous_response_id")
        chain.append(earlier)
    return chain[::-1]


def _listed(chain: list[StoredTurn]) -> list[Json]:
    """The input items of a chain's last turn, earlier turns included, each with a unique id for the cursor."""
    listed: dict[str, Json] = {}
    for turn in chain:
        output = turn["output"] if turn is not chain[-1] else []
        for place, item in enumerate(map(_spelled_out, (*turn["input"], *output))):
            identifier = item.get("id")
            if not identifier or not isinstance(identifier, str) or identifier in listed:
                identifier = item_id(turn["id"], item["type"], f"in{place}")
            listed[identifier] = {**item, "id": identifier}
    return list(listed.values())


def _spelled_out(item: Json) -> Json:
    """An item without the shorthands that only a request may use."""
    item = {**item, "type": item_type(Fields(item)), "status": item.get("status") or "completed"}
    if item["type"] != "message":
        return item
    content = item["content"]
    if isinstance(content, str):
        kind = {"type": "output_text", "annotations": []} if item["role"] == "assistant" else {"type": "input_text"}
        content = [{**kind, "text": content}]
    return {**item, "content": content}


def _place(items: list[Json], query: Mapping[str, str], cursor: str) -> int:
    for place, item in enumerate(items):
        if item["id"] == query[cursor]:
            return place
    raise invalid_request(cursor, "is not the id of one of this response's input items")
