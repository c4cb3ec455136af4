"""The order of an Anthropic reply's blocks, which a chat message lacks and a replay of signed thinking needs.

A layout has one entry per block. Thinking, text and calls stay in the message's own fields, so their entries are only
places: text has a `length`. Any other block (a server tool's, say) is held whole.
"""

from _soma.completion import Json, is_text, member, without
from _soma.thinking import THINKING_TYPES, is_signed_block

_PLAIN_ORDER = ("thinking", "text", "tool_use")


def layout_of(blocks: list[Json]) -> list[Json]:
    """The layout of a reply's blocks; empty for the usual order of thinking, one text, then calls."""
    layout = [_entry(block) for block in blocks if is_signed_block(block) or block["type"] not in THINKING_TYPES]
    kinds = [entry["type"] for entry in layout]
    is_bare = all(entry.keys() <= {"type", "length"} for entry in layout)
    if is_bare and kinds.count("text") <= 1 and kinds == sorted(kinds, key=_PLAIN_ORDER.index):
        return []
    return layout


def arranged(layout: list[Json], thinking: list[Json], text: str, uses: list[Json]) -> list[Json]:
    """Puts a turn's blocks back in their original order; empty if it has no layout that fits them."""
    kinds = [entry.get("type") for entry in layout]
    if not layout or kinds.count("thinking") != len(thinking) or kinds.count("tool_use") != len(uses):
        return []
    texts = _text_blocks([entry for entry in layout if entry.get("type") == "text"], text)
    thoughts, calls, pieces = iter(thinking), iter(uses), iter(texts)
    blocks: list[Json] = []
    for entry, kind in zip(layout, kinds, strict=True):
        if kind == "thinking":
            blocks.append(next(thoughts))
        elif kind == "tool_use":
            blocks.append({**entry, **next(calls)})
        elif kind == "text":
            blocks.append(next(pieces))
        elif isinstance(entry.get("block"), dict):
            blocks.append(entry["block"])
    if text and not texts:
        blocks.insert(len(blocks) - len(uses), {"type": "text", "text": text})
    return [block for block in blocks if block.get("type") != "text" or is_text(block.get("text"))]


def _entry(block: Json) -> Json:
    if block["type"] in THINKING_TYPES:
        return {"type": "thinking"}
    if block["type"] == "text":
        cited = {"citations": block["citations"]} if block.get("citations") else {}
        return {"type": "text", "length": len(block["text"]), **cited}
    if block["type"] == "tool_use":
        is_direct = member(block, "caller", "type") in (None, "direct")
        return {"type": "tool_use"} if is_direct else {"type": "tool_use", "caller": block["caller"]}
    return {"type": "native", "block": block}


def _text_blocks(entries: list[Json], text: str) -> list[Json]:
    """Splits a text into one block for each entry. One whose length has changed goes whole into the last."""
    lengths = [entry["length"] if type(entry.get("length")) is int else 0 for entry in entries]
    if sum(lengths) != len(text):
        return [{"type": "text", "text": text if entry is entries[-1] else ""} for entry in entries]
    blocks, start = [], 0
    for entry, length in zip(entries, lengths, strict=True):
        blocks.append({**without(entry, "length"), "text": text[start : start + length]})
        start += length
    return blocks
