"""A Responses reply as a chat completion.

`extra_content.responses.items` keeps what a replay needs and a chat message lacks: encrypted reasoning and the items of
hosted tools, whole, among the places of the messages and calls.
"""

from _soma.completion import Json, objects, without
from _soma.targets.usage import chat_usage, count
from _soma.wire.fields import present
from _soma.wire.items import CALL_TEXTS, function_name, is_aside, said_in, thoughts_in

# The response's own state, and its echo of the request.
_NOT_MEMBERS = (
    "object created_at completed_at status error incomplete_details output output_text usage instructions tools "
    "tool_choice parallel_tool_calls text reasoning temperature top_p top_logprobs frequency_penalty presence_penalty "
    "max_output_tokens max_tool_calls truncation store background previous_response_id conversation prompt metadata "
    "user safety_identifier prompt_cache_key prompt_cache_retention prompt_cache_options"
)
_COUNTS = ("input_tokens", "output_tokens", "total_tokens", "input_tokens_details", "output_tokens_details")


def completion_of(response: Json, finish_reason: str | None, wants_json: bool) -> Json:
    """Builds the completion, with its choice not yet sealed."""
    output = response["output"]
    answers = [item for item in output if item["type"] == "message" and not is_aside(item, wants_json)]
    texts = [part for item in answers for part in item["content"] if part["type"] == "output_text"]
    choice = {"index": 0, "message": _message(output, texts, wants_json), "finish_reason": finish_reason}
    if tokens := [token for part in texts for token in objects(part.get("logprobs"))]:
        choice["logprobs"] = {"content": tokens, "refusal": None}
    completion = present(without(response, *_NOT_MEMBERS.split()))
    if type(created := response.get("created_at")) is int:
        completion["created"] = created
    if isinstance(response.get("usage"), dict):
        completion["usage"] = _usage(response["usage"])
    return {**completion, "object": "chat.completion", "choices": [choice]}


def _message(output: list[Json], texts: list[Json], wants_json: bool) -> Json:
    answered = {item.get("call_id") for item in output if item["type"].endswith("_output")}
    calls = [_call(item) for item in output if item["type"] in CALL_TEXTS or _awaits_client(item, answered)]
    layout = [_entry(item, wants_json) for item in output]
    optional = {
        "reasoning_content": thoughts_in(output, wants_json),
        "refusal": "".join(said_in(item, "refusal") for item in output if item["type"] == "message"),
        "annotations": _annotations(texts),
        "extra_content": any(map(_must_return, output)) and {"responses": {"items": layout}},
        "tool_calls": calls,
    }
    content = "".join(part["text"] for part in texts) if texts or not (calls or optional["refusal"]) else None
    return {"role": "assistant", "content": content, **{name: value for name, value in optional.items() if value}}


def _awaits_client(item: Json, answered: set[object]) -> bool:
    """Whether an item calls a built-in tool that the client must run, since the server added no output."""
    return item["type"].endswith("_call") and bool(item.get("call_id")) and item["call_id"] not in answered


def _call(item: Json) -> Json:
    kind, call_id = item["type"], item.get("call_id")
    if kind not in CALL_TEXTS:
        return {"id": call_id, "type": kind, "name": kind.removesuffix("_call"), kind: item}
    form, field = "function" if kind == "function_call" else "custom", CALL_TEXTS[kind]
    name = function_name(item["name"], item.get("namespace"))
    call = {"id": call_id, "type": form, form: {"name": name, field: item[field]}}
    if item.get("namespace"):
        call["extra_content"] = {"responses": {"name": item["name"], "namespace": item["namespace"]}}
    return call


def _must_return(item: Json) -> bool:
    """Whether a replay needs more of an item than a chat message holds."""
    if item["type"] == "reasoning":
        return bool(item.get("encrypted_content") or item.get("content"))
    return bool(item.get("phase")) if item["type"] == "message" else item["type"] not in CALL_TEXTS


def _entry(item: Json, wants_json: bool) -> Json:
    """An item's entry in the layout. For words and calls that is only a place, since a repair may change them."""
    place = {name: item[name] for name in ("type", "id", "phase") if item.get(name)}
    if item["type"] == "message":
        return item if is_aside(item, wants_json) else {**place, "length": len(said_in(item))}
    if item["type"] == "reasoning" and not item.get("encrypted_content"):
        return {**place, "is_written": bool(item.get("content"))}
    return place if item["type"] in CALL_TEXTS else item


def _annotations(texts: list[Json]) -> list[Json]:
    """The citations of web pages, the only kind that chat has a form for, placed in the whole text."""
    annotations, start = [], 0
    for part in texts:
        for note in objects(part.get("annotations")):
            if note.get("type") == "url_citation":
                span = {name: start + count(note, name) for name in ("start_index", "end_index")}
                annotations.append({"type": "url_citation", "url_citation": without(note, "type") | span})
        start += len(part["text"])
    return annotations


def _usage(usage: Json) -> Json:
    counts = chat_usage(
        prompt=count(usage, "input_tokens"),
        completion=count(usage, "output_tokens"),
        cached=count(usage, "input_tokens_details", "cached_tokens"),
        cache_write=count(usage, "input_tokens_details", "cache_write_tokens"),
        reasoning=count(usage, "output_tokens_details", "reasoning_tokens"),
    )
    return present(without(usage, *_COUNTS)) | counts
