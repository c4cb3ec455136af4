"""The client of every benchmark. It reads replies without soma's code, and checks each against its order."""

import json
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass, field
from http.client import HTTPConnection, HTTPException

from bench import streams
from bench.mock import Order

KEY = "sk-bench-only-on-loopback"


@dataclass(frozen=True)
class Result:
    verdict: str
    """`whole`; `error` if it said so; `broken` if the connection broke; `wrong` for any other success."""
    seconds: float
    first_text: float = 0


@dataclass
class Client:
    """One connection, which is kept alive for as long as the server allows."""

    port: int
    headers: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._connection = HTTPConnection("127.0.0.1", self.port, timeout=120)

    def send(self, order: Order, stream: bool) -> None:
        message = {"role": "user", "content": json.dumps(asdict(order))}
        body = json.dumps({"model": "bench", "messages": [message], "stream": stream}).encode()
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}", **self.headers}
        self._connection.request("POST", "/v1/chat/completions", body, headers)

    def ask(self, order: Order, stream: bool) -> Result:
        started = time.perf_counter()
        try:
            self.send(order, stream)
            response = self._connection.getresponse()
            blocks = [(block, time.perf_counter()) for block in iter(lambda: response.read1(1 << 20), b"")]
            response.read()  # raises if the body was cut short of its length
        except (OSError, HTTPException):
            self.close()
            return Result("broken", time.perf_counter() - started)
        seconds = time.perf_counter() - started
        body = b"".join(block for block, _ in blocks)
        text = None if response.status != 200 else _streamed_text(body) if stream else _text(body)
        if text is None:
            return Result("error", seconds)
        if text != streams.text(order.tag, order.words):
            return Result("wrong", seconds)
        return Result("whole", seconds, _arrival(order.tag.encode(), blocks) - started)

    def count(self, what: str) -> int:
        """Asks the mock how many `orders` or `fetches` it has had."""
        with closing(self):
            self._connection.request("GET", "/count")
            return int(json.load(self._connection.getresponse())[what])

    def close(self) -> None:
        self._connection.close()


def _text(body: bytes) -> str:
    return str(json.loads(body)["choices"][0]["message"]["content"])


def _streamed_text(body: bytes) -> str | None:
    """None if the stream reports an error. Any other stream is what an SDK would take for a success."""
    events = [json.loads(line[6:]) for line in body.splitlines() if line.startswith(b"data: {")]
    if any("error" in event for event in events):
        return None
    return "".join(choice["delta"].get("content") or "" for event in events for choice in event["choices"])


def _arrival(mark: bytes, blocks: Iterable[tuple[bytes, float]]) -> float:
    seen = b""
    for block, moment in blocks:
        seen += block
        if mark in seen:
            return moment
    raise ValueError("the mark is not in the reply")
