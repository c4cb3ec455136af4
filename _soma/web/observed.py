"""Observe mode's relay, between a door and a target of one protocol. It keeps a copy for the checks to read later."""

from collections.abc import Iterator

from flask import Request

from _soma.completion import Ask, Generation, Json, member
from _soma.doors.base import Door
from _soma.endpoint import Endpoint
from _soma.engine.observe import Observation
from _soma.errors import SomaError
from _soma.report import Report
from _soma.targets import TARGETS
from _soma.targets.base import Assembler
from _soma.transport.client import Reply
from _soma.transport.watch import Watch
from _soma.upstream.shared import Shared
from _soma.web import early
from _soma.web.relay import Relay


class ObservedRelay(Relay):
    def __init__(self, shared: Shared, request: Request, watch: Watch, door: Door, ask: Ask, report: Report) -> None:
        """`ask.chat` is the body as the client wrote it: whether it is a good request is for the target to say."""
        super().__init__(request.environ[early.ENVIRON_KEY], watch)
        self._shared = shared
        self._door = door
        self._ask = ask
        self._report = report
        self._has_framing = request.environ.get("SERVER_PROTOCOL") != "HTTP/1.0"
        self._request_bytes = request.content_length or 0
        self._blocks: list[bytes] = []

    def observation(self, target: Endpoint) -> Observation:
        return Observation(lambda: self._read(target), self._request_bytes + sum(map(len, self._blocks)))

    def _read(self, target: Endpoint) -> Generation:
        """The draft, for the checks. Fills in the call's status, usage and cost."""
        call, assembler = self._report.calls[-1], self._assembler()
        try:
            draft = self._assemble(assembler)
            call.note(draft)
            call.status = "ok"
        except SomaError as error:
            call.note(assembler.partial())
            call.status = error.code
            raise
        finally:
            self._shared.prices.add_estimate(call, target.url)
        return Generation(draft, target, self._door.read_relayed(self._ask.chat, self._ask.headers), assembler.notes)

    def _live(self, reply: Reply) -> None:
        super()._live(reply)
        if not (self.failure or "content-length" in reply.headers or "transfer-encoding" in reply.headers):
            self.failure = self._cut()

    def _send(self, block: bytes) -> None:
        self._blocks.append(block)
        super()._send(block)

    def _is_stream(self) -> bool:
        return bool(self._ask.chat.get("stream"))

    def _cut(self) -> SomaError | None:
        """The error, if a body that ended by closing its connection was cut. Only its content can show that."""
        assembler = self._assembler()
        try:
            self._assemble(assembler)
        except SomaError as error:
            if not assembler.ended and error.code != "target_stream_error":
                return error
        return None

    def _break_off(self, failure: SomaError) -> Iterator[bytes]:
        if not self._has_framing and self._is_stream():
            # To an HTTP/1.0 client, such as nginx by default, a closed connection is a clean end.
            yield b"\n\n" + self._door.error_event(failure, self._report)
        yield from super()._break_off(failure)

    def _assembler(self) -> Assembler:
        body = self._ask.chat
        choices, shape = body.get("n"), member(body, "text", "format")
        ask = Ask({"n": choices if type(choices) is int else 1, "response_format": shape})
        return TARGETS[self._door.protocol].assembler(ask, self._shared.reading)

    def _assemble(self, assembler: Assembler) -> Json:
        for block in self._blocks:
            assembler.feed(block)
        if self.failure and not assembler.ended:
            raise self.failure
        return assembler.finish()
