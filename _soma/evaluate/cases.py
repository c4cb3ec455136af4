"""What a case is, and where cases come from: a file, or a set that ships with soma."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from _soma import task
from _soma.completion import Json, calls_of, is_text, member, prose_of, without
from _soma.doors.chat.door import ChatDoor
from _soma.errors import SomaError
from _soma.evaluate import instructions
from _soma.evaluate.public_sets import PUBLIC_SETS, Converter, converter
from _soma.evaluate.records import CaseError, read_records

SHIPPED = ("extraction", "agent", "declines", "quiet", "defects")
HALVES = ("tuning", "reporting")

SETS = Path(__file__).parent / "sets"
_FIELDS = ("id", "set", "group", "request", "draft", "expect", "note")


@dataclass(frozen=True)
class Case:
    id: str
    set: str
    """The row of the report that it counts in."""
    request: Json
    expect: Json
    draft: Json | None
    """An assistant message that stands in for the target's first reply."""
    group: str = ""
    """The cases of one group are in one half."""

    @property
    def is_scored(self) -> bool:
        """Whether anything says what a right reply is. If not, only what soma does with the draft is reported."""
        return bool(self.expect or task.wants_json(self.request) or self.request.get("tools"))

    @property
    def choice(self) -> Json:
        """The draft as a target would give it."""
        draft = self.draft or {}
        finish = draft.get("finish_reason") or ("tool_calls" if calls_of(draft) else "stop")
        return {"index": 0, "message": without(draft, "finish_reason"), "finish_reason": finish}

    @property
    def text(self) -> str:
        """The draft's words."""
        return prose_of(self.draft or {})

    @property
    def half(self) -> str:
        return half_of(self.group or self.id)


def half_of(name: str) -> str:
    return HALVES[hashlib.sha256(name.encode(errors="replace")).digest()[0] % 2]


def shipped(name: str) -> list[Case]:
    return read_cases(SETS / f"{name}.jsonl")


def load(sources: Iterable[str]) -> list[Case]:
    """The cases of each source: a path, a shipped set's name, or a public set as `NAME:PATH`."""
    cases = []
    for source in dict.fromkeys(sources):
        name, _, path = source.partition(":")
        if source in SHIPPED and not Path(source).is_file():
            cases += shipped(source)
        elif name in PUBLIC_SETS and path:
            cases += read_cases(Path(path).expanduser(), name)
        elif source.isalpha() and not Path(source).exists():
            sets = ", ".join([*SHIPPED, *(f"{public}:PATH" for public in PUBLIC_SETS)])
            raise CaseError(f"{source} is neither a file nor a set ({sets})")
        else:
            cases += read_cases(Path(source))
    return cases


def read_cases(path: Path, public_set: str | None = None) -> list[Case]:
    cases: dict[tuple[str, str], Case] = {}
    records = list(read_records(path))
    convert = converter(public_set, [record for _, record in records]) if public_set else None
    for place, record in records:
        try:
            for fields in _converted(convert, record) if convert else [record]:
                case = _case(fields, public_set or path.stem)
                if cases.setdefault((case.set, case.id), case) is not case:
                    raise ValueError(f"the id {case.id!r} is used twice")
        except ValueError as error:
            raise CaseError(f"{place}: {error}") from None
    if not cases:
        raise CaseError(f"{path} holds no cases")
    return list(cases.values())


def request_problem(request: Json) -> str | None:
    """Why the proxy would refuse a request, if it would."""
    try:
        ChatDoor().read(request, {})
    except SomaError as error:
        return str(error).removesuffix(".")
    return None


def _converted(convert: Converter, row: Json) -> list[Json]:
    try:
        return list(convert(row))
    except KeyError as error:
        raise ValueError(f"a row of this set needs `{error.args[0]}`") from None
    except (TypeError, AttributeError):
        raise ValueError("a field has the wrong type for a row of this set") from None


def _case(fields: Json, default_set: str) -> Case:
    _require_known(fields, _FIELDS, "a case")
    if not (is_text(fields.get("id")) or type(fields.get("id")) is int):
        raise ValueError("`id` must be a string or a whole number")
    if not is_text(name := fields.get("set", default_set)):
        raise ValueError("`set` must be a string")
    request = fields.get("request")
    if not isinstance(request, dict) or not request.get("messages") or not _each(request["messages"], _is_message):
        raise ValueError("`request` must be a chat request, with `messages` that each have a `role`")
    if problem := request_problem(request):
        raise ValueError(f"in `request`, {problem}")
    if not isinstance(group := fields.get("group", ""), str):
        raise ValueError("`group` must be a string")
    expect, draft = _expectations(fields.get("expect", {})), _draft(fields.get("draft"))
    case = Case(str(fields["id"]), name, request, expect, draft, group)
    if not (case.is_scored or case.draft):
        raise ValueError(
            "there is nothing to score: give `expect`, a `draft`, or a request with `response_format` or `tools`"
        )
    if case.expect.get("decline") and case.draft is None:
        raise ValueError("`expect.decline` labels a `draft`, and this case has none")
    return case


def _draft(draft: object) -> Json | None:
    if draft is None:
        return None
    if isinstance(draft, str):
        return {"role": "assistant", "content": draft}
    if not isinstance(draft, dict) or not draft.keys() & {"content", "tool_calls", "refusal"}:
        raise ValueError("`draft` must be the reply's text, or a message with `content` or `tool_calls`")
    if not isinstance(draft.get("content"), str | None):
        raise ValueError("`draft.content` must be a string or null")
    if not isinstance(draft.get("finish_reason"), str | None):
        raise ValueError("`draft.finish_reason` must be a string")
    if not _each(draft.get("tool_calls") or [], _is_made_call):
        raise ValueError("each of `draft.tool_calls` needs `id`, `type`, `function.name` and `.arguments` as strings")
    return {"role": "assistant", "content": None, **draft}


def _expectations(expect: object) -> Json:
    if not isinstance(expect, dict):
        raise ValueError("`expect` must be an object")
    _require_known(expect, tuple(_EXPECTATIONS), "`expect`")
    for name, value in expect.items():
        is_sound, wanted = _EXPECTATIONS[name]
        if not is_sound(value):
            raise ValueError(f"`expect.{name}` must be {wanted}")
    return expect


def _require_known(fields: Json, known: tuple[str, ...], owner: str) -> None:
    for name in fields:
        if name not in known:
            raise ValueError(f"{owner} has no field {name!r}; its fields are {', '.join(known)}")


def _each(value: object, is_sound: Callable[[Any], bool]) -> bool:
    return isinstance(value, list) and all(map(is_sound, value))


def _is_message(value: object) -> bool:
    return is_text(member(value, "role"))


def _is_phrase(value: object) -> bool:
    return is_text(value) or (bool(value) and _each(value, is_text))


def _is_made_call(value: object) -> bool:
    paths = (["id"], ["type"], ["function", "name"], ["function", "arguments"])
    return all(isinstance(member(value, *path), str) for path in paths)


def _is_call(value: object) -> bool:
    arguments = member(value, "arguments")
    has_choices = isinstance(arguments, dict) and all(isinstance(choices, list) for choices in arguments.values())
    return is_text(member(value, "name")) and has_choices


_EXPECTATIONS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "json": (lambda _: True, "a JSON value"),
    "calls": (lambda calls: _each(calls, _is_call), 'a list of {"name": ..., "arguments": {NAME: [right values]}}'),
    "includes": (lambda phrases: _each(phrases, _is_phrase), "a list of phrases, or of lists of alternatives"),
    "excludes": (lambda phrases: _each(phrases, is_text), "a list of phrases"),
    "instructions": (
        lambda rules: _each(rules, instructions.is_checkable),
        'a list of {"id": ...} objects, each a checkable IFEval instruction with its arguments',
    ),
    "decline": (lambda value: value is True, "true"),
}
