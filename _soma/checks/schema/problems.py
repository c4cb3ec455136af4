"""Word validation errors for the model that repairs them: a JSON path and what must change, in one short line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jsonschema import ValidationError

from _soma.wire import strict_json
from _soma.wire.paths import Path, spelled

_MAX_QUOTE_CHARS = 160
_DEMANDS = {
    "enum": "must be one of {}",
    "const": "must be {}",
    "format": "must be in the format {}",
    "pattern": "must match the pattern {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be greater than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} properties",
    "maxProperties": "must have at most {} properties",
    "uniqueItems": "must not repeat an item",
    "contains": "must contain an item that matches {}",
    "not": "must not match {}",
    "anyOf": "must match one of {}",
    "oneOf": "must match exactly one of {}",
}
# Draft 4 makes a bound strict with a flag beside it.
_STRICT_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_CLOSED = ("additionalProperties", "unevaluatedProperties", "unevaluatedItems")


class Problem(NamedTuple):
    path: Path
    """The path of the value that is wrong or missing."""
    line: str


def describe(error: ValidationError) -> Iterator[Problem]:
    """One problem for each thing that this error asks for."""
    branch = _intended_branch(error)
    for cause in branch:
        yield from describe(cause)
    if not branch:
        path = tuple(error.absolute_path)
        for key, demand in _demands(error):
            yield Problem(path if key is None else (*path, key), f"{_shorten(spelled(path))}: {demand}")


def _intended_branch(error: ValidationError) -> list[ValidationError]:
    """The errors of the one alternative of a union that the value's type and tag select, if there is just one."""
    branches = defaultdict(list)
    for cause in error.context or ():
        if cause.relative_schema_path:
            branches[cause.relative_schema_path[0]].append(cause)
    fitting = [causes for causes in branches.values() if not any(map(_is_wrong_type, causes))]
    if len(fitting) > 1:
        fitting = [causes for causes in fitting if not any(map(_is_wrong_tag, causes))]
    return fitting[0] if len(fitting) == 1 else []


def _is_wrong_type(cause: ValidationError) -> bool:
    return str(cause.validator) == "type" and not cause.relative_path


def _is_wrong_tag(cause: ValidationError) -> bool:
    return str(cause.validator) in ("const", "enum") and len(cause.relative_path) <= 1


def _demands(error: Any) -> Iterable[tuple[str | None, str]]:
    """What must change, each with the key that it is about if that is not the value itself."""
    if error.validator == "required":
        missing = (name for name in error.validator_value if name not in error.instance)
        return ((name, f"missing required property {_quote(name)}") for name in missing)
    if "propertyNames" in error.relative_schema_path and isinstance(error.instance, str):
        return [(error.instance, f"the name {_quote(error.instance)} {_demand(error)}")]
    return [(None, _demand(error))]


def _demand(error: Any) -> str:
    keyword, rule = error.validator, error.validator_value
    if keyword == "type":
        return "must be of type " + " or ".join([rule] if isinstance(rule, str) else rule)
    if keyword in _CLOSED:
        return "is not allowed"
    if keyword is None:
        return "holds a value that the schema forbids"
    if keyword in _STRICT_BOUNDS and error.schema.get(_STRICT_BOUNDS[keyword]) is True:
        keyword = _STRICT_BOUNDS[keyword]
    return _DEMANDS.get(keyword, f"must satisfy {keyword}: {{}}").format(_quote(rule))


def _quote(value: object) -> str:
    return _shorten(strict_json.readable(value))


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_QUOTE_CHARS else text[: _MAX_QUOTE_CHARS - 3] + "..."
