"""The pipeline's only way to the outside. Each call is recorded in the report, and a failure is a `SomaError`."""

from typing import Protocol

from _soma.completion import Ask, Generation, Json
from _soma.endpoint import Endpoint


class Models(Protocol):
    owner: str
    """Stands for the client's credential."""

    def retry(self, author: Endpoint, ask: Ask, seconds: float) -> Generation:
        """Asks again the target that wrote a draft."""

    def escalate(self, stronger: Endpoint, ask: Ask, seconds: float) -> Generation:
        """Asks the stronger model for a draft."""

    def consult(
        self, transform: Endpoint, stage: str, request: Json, about: Generation, seconds: float, own_format: bool = True
    ) -> Json:
        """Asks a transform about a draft. Without `own_format`, the request holds the client's schema."""

    def elapsed(self) -> float:
        """Seconds since the client's request came."""
