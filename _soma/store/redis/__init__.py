"""A store in Redis, which several machines can share. Each response is one key, and Redis expires it."""

import math
import time
from typing import Any, cast

from _soma.store.base import WAIT_SECONDS, Store
from _soma.store.redis.address import Address
from _soma.store.redis.archive import RedisArchive
from _soma.store.redis.client import PREFIX, RedisClient, UnreachableError, is_cluster

_LONGEST_MILLISECONDS = 2**53
_PAUSE_SECONDS = 0.1
_MOST_PROBES = 1000


class RedisStore(Store):
    def __init__(self, url: str, seconds: float) -> None:
        self._url = url
        self._client = RedisClient(url)
        self._milliseconds = math.ceil(min(seconds * 1000, _LONGEST_MILLISECONDS))
        self.archive = RedisArchive(self._client)

    @property
    def place(self) -> str:
        try:
            return str(Address.parse(self._url))
        except ValueError:
            return "Redis"

    def check(self) -> None:
        """Tries a write that changes nothing, which a full or read-only server refuses all the same."""
        with self._client.connected() as redis:
            for name in _one_name_for_each_node(redis) if is_cluster(redis) else [_name("", "")]:
                redis.set(name, b"", xx=True)

    def put(self, owner: str, key: str, record: bytes) -> None:
        """Stores a record. The reply is paid for, so this waits a little for a fail-over to end."""
        until = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                with self._client.connected(is_paid_for=True) as redis:
                    redis.set(_name(owner, key), record, px=self._milliseconds)
                return
            except UnreachableError:
                if time.monotonic() > until:
                    raise
                time.sleep(_PAUSE_SECONDS)

    def get(self, owner: str, key: str) -> bytes | None:
        with self._client.connected() as redis:
            return cast(bytes | None, redis.get(_name(owner, key)))

    def delete(self, owner: str, key: str) -> bool:
        with self._client.connected() as redis:
            return bool(redis.delete(_name(owner, key)))

    def close(self) -> None:
        self._client.close()


def _one_name_for_each_node(cluster: Any) -> list[str]:
    """A key on each primary. A response's id is not chosen yet, so any of them may have to take it."""
    names, primaries = dict[str, str](), len(cluster.get_primaries())
    for name in (_name("", str(number)) for number in range(_MOST_PROBES)):
        names[cluster.get_node_from_key(name).name] = name
        if len(names) >= primaries:
            break
    return list(names.values())


def _name(owner: str, key: str) -> str:
    return f"{PREFIX}response:{owner}:{key}"
