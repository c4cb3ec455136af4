"""One line for each request: what happened and how long it took, never content or keys."""

import logging
import traceback

from flask import Request

from _soma.errors import SomaError
from _soma.report import Report

log = logging.getLogger("soma")


def configure() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    # urllib3's warnings quote URLs, whose query may hold a key.
    logging.getLogger("urllib3").setLevel(logging.ERROR)


def request(
    request_id: str, http: Request, status: int, report: Report | None, error: SomaError | None, seconds: float
) -> None:
    fields = {"id": request_id, "route": http.url_rule.rule if http.url_rule else "-", "status": status}
    if report:
        fields["outcome"] = report.outcome
        fields["findings"] = ",".join(report.findings) or "-"
        fields["calls"] = ",".join(f"{c.stage}:{c.status}:{c.seconds * 1000:.0f}ms" for c in report.calls) or "-"
    if error:
        fields["error"] = error.code
    fields["ms"] = round(seconds * 1000)
    log.info(" ".join(f"{name}={value}" for name, value in fields.items()))


def crash(request_id: str, error: BaseException) -> None:
    """Where it happened, without the exception's text, which may quote a message."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("id=%s unexpected %s\n%s", request_id, type(error).__name__, frames)
