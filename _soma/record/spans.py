"""OpenTelemetry: a span for each request and one for each of its calls, made from its row once it has been answered.

The SDK reads its own `OTEL_` variables. This file is imported only where they ask for traces.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from urllib.parse import urlsplit

from opentelemetry.context import Context
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from _soma import __version__
from _soma.completion import Json
from _soma.endpoint import Endpoint
from _soma.lazy import cached_property
from _soma.record import logs
from _soma.record.backlog import Backlog
from _soma.record.entry import Entry
from _soma.record.history.rows import row_of

_BACKLOG_REQUESTS = 2000
_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}
_PROVIDERS = {"responses": "openai", "gemini": "gcp.gemini"}
"""The provider's name in the OpenTelemetry conventions, where that is not the protocol's own."""


@dataclass(frozen=True)
class _Finished:
    row: Json
    started: float
    parent: dict[str, str]
    endpoints: list[Endpoint | None]


class Spans:
    def __init__(self, environ: Mapping[str, str]) -> None:
        names = (environ.get("OTEL_TRACES_EXPORTER") or "otlp").lower().split(",")
        self._exporters = [_exporter(name.strip(), environ) for name in names]
        self._backlog = Backlog("spans", self._handle, gather_seconds=0.25)
        self._is_used = False

    def add(self, entry: Entry) -> None:
        self._is_used = True
        endpoints = [call.endpoint for call in entry.report.calls]
        finished = _Finished(row_of(entry), entry.started, entry.trace_headers, endpoints)
        if not self._backlog.add(finished, 1 / _BACKLOG_REQUESTS):
            logs.log.warning("id=%s has no trace, since too many are waiting", entry.id)

    def flush(self, seconds: float) -> None:
        """Sends the waiting spans. The SDK's own flush has no time limit, so it runs on the backlog's thread."""
        if self._is_used:
            self._backlog.add(None, 0)
            self._backlog.flush(seconds)

    @cached_property
    def _provider(self) -> TracerProvider:
        """The SDK's provider. It is made on first use, so that each worker has its own connection and thread."""
        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "soma"}))
        provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for exporter in self._exporters:
            provider.add_span_processor(BatchSpanProcessor(exporter()))
        return provider

    def _handle(self, batch: list[_Finished | None]) -> None:
        for finished in batch:
            if finished:
                self._trace(finished)
            else:
                self._provider.force_flush()

    def _trace(self, finished: _Finished) -> None:
        row, tracer = finished.row, self._provider.get_tracer("soma", __version__)

        def span(name: str, kind: SpanKind, parent: Context, start: float, seconds: float, attributes: Json) -> Span:
            known = {key: value for key, value in attributes.items() if value not in (None, "", [])}
            nanoseconds = int((finished.started + start) * 1e9)
            made = tracer.start_span(name, parent, kind, known, start_time=nanoseconds)
            if "error.type" in known:
                made.set_status(StatusCode.ERROR)
            made.end(nanoseconds + int(seconds * 1e9))
            return made

        client = TraceContextTextMapPropagator().extract(finished.parent)
        request = span(f"POST {row['route']}", SpanKind.SERVER, client, 0, row["seconds"], _of_request(row))
        for call, endpoint in zip(row["calls"], finished.endpoints, strict=True):
            name, parent = f"chat {call['requested']}".strip(), set_span_in_context(request)
            span(name, SpanKind.CLIENT, parent, call["started"], call["seconds"], _of_call(call, endpoint))


def _of_request(row: Json) -> Json:
    return {
        "http.request.method": "POST",
        "http.route": row["route"],
        "http.response.status_code": 200 if row["in_stream"] else row["status"],
        "error.type": row["error"] if row["status"] >= 500 or row["in_stream"] else None,
        "soma.request.id": row["id"],
        "soma.verdict": row["result"] if row["outcome"] == "observed" else None,
        "soma.reasons": list(map(str, row["reasons"])),
        **{f"soma.{name}": row[name] for name in ("mode", "outcome", "findings", "mends", "error", "live")},
    }


def _of_call(call: Json, endpoint: Endpoint | None) -> Json:
    server = urlsplit(endpoint.url if endpoint else "")
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": endpoint and _PROVIDERS.get(endpoint.protocol, endpoint.protocol),
        "gen_ai.request.model": call["requested"],
        "gen_ai.response.model": call["model"] if call["status"] == "ok" else None,
        "gen_ai.usage.input_tokens": call["input"],
        "gen_ai.usage.output_tokens": call["output"],
        "server.address": server.hostname,
        "server.port": server.port or {"http": 80, "https": 443}.get(server.scheme),
        "error.type": None if call["status"] == "ok" else call["status"],
        "soma.stage": call["stage"],
        "soma.cost": call["cost"],
        "soma.estimated_cost": call["estimate"],
    }


def _exporter(name: str, environ: Mapping[str, str]) -> type[SpanExporter]:
    if name == "otlp":
        protocol = environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
        if (name := _OTLP.get(protocol or "http/protobuf", "")) == "":
            raise LookupError(f"OTEL_EXPORTER_OTLP_PROTOCOL must be {' or '.join(_OTLP)}")
    for found in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: type[SpanExporter] = found.load()
        return exporter
    package = f"opentelemetry-exporter-{name.replace('_', '-')}"
    raise LookupError(f"the OTEL_ variables ask for the exporter `{name}`, which is not installed (try {package})")
