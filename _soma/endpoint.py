"""Where a model lives, and the credential that opens it."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit, urlunsplit

_FULL_ENDPOINT = re.compile(r"/(chat/completions|messages|models/(?P<model>[^/:]+):(streamG|g)enerateContent)$")
_DEFAULT_PATHS = {"openai": "/v1", "anthropic": "/v1", "gemini": "/v1beta"}

PROTOCOLS = tuple(_DEFAULT_PATHS)


@dataclass(frozen=True)
class Credential:
    key: str = field(repr=False)
    header: str | None = None
    """The header that the client sent it in, in lower case; None for a configured key."""
    scheme: str = "Bearer"


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    """As configured: a base URL, a bare origin or the full endpoint. Its query may hold a key."""
    protocol: str = "openai"
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    trusted: bool = False
    """Whether the client's credential may be sent here."""
    reasoning_mode: str = "default"
    media_mode: str = "placeholder"

    @property
    def origin(self) -> str:
        """The part of the URL that is safe to show."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"

    def url_for(self, path: str, query: str = "") -> str:
        """The URL of a route such as `/models`, with the configured query kept."""
        parts = urlsplit(self.url)
        given = parts.path.rstrip("/")
        base = _FULL_ENDPOINT.sub("", given) if given else _DEFAULT_PATHS[self.protocol]
        pairs = dict.fromkeys(pair for pair in f"{parts.query}&{query}".split("&") if pair)
        return urlunsplit((parts.scheme, parts.netloc, base + path, "&".join(pairs), ""))

    def model_for(self, requested: object) -> str:
        """The configured model, else the one in the URL, else the client's."""
        if self.model:
            return self.model
        in_url = _FULL_ENDPOINT.search(urlsplit(self.url).path.rstrip("/"))
        if in_url and in_url["model"]:
            return unquote(in_url["model"])
        return requested if isinstance(requested, str) else ""

    def credential(self, client: Credential | None) -> Credential | None:
        if self.api_key:
            return Credential(self.api_key)
        return client if self.trusted else None
