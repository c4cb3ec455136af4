"""jsonschema's validators, made safe for a stranger's schema.

Every keyword watches the deadline and honours OpenAPI's `nullable`. Those that would run `re`, take quadratic time or
divide floats are replaced. A nested `$schema` selects one of these classes, never a stock one.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import jsonschema
from jsonschema import ValidationError
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, lookup_recursive_ref

from _soma.checks.schema.formats import fits_format
from _soma.checks.schema.limits import Unusable, allowance, check_stack, check_time, matches
from _soma.checks.schema.quick import acceptor

# jsonschema builds its validator classes at run time, and gives their resolver no public name.
Validator = Any
Schema = dict[str, Any]
Errors = Iterator[ValidationError]
Keyword = Callable[[Validator, Any, Any, Schema], Iterable[ValidationError] | None]

DRAFTS = {
    "2020-12": jsonschema.Draft202012Validator,
    "2019-09": jsonschema.Draft201909Validator,
    "draft-07": jsonschema.Draft7Validator,
    "draft-06": jsonschema.Draft6Validator,
    "draft-04": jsonschema.Draft4Validator,
}
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")

_MANY_ITEMS = 20
_FALLIBLE = frozenset({*REFERENCES, "pattern", "patternProperties", "additionalProperties"})
_INVERTING = frozenset({"not", "oneOf", "if", "contains", "unevaluatedProperties", "unevaluatedItems"})


def declared_draft(schema: object) -> str | None:
    uri = schema.get("$schema") if isinstance(schema, dict) else None
    if not isinstance(uri, str):
        return None
    return next((draft for draft in DRAFTS if draft in uri), None)


@functools.cache
def validator_class(draft: str) -> Validator:
    stock = DRAFTS[draft]
    checks: dict[str, Any] = stock.VALIDATORS | _REPLACED
    checks["items"] = functools.partial(_items, checks["items"])
    keywords = {name: _guarded(name, checks[name]) for name in stock.VALIDATORS}
    guarded = jsonschema.validators.extend(stock, keywords)  # type: ignore[no-untyped-call]
    guarded.evolve = _evolve
    return guarded


def _evolve(validator: Validator, schema: Any, _resolver: Any = None) -> Validator:
    check_time()
    draft = declared_draft(schema)
    kind = validator_class(draft) if draft else type(validator)
    return kind(schema, registry=validator._registry, _resolver=_resolver or validator._resolver)


def _guarded(name: str, check: Keyword) -> Keyword:
    def guarded(validator: Validator, rule: Any, value: Any, schema: Schema) -> Iterable[ValidationError] | None:
        check_time()
        if name in REFERENCES:
            check_stack()
        if value is None and _is_nullable(schema, name):
            return None
        if name in _FALLIBLE or name in _INVERTING:
            return _unless_skipped(name, functools.partial(check, validator, rule, value, schema))
        return check(validator, rule, value, schema)

    return guarded


def _unless_skipped(name: str, check: Callable[[], Iterable[ValidationError] | None]) -> Errors:
    """Yields a keyword's errors, or none if it cannot be applied.

    A keyword such as `not`, which could turn a skipped part into a failure, passes too if any part was skipped.
    """
    spent = allowance.get()
    before = spent.skips
    try:
        errors = check() or ()
        if name in _INVERTING:
            errors = list(errors)
        if spent.skips == before:
            yield from errors
    except (Unresolvable, Unusable):
        spent.skips += 1


def _is_nullable(schema: Schema, keyword: str) -> bool:
    """Whether null passes a keyword. An optional choice often has "null" among its types and not in its `enum`."""
    kinds = schema.get("type")
    return schema.get("nullable") is True or (keyword == "enum" and isinstance(kinds, list) and "null" in kinds)


def _pattern(validator: Validator, pattern: str, value: Any, schema: Schema) -> Errors:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError("no match")


def _items(stock: Keyword, validator: Validator, rule: Any, value: Any, schema: Schema) -> Errors:
    if (
        not (isinstance(value, list) and len(value) >= _MANY_ITEMS and isinstance(rule, dict))
        or "prefixItems" in schema
    ):
        yield from stock(validator, rule, value, schema) or ()
        return
    accepts = acceptor(rule, functools.partial(_in_same_document, validator))
    for position, item in enumerate(value):
        check_time()
        if not accepts(item):
            yield from validator.descend(item, rule, path=position)


def _in_same_document(validator: Validator, reference: str) -> Any:
    """What a pointer leads to, unless that has another base for its own references."""
    with suppress(Unresolvable):
        found = validator._resolver.lookup(reference)
        if reference.startswith("#/") and found.resolver._base_uri == validator._resolver._base_uri:
            return found.contents
    return None


def _format(validator: Validator, name: object, value: Any, schema: Schema) -> Errors:
    if isinstance(value, str) and not fits_format(value, name):
        yield ValidationError("not in the format")


def _pattern_properties(validator: Validator, rules: Schema, value: Any, schema: Schema) -> Errors:
    if isinstance(value, dict):
        for pattern, rule in rules.items():
            for key in value:
                if matches(pattern, key):
                    yield from validator.descend(value[key], rule, path=key)


def _additional_properties(validator: Validator, rule: Any, value: Any, schema: Schema) -> Errors:
    if isinstance(value, dict):
        yield from _check_rest(validator, rule, value, (key for key in value if not _is_declared(key, schema)))


def _unevaluated_properties(validator: Validator, rule: Any, value: Any, schema: Schema) -> Errors:
    if not isinstance(value, dict):
        return
    rest = list(value)
    for _, part in _applied_in_place(validator, value):
        if "additionalProperties" in part or (part is not schema and "unevaluatedProperties" in part):
            return
        rest = [key for key in rest if not _is_declared(key, part)]
    yield from _check_rest(validator, rule, value, rest)


def _unevaluated_items(validator: Validator, rule: Any, value: Any, schema: Schema) -> Errors:
    if not isinstance(value, list):
        return
    rest = list(range(len(value)))
    for owner, part in _applied_in_place(validator, value):
        is_tuple = isinstance(part.get("items"), list)
        if ("additionalItems" if is_tuple else "items") in part or (part is not schema and "unevaluatedItems" in part):
            return
        leading = len(part["items"] if is_tuple else part.get("prefixItems", ()))
        contains = _enter(owner, part.get("contains", False))
        rest = [at for at in rest if at >= leading and not ("contains" in part and contains.is_valid(value[at]))]
    yield from _check_rest(validator, rule, value, rest)


def _is_declared(key: str, schema: Schema) -> bool:
    return key in schema.get("properties", ()) or any(
        matches(each, key) for each in schema.get("patternProperties", ())
    )


def _check_rest(validator: Validator, rule: Any, value: Any, places: Iterable[str | int]) -> Errors:
    for place in places:
        check_time()
        if rule is False:
            yield ValidationError("not allowed", path=[place])
        else:
            yield from validator.descend(value[place], rule, path=place)


def _applied_in_place(validator: Validator, value: Any) -> Iterator[tuple[Validator, Schema]]:
    """The validator's schema, and every subschema that describes this same value along with it."""
    schema = validator.schema
    if not isinstance(schema, dict):
        return
    check_stack()
    yield validator, schema
    parts = list(schema.get("allOf", ()))
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    parts += [option for option in options if _enter(validator, option).is_valid(value)]
    if isinstance(value, dict):
        parts += [part for key, part in schema.get("dependentSchemas", {}).items() if key in value]
    if "if" in schema:
        holds = _enter(validator, schema["if"]).is_valid(value)
        parts += [schema["if"], schema.get("then", True)] if holds else [schema.get("else", True)]
    for part in parts:
        yield from _applied_in_place(_enter(validator, part), value)
    for name in REFERENCES:
        if name in schema:
            resolver = validator._resolver
            target = lookup_recursive_ref(resolver) if name == "$recursiveRef" else resolver.lookup(schema[name])
            yield from _applied_in_place(_evolve(validator, target.contents, target.resolver), value)


def _enter(validator: Validator, part: Any) -> Validator:
    """A validator for a subschema, whose own `$id` is the base of its references."""
    return _evolve(validator, part, validator._resolver.in_subresource(DRAFT202012.create_resource(part)))


def _unique_items(validator: Validator, wanted: bool, value: Any, schema: Schema) -> Errors:
    if wanted and isinstance(value, list) and len({_identity(item) for item in value}) < len(value):
        yield ValidationError("repeats an item")


def _identity(value: Any) -> object:
    """A hashable form that is equal when JSON Schema says so: 1 is 1.0 but not true.

    Numbers become bytes, whose hashes a client cannot make collide.
    """
    if isinstance(value, dict):
        check_time()
        return frozenset((key, _identity(item)) for key, item in value.items())
    if isinstance(value, list):
        check_time()
        return tuple(_identity(item) for item in value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else repr(value).encode()


def _multiple_of(validator: Validator, step: float, value: Any, schema: Schema) -> Errors:
    # By their decimal digits: in binary, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("not a multiple")


_REPLACED: dict[str, Keyword] = {
    "format": _format,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unevaluated_properties,
    "unevaluatedItems": _unevaluated_items,
    "uniqueItems": _unique_items,
    "multipleOf": _multiple_of,
}
