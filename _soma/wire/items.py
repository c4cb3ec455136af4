"""What the Responses door and a Responses target must agree on about that protocol's items."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Any

from _soma.wire import strict_json

LONGEST_NAME = 64
PARAGRAPH = "\n\n"
CALL_TEXTS = {"function_call": "arguments", "custom_tool_call": "input"}
"""The calls that have a chat form, each with the member that holds what the model wrote."""


def function_name(name: str, namespace: str | None) -> str:
    """The chat name of a namespaced tool. It depends on no other tool, so earlier calls keep their names."""
    if not namespace or namespace == name:  # a server may give a tool that has no namespace its own name for one
        return name
    joined = f"{namespace}__{name}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", joined)
    return joined if safe == joined and len(joined) <= LONGEST_NAME else shortened(safe, joined)


def shortened(name: str, original: str) -> str:
    """A name that fits the protocol's limit, and is still that of one `original` alone."""
    digest = hashlib.sha256(strict_json.dumps(original)).hexdigest()[:8]
    return f"{name[: LONGEST_NAME - len(digest) - 1]}_{digest}"


def is_aside(item: dict[str, Any], wants_json: bool) -> bool:
    """Whether a message only says what the model is about to do, which is no part of an answer in JSON."""
    return wants_json and item.get("phase") == "commentary"


def said_in(item: dict[str, Any], kind: str = "output_text") -> str:
    """The text, or the refusal, of a message that has been through the assembler."""
    field = "refusal" if kind == "refusal" else "text"
    return "".join(part[field] for part in item["content"] if part["type"] == kind)


def thoughts_in(items: list[dict[str, Any]], wants_json: bool) -> str:
    """All the reasoning in words, and any asides. A summary counts only where the reasoning itself is withheld."""
    texts: list[str] = []
    for item in items:
        if item["type"] == "reasoning":
            written, summary = (_texts(item.get(name) or ()) for name in ("content", "summary"))
            texts += written or summary
        elif item["type"] == "message" and is_aside(item, wants_json):
            texts += _texts(item["content"])
    return PARAGRAPH.join(texts)


def without_reasoning(
    items: list[dict[str, Any]], is_unwanted: Callable[[dict[str, Any]], bool]
) -> list[dict[str, Any]]:
    """The items less some reasoning. What followed it loses its id, since a server would ask for the reasoning."""
    kept, is_orphan = [], False
    for item in items:
        kind = item.get("type")
        if kind == "reasoning":
            is_orphan = is_unwanted(item)
        elif item.get("role", "assistant") != "assistant":
            is_orphan = False
        if is_orphan and kind in ("message", *CALL_TEXTS):
            kept.append({name: value for name, value in item.items() if name != "id"})
        elif not (is_orphan and kind == "reasoning"):
            kept.append(item)
    return kept


def _texts(parts: Iterable[dict[str, Any]]) -> list[str]:
    return [part["text"] for part in parts if isinstance(part.get("text"), str) and part["text"]]
