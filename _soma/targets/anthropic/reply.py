"""An Anthropic message as a chat completion."""

from _soma.completion import Json, objects, without
from _soma.targets.anthropic.layout import layout_of
from _soma.targets.usage import chat_usage, count
from _soma.thinking import is_signed_block
from _soma.wire.fields import present

_OF_THE_CHOICE = ("stop_sequence", "stop_details")
_TRANSLATED = ("type", "role", "content", "usage", "stop_reason", *_OF_THE_CHOICE)
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def completion_of(reply: Json, arguments: list[str], finish_reason: str | None) -> Json:
    """Builds the completion, with its choice not yet sealed. `arguments` are each call's JSON as written."""
    blocks = reply["content"]
    choice = {"index": 0, "message": _message(blocks, arguments), "finish_reason": finish_reason}
    choice |= {name: reply[name] for name in _OF_THE_CHOICE if reply.get(name) is not None}
    completion = present(without(reply, *_TRANSLATED))
    if isinstance(reply.get("usage"), dict):
        completion["usage"] = _usage(reply["usage"])
    return {**completion, "object": "chat.completion", "choices": [choice]}


def _message(blocks: list[Json], arguments: list[str]) -> Json:
    def of_type(kind: str) -> list[Json]:
        return [block for block in blocks if block["type"] == kind]

    texts, layout = of_type("text"), layout_of(blocks)
    optional = {
        "reasoning_content": "".join(block["thinking"] for block in of_type("thinking")),
        "thinking_blocks": [block for block in blocks if is_signed_block(block)],
        "annotations": _annotations(texts),
        "extra_content": layout and {"anthropic": {"layout": layout}},
        "tool_calls": [_call(block, text) for block, text in zip(of_type("tool_use"), arguments, strict=True)],
    }
    content = "".join(block["text"] for block in texts) if texts or not arguments else None
    return {"role": "assistant", "content": content, **{name: value for name, value in optional.items() if value}}


def _call(block: Json, arguments: str) -> Json:
    return {"id": block.get("id"), "type": "function", "function": {"name": block.get("name"), "arguments": arguments}}


def _annotations(texts: list[Json]) -> list[Json]:
    """The citations of web pages, the only kind that chat has a form for. The layout keeps the others."""
    annotations, start = [], 0
    for block in texts:
        end = start + len(block["text"])
        for citation in objects(block.get("citations")):
            if isinstance(url := citation.get("url"), str):
                cited = {"url": url, "title": citation.get("title") or "", "start_index": start, "end_index": end}
                annotations.append({"type": "url_citation", "url_citation": cited})
        start = end
    return annotations


def _usage(usage: Json) -> Json:
    fresh, output, cached, written = (count(usage, name) for name in _COUNTS)
    reasoning = count(usage, "output_tokens_details", "thinking_tokens")
    others = without(usage, *_COUNTS, "output_tokens_details")
    counts = chat_usage(
        prompt=fresh + cached + written, completion=output, cached=cached, reasoning=reasoning, cache_write=written
    )
    return present(others) | counts
