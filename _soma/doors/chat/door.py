"""The Chat Completions door. Its requests and replies are already in soma's own shape, so unknown fields pass."""

import secrets
import time
from collections.abc import Iterator

from _soma.completion import Ask, Json, member
from _soma.doors.base import Door, Progress
from _soma.doors.chat.stream import ChunkWriter
from _soma.doors.outcome import openai_error
from _soma.errors import SomaError, invalid_request
from _soma.provider_errors import OVERFLOW
from _soma.report import Report, Result
from _soma.wire import sse
from _soma.wire.fields import Fields
from _soma.wire.strict_json import readable


class ChatDoor(Door):
    protocol = "openai"

    def __init__(self) -> None:
        self._model = ""
        self._include_usage = False
        self._writer = ChunkWriter()

    def read(self, body: Json, headers: dict[str, str]) -> Ask:
        request = Fields(body)
        request.pick(model=str, stream=bool, stream_options=dict, n=int, parallel_tool_calls=bool, response_format=dict)
        request.get("tool_choice", str, dict)
        if not request.get("messages", list):
            raise request.invalid("messages", "must be a list of at least one message")
        for message in request.each("messages"):
            if not isinstance(message.value.get("role"), str):
                raise invalid_request(message.path, "must be an object with a role")
        for tool in request.each("tools"):
            if tool.value.get("type") == "function":
                tool.child("function").need("name", str)
        self._model = body.get("model") or ""
        self._include_usage = bool(member(body, "stream_options", "include_usage"))
        return Ask(body, headers)

    def live(self, progress: Progress, chunk_chars: int) -> Iterator[bytes]:
        if not self._writer.head:
            yield self._writer.start(self._named(progress.sketch()[0]))
        yield from self._writer.live(progress, chunk_chars)

    def answer(self, result: Result) -> Json:
        return {**self._named(result.completion), "soma": result.report.to_json()}

    def events(self, answer: Json, chunk_chars: int) -> Iterator[bytes]:
        return self._writer.finish(answer, chunk_chars, postlude=self._include_usage)

    def keep_alive(self) -> bytes:
        return self._writer.keep_alive(self._named({}))

    def error(self, error: SomaError, report: Report) -> Json:
        return openai_error(error, report)

    def error_event(self, error: SomaError, report: Report) -> bytes:
        body = self.error(error, report)
        if error.meaning is OVERFLOW:
            # With no status to go by, opencode compacts only for a message that is itself this event in JSON.
            inner = {"code": OVERFLOW.code, "message": error.wording}
            body["error"]["message"] = readable({"type": "error", "error": inner})
        return sse.encode(body)

    def _named(self, completion: Json) -> Json:
        return {
            **completion,
            "id": completion.get("id") or f"chatcmpl-{secrets.token_hex(12)}",
            "object": "chat.completion",
            "created": completion.get("created") or int(time.time()),
            "model": completion.get("model") or self._model,
        }
