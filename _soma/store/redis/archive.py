"""The history in Redis. Every key expires by itself, and two scripts keep the work near the data.

record:NUMBER   a hash of the summary and the content
index           "NUMBER LABELS", sorted by number
shelf:NAME      a list of "NUMBER START END EXPIRES", where the shelf's bytes are counted from its first record
totals:SPAN     a hash of amounts by key
"""

import math
import time
from collections.abc import Sequence
from importlib import resources
from typing import Any

from _soma.store.base import Archive, Record, Tally
from _soma.store.redis.client import PREFIX, RedisClient, is_cluster
from _soma.wire.strict_json import dumps


class RedisArchive(Archive):
    def __init__(self, client: RedisClient) -> None:
        self._client = client
        self._scripts: dict[str, Any] = {}

    def add(self, records: Sequence[Record], tallies: Sequence[Tally], shelf_bytes: int) -> None:
        now = time.time()

        def milliseconds_until(moment: float) -> str:
            return str(max(1, math.ceil((moment - now) * 1000)))

        # Lua's JSON keeps 14 digits, so larger numbers travel as text.
        heads = [(str(int(one.time * 1e6)), milliseconds_until(one.expires), one.shelf, one.size) for one in records]
        sums = [(span, key, amounts, milliseconds_until(expires)) for span, key, amounts, expires in tallies]
        texts = [text for record in records for text in (record.labels, record.summary, record.content)]
        self._run("add", int(now * 1000), shelf_bytes, dumps(heads), dumps(sums), *texts)

    def find(self, after: int, before: int, needs: Sequence[Sequence[bytes]], limit: int) -> list[tuple[int, bytes]]:
        found: list[tuple[int, bytes]] = []
        wanted = dumps([[string.decode() for string in need] for need in needs])
        while before and len(found) < limit:
            reached, *rows = self._run("find", after, before, wanted, limit - len(found))
            found += [(int(number), summary) for number, summary in rows]
            before = int(reached)
        return found

    def read(self, number: int) -> tuple[bytes, bytes] | None:
        with self._client.connected() as redis:
            texts: Any = redis.hmget(f"{_prefix(redis)}record:{number}", ["summary", "content"])
        return None if texts[0] is None else (texts[0], texts[1])

    def totals(self, spans: Sequence[str]) -> list[tuple[str, str, bytes]]:
        with self._client.connected() as redis, redis.pipeline(transaction=False) as pipeline:
            for span in spans:
                pipeline.hgetall(f"{_prefix(redis)}totals:{span}")
            hashes = zip(spans, pipeline.execute(), strict=True)
        return [(span, key.decode(), amounts) for span, totals in hashes for key, amounts in totals.items()]

    def _run(self, name: str, *arguments: bytes | int) -> Any:
        with self._client.connected() as redis:
            if name not in self._scripts:
                source = resources.files(__package__).joinpath(f"{name}.lua").read_bytes()
                self._scripts[name] = redis.register_script(source)
            return self._scripts[name]([_prefix(redis)], arguments, redis)


def _prefix(redis: Any) -> str:
    """A script's keys must be on one node, which in a Cluster the braces see to."""
    return f"{PREFIX}{{history}}:" if is_cluster(redis) else f"{PREFIX}history:"
