"""What one of OpenAI's reasoning efforts means to a model that speaks Anthropic's protocol."""

import re

from _soma.completion import Json
from _soma.errors import invalid_request

_LEAST_BUDGET = 1024
_BUDGETS = {"minimal": _LEAST_BUDGET, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24000, "max": 24000}
# Claude takes an effort from version 4.6 on. Earlier versions, and other makers' models, take a token budget.
_TAKES_EFFORT = re.compile(r"claude-[a-z]{1,16}-(4[-.][6-9](?!\d)|[5-9]|[1-9]\d(?!\d))")
_LACKS_XHIGH = re.compile(r"claude-[a-z]{1,16}-4[-.]6(?!\d)")


def thinking_for(effort: str, model: str, max_tokens: int) -> Json:
    """The members of a request that ask this model for this effort."""
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if _TAKES_EFFORT.search(model):
        nearest = {"minimal": "low", "xhigh": "high" if _LACKS_XHIGH.search(model) else "xhigh"}
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": nearest.get(effort, effort)}}
    if max_tokens <= _LEAST_BUDGET:
        raise invalid_request("reasoning_effort", f"needs a token limit above {_LEAST_BUDGET} with this model")
    # The budget counts against the limit, so a quarter is left for the answer.
    budget = max(_LEAST_BUDGET, min(_BUDGETS[effort], max_tokens * 3 // 4))
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}
