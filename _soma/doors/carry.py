"""Carries a turn's signatures through a protocol that has no place for them, inside a token that clients echo.

The token is `soma.v1.` and then base64 of JSON. It is opaque but not secret: it holds what the chat door delivers in
the clear, and digests of the issuer and the prefix, so that any process knows where it may go. It comes back from a
client, so only the members that were packed are taken from it, and a token that soma cannot read is ignored.
"""

import base64

from _soma.completion import REASONING_FIELDS, SEALED_FIELDS, Json, Notes, calls_of, member, reasoning_field
from _soma.thinking import ISSUER
from _soma.wire import strict_json

PREFIX = "soma.v1."

_USUAL_FIELD = "reasoning_content"


def pack(message: Json, notes: Notes) -> str:
    """Makes the token for a message: its signatures, their issuer, and the name of its reasoning field."""
    packed: Json = {name: message[name] for name in SEALED_FIELDS if message.get(name)}
    if calls := {call["id"]: call["extra_content"] for call in calls_of(message) if call.get("extra_content")}:
        packed["calls"] = calls
    if packed and notes.issuer:
        packed["extra_content"] = {**_object(packed.get("extra_content")), ISSUER: notes.issuer}
    if (field := None if notes.reasoned_in_content else reasoning_field(message)) != _USUAL_FIELD:
        packed["field"] = field
    return PREFIX + base64.urlsafe_b64encode(strict_json.dumps(packed)).decode()


def rejoin(message: Json, reasoning: str, token: object) -> Json:
    """Puts back into an assistant message what its token carried, and its reasoning under the original name."""
    packed = _unpack(token)
    joined = message | {name: packed[name] for name, kind in SEALED_FIELDS.items() if type(packed.get(name)) is kind}
    field = packed.get("field", _USUAL_FIELD)
    if reasoning and field in REASONING_FIELDS:
        joined[field] = reasoning
    if "calls" in packed and (calls := calls_of(message)):
        joined["tool_calls"] = [_with_extra(call, member(packed, "calls", call["id"])) for call in calls]
    return joined


def holds_anything(token: object) -> bool:
    return bool(_unpack(token))


def _with_extra(call: Json, extra: object) -> Json:
    return {**call, "extra_content": extra} if isinstance(extra, dict) else call


def _unpack(token: object) -> Json:
    if not isinstance(token, str) or not token.startswith(PREFIX):
        return {}
    try:
        return _object(strict_json.loads(base64.urlsafe_b64decode(token.removeprefix(PREFIX))))
    except ValueError:
        return {}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
