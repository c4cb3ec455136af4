"""Scores the mends and checks on labelled agent turns. No model is called.

The file holds JSON Lines, plain or gzipped. A line `{"def": KEY, "value": V}` stores a conversation or a tool list
once. Any other is a turn, whose request has `"messages": [KEY, N]` and perhaps `"tools": KEY`.
"""

import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from _soma.checks.catalogue import CHECKS
from _soma.completion import Json
from _soma.engine.library import examine
from _soma.errors import SomaError
from _soma.evaluate.cases import half_of
from _soma.evaluate.records import CaseError
from _soma.evaluate.summary import format_share, share
from _soma.wire import strict_json

T = TypeVar("T")

_NOTES = {check.code for check in CHECKS if check.remedy == "report"}
_PREFIX = "agents:"
_FILES = ("turns.jsonl.gz", "turns.jsonl")
_TITLES = {
    "defective": "defective turns that were flagged or mended",
    "by_kind": "the same, by kind of defect",
    "by_source": "the same, by source",
    "good": "good turns that were flagged or mended",
    "precision": "of the turns with each finding or mend, those that are defective",
}


@dataclass(frozen=True)
class ScoredTurn:
    id: str
    source: str
    is_defective: bool
    defects: list[str]
    flags: list[str]


def file_of(source: str) -> Path | None:
    """The file that a source names, if it is one of turns: `agents:PATH`, or the usual file or its folder."""
    path = Path(source.removeprefix(_PREFIX)).expanduser()
    inside = next((path / name for name in _FILES if (path / name).is_file()), None)
    return inside or (path if source.startswith(_PREFIX) or path.name == _FILES[0] else None)


def score_turns(path: Path, half: str | None = None) -> Iterator[ScoredTurn]:
    return read_turns(path, _scored, half)


def read_turns(path: Path, read: Callable[[Json], T], half: str | None = None) -> Iterator[T]:
    """Each labelled turn, with its request filled in. Halves are split by conversation, whose turns are alike."""
    stored: Json = {}
    for number, line in enumerate(_lines(path), 1):
        try:
            row: Json = strict_json.loads(line) if line.strip() else {"label": None}
            if "def" in row:
                stored[row["def"]] = row["value"]
            elif row["label"] in ("ok", "defect") and half in (None, half_of(row["request"]["messages"][0])):
                yield read(_filled(row, stored))
        except KeyError as error:
            raise CaseError(f"{path}, line {number}: {error.args[0]!r} is missing, or not defined yet") from None
        except (ValueError, TypeError, AttributeError, SomaError) as error:
            raise CaseError(f"{path}, line {number}: not a turn ({error})") from None


def summarise_turns(turns: list[ScoredTurn]) -> Json:
    bad = [turn for turn in turns if turn.is_defective]

    def flagged(among: Iterable[ScoredTurn]) -> Json | None:
        return share(bool(turn.flags) for turn in among)

    kinds, sources = sorted({kind for turn in bad for kind in turn.defects}), sorted({turn.source for turn in bad})
    flags = sorted({flag for turn in turns for flag in turn.flags})
    return {
        "defective": {"all": flagged(bad)},
        "by_kind": {kind: flagged(turn for turn in bad if kind in turn.defects) for kind in kinds},
        "by_source": {source: flagged(turn for turn in bad if turn.source == source) for source in sources},
        "good": {"all": flagged(turn for turn in turns if not turn.is_defective)},
        "precision": {flag: share(turn.is_defective for turn in turns if flag in turn.flags) for flag in flags},
    }


def turns_table(summary: Json) -> str:
    blocks = [
        "\n".join([title, *(f"  {name:<26}{format_share(figure)}" for name, figure in summary[key].items() if figure)])
        for key, title in _TITLES.items()
    ]
    return "\n\n".join([*blocks, "In brackets: 95% confidence intervals."])


def _lines(path: Path) -> list[bytes]:
    try:
        return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).splitlines()
    except (OSError, EOFError, zlib.error) as error:
        raise CaseError(f"{path} cannot be read: {error}") from None


def _filled(row: Json, stored: Json) -> Json:
    conversation, length = row["request"]["messages"]
    request = {**row["request"], "messages": stored[conversation][:length]}
    if isinstance(request.get("tools"), str):
        request["tools"] = stored[request["tools"]]
    return {**row, "request": request}


def _scored(row: Json) -> ScoredTurn:
    found = examine(row["request"], {"choices": [{"message": row["draft"]}]})
    flags = found.mends + [code for code in found.findings if code not in _NOTES]
    is_defective = row["label"] == "defect"
    return ScoredTurn(row["id"], row["source"], is_defective, row.get("defects", []), flags)
