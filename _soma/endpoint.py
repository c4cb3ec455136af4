"""Where a model lives, and the credential that opens it."""

import fnmatch
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, unquote_plus, urlsplit

from _soma.lazy import cached_property

_FULL_ENDPOINT = re.compile(
    r"/(chat/completions|responses|messages|models/(?P<model>[^/:]+):(streamG|g)enerateContent)$"
)
_DEFAULT_PATHS = {"openai": "/v1", "anthropic": "/v1", "gemini": "/v1beta", "responses": "/v1"}
_VERSION = re.compile(r"/v[0-9][a-z0-9]*$")
_LONGEST_NAME = 200
_LITERAL = re.compile(r"[\[?]")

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
    is_moved: bool = False
    """It was configured as `openai`, and has said that the request belongs on `/responses`."""

    @property
    def origin(self) -> str:
        """The part of the URL that is safe to show."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"

    @property
    def keys(self) -> list[str]:
        """The configured secrets: the API key, and each value in the URL's query, both as written and decoded."""
        pairs = (pair.partition("=") for pair in urlsplit(self.url).query.split("&"))
        written = [value for name, _, value in pairs if "version" not in name]
        spellings = (self.api_key, *written, *map(unquote, written), *map(unquote_plus, written))
        return list(dict.fromkeys(filter(None, spellings)))

    def shares_origin(self, other: "Endpoint") -> bool:
        return _origin_of(self.url) == _origin_of(other.url)

    def is_same_model(self, other: "Endpoint", requested: object) -> bool:
        """Whether both would ask one server for one model."""
        return self.url_for("") == other.url_for("") and self.model_for(requested) == other.model_for(requested)

    def url_for(self, path: str, query: str = "", from_root: bool = False) -> str:
        """The URL of a route such as `/models`, with the configured query kept. `from_root`, it stands beside `/v1`."""
        base, own_query = self._base_and_query
        if from_root:
            base = self.origin + _VERSION.sub("", base.removeprefix(self.origin))
        if not (own_query or query):
            return base + path
        pairs = dict.fromkeys(pair for pair in f"{own_query}&{query}".split("&") if pair)
        return f"{base}{path}?{'&'.join(pairs)}".removesuffix("?")

    def model_for(self, requested: object) -> str:
        """The configured model, else the one in the URL, else the client's."""
        return self.model or self._model_in_url or (requested if isinstance(requested, str) else "")

    def name_for(self, requested: object) -> str:
        """`model_for`, cut to a length that is safe to remember and report."""
        return self.model_for(requested)[:_LONGEST_NAME]

    def credential(self, client: Credential | None) -> Credential | None:
        if self.api_key:
            return Credential(self.api_key)
        return client if self.trusted else None

    @cached_property
    def _base_and_query(self) -> tuple[str, str]:
        parts = urlsplit(self.url)
        given = parts.path.rstrip("/")
        return self.origin + (_FULL_ENDPOINT.sub("", given) if given else _DEFAULT_PATHS[self.protocol]), parts.query

    @cached_property
    def _model_in_url(self) -> str:
        found = _FULL_ENDPOINT.search(urlsplit(self.url).path.rstrip("/"))
        return unquote(found["model"] or "") if found else ""


@dataclass(frozen=True)
class Route:
    """Who serves a request: its first target, and then any fallbacks."""

    targets: tuple[Endpoint, ...]
    patterns: tuple[str, ...] = ()
    """Model names, in which `*` stands for any text. With none, it serves every request."""

    @property
    def target(self) -> Endpoint:
        return self.targets[0]

    @property
    def names(self) -> list[str]:
        """The patterns that are whole names."""
        return [pattern for pattern in self.patterns if "*" not in pattern]

    def serves(self, model: object) -> bool:
        return not self.patterns or bool(self._pattern.match(model if isinstance(model, str) else ""))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(fnmatch.translate(_LITERAL.sub(r"[\g<0>]", one)) for one in self.patterns))


def _origin_of(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
