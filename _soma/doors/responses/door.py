"""The Responses door. It is handed the client's stored turns, and saves this one before any of it is sent."""

import itertools
import secrets
import time
from collections.abc import Iterator

from _soma import task
from _soma.completion import Ask, Json, Marks, Native, is_text, without
from _soma.doors.base import Door, Progress
from _soma.doors.outcome import error_members, extras, native_reply, openai_error, unknown_finish
from _soma.doors.responses.history import Records, StoredTurn, earlier_items, resolved
from _soma.doors.responses.output import ending, items_so_far, revised_items, translated_items, usage_of
from _soma.doors.responses.request import chat_request, check_supported, echoed, includes, native_request, own_items
from _soma.doors.responses.stream import ItemWriter
from _soma.doors.responses.tools import Toolbox
from _soma.errors import SomaError
from _soma.provider_errors import OVERFLOW, QUOTA
from _soma.report import Reason, Report, Result
from _soma.wire import sse
from _soma.wire.fields import Fields, present

# Of a Responses target's own response: what is soma's, what is summed over all calls, and what clients need in full.
_NOT_THE_TARGETS = ("id", "object", "created_at", "store", "previous_response_id", "cost", "tools", "text", "reasoning")


class ResponsesDoor(Door):
    protocol = "responses"

    def __init__(self, records: Records) -> None:
        self._records = records
        self._gaps: list[SomaError] = []
        self._toolbox = Toolbox(self._gaps)
        self._wants_json = False
        self._input: list[Json] = []
        self._wants_token = False
        self._numbers = itertools.count()
        self._created = False
        self._pending: Json = {
            "id": f"resp_{secrets.token_hex(16)}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "completed_at": None,
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
            **echoed(Fields({})),
        }
        self._writer = ItemWriter(self._pending["id"])

    def read(self, body: Json, headers: dict[str, str]) -> Ask:
        request = Fields(body)
        check_supported(request, self._gaps)
        self._pending |= echoed(request)
        self._wants_token = includes(request, "reasoning.encrypted_content")
        previous_id = self._pending["previous_response_id"]
        earlier = earlier_items(self._records, previous_id) if previous_id else []
        own = list(resolved(self._records, own_items(request), self._gaps))
        self._input = [item.value for item in own]
        chat = chat_request(request, earlier + own, self._toolbox, self._gaps, marks := Marks())
        self._wants_json = task.wants_json(chat)
        if self._pending["store"]:
            self._records.check()  # before a reply is paid for that could not be kept
        native = Native("responses", native_request(request, earlier + own), refusal=next(iter(self._gaps), None))
        return Ask(chat, headers, native, is_translation=True, marks=marks)

    def can_relay(self, body: Json) -> bool:
        previous_id = body.get("previous_response_id")
        return not (
            body.get("conversation_history") or (isinstance(previous_id, str) and self._records.turn(previous_id))
        )

    def read_relayed(self, body: Json, headers: dict[str, str]) -> Ask:
        """Reads a relayed request. A reference stands in for earlier turns that only the target holds."""
        is_continued = body.get("previous_response_id") or body.get("conversation")
        earlier = [{"type": "item_reference", "id": "earlier"}] if is_continued else []
        plain = without(body, "previous_response_id", "conversation", "background", "storage_routing")
        return self.read({**plain, "conversation_history": earlier, "store": False}, headers)

    def live(self, progress: Progress, chunk_chars: int) -> Iterator[bytes]:
        def items() -> list[Json]:
            completion, notes = progress.sketch()
            if reply := native_reply(notes, "responses"):
                return items_so_far(reply["output"])
            return translated_items(completion["choices"][0], notes, self._toolbox, self._wants_token)

        if not self._created:
            yield self.keep_alive()
        yield from (self._event(event["type"], event) for event in self._writer.live(progress, items, chunk_chars))

    def answer(self, result: Result) -> Json:
        completion, notes = result.completion, result.notes
        choice = completion["choices"][0]
        if reply := native_reply(notes, "responses"):
            items = revised_items(reply["output"], choice, self._wants_json, self._wants_token)
            theirs = present(without(reply, *_NOT_THE_TARGETS))
        else:
            items = translated_items(choice, notes, self._toolbox, self._wants_token)
            tier = {"service_tier": completion["service_tier"]} if is_text(completion.get("service_tier")) else {}
            theirs = {**tier, **unknown_finish(choice, notes)}
        response = {
            **self._pending,
            **without(extras(completion), *self._pending),
            **ending(choice),
            **theirs,
            "model": completion.get("model") or self._pending["model"],
            "output": self._writer.fitted(items),
            "usage": usage_of(completion),
            "soma": result.report.to_json(),
        }
        response["completed_at"] = int(time.time()) if response["status"] == "completed" else None
        if response["store"]:
            previous_id, output = response["previous_response_id"], response["output"]
            self._records.save(
                StoredTurn(id=response["id"], previous_id=previous_id, input=self._input, output=output), response
            )
        return response

    def events(self, answer: Json, chunk_chars: int) -> Iterator[bytes]:
        if not self._created:
            yield self.keep_alive()
        yield from (self._event(event["type"], event) for event in self._writer.rest(answer["output"], chunk_chars))
        yield self._event(f"response.{answer['status']}", {"response": answer})

    def keep_alive(self) -> bytes:
        # Accumulators take `response.in_progress` for the whole state, so it would erase the items that have gone.
        if words := self._writer.last_words:
            empty = words.event("")
            return self._event(empty["type"], empty)
        names = ["response.in_progress"] if self._created else ["response.created", "response.in_progress"]
        self._created = True
        return b"".join(self._event(name, {"response": self._pending}) for name in names)

    def error(self, error: SomaError, report: Report) -> Json:
        return openai_error(error, report)

    def error_event(self, error: SomaError, report: Report) -> bytes:
        """Writes both an `error` event, on which OpenAI's SDKs raise, and `response.failed`, which Codex reads."""
        opening = b"" if self._created else self.keep_alive()
        body = self.error(error, report)
        failure = {"code": _failure_code(error, report), "message": error.wording}
        body["error"] |= failure
        failed = {**self._pending, **body, "status": "failed", "error": failure}
        raised = self._event("error", {**failure, "param": error.param, **body})
        return opening + raised + self._event("response.failed", {"response": failed})

    def _event(self, name: str, members: Json) -> bytes:
        return sse.encode({"type": name, "sequence_number": next(self._numbers), **members}, name)


def with_history(records: Records, body: Json) -> Json:
    """Writes soma's stored turns into a request for another route of a Responses target."""
    request = Fields(body)
    previous_id = request.get("previous_response_id", str)
    earlier = earlier_items(records, previous_id) if previous_id else []
    items = earlier + list(resolved(records, own_items(request), []))
    return native_request(request, items) if items else body


def _failure_code(error: SomaError, report: Report) -> str:
    """Chooses the code of `response.failed`. Codex resends the request after any code that it does not know."""
    is_never_resent = error.meaning in (OVERFLOW, QUOTA)
    if error.declined or (Reason.SERVER_ACTED in report.reasons and not is_never_resent):
        return "invalid_prompt"
    code = error.meaning.code if error.meaning else error_members(error)["code"]
    return code if isinstance(code, str) and code else error.code
