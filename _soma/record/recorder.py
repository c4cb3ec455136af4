"""The one place where a finished request is told to the log, the metrics, the traces and the history."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from _soma.checks.base import Check
from _soma.record import logs
from _soma.record.entry import Entry
from _soma.record.history.rows import has_row
from _soma.record.history.writer import Writer
from _soma.record.metrics import Metrics
from _soma.settings.config import Config
from _soma.store.base import Archive

if TYPE_CHECKING:
    from _soma.record.spans import Spans

_ASK_FOR_TRACES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_TRACES_EXPORTER")
_TURN_TRACES_OFF = {"OTEL_SDK_DISABLED": "true", "OTEL_TRACES_EXPORTER": "none"}


class Recorder:
    def __init__(self, config: Config, own_checks: Sequence[Check], archive: Archive) -> None:
        self.metrics = Metrics(config, own_checks)
        self.history = Writer(archive, config, self.metrics.lose)
        self._spans = _spans_for(os.environ)

    def record(self, entry: Entry) -> None:
        try:
            logs.request(entry)
            self.metrics.record(entry)
            if self._spans and entry.mode:
                self._spans.add(entry)
            if has_row(entry):
                self.history.add(entry)
        except Exception as error:  # a reply that has been paid for is not lost over its bookkeeping
            logs.crash(entry.id, error)

    def flush(self, seconds: float) -> None:
        self.history.flush(seconds)
        if self._spans:
            self._spans.flush(seconds)


def _spans_for(environ: Mapping[str, str]) -> "Spans | None":
    """Starts tracing if the OTEL_ variables ask for it.

    A platform may set them for every program, so a value that soma cannot use is only a warning.
    """
    is_off = any(environ.get(name, "").lower() == value for name, value in _TURN_TRACES_OFF.items())
    if is_off or not any(map(environ.get, _ASK_FOR_TRACES)):
        return None
    try:
        from _soma.record.spans import Spans

        return Spans(environ)
    except ImportError:
        logs.log.warning("No traces are sent: the OTEL_ variables need soma's `otel` extra.")
    except LookupError as error:
        logs.log.warning("No traces are sent: %s.", error)
    return None
