"""The Messages door: Anthropic's requests, messages, events and error envelope."""

from collections.abc import Iterator

from _soma.completion import Ask, Json, calls_of, member
from _soma.doors.base import Door, Progress
from _soma.doors.messages.output import message_of, message_so_far, partial_input
from _soma.doors.messages.request import read_request
from _soma.doors.messages.stream import MessageWriter
from _soma.doors.outcome import error_members
from _soma.errors import SomaError
from _soma.provider_errors import OVERFLOW, QUOTA
from _soma.report import Report, Result
from _soma.wire import sse
from _soma.wire.fields import Fields

_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_KNOWN_TYPES = (*_ERROR_TYPES.values(), "invalid_request_error", "api_error")
# Claude Code compacts a conversation when it reads these words.
_OVERFLOW_WORDS = "prompt is too long"


class MessagesDoor(Door):
    protocol = "anthropic"

    def __init__(self) -> None:
        self._request: Json = {}
        self._writer = MessageWriter()

    def read(self, body: Json, headers: dict[str, str]) -> Ask:
        ask = read_request(body, headers)
        if Fields(body).need("max_tokens", int) < 0:
            raise Fields(body).invalid("max_tokens", "may not be negative")
        self._request = body
        return ask

    def live(self, progress: Progress, chunk_chars: int) -> Iterator[bytes]:
        def message() -> Json:
            return message_so_far(*progress.sketch(), self._request)

        if not self._writer.is_live:
            yield from map(_encoded, self._writer.start(message()))
        yield from map(_encoded, self._writer.live(progress, lambda: message()["content"], chunk_chars))

    def answer(self, result: Result) -> Json:
        for call in calls_of(result.completion["choices"][0]["message"]):
            arguments = member(call, "function", "arguments") or ""
            if not arguments or partial_input(arguments) is not None:
                self._writer.arguments[call["id"]] = arguments.lstrip()
        message = message_of(result.completion, result.notes, self._request)
        return {**message, "content": self._writer.fitted(message["content"]), "soma": result.report.to_json()}

    def events(self, answer: Json, chunk_chars: int) -> Iterator[bytes]:
        return map(_encoded, self._writer.finish(answer, chunk_chars))

    def keep_alive(self) -> bytes:
        return sse.encode({"type": "ping"}, "ping")

    def error(self, error: SomaError, report: Report) -> Json:
        detail = error_members(error)
        if detail.get("type") not in _KNOWN_TYPES or (error.meaning and detail["type"] == "api_error"):
            detail["type"] = _error_type(error)
        if error.meaning is OVERFLOW and _OVERFLOW_WORDS not in error.wording:
            detail["message"] = f"{_OVERFLOW_WORDS}: {error.wording}"
        return {"type": "error", "error": detail, **report.account()}

    def error_event(self, error: SomaError, report: Report) -> bytes:
        return sse.encode(self.error(error, report), "error")


def _encoded(event: Json) -> bytes:
    return sse.encode(event, event["type"])


def _error_type(error: SomaError) -> str:
    if error.code == "overloaded":
        return "overloaded_error"
    if error.meaning is QUOTA:
        return "billing_error"
    return _ERROR_TYPES.get(error.status) or ("invalid_request_error" if error.status < 500 else "api_error")
