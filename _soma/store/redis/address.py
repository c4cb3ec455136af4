"""Reads the URL of a Redis, a Redis Cluster or a set of Sentinels."""

from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit, urlunsplit

_PORT, _SENTINEL_PORT = 6379, 26379


@dataclass(frozen=True)
class Address:
    nodes: list[tuple[str, int]]
    """Hosts and ports. Any one that answers leads to the rest."""
    service: str | None
    """The name under which the nodes, which are then Sentinels, know the primary."""
    url: str = field(repr=False)
    """As redis-py reads it, for the password, database and options. It names no node."""

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises a `ValueError`, whose text may quote the URL."""
        parts = urlsplit(url)
        if "@" in parts.path + parts.fragment or ("@" in parts.query and "=" not in parts.query.partition("@")[0]):
            raise ValueError("part of an unescaped password would be taken for the host")
        scheme, _, kind = parts.scheme.partition("+")
        login, at, hosts = parts.netloc.rpartition("@")
        service, path = None, parts.path
        if kind == "sentinel":
            name, _, database = path.removeprefix("/").partition("/")
            service, path = unquote(name), f"/{database}"
        port = _PORT if service is None else _SENTINEL_PORT
        nodes = [urlsplit(f"//{host}") for host in hosts.split(",")]
        plain = urlunsplit((scheme, f"{login}{at}localhost", path, parts.query, ""))
        return cls([(unquote(node.hostname or "localhost"), node.port or port) for node in nodes], service, plain)

    def __str__(self) -> str:
        nodes = ", ".join(f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in self.nodes)
        return f"Redis at {nodes}" if self.service is None else f"Redis {self.service!r} of the Sentinels at {nodes}"
