"""What a transform is shown: the request and the draft as data, without media, and within a size limit."""

from dataclasses import dataclass

from _soma.completion import Json, calls_of, objects, without, without_signatures
from _soma.repair.media import Scrubber, references
from _soma.repair.window import window

_TASK_FIELDS = (
    *("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format"),
    *("modalities", "audio", "stop", "guided_json", "structured_outputs"),
)


@dataclass(frozen=True)
class TaskContext:
    value: Json
    media_parts: tuple[Json, ...]
    """In `forward` mode, the part for `media-1`, `media-2` and so on."""

    def shown_media(self) -> list[tuple[str, Json]]:
        """The forwarded parts that `value` refers to, each with its reference."""
        if not self.media_parts:
            return []
        messages = [*self.value["request"]["messages"], self.value.get("failed_draft", {}).get("message", {})]
        shown = [reference for message in messages for reference in references(message)]
        numbered = ((f"media-{number}", part) for number, part in enumerate(self.media_parts, 1))
        return [(reference, part) for reference, part in numbered if reference in shown]


def prepare_task_context(request: Json, completion: Json, media_mode: str) -> TaskContext:
    """The context for a completion's first choice. Neither argument is changed."""
    scrubber = Scrubber(media_mode)
    choice = completion["choices"][0]
    value = {
        "request": _task(request, scrubber),
        "failed_draft": {
            "message": scrubber.message(without(choice["message"], "tool_calls")),
            "finish_reason": choice.get("finish_reason"),
        },
        "immutable_tool_calls": calls_of(choice["message"]),
    }
    return TaskContext(value, tuple(scrubber.forwarded))


def context_for(request: Json, choice: Json | None, media_mode: str, limit: int) -> TaskContext:
    """The context that is sent: within `limit` characters, and without signatures, which only their issuer may see."""
    if choice is None:
        scrubber = Scrubber(media_mode)
        context = TaskContext({"request": _task(request, scrubber)}, tuple(scrubber.forwarded))
    else:
        context = prepare_task_context(request, {"choices": [choice]}, media_mode)
    return TaskContext(window(_unsigned(context.value), limit), context.media_parts)


def _task(request: Json, scrubber: Scrubber) -> Json:
    task = {name: request[name] for name in _TASK_FIELDS if name in request}
    task["messages"] = [scrubber.message(message) for message in objects(request.get("messages"))]
    return task


def _unsigned(value: Json) -> Json:
    messages = [without_signatures(message) for message in value["request"]["messages"]]
    value = {**value, "request": {**value["request"], "messages": messages}}
    if draft := value.get("failed_draft"):
        value["failed_draft"] = {**draft, "message": without_signatures(draft["message"])}
        value["immutable_tool_calls"] = [without(call, "extra_content") for call in value["immutable_tool_calls"]]
    return value
