"""One process's connections to Redis, and their failures in words that hold no password or record."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from _soma.store.base import VERSION, StoreError
from _soma.store.limiter import Limiter
from _soma.store.redis.address import Address

if TYPE_CHECKING:
    from _soma.store.redis.topology import Client

PREFIX = f"soma:v{VERSION}:"


class UnreachableError(StoreError):
    """A failure that a fail-over or a restart may soon end."""


class RedisClient:
    def __init__(self, url: str) -> None:
        self._url = url
        self._limiter = Limiter()
        self._lock = threading.Lock()
        self._redis: Client | None = None

    @contextmanager
    def connected(self, is_paid_for: bool = False) -> Iterator["Client"]:
        try:
            from redis import exceptions
        except ImportError:
            raise StoreError("Redis needs the `redis` package, which soma's `redis` extra installs") from None
        try:
            with self._limiter.slot(is_paid_for):
                yield self._redis or self._open()
        except (ValueError, TypeError):
            raise StoreError("its URL has a port or an option that the Redis client does not accept") from None
        except exceptions.AuthenticationError:
            raise StoreError("Redis did not accept the password") from None
        except exceptions.OutOfMemoryError:
            raise StoreError("Redis is out of memory") from None
        except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
            if type(error).__name__ == "MasterNotFoundError":
                cause = "no Sentinel knows a working primary of that name, or they need a `sentinel_password`"
                raise UnreachableError(cause) from None
            raise UnreachableError("Redis does not answer") from None
        except (exceptions.ClusterError, exceptions.RedisClusterException):
            raise UnreachableError("part of the Redis Cluster is down") from None
        except exceptions.RedisError as error:
            # Its own words may quote the command, and so the record.
            raise StoreError(f"Redis refused the command ({type(error).__name__})") from None

    def close(self) -> None:
        client, self._redis = self._redis, None
        if client:
            with suppress(Exception):
                client.close()

    def _open(self) -> "Client":
        """Connects outside the lock, so that a server that is slow to answer makes no queue."""
        from _soma.store.redis.topology import open_client

        opened = open_client(Address.parse(self._url))
        with self._lock:
            client = self._redis = self._redis or opened
        if client is not opened:
            opened.close()
        return client


def is_cluster(client: "Client") -> bool:
    return hasattr(client, "get_node_from_key")
