"""One line for each request, as text or JSON: what happened and how long it took, never content or keys."""

import logging
import traceback
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from _soma.completion import Json
from _soma.record.entry import NAME_CHARS, Entry
from _soma.record.stderr import StandardError
from _soma.report import Call, amount
from _soma.targets.usage import count
from _soma.wire.fields import present
from _soma.wire.strict_json import dumps

log = logging.getLogger("soma")


def configure(log_format: str) -> None:
    handler = StandardError()
    text = TextFormatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(JsonFormatter() if log_format == "json" else text)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    log.setLevel(logging.INFO)
    # urllib3's warnings quote URLs, whose query may hold a key.
    logging.getLogger("urllib3").setLevel(logging.ERROR)


def flush() -> None:
    for handler in logging.getLogger().handlers:
        handler.flush()


def request(entry: Entry) -> None:
    if log.isEnabledFor(logging.INFO):
        # `log.info` would first walk the stack for a line number that no format shows.
        log.handle(log.makeRecord(log.name, logging.INFO, "", 0, _RequestLine(entry), (), None))


def crash(request_id: str, error: BaseException) -> None:
    log.error("id=%s unexpected %s", request_id, _without_wording(error))


class TextFormatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        return _without_wording(ei[1]) if ei[1] else ""


class JsonFormatter(logging.Formatter):
    """One object to a line, for soma's records and its libraries' alike."""

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line: Json = {"time": moment, "level": record.levelname.lower(), "pid": record.process}
        line |= record.msg.to_json() if isinstance(record.msg, _RequestLine) else {"message": record.getMessage()}
        if record.exc_info and record.exc_info[1]:
            line["exception"] = _without_wording(record.exc_info[1])
        return dumps(line).decode()


@dataclass(slots=True)
class _RequestLine:
    entry: Entry

    def __str__(self) -> str:
        fields, report = self._fields(), self.entry.report
        if self.entry.mode:
            fields["findings"] = ",".join(report.findings) or "-"
            fields["mends"] = ",".join(report.mends) or None
            fields["reasons"] = ",".join(report.reasons) or None
            fields["calls"] = ",".join([f"{c.stage}:{c.status}:{c.seconds * 1000:.0f}ms" for c in report.calls]) or "-"
        return " ".join([f"{name}={value}" for name, value in fields.items() if value is not None])

    def to_json(self) -> Json:
        fields, report = {"message": "request", **self._fields()}, self.entry.report
        if self.entry.mode:
            fields |= {"findings": report.findings, "mends": report.mends, "calls": list(map(_call, report.calls))}
            fields["reasons"] = report.reasons or None
        return present(fields)

    def _fields(self) -> Json:
        entry = self.entry
        return {
            "id": entry.id,
            "trace_id": entry.trace_id,
            "route": entry.route,
            "status": entry.status,
            "ms": round(entry.seconds * 1000),
            "mode": entry.mode,
            "outcome": entry.report.outcome if entry.mode else None,
            "verdict": entry.verdict,
            "would_escalate": True if entry.would_escalate else None,
            "live": entry.report.live,
            "error": entry.error,
        }


def _call(call: Call) -> Json:
    fields: Json = {"stage": call.stage, "model": call.model[:NAME_CHARS], "status": call.status}
    fields["ms"] = round(call.seconds * 1000)
    if call.usage:
        fields["input_tokens"] = count(call.usage, "prompt_tokens")
        fields["output_tokens"] = count(call.usage, "completion_tokens")
    costs = {"cost": amount(call.cost), "estimated_cost": call.estimate}
    return fields | {name: float(cost) for name, cost in costs.items() if cost is not None}


def _without_wording(error: BaseException) -> str:
    """An exception's type and stack, without its text, which may quote a message."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"
