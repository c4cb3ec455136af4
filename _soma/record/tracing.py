"""A request's id and its W3C trace context. They reach logs and other servers, so only well-formed ones are kept."""

import random
import re
from collections.abc import Mapping

_REQUEST_ID = re.compile(r"[A-Za-z0-9_.:/+=@-]{1,128}")
_TRACEPARENT = re.compile(
    r"(?!ff)(?P<version>[0-9a-f]{2})-(?!0{32})(?P<trace>[0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
    r"(?P<more>-[!-~]{0,200})?"
)
_TRACESTATE = re.compile(r"[ -~]{1,512}")


def request_id(headers: Mapping[str, str]) -> str:
    given = headers.get("x-request-id")
    return given if given and _REQUEST_ID.fullmatch(given) else random.randbytes(8).hex()


def trace_id(headers: Mapping[str, str]) -> str | None:
    """The trace's id in a well-formed `traceparent`. Only a later version than 00 may carry more fields."""
    match = _TRACEPARENT.fullmatch(headers["traceparent"]) if "traceparent" in headers else None
    return match["trace"] if match and not (match["version"] == "00" and match["more"]) else None


def trace_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The client's trace context, to be passed on unchanged, since soma's own spans are made afterwards."""
    if not trace_id(headers):
        return {}
    has_state = _TRACESTATE.fullmatch(headers.get("tracestate", ""))
    return {name: headers[name] for name in (("traceparent", "tracestate") if has_state else ("traceparent",))}
