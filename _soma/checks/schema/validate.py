"""Check a value against a client's JSON Schema, within a time limit and without opening any URL or file.

A good value is never called bad: a part of a schema that cannot be applied is skipped, and the verdict says so. The
declared draft is tried first, then the others from newest to oldest. Thread-safe; never raises.
"""

import json
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from referencing import Registry
from referencing.jsonschema import specification_with

from _soma.checks.schema.drafts import DRAFTS, Validator, declared_draft, validator_class
from _soma.checks.schema.limits import check_time, time_limit
from _soma.checks.schema.problems import Problem, describe
from _soma.lru import Lru
from _soma.wire.paths import Path

MAX_PROBLEMS = 5
MAX_PATHS = 500
COMPILE_SECONDS = 5.0
"""The time allowed for compiling a schema. It is spent once, and not out of a draft's own allowance."""

_CACHED_CHARS = 16 * 1024 * 1024
_LEAST_CHARS = 4096
_DATA_KEYWORDS = frozenset({"const", "enum", "default", "examples", "example"})
_MAPS_OF_SCHEMAS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)


@dataclass(frozen=True)
class Verdict:
    complete: bool
    """Whether all of the schema that bears on the value was applied."""
    problems: tuple[str, ...] = ()
    """What is wrong, in words. These hold even where the verdict is not complete."""
    paths: tuple[Path, ...] = field(default=(), compare=False)
    """Every place where the value fails, also beyond the first few that `problems` words."""

    @classmethod
    def of(cls, complete: bool, found: Collection[Problem]) -> "Verdict":
        lines = list(dict.fromkeys(problem.line for problem in found))
        return cls(complete, tuple(lines[:MAX_PROBLEMS]), tuple(dict.fromkeys(problem.path for problem in found)))

    @property
    def wording(self) -> str:
        return "; ".join(self.problems)


class Schemas:
    """Checks one draft's values, which share one allowance of time."""

    def __init__(self, seconds: float) -> None:
        self.lapsed = False
        self._seconds = seconds

    def check(self, value: Any, schema: Any) -> Verdict:
        if schema is None:
            return Verdict(True)
        verdict, self._seconds = _timed_check(value, schema, self._seconds)
        self.lapsed |= not verdict.complete
        return verdict


def check_value(value: Any, schema: Any, seconds: float = 1.0) -> Verdict:
    return _timed_check(value, schema, seconds)[0]


def _timed_check(value: Any, schema: Any, seconds: float) -> tuple[Verdict, float]:
    """The verdict, and the seconds that are left."""
    found: dict[Problem, None] = {}
    try:
        if (validator := _compiled(json.dumps(schema))) is None:
            return Verdict(False), seconds
        with time_limit(seconds) as allowance:
            for problem in _problems(validator, value):
                found[problem] = None
                if len(found) == MAX_PATHS:
                    break
            return Verdict.of(not allowance.skips, found), allowance.remaining()
    except Exception as error:
        # Besides our own limits: a reference may lead to something that is no schema, and jsonschema then fails
        # with whatever error its code meets first. None of that is the value's fault.
        return Verdict.of(False, found), 0 if isinstance(error, TimeoutError) else seconds


def _problems(validator: Validator, value: Any) -> Iterator[Problem]:
    check_time()
    for error in validator.iter_errors(value):
        for problem in describe(error):
            check_time()
            yield problem


class _Compilation:
    """One schema's validator. Requests that bring it at the same time wait for the first to compile it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.is_done = False
        self.validator: Validator | None = None


_compilations: Lru[_Compilation] = Lru(_CACHED_CHARS)


def _compiled(source: str) -> Validator | None:
    compilation = _compilations.setdefault(source, _Compilation(), max(len(source), _LEAST_CHARS))
    with compilation.lock:
        if not compilation.is_done:
            compilation.is_done = True  # also if it raises, which it would do again
            with time_limit(COMPILE_SECONDS):
                compilation.validator = _validator(source)
    return compilation.validator


def _validator(source: str) -> Validator | None:
    """A validator for the first draft in which the schema is valid."""
    schema = json.loads(source)
    declared = declared_draft(schema)
    if isinstance(schema, dict):
        schema.pop("$schema", None)  # or a reference to the root would return to a draft that was passed over
    _lower_type_names(schema)
    for draft in sorted(DRAFTS, key=lambda draft: draft != declared):
        kind = validator_class(draft)
        if kind(kind.META_SCHEMA, registry=Registry()).is_valid(schema):
            root = specification_with(kind.ID_OF(kind.META_SCHEMA)).create_resource(schema)
            return kind(schema, registry=Registry().with_resource(root.id() or "", root).crawl())
    return None


def _lower_type_names(node: Any) -> None:
    """Puts a schema's type names in lower case, in place. Gemini writes OBJECT and STRING."""
    if isinstance(node, list):
        for item in node:
            _lower_type_names(item)
    elif isinstance(node, dict):
        check_time()
        for keyword, rule in node.items():
            if keyword == "type" and isinstance(rule, str):
                node[keyword] = rule.lower()
            elif keyword == "type" and isinstance(rule, list):
                node[keyword] = [name.lower() if isinstance(name, str) else name for name in rule]
            elif keyword in _MAPS_OF_SCHEMAS and isinstance(rule, dict):
                _lower_type_names(list(rule.values()))
            elif keyword not in _DATA_KEYWORDS:
                _lower_type_names(rule)
