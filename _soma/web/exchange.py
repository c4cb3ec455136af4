"""One request, from its headers to its last byte: door, engine, door. Streamed or not, it is one path."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Request, Response

from _soma.completion import Ask, Json
from _soma.doors.base import Door
from _soma.endpoint import Endpoint
from _soma.engine.core import Job
from _soma.engine.observe import Observation
from _soma.errors import SomaError
from _soma.record import tracing
from _soma.record.entry import Entry
from _soma.report import Reason, Report, Result
from _soma.settings.options import Options
from _soma.transport import budget
from _soma.transport.client import Outgoing
from _soma.transport.watch import Watch
from _soma.upstream.caller import Caller
from _soma.upstream.calls import Calls
from _soma.web import early
from _soma.web.access import admit
from _soma.web.body import read_document
from _soma.web.early_events import EarlyEvents
from _soma.web.gateway import Gateway
from _soma.web.observed import ObservedRelay
from _soma.web.relay import Relay
from _soma.wire.strict_json import dumps

_EXPOSED = "X-Soma-Outcome, X-Request-Id, Retry-After, x-should-retry"
_JSON = {"Content-Type": "application/json"}
_EVENTS = {"Content-Type": "text/event-stream; charset=utf-8", "Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


class Exchange:
    def __init__(self, gateway: Gateway, request: Request, door: Door) -> None:
        self.gateway = gateway
        self.door = door
        """Chooses the envelope of any error, so a route that brings its own door sets it first."""
        self.report = Report()
        self.caller = Caller()
        self._request = request
        self._headers = {
            name[5:].lower().replace("_", "-"): value for name, value in request.environ.items() if name[:5] == "HTTP_"
        }
        self.id = tracing.request_id(self._headers)
        route = request.url_rule.rule if request.url_rule else "-"
        self._entry = Entry(
            self.id, route, self.report, tracing.trace_id(self._headers), tracing.trace_headers(self._headers)
        )
        self._calls: Calls | None = None
        self._observation: Observation | None = None
        self._watch = Watch(
            request.environ.get("waitress.client_disconnected", lambda: False), request.environ.get(budget.ENVIRON_KEY)
        )
        self._early: early.EarlyStart = request.environ[early.ENVIRON_KEY]

    def admit(self) -> None:
        self.caller = admit(self._headers, self.gateway.config, self.gateway.via, self.id)
        self._entry.credential = self.caller.credential

    @contextmanager
    def job(self, options: Options | None = None) -> Iterator[Job]:
        with self.gateway.core.job(self.report, options, self.caller, self._watch) as job:
            self._calls = job.calls
            yield job

    def options(self) -> Options:
        return Options.of(self.gateway.config, self._headers)

    def complete(self) -> Response:
        """Answers a request for a model's reply."""
        config, options = self.gateway.config, self.options()
        self._entry.mode = options.mode
        with self.job(options) as job:
            received = job.calls.received = read_document(self._request, config)
            body = received.value
            target = config.route_for(body.get("model")).target
            if options.mode == "observe" and self.door.protocol == target.protocol and self.door.can_relay(body):
                return self._observe(job.calls, target, Ask(body, self.caller.provider_headers))
            ask = self.door.read(body, self.caller.provider_headers)
            events = EarlyEvents(self.door, config.chunk_chars, self._early, self._watch, self._early_headers)
            job.go_live(ask, events.show)
            if ask.chat.get("stream"):
                self._watch.beat_every(config.heartbeat_seconds, events.keep_alive)
            result = self._result(job, ask)
        answer = self.door.answer(result)
        if ask.chat.get("stream"):
            return self._finish(200, b"".join(self.door.events(answer, config.chunk_chars)), _EVENTS)
        return self._finish(200, dumps(answer), _JSON)

    def respond(self, body: Json) -> Response:
        """Answers a request that asked no model for a reply."""
        self._record(200, None)
        return Response(dumps(body), headers=self.common_headers() | _JSON)

    def relay(self, target: Endpoint, request: Outgoing) -> Response:
        """Answers with whatever the target answers."""
        self._entry.route, relay = "/v1/*", Relay(self._early, self._watch)
        with self.job() as job, job.calls.relayed(target, request) as reply:
            relay.run(reply, job.calls.secrets(target), self.common_headers())
        response = relay.response()
        self._record(relay.status, relay.failure)
        return response

    def fail(self, error: SomaError) -> Response:
        self.report.fail(error)
        if self._early.started:
            return self._finish(error.status, self.door.error_event(error, self.report), _EVENTS, error)
        headers = dict(_JSON)
        if error.retry_after:
            headers["Retry-After"] = error.retry_after
        # SDKs resend after any 5xx, which would ask again after a decline, act twice, or pay again for the same defect.
        is_final = error.declined or error.final or Reason.SERVER_ACTED in self.report.reasons
        if is_final or error.code in ("unrepairable_reply", "proxy_loop", "store_unavailable"):
            headers["X-Should-Retry"] = "false"
        return self._finish(error.status, dumps(self.door.error(error, self.report)), headers, error)

    def common_headers(self) -> dict[str, str]:
        returned = self._calls.returned_headers if self._calls else {}
        headers = {**returned, "X-Request-Id": self.id}
        origin = self._headers.get("origin", "")
        if origin.lower() in self.gateway.config.allowed_origins:
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Expose-Headers"] = ", ".join([_EXPOSED, *returned])
            headers["Vary"] = "Origin"
        return headers

    def _result(self, job: Job, ask: Ask) -> Result:
        self._entry.request = ask.chat
        draft = job.draft(ask)
        self._entry.draft = draft.completion
        if job.options.mode == "observe":
            size = (self._request.content_length or 0) + len(dumps(draft.completion))
            self._observation = Observation(lambda: draft, size)
        result = job.review(draft)
        self._entry.delivered = result.completion
        return result

    def _observe(self, calls: Calls, target: Endpoint, ask: Ask) -> Response:
        relay = ObservedRelay(self.gateway.core.shared, self._request, self._watch, self.door, ask, self.report)
        with calls.observed(target, ask) as reply:
            relay.run(reply, calls.secrets(target), self.common_headers() | {"X-Soma-Outcome": "observed"})
        if relay.failure:
            self.report.calls[-1].status = relay.failure.code
        response = relay.response()
        self.report.outcome, self._observation = "observed", relay.observation(target)
        self._record(relay.status, relay.failure)
        return response

    def _record(self, status: int, error: SomaError | None) -> None:
        entry = self._entry
        entry.status, entry.error, entry.seconds = status, error.code if error else None, self._watch.elapsed()
        entry.in_stream, entry.said = self._early.started, error.wording if error else ""
        if self._observation:
            self.gateway.observer.record_later(entry, self._observation)
        else:
            self.gateway.recorder.record(entry)

    def _early_headers(self) -> dict[str, str]:
        outcome = {"X-Soma-Outcome": "observed"} if self._entry.mode == "observe" else {}
        return self.common_headers() | _EVENTS | outcome

    def _finish(self, status: int, body: bytes, headers: dict[str, str], error: SomaError | None = None) -> Response:
        self._record(status, error)
        return Response(body, status, {**self.common_headers(), **headers, "X-Soma-Outcome": self.report.outcome})
