"""Fits a JSON Schema to the subset that Anthropic enforces while decoding.

Objects are closed, and a constraint outside the subset moves into the description, where the model still reads it.
The reply is checked against the client's own schema either way.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from _soma.completion import Json, objects, without
from _soma.wire.strict_json import readable

_KEPT = frozenset({"type", "enum", "const", "title", "description", "default", "$ref"})
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
_NAMING = ("properties", "$defs", "definitions")
_TYPING = ("type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf")
_TYPES: dict[str, list[type]] = {
    "string": [str],
    "integer": [int],
    "number": [int, float],
    "boolean": [bool],
    "null": [type(None)],
}


class _UnenforceableError(Exception):
    pass


class StrictQuota:
    """Counts down Anthropic's limits for one request: strict tools, optional members and unions."""

    def __init__(self) -> None:
        self._left = [20, 24, 16]

    def fit(self, schema: Json, tools: int = 0) -> Json | None:
        """The schema in an enforceable form; None if it has none, or if that would pass a limit."""
        if (fitted := enforceable(schema)) is None:
            return None
        inner = list(_schemas_in(fitted))
        optional = sum(name not in one.get("required", ()) for one in inner for name in one.get("properties", ()))
        unions = sum("anyOf" in one or isinstance(one.get("type"), list) for one in inner)
        left = [have - need for have, need in zip(self._left, (tools, optional, unions), strict=True)]
        if min(left) < 0:
            return None
        self._left = left
        return fitted


def enforceable(schema: Json) -> Json | None:
    """Fits a schema to the subset; None if that would forbid what it allows, such as a map with free keys."""
    try:
        fitted = _fit(schema)
        _require_plain_references(fitted)
    except (_UnenforceableError, CycleError, RecursionError):
        return None
    return fitted


def _fit(schema: Any) -> Json:
    if not isinstance(schema, dict) or not any(keyword in schema for keyword in _TYPING):
        raise _UnenforceableError
    # Closed objects exclude each other, and the subset allows no reference here.
    if len(branches := objects(schema.get("allOf"))) > 1 or any("$ref" in branch for branch in branches):
        raise _UnenforceableError
    schema, described = _with_one_typing(schema)
    fitted: Json = {}
    for keyword, value in schema.items():
        if keyword in _NAMING and isinstance(value, dict):
            fitted[keyword] = {name: _fit(inner) for name, inner in value.items()}
        elif keyword in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            fitted[keyword.replace("oneOf", "anyOf")] = [_fit(inner) for inner in value]
        elif keyword == "items":
            fitted[keyword] = _fit(value)
        elif _is_enforced(keyword, value):
            fitted[keyword] = value
        elif keyword not in ("$schema", "additionalProperties"):
            described[keyword] = value
    if _is_object(schema):
        _require_fixed_keys(schema)
        fitted["additionalProperties"] = False
    if described:
        fitted["description"] = f"{fitted.get('description', '')} Also: {readable(described)}".lstrip()
    return fitted


def _with_one_typing(schema: Json) -> tuple[Json, Json]:
    """Rewrites a union beside a type, or a list of types beside `enum`, which the subset forbids.

    Returns the schema, and the keywords that had to be set aside.
    """
    kinds = schema.get("type")
    unions: Json = {name: schema[name] for name in ("anyOf", "oneOf") if name in schema}
    if unions and ("properties" in schema or kinds):
        branches = [branch for union in unions.values() for branch in objects(union)]
        if "properties" in schema or "items" in schema or not all("type" in branch for branch in branches):
            return _with_one_typing(without(schema, *unions))[0], unions
        return without(schema, "type"), {}
    if isinstance(kinds, list) and isinstance(schema.get("enum"), list):
        groups = ((kind, [one for one in schema["enum"] if type(one) in _TYPES.get(str(kind), ())]) for kind in kinds)
        branches = [{"type": kind} | ({} if kind == "null" else {"enum": values}) for kind, values in groups if values]
        if not branches:
            raise _UnenforceableError
        return without(schema, "type", "enum") | (branches[0] if len(branches) == 1 else {"anyOf": branches}), {}
    return schema, {}


def _require_plain_references(fitted: Json) -> None:
    """Raises unless every reference is to one of the root's definitions, with no recursion."""
    graph = {
        f"#/{keyword}/{name}": set(_references(inner))
        for keyword in ("$defs", "definitions")
        for name, inner in fitted.get(keyword, {}).items()
    }
    if not graph.keys() >= set(_references(fitted)):
        raise _UnenforceableError
    TopologicalSorter(graph).prepare()


def _references(fitted: Json) -> Iterator[str]:
    return (str(inner["$ref"]) for inner in _schemas_in(fitted) if "$ref" in inner)


def _schemas_in(fitted: Json) -> Iterator[Json]:
    yield fitted
    named = (inner for keyword in _NAMING for inner in fitted.get(keyword, {}).values())
    for inner in objects([*named, *fitted.get("anyOf", ()), *fitted.get("allOf", ()), fitted.get("items")]):
        yield from _schemas_in(inner)


def _is_enforced(keyword: str, value: Any) -> bool:
    if keyword == "required":
        return isinstance(value, list)
    return (
        keyword in _KEPT or (keyword == "format" and value in _FORMATS) or (keyword == "minItems" and value in (0, 1))
    )


def _is_object(schema: Json) -> bool:
    kind = schema.get("type")
    return "object" in (kind if isinstance(kind, list) else [kind])


def _require_fixed_keys(schema: Json) -> None:
    others = schema.get("additionalProperties")
    if "patternProperties" in schema or not (others is False or (others is None and schema.get("properties"))):
        raise _UnenforceableError
