"""Reads a file of JSON objects as people save it: one to a line, spread over lines, or in an array.

Every fault is a `CaseError` that names the file, the line and the cause.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from _soma.completion import Json
from _soma.textfile import read_text
from _soma.wire import strict_json

# A byte-order mark turns up in the middle when files are joined.
_BETWEEN = re.compile(r"[\s,\ufeff]*")


class CaseError(Exception):
    """The cases cannot be used as they are."""


def read_records(path: Path) -> Iterator[tuple[str, Json]]:
    """Each object, after its place in words ("cases.jsonl, line 3")."""
    try:
        text = read_text(path)
    except OSError as error:
        raise CaseError(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise CaseError(str(error)) from None

    position = _skip(text, 0)
    in_array = text.startswith("[", position)
    position = _skip(text, position + in_array)
    line, counted = 1, 0
    while position < len(text) and not (in_array and text[position] == "]"):
        line, counted = line + text.count("\n", counted, position), position
        record, end = _decode(path, text, position, line)
        yield f"{path}, line {line}", record
        position = _skip(text, end)
    if in_array and text[position:].strip() != "]":
        line += text.count("\n", counted, position)
        raise CaseError(f"{path}, line {line}: the array must close with ] and end the file")


def _skip(text: str, position: int) -> int:
    blank = _BETWEEN.match(text, position)
    return blank.end() if blank else position


def _decode(path: Path, text: str, start: int, line: int) -> tuple[Json, int]:
    if text[start] != "{":
        raise CaseError(f"{path}, line {line}: expected a JSON object, which begins with {{")
    try:
        end = json.JSONDecoder().raw_decode(text, start)[1]
        return strict_json.loads(text[start:end]), end
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except RecursionError:
        cause = "it is nested too deep"
    except ValueError as error:
        cause = str(error)
    raise CaseError(f"{path}, line {line}: not valid JSON ({cause})")
