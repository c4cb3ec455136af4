"""The pipeline's only way to the outside. Each call is recorded in the report, and a failure is a `SomaError`."""

from typing import Protocol

from _soma.completion import Ask, Json
from _soma.endpoint import Endpoint


class Models(Protocol):
    def retry(self, ask: Ask, seconds: float) -> Json:
        """Asks again the target that wrote the draft."""

    def consult(self, transform: Endpoint, stage: str, request: Json, seconds: float) -> Json:
        """Asks a transform."""

    def elapsed(self) -> float:
        """Seconds since the client's request came."""
