"""What a request demands of its reply."""

from dataclasses import dataclass
from typing import Any, Self

from _soma import task
from _soma.completion import Json, text_of

NATIVE_CALL = "native_call"
TEXT_RESPONSE = "text_response"
NOT_APPLICABLE = "not_applicable"


@dataclass(slots=True)
class Demand:
    wants_json: bool
    schema: Any
    """For the reply's JSON, or None."""
    tool_mode: str
    """`auto`, `none` or `required`."""
    tool_names: frozenset[str] | None
    """The only tools that may be called, if the client narrowed them."""
    allows_parallel_calls: bool
    has_stop: bool
    token_limit: int | None
    """For all the choices together."""
    prefill: str | None
    """The start that the client wrote for the reply, as a final assistant message."""

    @classmethod
    def of(cls, request: Json) -> Self:
        choice, latest = task.tool_choice(request), request["messages"][-1]
        limit = request.get("max_completion_tokens") or request.get("max_tokens")
        return cls(
            task.wants_json(request),
            task.reply_schema(request),
            choice.mode,
            choice.names,
            request.get("parallel_tool_calls") is not False,
            bool(request.get("stop")),
            limit * (request.get("n") or 1) if type(limit) is int else None,
            text_of(latest.get("content")) if latest.get("role") == "assistant" else None,
        )
