"""The account of one request, filled in as it is served."""

import time
from dataclasses import dataclass, field

from _soma.completion import Json
from _soma.endpoint import Credential
from _soma.report import Call, Report

VERDICTS = ("pass", "mended", "defective", "declined", "truncated", "unchecked", "error")
"""What the checks can make of a reply that was only observed."""

NAME_CHARS = 100
"""How much of a model's name is kept: a client or a server may send any length."""


@dataclass(slots=True)
class Entry:
    id: str
    route: str
    report: Report
    trace_id: str | None = None
    trace_headers: dict[str, str] = field(default_factory=dict)
    """The client's `traceparent` and `tracestate`, if they are well formed."""
    mode: str | None = None
    """None for a request that asks no model for a reply."""
    status: int = 200
    in_stream: bool = False
    """The client had its 200 already, so `status` is only that of the error event."""
    error: str | None = None
    """A code, never an error's wording."""
    verdict: str | None = None
    """One of `VERDICTS`, in observe mode."""
    would_escalate: Call | None = None
    """In observe mode: the call to the stronger model that the reply might have led to, sized as the observed one."""
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    credential: Credential | None = None
    """The client's credential, so that it can be taken out of captured content."""

    # Content, in the chat shape. Only the history reads it, and only with SOMA_CAPTURE.
    request: Json | None = None
    draft: Json | None = None
    delivered: Json | None = None
    """In observe mode: what the mends would have made of the draft."""
    said: str = ""
    """The wording of `error`."""
