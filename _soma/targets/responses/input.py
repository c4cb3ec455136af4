"""Chat messages as Responses input items. Every message keeps its place, and every call the bytes of its arguments."""

from collections.abc import Iterator

from _soma.completion import Json, member, reasoning_of, responses_items, text_of, without
from _soma.targets.chat_turns import inexpressible
from _soma.targets.envelope import arguments_text
from _soma.wire.fields import Fields
from _soma.wire.items import CALL_TEXTS, LONGEST_NAME, shortened, without_reasoning

PROTOCOL = "Responses"


def input_items(chat: Json) -> list[Json]:
    items: list[Json] = []
    call_types: dict[str, str] = {}
    for message in Fields(chat).each("messages"):
        role = message.need("role", str)
        if role == "assistant":
            items += _assistant_items(message, call_types)
        elif role == "tool":
            call_id = _call_id(message.need("tool_call_id", str))
            kind = call_types.get(call_id, "function_call")
            items.append({"type": f"{kind}_output", "call_id": call_id, "output": _content(message)})
        elif role in ("system", "developer", "user"):
            items.append({"type": "message", "role": role, "content": _spoken(message)})
        else:
            raise message.invalid("role", "must be system, developer, user, assistant or tool for this target")
    return items


def _assistant_items(message: Fields, call_types: dict[str, str]) -> list[Json]:
    for name in ("function_call", "audio"):
        if message.value.get(name):
            raise inexpressible(message.path_of(name), PROTOCOL)
    layout = responses_items(message.value)
    built_in = [entry.get("type") for entry in layout if "call_id" in entry]
    calls = [_call(call) for call in message.each("tool_calls") if call.get("type", str) not in built_in]
    call_types |= {call["call_id"]: call["type"] for call in calls}
    content = _content(message)
    text = (content if isinstance(content, str) else text_of(content)) or text_of(message.value.get("refusal"))
    if sum(entry.get("type") in tuple(CALL_TEXTS) for entry in layout) != len(calls):
        layout = []
    arranged = _arranged(layout, text, calls, reasoning_of(message.value))
    # Reasoning that the server withheld and did not encrypt cannot return, and nor can any that nothing followed.
    items = without_reasoning(list(arranged), lambda item: not (item.get("encrypted_content") or item.get("content")))
    while items and items[-1].get("type") == "reasoning":
        items.pop()
    return items


def _arranged(layout: list[Json], text: str, calls: list[Json], reasoning: str) -> Iterator[Json]:
    """Puts a turn's items back in their original order. A text of another length goes whole into the last."""
    lengths = [entry["length"] for entry in layout if type(entry.get("length")) is int]
    spoken = [{"type": "message", "role": "assistant", "content": text}] if text and not lengths else []
    if lengths and sum(lengths) != len(text):
        lengths = [*[0] * (len(lengths) - 1), len(text)]
    pending, sizes, start = iter(calls), iter(lengths), 0
    for entry in layout:
        if entry.get("type") in tuple(CALL_TEXTS):
            yield from spoken
            yield {**entry, **next(pending)}
            spoken = []
        elif type(entry.get("length")) is int:
            end = start + next(sizes)
            if piece := text[start:end]:
                part = {"type": "output_text", "text": piece, "annotations": []}
                yield {**without(entry, "length"), "role": "assistant", "status": "completed", "content": [part]}
            start = end
        elif "is_written" in entry:
            written = [{"type": "reasoning_text", "text": reasoning}] if entry["is_written"] and reasoning else []
            yield {**without(entry, "is_written"), "summary": [], "content": written}
            reasoning = "" if written else reasoning
        else:
            yield entry
    yield from (*spoken, *pending)


def _call(call: Fields) -> Json:
    form = call.get("type", str) or "function"
    if form not in ("function", "custom"):
        raise inexpressible(call.path, PROTOCOL, "a call of this type")
    kind, inner = "function_call" if form == "function" else "custom_tool_call", call.child(form)
    written = arguments_text(inner.value.get(CALL_TEXTS[kind]))
    item = {"type": kind, "call_id": _call_id(call.need("id", str)), "name": inner.need("name", str)}
    if member(call.value, "extra_content", "responses", "namespace"):
        item |= call.child("extra_content").child("responses").pick(name=str, namespace=str)
    return {**item, CALL_TEXTS[kind]: written}


def _call_id(given: str) -> str:
    return given if len(given) <= LONGEST_NAME else shortened(given, given)


def _spoken(message: Fields) -> str | list[Json]:
    content, name = _content(message), message.get("name", str)
    if not name or message.value["role"] != "user":
        return content
    return f"{name}:\n{content}" if isinstance(content, str) else [{"type": "input_text", "text": f"{name}:"}, *content]


def _content(message: Fields) -> str | list[Json]:
    content = message.get("content", str, list) or ""
    if isinstance(content, str):
        return content
    return [_part(part) | part.pick(prompt_cache_breakpoint=dict) for part in message.each("content")]


def _part(part: Fields) -> Json:
    kind = part.need("type", str)
    if kind in ("text", "refusal"):
        return {"type": "input_text", "text": part.need(kind, str)}
    if kind == "image_url":
        image = Fields({"url": url}) if isinstance(url := part.value.get(kind), str) else part.child(kind)
        detail = image.get("detail", str) or "auto"
        return {"type": "input_image", "image_url": image.need("url", str), "detail": detail}
    if kind == "file":
        return {"type": "input_file", **part.child(kind).pick(file_data=str, file_id=str, file_url=str, filename=str)}
    if kind == "input_audio":
        return {"type": kind, kind: part.need(kind, dict)}
    raise inexpressible(part.path, PROTOCOL, "a part of this type")
