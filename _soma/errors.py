"""The errors that soma reports. Their text names a cause, and never holds message content, media or keys."""

from typing import Any, Self

from _soma.provider_errors import BLOCK, QUOTA, Meaning, ProviderError, Rejected, error_in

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

_OF_AN_ENDING = ("error", "finish_reason", "native_finish_reason")


class SomaError(Exception):
    """A failure with a stable `code`. With `declined`, a model or its moderator refused: nothing is tried again."""

    final = False
    """Sending the request again would be wrong, or the server that reported the failure said so."""
    server_acted = False
    """The server ran a tool before it failed, and would run it again if the request were sent again."""
    unanswered = False
    """The server took the request, and then closed the connection without a reply."""
    meaning: Meaning | None = None
    """What a server's error means, if it is one that clients act on."""
    said = ""
    """A server's own words for it. They may quote the request, so they are in `wording` and not in `str()`."""
    rejected: Rejected | None = None
    """The draft, if the server failed because it could not parse it."""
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

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets it be pickled, as by a process pool. The default would call `__init__` with too few arguments."""
        return Exception.__new__, (type(self), *self.args), vars(self)

    @property
    def wording(self) -> str:
        """What the client is told."""
        return self.said or str(self)

    def as_decline(self) -> Self:
        """A copy that is marked `declined`, for a failed reply that turned out to be a decline."""
        decline = type(self).__new__(type(self), *self.args)
        vars(decline).update(vars(self), declined=True)
        return decline

    def _take_meaning(self, reported: ProviderError, status: int) -> None:
        self.meaning, self.rejected = reported.meaning(status), reported.rejected()
        self.retry_after = self.retry_after or reported.retry_after()
        if self.meaning is None:
            return
        # A client sends the request again after any of these statuses, whatever the error says.
        if not 400 <= status < 500 or status in (408, 409, 429):
            self.status = self.meaning.status
        self.declined |= self.meaning is BLOCK
        self.final = self.meaning is QUOTA and not self.retry_after


class UpstreamError(SomaError):
    """A model server's own HTTP error."""

    def __init__(self, status: int, detail: dict[str, Any], retry_after: str | None = None) -> None:
        message = f"The model server answered HTTP {status}."
        super().__init__(f"http_{status}", message, status=status, retry_after=retry_after)
        self.detail = detail
        self.said = str(detail.get("message") or "")
        self._take_meaning(ProviderError(detail), status)

    @property
    def is_missing_route(self) -> bool:
        return self.status in (404, 405, 501) and self.detail.get("code") != "model_not_found"


class StreamError(SomaError):
    """A failure that a server reported inside a 200 reply. Its words are repeated only if clients act on its cause."""

    def __init__(self, event: dict[str, Any]) -> None:
        choices = event["choices"] if isinstance(event.get("choices"), list) else [event]
        endings = [{name: one.get(name) for name in _OF_AN_ENDING} for one in choices if isinstance(one, dict)]
        reported = ProviderError(error_in(event), *endings)
        labels = f" ({', '.join(reported.labels)})" if reported.labels else ""
        report = event.get("soma")  # the server may be another soma
        super().__init__(
            "target_stream_error",
            f"The model server reported an error in its reply{labels}.",
            status=529 if "overloaded_error" in reported.labels else None,
            declined=isinstance(report, dict) and report.get("outcome") == "declined",
        )
        self._take_meaning(reported, 200)
        if self.meaning and self.meaning.wording:
            self.said = reported.wording or self.meaning.wording
        self.server_acted = isinstance(report, dict) and "server_acted" in str(report.get("reasons"))


class ClientGoneError(Exception):
    """The client hung up. Not a `SomaError`, so that no step takes it for a failure to work round."""

    def as_error(self) -> SomaError:
        """The error that the log and the metrics record for it."""
        return SomaError("client_gone", "The client hung up.", status=499)


def invalid_request(param: str, problem: str) -> SomaError:
    return SomaError("invalid_request", f"`{param}` {problem}.", param=param)
