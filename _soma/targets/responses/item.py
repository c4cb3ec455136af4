"""One output item of a Responses reply: joined from its deltas until it comes whole, and checked when it does."""

from typing import Any

from _soma.completion import Json
from _soma.targets.base import Assembler, join_text
from _soma.targets.envelope import arguments_text
from _soma.wire.items import CALL_TEXTS

# For each kind of part: the list that it stands in, and the member that holds its words.
_PARTS = {
    "output_text": ("content", "text"),
    "refusal": ("content", "refusal"),
    "reasoning_text": ("content", "text"),
    "summary_text": ("summary", "text"),
}
_LISTS = {"message": ("content",), "reasoning": ("summary", "content")}


class Item:
    def __init__(self, value: Json) -> None:
        self.value = value
        self.is_done = False
        self.call = 0
        """Its position among the calls, if it is one."""
        self.fragments: dict[tuple[str, int], list[str]] = {}
        """The streamed texts, by the kind of part or call and its index."""

    def so_far(self) -> Json:
        if self.is_done:
            return self.value
        item = dict(self.value)
        lists: dict[str, list[Json]] = {}
        for (kind, _), fragments in self.fragments.items():
            if kind in CALL_TEXTS:
                item[CALL_TEXTS[kind]] = join_text(fragments)
            else:
                name, field = _PARTS[kind]
                lists.setdefault(name, []).append({"type": kind, field: join_text(fragments)})
        return item | lists

    def streamed(self, kind: str) -> str:
        return "".join(join_text(fragments) for (own, _), fragments in self.fragments.items() if own == kind)


def checked(given: Any, assembler: Assembler) -> Json:
    """Copies an item, making sure that every member which soma reads is there and of its type."""
    typed = assembler.typed
    item = dict(typed(given, dict, "an item"))
    kind = typed(item.get("type"), str, "an item's type")
    if not kind:
        raise assembler.fault("an item has no type")
    for name in ("id", "call_id", "name", "namespace", "encrypted_content"):
        typed(item.get(name), str, f"an item's `{name}`")
    if kind in CALL_TEXTS:
        item |= {"name": item.get("name") or "", CALL_TEXTS[kind]: arguments_text(item.get(CALL_TEXTS[kind]))}
    for name in _LISTS.get(kind, ()):
        if item.get(name) is not None or name == _LISTS[kind][0]:
            item[name] = [_part(part, assembler) for part in typed(item.get(name), list, f"`{name}`")]
    return item


def _part(given: Any, assembler: Assembler) -> Json:
    part = dict(assembler.typed(given, dict, "a part"))
    kind = part["type"] = assembler.typed(part.get("type"), str, "a part's type")
    if kind in _PARTS:
        field = _PARTS[kind][1]
        part[field] = assembler.typed(part.get(field), str, f"a part's `{field}`")
    return part
