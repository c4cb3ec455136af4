"""Turns a completion into the members of a response: one reasoning item, then the message, then the calls.

A Responses target's own items are delivered whole; if the pipeline changed the text or the unencrypted reasoning, only
those items are replaced.
"""

import re

from _soma.completion import Json, Notes, calls_of, is_sealed, member, objects, reasoning_of, text_of, without
from _soma.doors import carry
from _soma.doors.outcome import Tokens
from _soma.doors.responses.tools import Toolbox
from _soma.wire.items import CALL_TEXTS, is_aside, said_in, thoughts_in
from _soma.wire.strict_json import is_json

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_ABNORMAL = ("other", "no_image", "image_other")
"""Servers' words for a reply that stopped short, with no cause given."""
_OWN_ID = re.compile(r"[a-z]+_[0-9a-f]{32}_(in)?[0-9]+")
_ID_PREFIXES = {
    "reasoning": "rs",
    "message": "msg",
    "function_call": "fc",
    "custom_tool_call": "ctc",
    "tool_search_call": "tsc",
}


def ending(choice: Json) -> Json:
    """The `status` and `incomplete_details` of a response."""
    word = str(choice.get("native_finish_reason")).lower()
    reason = _INCOMPLETE.get(choice.get("finish_reason") or "") or (word if word in _ABNORMAL else None)
    if reason is None:
        return {"status": "completed", "incomplete_details": None}
    return {"status": "incomplete", "incomplete_details": {"reason": reason}}


def translated_items(choice: Json, notes: Notes, toolbox: Toolbox, always_token: bool) -> list[Json]:
    message, status = choice["message"], ending(choice)["status"]
    calls = calls_of(message)
    items = _reasoning(message, notes, always_token or notes.reasoned_in_content)
    parts = _parts(choice)
    if parts or not (calls or items):
        items.append(
            {"type": "message", "role": "assistant", "status": status, "content": parts or [_text("", choice)]}
        )
    return items + [{**toolbox.item(call), "status": _call_status(call, status)} for call in calls]


def revised_items(output: list[Json], choice: Json, wants_json: bool, always_token: bool) -> list[Json]:
    """A Responses target's own items, with the pipeline's changes to their text and unencrypted reasoning."""
    message, items = choice["message"], [_with_required_members(item) for item in output]
    answers = [item for item in items if item["type"] == "message" and not is_aside(item, wants_json)]
    if text_of(message.get("content")) != "".join(map(said_in, answers)):
        items = _with_parts(items, answers, _parts(choice))
    reasoning, is_encrypted = reasoning_of(message), any(item.get("encrypted_content") for item in items)
    if is_encrypted or reasoning.strip() == thoughts_in(items, wants_json).strip():
        return items
    rest = [item for item in items if item["type"] != "reasoning"]
    return _reasoning({"reasoning_content": reasoning}, Notes(), always_token) + rest


def items_so_far(output: list[Json]) -> list[Json]:
    """The items of a reply that is still coming, marked complete, since one may go out as it is now."""
    closed = (item | {"status": "completed"} if item.get("status") == "in_progress" else item for item in output)
    return [_with_required_members(item) for item in closed]


def with_ids(items: list[Json], response_id: str) -> list[Json]:
    ids = (item.get("id") or item_id(response_id, item["type"], str(place)) for place, item in enumerate(items))
    return [{"id": one, **without(item, "id")} for one, item in zip(ids, items, strict=True)]


def is_own_id(given: object) -> bool:
    return isinstance(given, str) and bool(_OWN_ID.fullmatch(given))


def item_id(response_id: str, kind: str, place: str) -> str:
    """Makes an item's id. It holds its response's id, so that a reference to it needs no index in the store."""
    return f"{_ID_PREFIXES.get(kind, 'item')}_{response_id.removeprefix('resp_')}_{place}"


def response_id_of(item: str) -> str:
    return "resp_" + item.partition("_")[2].partition("_")[0]


def usage_of(completion: Json) -> Json | None:
    if not isinstance(completion.get("usage"), dict):
        return None
    tokens = Tokens.of(completion["usage"])
    return {
        "input_tokens": tokens.prompt,
        "input_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
        "total_tokens": tokens.prompt + tokens.output,
    }


def _with_required_members(item: Json) -> Json:
    if item["type"] != "message":
        return {"status": "completed", **item} if item["type"] in CALL_TEXTS else item
    parts = [
        part | {name: objects(part.get(name)) for name in ("annotations", "logprobs") if part["type"] == "output_text"}
        for part in item["content"]
    ]
    return {"role": "assistant", "status": "completed", **item, "content": parts}


def _with_parts(items: list[Json], answers: list[Json], parts: list[Json]) -> list[Json]:
    """Replaces the answer's messages with one.

    It takes the place of the last, which is after any hosted tool's item, or else stands before the calls.
    """
    if answers:
        old = set(map(id, answers))
        kept = (item for item in items if id(item) not in old or (parts and item is answers[-1]))
        return [{**item, "content": parts} if item is answers[-1] else item for item in kept]
    place = next((place for place, item in enumerate(items) if item.get("call_id")), len(items))
    new = {"type": "message", "role": "assistant", "status": "completed", "content": parts}
    return [*items[:place], new, *items[place:]]


def _reasoning(message: Json, notes: Notes, always_token: bool) -> list[Json]:
    text, signed = reasoning_of(message), is_sealed(message)
    if not (text or signed):
        return []
    summary = [{"type": "summary_text", "text": text}] if text else []
    item: Json = {"type": "reasoning", "status": "completed", "summary": summary}
    if signed or always_token:
        item["encrypted_content"] = carry.pack(message, notes)
    return [item]


def _parts(choice: Json) -> list[Json]:
    text, refusal = text_of(choice["message"].get("content")), text_of(choice["message"].get("refusal"))
    parts = [_text(text, choice)] if text else []
    return [*parts, {"type": "refusal", "refusal": refusal}] if refusal else parts


def _text(text: str, choice: Json) -> Json:
    citations = (note.get("url_citation") for note in objects(choice["message"].get("annotations")))
    annotations = [{**citation, "type": "url_citation"} for citation in citations if isinstance(citation, dict)]
    logprobs = [_logprob(token) for token in objects(member(choice, "logprobs", "content"))]
    return {"type": "output_text", "text": text, "annotations": annotations, "logprobs": logprobs}


def _logprob(token: Json) -> Json:
    """A token's log-probability in the Responses form, which allows no null for `bytes`."""
    others = [{**other, "bytes": other.get("bytes") or []} for other in objects(token.get("top_logprobs"))]
    return {**token, "bytes": token.get("bytes") or [], "top_logprobs": others}


def _call_status(call: Json, status: str) -> str:
    """A call's status. In a reply that was cut, the calls before the cut are still complete."""
    return "completed" if is_json(member(call, "function", "arguments") or "") else status
