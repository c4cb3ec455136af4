"""On whose behalf a model is called."""

import hashlib
from dataclasses import dataclass, field

from _soma.endpoint import Credential
from _soma.lazy import cached_property


@dataclass(frozen=True)
class Caller:
    credential: Credential | None = None
    """The provider's credential that the client sent; never soma's own key."""
    provider_headers: dict[str, str] = field(default_factory=dict)
    """The client's headers from which the target's protocol picks those that it sends."""
    hop_headers: dict[str, str] = field(default_factory=dict)
    """Sent on every upstream call."""
    forwarded_headers: dict[str, str] = field(default_factory=dict, repr=False)
    """The headers that SOMA_FORWARD_HEADERS names. They may hold secrets, so not every server gets them."""
    own_key: str | None = field(default=None, repr=False)
    """`SOMA_API_KEY`, which is the credential of a client that sent no other."""

    @cached_property
    def owner(self) -> str:
        """A digest of the credential, which keys all that is stored or remembered for this client."""
        key = self.credential.key if self.credential else self.own_key or ""
        return hashlib.sha256(b"soma owner\0" + key.encode()).hexdigest()
