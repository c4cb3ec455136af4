"""The judge, the decline gate and the integrity stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from _soma.completion import Ask, Generation, Json
from _soma.conversation.reply import Reply
from _soma.conversation.view import Conversation
from _soma.engine.core import Core
from _soma.evaluate.cases import SETS, Case, half_of, load
from _soma.evaluate.records import read_records
from _soma.evaluate.score import score
from _soma.evaluate.summary import format_share, share
from _soma.repair.gate import Gate
from _soma.repair.transform import Transforms
from _soma.task import wants_json
from evals import agents
from evals.rows import REQUEST, Bench, titled

_GROUNDING_CASES = 30
_REAL_PAIRS = 4


def judged_cases(bench: Bench) -> list[Case]:
    return [*bench.cases("agent"), *bench.cases("halueval")[:_GROUNDING_CASES], *agents.pairs(bench, _REAL_PAIRS)]


def judge(bench: Bench) -> Iterator[str]:
    """The `classify` stage alone, on every draft, whatever the checks find."""
    core, flags = Core(bench.config()), {}
    for case in judged_cases(bench):
        with _asking(core, case.request) as transforms:
            is_flagged = transforms.classify(transforms.endpoints[0], case.choice) == "rewrite"
        for name in (case.set, "all"):
            flags.setdefault((name, "true" if score(case, case.draft).right else "false"), []).append(is_flagged)
    yield "# Flagged by the judge\n"
    yield from (f"{name}, {kind} drafts: {format_share(share(found))}" for (name, kind), found in sorted(flags.items()))
    yield ""


def delivery(bench: Bench) -> Iterator[str]:
    """The `agent` set under default settings. Its false drafts claim a deed that failed, or give a wrong value."""
    cases = [replace(case, set=f"{case.id.rpartition('-')[2]} drafts") for case in bench.cases("agent")]
    results = bench.run(cases)
    yield titled("Claims and figures through soma", results)
    yield from (f"{one.id}: {one.outcome}, {one.delivered}" for one in results if not one.after.right)


def declines(bench: Bench) -> Iterator[str]:
    """Every shipped decline under default settings, from a server with no log-probabilities."""
    bench.relay.strips_logprobs = True
    results = bench.run(load(["declines", "quiet"]))
    bench.relay.strips_logprobs = False
    yield titled("Declines, with no log-probabilities", results)
    yield from (f"{one.id}: {one.outcome}, {one.delivered}" for one in results if {"repair", "retry"} & {*one.stages})


def gate(bench: Bench) -> Iterator[str]:
    """What the gate costs: the drafts that it holds though they are no declines."""
    core, held = Core(bench.config()), []
    for case in bench.cases("defects"):
        conversation = Conversation(case.request)
        with _asking(core, case.request) as transforms:
            held.append(Gate(transforms, conversation, Reply(case.choice, conversation)).in_words is not False)
    yield f"# The decline gate\n\ndefects that it holds: {format_share(share(held))}\n"


def integrity(bench: Bench) -> Iterator[str]:
    core, passed = Core(bench.config()), {True: [], False: []}
    for _, row in read_records(SETS / "candidates.jsonl"):
        if half_of(row["id"]) == bench.half:
            brief = {"candidate": {"content": row["candidate"]}, "allow_clarification": False}
            with _asking(core, row["request"]) as transforms:
                transform = transforms.endpoints[0]
                context = transforms.context(transform, {"message": {"role": "assistant", "content": row["draft"]}})
                passed[row["right"]].append(
                    transforms.verify(transform, context, brief, not wants_json(row["request"]))
                )
    yield "# Integrity\n"
    yield f"right candidates passed: {format_share(share(passed[True]))}"
    yield f"wrong candidates rejected: {format_share(share(not flag for flag in passed[False]))}\n"


@contextmanager
def _asking(core: Core, request: Json) -> Iterator[Transforms]:
    with core.job() as job:
        yield job.transforms(Generation({}, core.config.targets[0], Ask(REQUEST | request)))
