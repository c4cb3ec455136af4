"""The few settings that one request may choose for itself, in a header."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from _soma.errors import invalid_request
from _soma.settings.config import MODES, ON_UNREPAIRABLE, STREAMS, Config
from _soma.settings.kinds import integer, one_of

_HEADERS = frozenset({"x-soma-mode", "x-soma-on-unrepairable", "x-soma-recovery-tries", "x-soma-stream"})
_SECONDS = re.compile(r"[1-9][0-9]{0,8}(\.[0-9]*)?|0\.0*[1-9][0-9]*")
_IN_TIME = 0.9


@dataclass(frozen=True)
class Options:
    mode: str
    on_unrepairable: str
    recovery_tries: int
    stream: str
    client_timeout: float = float("inf")
    """The seconds after which the client has said that it gives up."""

    def deadline_for(self, config: Config, is_streamed: bool) -> float:
        """When judging and repair stop, in seconds after the request came. Keep-alives hold a stream's client."""
        is_kept_waiting = is_streamed and self.client_timeout > 2 * config.heartbeat_seconds
        return min(config.deadline_seconds, float("inf") if is_kept_waiting else _IN_TIME * self.client_timeout)

    @classmethod
    def of(cls, config: Config, headers: Mapping[str, str] | None = None) -> Self:
        """`headers` are in lower case. Raises `invalid_request` for one that is bad or not allowed."""
        headers = headers or {}
        stated = headers.get("x-stainless-read-timeout") or headers.get("x-stainless-timeout") or ""
        timeout = float(stated if _SECONDS.fullmatch(stated) else "inf")
        if _HEADERS.isdisjoint(headers):
            return cls(config.mode, config.on_unrepairable, config.recovery_tries, config.stream, timeout)

        def chosen(header: str, default: object, parse: Callable[[str], Any]) -> Any:
            given = headers.get(header.lower(), "").strip()
            if given and not config.allow_overrides:
                raise invalid_request(header, "is not allowed, since SOMA_ALLOW_OVERRIDES is false")
            try:
                return parse(given) if given else default
            except ValueError as error:
                raise invalid_request(header, str(error)) from None

        return cls(
            chosen("X-Soma-Mode", config.mode, one_of(*MODES)),
            chosen("X-Soma-On-Unrepairable", config.on_unrepairable, one_of(*ON_UNREPAIRABLE)),
            chosen("X-Soma-Recovery-Tries", config.recovery_tries, integer(0, config.recovery_tries)),
            chosen("X-Soma-Stream", config.stream, one_of(*STREAMS)),
            timeout,
        )
