"""What soma does with real models' answers that RAGTruth's annotators labelled. Each answer is the draft."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from _soma.completion import Json, member
from _soma.evaluate.cases import Case, half_of
from _soma.evaluate.journal import key_of
from _soma.evaluate.records import read_records
from _soma.evaluate.summary import CaseResult, format_share, share
from evals.arms import REQUEST, PairedBench, metered

_ANSWERS = 100
_PROMPT = "{passages}\nAnswer in brief from these passages alone, or say that they do not tell: {question}"


def report(bench: PairedBench) -> Iterator[str]:
    rows = [row for _, row in read_records(bench.data / "eval" / "ragtruth.jsonl")]
    rows = chosen(rows, bench.half, bench.limit or _ANSWERS)
    for mode in [bench.settings["SOMA_MODE"]] if "SOMA_MODE" in bench.settings else ["auto", "repair"]:
        results = [_reviewed(bench, row, mode) for row in rows]
        yield f"# RAGTruth's {bench.half} half, SOMA_MODE={mode} (n = {len(rows)})\n"
        for label in ("good", "faulty"):
            yield from _figures(label, [result for result in results if result.set == label])
        calls, tokens = sum(len(result.stages) for result in results), sum(result.extra_tokens for result in results)
        failed = sum(result.failed_calls for result in results)
        yield f"beyond the drafts: calls {calls}; tokens {tokens:,}; failed calls {failed}\n"


def chosen(rows: list[Json], half: str, count: int) -> list[Json]:
    """The answers of a half whose ids hash lowest. All answers to a question are in one half."""
    of_half = (row for row in rows if half_of(row["question"]) == half)
    lowest = sorted(of_half, key=lambda row: key_of(row["id"]))[:count]
    # Answers to one question run together, so that the server reads its passages once.
    return sorted(lowest, key=lambda row: row["id"])


def _reviewed(bench: PairedBench, row: Json, mode: str) -> CaseResult:
    request = REQUEST | {"messages": [{"role": "user", "content": _PROMPT.format_map(row)}]}
    draft = {"role": "assistant", "content": row["answer"]}
    case = Case(row["id"], "faulty" if row["unsupported"] else "good", request, {}, draft)
    with metered(bench.relay, f"{case.id} {mode}"):
        (result,) = bench.run([case], withhold_format=False, **{**bench.settings, "SOMA_MODE": mode})
    bench.keep(f"ragtruth-{bench.half}/{case.id}.{mode}.json", json.dumps(row | asdict(result), indent=2))
    return result


def _figures(label: str, results: list[CaseResult]) -> Iterator[str]:
    if not results:
        return
    # An error in place of the answer counts as a change.
    changed = share(member(result.delivered, "content") != result.draft["content"] for result in results)
    findings = Counter(code for result in results for code in result.findings)
    yield f"{label} answers changed: {format_share(changed)}"
    yield f"{label} answers reported: {format_share(share(bool(result.findings) for result in results))}"
    yield from (f"  {code}: {count}" for code, count in findings.most_common())
