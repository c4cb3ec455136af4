"""Anthropic's thinking settings: what a reasoning effort means to a model, and when thinking cannot be asked for."""

import re

from _soma.completion import Json, member, objects, without
from _soma.errors import invalid_request

THINKING_TYPES = ("thinking", "redacted_thinking")

_LEAST_BUDGET = 1024
_BUDGETS = {"minimal": _LEAST_BUDGET, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24000, "max": 24000}
# Claude takes an effort from version 4.6 on. Earlier versions, and other makers' models, take a token budget.
_TAKES_EFFORT = re.compile(r"claude-[a-z]{1,16}-(4[-.][6-9](?!\d)|[5-9]|[1-9]\d(?!\d))")


def thinking_for(effort: str, model: str, max_tokens: int) -> Json:
    """The request members for one of OpenAI's reasoning efforts."""
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if _TAKES_EFFORT.search(model):
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low" if effort == "minimal" else effort}}
    if max_tokens <= _LEAST_BUDGET:
        raise invalid_request("reasoning_effort", f"needs a token limit above {_LEAST_BUDGET} with this model")
    # The budget counts against the limit, so a quarter is left for the answer.
    budget = max(_LEAST_BUDGET, min(_BUDGETS[effort], max_tokens * 3 // 4))
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def without_unusable_thinking(body: Json) -> Json:
    """With a budget, a tool loop must have begun with thinking. One that another model began goes on without it."""
    if member(body, "thinking", "type") != "enabled":
        return body
    opening = _opening_of_tool_loop(objects(body.get("messages")))
    if opening is None or any(block.get("type") in THINKING_TYPES for block in objects(opening.get("content"))):
        return body
    return without(body, "thinking")


def _opening_of_tool_loop(messages: list[Json]) -> Json | None:
    """The first assistant message since the user last spoke without also returning a tool's result."""
    opening = None
    for message in reversed(messages):
        if message.get("role") == "assistant":
            opening = message
        elif message.get("role") == "user" and not _returns_results(message):
            break
    return opening


def _returns_results(message: Json) -> bool:
    return any(block.get("type") == "tool_result" for block in objects(message.get("content")))
