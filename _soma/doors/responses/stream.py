"""A response's output as Responses events, in OpenAI's order. The door numbers and frames them.

Each item is added empty, filled by deltas, and then sent whole in `output_item.done`, which is where Codex takes it.
"""

from collections.abc import Callable, Iterator
from functools import partial

from _soma.completion import Json, objects, text_of, without
from _soma.doors.blocks import BlockWriter, Step, Words
from _soma.doors.responses.output import with_ids
from _soma.wire.items import CALL_TEXTS

Event = Callable[..., Json]
"""Makes an event about one item or part, from its name and its own members."""

_EMPTIED = {
    "reasoning": ("summary", list),
    "message": ("content", list),
    "function_call": ("arguments", str),
    "custom_tool_call": ("input", str),
    "tool_search_call": ("arguments", dict),
}
_WORDED_PARTS = {"output_text": "text", "reasoning_text": "text", "refusal": "refusal"}


class ItemWriter(BlockWriter):
    text_type = "message"
    protocol = "responses"

    def __init__(self, response_id: str) -> None:
        super().__init__()
        self._response_id = response_id

    def fitted(self, blocks: list[Json]) -> list[Json]:
        return with_ids(super().fitted(blocks), self._response_id)

    def holders(self, block: Json) -> list[tuple[Json, str]]:
        written = (part for part in _content(block) if _WORDED_PARTS.get(part["type"]) == "text")
        return [(part, "text") for part in (*_summary(block), *written)]

    def is_call(self, block: Json) -> bool:
        return bool(block.get("call_id"))

    def steps(self, index: int, block: Json) -> Iterator[Step]:
        def event(name: str, /, **members: object) -> Json:
            return {"type": f"response.{name}", "item_id": block["id"], "output_index": index, **members}

        yield {"type": "response.output_item.added", "output_index": index, "item": _opened(block)}
        if field := CALL_TEXTS.get(block["type"]):
            stem = f"{block['type']}_{field}"
            yield _words(event, stem, block[field])
            yield event(f"{stem}.done", name=block["name"], **{field: block[field]})
        for place, part in enumerate(_summary(block)):
            yield from _summary_steps(partial(event, summary_index=place), part)
        for place, part in enumerate(_content(block)):
            yield from _content_steps(partial(event, content_index=place), part)
        yield {"type": "response.output_item.done", "output_index": index, "item": block}


def _opened(item: Json) -> Json:
    """An item as `output_item.added` gives it: empty, unless it is a hosted tool's, which has no deltas."""
    if item["type"] not in _EMPTIED:
        return item
    filled, empty = _EMPTIED[item["type"]]
    written: Json = {"content": []} if item["type"] == "reasoning" and item.get("content") else {}
    return {**without(item, "encrypted_content"), "status": "in_progress", filled: empty(), **written}


def _summary(item: Json) -> list[Json]:
    return objects(item.get("summary")) if item["type"] == "reasoning" else []


def _content(item: Json) -> list[Json]:
    return objects(item.get("content")) if item["type"] in ("reasoning", "message") else []


def _words(event: Event, stem: str, text: str, **members: object) -> Words:
    return Words(text, lambda piece: event(f"{stem}.delta", delta=piece, **members), is_live=stem.endswith("_text"))


def _summary_steps(event: Event, part: Json) -> Iterator[Step]:
    yield event("reasoning_summary_part.added", part={**part, "text": ""})
    yield _words(event, "reasoning_summary_text", text_of(part.get("text")))
    yield event("reasoning_summary_text.done", text=text_of(part.get("text")))
    yield event("reasoning_summary_part.done", part=part)


def _content_steps(event: Event, part: Json) -> Iterator[Step]:
    kind = part["type"]
    if kind == "output_text":
        yield event("content_part.added", part={**part, "text": "", "annotations": [], "logprobs": []})
        yield _words(event, kind, part["text"], logprobs=[])
        for place, annotation in enumerate(objects(part.get("annotations"))):
            yield event("output_text.annotation.added", annotation_index=place, annotation=annotation)
        yield event("output_text.done", text=part["text"], logprobs=objects(part.get("logprobs")))
    elif field := _WORDED_PARTS.get(kind):
        yield event("content_part.added", part={**part, field: ""})
        yield _words(event, kind, part[field])
        yield event(f"{kind}.done", **{field: part[field]})
    else:
        yield event("content_part.added", part=part)
    yield event("content_part.done", part=part)
