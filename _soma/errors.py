"""The errors that soma reports. Their text names a cause, and never holds message content, media or keys."""

import re
from typing import Any, Self

STATUS_BY_CODE = {
    "invalid_request": 400,
    "unauthorized": 401,
    "forbidden_origin": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_too_large": 413,
    "internal_error": 500,
    "target_unreachable": 502,
    "invalid_target_stream": 502,
    "target_stream_error": 502,
    "invalid_target_response": 502,
    "unrepairable_reply": 502,
    "overloaded": 503,
    "target_timeout": 504,
    "proxy_loop": 508,
}

_IDENTIFIER = re.compile(r"[A-Za-z_.:-]{1,64}|[A-Za-z_]{0,32}[0-9]{1,6}")  # never the shape of a key
_MODERATION = re.compile(
    r"content.?(filter|policy|block)|moderation|safety|guardrail|policy.?violation|prohibited|responsible.?ai"
    r"|data.?inspection|invalid.?prompt|refusal|sensitive|(cyber|bio|usage).?policy",
    re.IGNORECASE,
)
# Some filters show only in the wording. This is narrower than the pattern for codes: a message may quote the request.
_BLOCKED = re.compile(r"blocked by (the |our )?(content|safety) (filter|policy|moderation)", re.IGNORECASE)
_UNPARSED_LABELS = ("tool_use_failed", "malformed_function_call")
_UNPARSED_WORDING = re.compile(r"error parsing tool call(?:: raw='(?P<quoted>.*)')?", re.IGNORECASE | re.DOTALL)


class SomaError(Exception):
    """A failure with a stable `code`. With `declined`, a model or its moderator refused: nothing is tried again."""

    final = False
    """Sending the request again would be wrong, or the server that reported the failure said so."""
    server_acted = False
    """The server ran a tool before it failed, and would run it again if the request were sent again."""
    unparsed: str | None = None
    """Where the server failed because it could not parse its model's call: what it quoted of that, if anything."""
    report: dict[str, Any] | None = None
    """What was done and what it cost, on an error that an `Engine` raised."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int | None = None,
        param: str | None = None,
        retry_after: str | None = None,
        declined: bool = False,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.status = status or STATUS_BY_CODE.get(code, 502)
        self.param = param
        self.retry_after = retry_after
        self.declined = declined

    @property
    def wording(self) -> str:
        """What the client is told."""
        return str(self)

    def as_decline(self) -> Self:
        """This failure, of a reply that turned out to be a decline."""
        decline = type(self).__new__(type(self), *self.args)
        vars(decline).update(vars(self), declined=True)
        return decline


class UpstreamError(SomaError):
    """A model server's own HTTP error. Its words may quote the request, so they are in `wording` and not in `str()`."""

    def __init__(self, status: int, detail: dict[str, Any], retry_after: str | None = None) -> None:
        message = f"The model server answered HTTP {status}."
        super().__init__(f"http_{status}", message, status=status, retry_after=retry_after, declined=_moderated(detail))
        self.detail = detail
        self.unparsed = _unparsed_call(detail)

    @property
    def wording(self) -> str:
        return str(self.detail.get("message") or self)

    @property
    def is_missing_route(self) -> bool:
        return self.status in (404, 405, 501) and self.detail.get("code") != "model_not_found"


class ClientGoneError(Exception):
    """The client hung up. Not a `SomaError`, so that no step takes it for a failure to work round."""

    def as_error(self) -> SomaError:
        """For the log and the metrics; nobody is left to answer."""
        return SomaError("client_gone", "The client hung up.", status=499)


def invalid_request(param: str, problem: str) -> SomaError:
    return SomaError("invalid_request", f"`{param}` {problem}.", param=param)


def stream_error(event: dict[str, Any]) -> SomaError:
    """The error for a failure that a server reported inside a 200 reply; only its type and code are repeated."""
    detail = error_in(event)
    labels = _labels(detail)
    report = event.get("soma")  # the server may be another soma
    error = SomaError(
        "target_stream_error",
        "The model server reported an error in its reply" + (f" ({', '.join(labels)})." if labels else "."),
        status=529 if "overloaded_error" in labels else None,
        declined=_moderated(detail) or (isinstance(report, dict) and report.get("outcome") == "declined"),
    )
    error.unparsed = _unparsed_call(detail)
    return error


def error_in(holder: dict[str, Any]) -> dict[str, Any]:
    """Servers put an error's members under `error`, or beside an `error` that is only text."""
    error = holder.get("error")
    return error if error and isinstance(error, dict) else holder


def _moderated(detail: dict[str, Any]) -> bool:
    """Whether a provider's error object says that moderation stopped the request."""
    metadata = detail.get("metadata")
    if isinstance(metadata, dict) and "flagged_input" in metadata:
        return True
    if _BLOCKED.search(str(detail.get("message") or detail.get("error"))):
        return True
    holders = (detail, detail.get("innererror"), metadata, {"code": detail.get("error")})
    return any(_MODERATION.search(label) for holder in holders for label in _labels(holder))


def _unparsed_call(detail: dict[str, Any]) -> str | None:
    if any(label.lower() in _UNPARSED_LABELS for label in _labels(detail)):
        return str(detail.get("failed_generation") or "")
    wording = _UNPARSED_WORDING.match(str(detail.get("message") or detail.get("error")))
    return wording and (wording["quoted"] or "")


def _labels(detail: object) -> list[str]:
    if not isinstance(detail, dict):
        return []
    values = (detail.get(key) for key in ("type", "code", "status", "error_type"))
    return [str(value) for value in values if isinstance(value, str | int) and _IDENTIFIER.fullmatch(str(value))]
