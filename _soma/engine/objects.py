"""Turns a library caller's request or completion into JSON. The openai SDK and pydantic are never imported."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from _soma.completion import Json
from _soma.errors import invalid_request


class Model(Protocol):
    """A pydantic object, which each of the SDK's is."""

    def model_dump(self) -> Json: ...


JsonLike = Mapping[str, Any] | Model

# What the SDK's `parse` adds is no part of the protocol, and would be out of date after a repair.
_IN_A_CALL = {"function": {"parsed_arguments": True}}
_IN_A_MESSAGE = {"parsed": True, "tool_calls": {"__all__": _IN_A_CALL}}
_PARSED = {**_IN_A_CALL, **_IN_A_MESSAGE, "choices": {"__all__": {"message": _IN_A_MESSAGE}}}
_LEFT_OUT = ("NotGiven", "Omit")


def encoded(name: str, value: JsonLike) -> bytes:
    """The value as JSON. Raises `invalid_request`, under this name, unless it stands for a JSON object."""
    if not (isinstance(value, Mapping) or _is_model(value)):
        raise invalid_request(name, "must be a dict or an object of the openai SDK")
    members = {key: item for key, item in _plain(value).items() if type(item).__name__ not in _LEFT_OUT}
    if isinstance(reply_class := members.get("response_format"), type):
        members["response_format"] = _format_of(reply_class)
    try:
        return json.dumps(members, default=_plain, allow_nan=False, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError):
        raise invalid_request(name, "must hold only JSON values and objects of the openai SDK") from None


def _is_model(value: object) -> bool:
    return hasattr(value, "model_dump") and not isinstance(value, type)


def _plain(value: Any) -> Any:
    if _is_model(value):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=_PARSED, warnings=False)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError


def _format_of(reply_class: Any) -> Json:
    """The `response_format` for a pydantic class. It is not `strict`, which would require fields with defaults."""
    try:
        schema = reply_class.model_json_schema()
    except Exception:  # a plain class, or a field that has no JSON form
        raise invalid_request("response_format", "must be a dict or a pydantic class with a JSON schema") from None
    name = re.sub(r"[^A-Za-z0-9_-]", "_", reply_class.__name__)[:64]
    return {"type": "json_schema", "json_schema": {"name": name, "schema": schema}}
