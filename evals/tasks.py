"""Whole tasks: the model alone, through soma, with escalation, and behind forge's proxy."""

import os
import sys
from collections import Counter
from collections.abc import Iterator

from _soma.evaluate.runner import RunOptions
from _soma.evaluate.summary import format_share, share
from _soma.evaluate.tasks.loop import reaches_end_state, shipped_tasks
from _soma.evaluate.tasks.runner import TaskRunner, summarise_tasks, tasks_table
from _soma.settings.config import Config
from evals.relay import relaying
from evals.rows import REQUEST, Bench
from launcher.services import LOOPBACK, free_port, running


def alone(bench: Bench) -> Iterator[str]:
    yield _played(bench, "alone", bench.config(), "alone")


def through_soma(bench: Bench) -> Iterator[str]:
    for mode in ("checks", "auto", "repair"):
        yield _played(bench, f"through soma, SOMA_MODE={mode}", bench.config(SOMA_MODE=mode), "through soma")


def escalating(bench: Bench) -> Iterator[str]:
    """STRONGER_MODEL and STRONGER_URL name a second llama-server. Its answers are kept beside the target's."""
    model, url = os.environ.get("STRONGER_MODEL"), os.environ.get("STRONGER_URL")
    if not (model and url):
        yield "# Tasks with escalation\n\nnot run: set STRONGER_MODEL and STRONGER_URL\n"
        return
    with relaying(url, bench.relay.journal.with_name(f"{model.replace('/', '--')}.jsonl")) as stronger:
        runner = TaskRunner(bench.config(SOMA_ESCALATE_URL=stronger.url), RunOptions(bench.scratch, REQUEST))
        tasks = [task for task in shipped_tasks() if task.half == bench.half]
        results = [runner.run(task, arm) for arm in runner.arms for task in tasks]
    yield f"# Tasks with escalation to {model}\n\n{tasks_table(summarise_tasks(results))}\n"


def behind_forge(bench: Bench) -> Iterator[str]:
    """FORGE_PYTHON names a Python 3.12 that has forge-guardrails."""
    port = free_port()
    command = [os.environ.get("FORGE_PYTHON", sys.executable), "-m", "forge.proxy", "--port", str(port)]
    command += ["--backend-url", bench.relay.url.removesuffix("/v1"), "--backend-timeout", "7200"]
    # forge asks again after any reply in words, so without its own tool for them an agent can never stop.
    command.append("--inject-respond-tool")
    with running("forge", command, os.environ, bench.scratch / "forge.log") as forge:
        forge.wait_until_healthy(LOOPBACK, port, "/forge/health")
        yield _played(bench, "behind forge", bench.config(TARGET_URL=f"http://{LOOPBACK}:{port}/v1"), "alone")


def _played(bench: Bench, title: str, config: Config, arm: str) -> str:
    """Calls and tokens are counted at the relay, where a proxy's own show too."""
    runner, before = TaskRunner(config, RunOptions(bench.scratch, REQUEST)), Counter(bench.relay.spent)
    tasks = [task for task in shipped_tasks() if task.half == bench.half]
    results = [runner.run(task, arm) for task in tasks]
    calls, tokens = ((bench.relay.spent - before)[cost] / len(results) for cost in ("calls", "tokens"))
    finished = format_share(share(result.finished for result in results))
    reached = format_share(share(map(reaches_end_state, tasks, (result.messages for result in results))))
    failed = " ".join(result.id for result in results if not result.finished)
    return (
        f"# Tasks {title}\n\nfinished {finished}; {calls:.1f} calls and {tokens:.0f} tokens a task\n"
        f"end state right {reached}\nfailed: {failed}\n"
    )
