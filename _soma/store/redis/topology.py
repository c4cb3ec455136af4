"""Opens the client of redis-py that suits the servers: a single Redis, a Cluster, or a primary behind Sentinels."""

from contextlib import suppress
from typing import Any, TypeAlias

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel

from _soma.store.base import WAIT_SECONDS, StoreError
from _soma.store.redis.address import Address

Client: TypeAlias = redis.Redis | RedisCluster

_WAITS = {"socket_timeout": WAIT_SECONDS, "socket_connect_timeout": WAIT_SECONDS}
_SENTINEL_WAITS = {"socket_timeout": 1, "socket_connect_timeout": 1}
"""Short, since another Sentinel can answer as well."""


def open_client(address: Address) -> Client:
    options: dict[str, Any] = {**_WAITS, **parse_url(address.url)}  # type: ignore[no-untyped-call]
    del options["host"]
    if address.service is not None:
        return _through_sentinels(address.nodes, address.service, options)
    for host, port in address.nodes:
        of_pool = {"timeout": WAIT_SECONDS, **options, "host": host, "port": port}
        client = redis.Redis.from_pool(redis.BlockingConnectionPool(**of_pool))  # type: ignore[no-untyped-call]
        try:
            is_cluster = _is_cluster(client, address)
        except (redis.ConnectionError, redis.TimeoutError):
            if (host, port) == address.nodes[-1]:
                raise
        else:
            break
    if not is_cluster:
        return client
    client.close()
    nodes = [ClusterNode(*node) for node in address.nodes]  # type: ignore[no-untyped-call]
    # A second try follows a fresh look at who has which keys.
    return RedisCluster(
        startup_nodes=nodes, dynamic_startup_nodes=False, retry=Retry(NoBackoff(), 1), **_with_ssl_flag(options, "db")
    )


def _is_cluster(client: redis.Redis, address: Address) -> bool:
    facts: Any = {}
    with suppress(redis.ResponseError):  # a proxy, or a user with few rights, has no INFO
        facts = client.info()
    if "sentinel_masters" in facts:
        raise StoreError("that is a Sentinel, whose URL is redis+sentinel://HOST:PORT/NAME")
    if facts and len(address.nodes) > 1 and not facts.get("cluster_enabled"):
        raise StoreError("its URL names several servers, which are not a Redis Cluster")
    return bool(facts.get("cluster_enabled")) or len(address.nodes) > 1


def _through_sentinels(nodes: list[tuple[str, int]], service: str, options: dict[str, Any]) -> redis.Redis:
    """The URL's password is the data's. Sentinels have their own, if any."""
    options = _with_ssl_flag(options)
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    tls = {name: value for name, value in options.items() if name.startswith("ssl")}
    of_sentinels = {**_SENTINEL_WAITS, **login, **tls, "retry": Retry(NoBackoff(), 0)}
    primary: redis.Redis = Sentinel(nodes, sentinel_kwargs=of_sentinels).master_for(service, **options)
    return primary


def _with_ssl_flag(options: dict[str, Any], *unwanted: str) -> dict[str, Any]:
    """These clients choose their own class of connection."""
    kept = {name: value for name, value in options.items() if name not in ("connection_class", *unwanted)}
    return {**kept, "ssl": True} if "connection_class" in options else kept
