"""The live relay: a server's bytes go to the client as they come, no faster than it reads, and end the way they ended.

An error's body is held whole, to take keys out of it.
"""

from collections.abc import Iterator
from contextlib import suppress

from flask import Response
from waitress.channel import ClientDisconnected

from _soma.errors import ClientGoneError, SomaError, UpstreamError
from _soma.transport.client import BrokenReplyError, Reply
from _soma.transport.watch import Watch
from _soma.upstream.replies import error_object, redacted
from _soma.web.early import EarlyStart
from _soma.wire import strict_json

_ERROR_BYTES = 1 << 20
_PAUSE_SECONDS = 0.005
_OF_THE_BODY = ("content-type", "content-disposition", "content-range", "accept-ranges", "cache-control", "etag")
# A user's uploaded page must not run as soma's own, beside the inspector.
_INERT = {"Content-Security-Policy": "sandbox", "X-Content-Type-Options": "nosniff"}


class Relay:
    """Relays one reply. Call `run`, and then return `response` from the view."""

    def __init__(self, early: EarlyStart, watch: Watch) -> None:
        self.status = 200
        self.failure: SomaError | None = None
        self._early = early
        self._watch = watch
        self._headers: dict[str, str] = {}
        self._error_body = b""

    def run(self, reply: Reply, secrets: list[str], own_headers: dict[str, str]) -> None:
        self.status = reply.status
        theirs = {name.title(): reply.headers[name] for name in _OF_THE_BODY if name in reply.headers}
        usable = {name: value for name, value in theirs.items() if value.isprintable()}
        self._headers = {"X-Accel-Buffering": "no", **usable, **_INERT, **own_headers}
        if reply.status >= 400:
            body = _whole(reply)
            self.failure = UpstreamError(reply.status, error_object(body))
            self._error_body = _without_keys(body, secrets)
        else:
            self._live(reply)

    def response(self) -> Response:
        """What is left to send. Raises, for an ordinary error answer, only if the client has been sent nothing."""
        if self.status >= 400:
            return Response(self._error_body, self.status, self._headers)
        if self.failure and not self._early.started:
            raise self.failure
        return Response(self._break_off(self.failure) if self.failure else iter(()), self.status, self._headers)

    def _live(self, reply: Reply) -> None:
        if length := _length_of(reply):
            self._headers["Content-Length"] = length
        try:
            for block in reply.blocks():
                self._send(block)
        except BrokenReplyError as error:
            code = "invalid_target_stream" if self._is_stream() else "invalid_target_response"
            self.failure = SomaError(code, f"The model server's reply is invalid: {error}.")
        except ClientGoneError as error:
            self.failure = error.as_error()
        except SomaError as error:
            self.failure = error

    def _send(self, block: bytes) -> None:
        self._early.write(block, self._headers, self.status)
        while self._early.is_backed_up():
            self._watch.sleep(_PAUSE_SECONDS)

    def _is_stream(self) -> bool:
        return "event-stream" in self._headers.get("Content-Type", "")

    def _break_off(self, failure: SomaError) -> Iterator[bytes]:
        yield from ()
        # Any WSGI server drops the connection on an exception here; on this one, waitress logs no traceback.
        raise ClientDisconnected


def _whole(reply: Reply) -> bytes:
    body = bytearray()
    with suppress(BrokenReplyError):
        for block in reply.blocks():
            body += block
            if len(body) > _ERROR_BYTES:
                break
        else:
            return bytes(body)
    raise UpstreamError(reply.status, {})


def _length_of(reply: Reply) -> str:
    """The target's `Content-Length`, if that is also the length of what is relayed."""
    length = reply.headers.get("content-length", "")
    is_recoded = "transfer-encoding" in reply.headers or "content-encoding" in reply.headers
    return length if length.isdecimal() and not is_recoded else ""


def _without_keys(body: bytes, secrets: list[str]) -> bytes:
    """Redacts keys. JSON is written anew only if replacing bytes would miss an escaped key, or damage its syntax."""
    replaced: bytes = redacted({"body": body.decode("latin-1")}, secrets)["body"].encode("latin-1")
    try:
        wanted = redacted({"body": strict_json.loads(body)}, secrets)["body"]
    except ValueError:
        return replaced
    for candidate in (body, replaced):
        with suppress(ValueError):
            if strict_json.loads(candidate) == wanted:
                return candidate
    return strict_json.dumps(wanted)
