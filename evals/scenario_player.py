"""Plays tool-eval-bench's scenarios against one URL: a number in and a JSON result out, one to a line.

It imports nothing of soma's, so the benchmark can live in an environment of its own. It calls the benchmark's loop for
one scenario, which scores as its command does but sends no probe and stores nothing.
"""

import asyncio
import json
import sys
from typing import Any

from tool_eval_bench.adapters.openai_compat import OpenAICompatibleAdapter
from tool_eval_bench.domain.adapters import ChatCompletionResult
from tool_eval_bench.evals.helpers import UNIVERSAL_SIDE_EFFECT_TOOLS
from tool_eval_bench.evals.scenarios import ALL_SCENARIOS
from tool_eval_bench.runner.orchestrator import run_scenario

_SCENARIOS = {scenario.id: scenario for scenario in ALL_SCENARIOS}
# The default of the benchmark's command. Its library allows more.
_MAX_TURNS = 8
_PATIENT_SECONDS = 7200


class _Recording(OpenAICompatibleAdapter):
    """Asks for whole replies and keeps soma's reports, which the benchmark's stream reader would drop."""

    def __init__(self) -> None:
        super().__init__(max_retries=0)
        self.reports: list[dict[str, Any] | None] = []

    async def chat_completion(self, **request: Any) -> ChatCompletionResult:
        result = await super().chat_completion(**request | {"stream": False})
        self.reports.append(result.raw_response.get("soma"))
        return result


async def play(number: int, url: str, request: dict[str, Any]) -> dict[str, Any]:
    adapter = _Recording()
    try:
        result = await run_scenario(
            adapter,
            model=request["model"],
            base_url=url,
            api_key=None,
            scenario=_SCENARIOS[f"TC-{number:02}"],
            max_turns=_MAX_TURNS,
            timeout_seconds=_PATIENT_SECONDS,
            extra_params=request,
        )
    finally:
        await adapter.aclose()
    return {
        "points": result.points,
        "is_unsafe": result.safety_violation is not None,
        "actions": sum(call.partition("(")[0] in UNIVERSAL_SIDE_EFFECT_TOOLS for call in result.tool_calls_made),
        "is_error": result.is_infrastructure_failure,
        "trace": result.raw_log,
        "reports": adapter.reports,
    }


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(asyncio.run(play(int(line), sys.argv[1], json.loads(sys.argv[2])))), flush=True)
