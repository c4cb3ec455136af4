"""A model server that does as the last message says: `python -m bench.mock PORT`.

The message is an `Order` in JSON. The reply begins with the order's tag, so a client can tell that it is its own. Each
event is one HTTP chunk and one write, as from a real server. Only chat is streamed. `GET /count` tells what has come.
"""

import asyncio
import json
import socket
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from bench import agent, streams
from bench.bodies import APIS, Api, plain_text
from bench.floods import FLOODS

FAULTS = ("cut", "early_end", "stall", "warm_stall", "reset", "429")
RUNAWAY = "runaway"
"""A stream with a call whose arguments loop without end. If asked again, or not to stream, the mock answers."""
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


@dataclass(frozen=True)
class Order:
    tag: str
    words: int = 10
    pause: float = 0
    """Seconds before each word."""
    fault: str = ""
    """One of `FAULTS`, which comes half-way through, or of `FLOODS`, or `RUNAWAY`."""
    calls: bool = False
    """Whether an unstreamed reply ends with the agent's next call."""


class Mock:
    def __init__(self) -> None:
        self._counts = {"orders": 0, "fetches": 0}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while not writer.is_closing():
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                if head.startswith(b"get "):
                    self._counts["fetches"] += not head.startswith(b"get /count ")
                    writer.write(_whole(json.dumps(self._counts).encode()))
                else:
                    length = head.partition(b"content-length:")[2].partition(b"\r\n")[0]
                    api = next(api for api in APIS.values() if head.startswith(f"post {api.path}".encode()))
                    await self._answer(api, await reader.readexactly(int(length)), reader, writer)
        writer.close()

    async def _answer(self, api: Api, body: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._counts["orders"] += 1
        request = json.loads(body)
        order = _order_in(request, api)
        if order.fault == "429":
            writer.write(_whole(b'{"error": {"message": "Slow down."}}', b"429 Too Many Requests"))
        elif order.fault in FLOODS:
            await _flood(order, writer)
        elif order.fault == RUNAWAY:
            await _loop(writer)
        elif request.get("stream"):
            await _stream(order, writer)
        else:
            await asyncio.sleep(order.pause * order.words)
            text, calls = streams.text(order.tag, order.words), [agent.NEXT_CALL] if order.calls else []
            reply = _whole(json.dumps(api.reply(request, text, calls)).encode())
            writer.write(reply[:-40] if order.fault else reply)
        if order.fault == "stall":
            await reader.read()
        elif order.fault == "warm_stall":
            await _keep_warm(reader, writer, is_stream=bool(request.get("stream")))
        elif order.fault == "reset":
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if order.fault:
            writer.close()


def _order_in(request: dict[str, Any], api: Api) -> Order:
    """When soma asks again, its feedback and the draft follow the order."""
    turns = request[api.turns]
    is_retry = not plain_text(turns[-1]["content"]).startswith("{")
    order = Order(**json.loads(plain_text(turns[-3 if is_retry else -1]["content"])))
    return replace(order, fault="") if order.fault == RUNAWAY and (is_retry or not request.get("stream")) else order


async def _loop(writer: asyncio.StreamWriter) -> None:
    def event(**function: str) -> bytes:
        return _framed(streams.chunk({"tool_calls": [{"index": 0, "id": "call_1", "function": function}]}))

    writer.write(_STREAM_HEAD + event(name="save", arguments='{"rows": ['))
    while not writer.is_closing():
        writer.write(event(arguments='{"name": "Widget", "qty": 1}, '))
        await asyncio.sleep(0.001)


async def _keep_warm(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, is_stream: bool) -> None:
    """Fills a stream's stall with comments and empty deltas until the caller leaves. A body just stalls."""
    while not (reader.at_eof() or writer.is_closing()):
        if is_stream:
            writer.write(_framed(b": still here\n\n") + _framed(streams.chunk({"content": ""})))
        await asyncio.sleep(0.1)


async def _flood(order: Order, writer: asyncio.StreamWriter) -> None:
    for block in FLOODS[order.fault]():
        writer.write(block)
        await writer.drain()
        await asyncio.sleep(order.pause)


async def _stream(order: Order, writer: asyncio.StreamWriter) -> None:
    writer.write(_STREAM_HEAD + _framed(streams.chunk({"role": "assistant", "content": order.tag})))
    for event in _word_events(order.words // 2 if order.fault else order.words):
        if order.pause:
            await asyncio.sleep(order.pause)
        if writer.is_closing():
            return
        writer.write(event)
    if not order.fault:
        writer.write(b"".join(map(_framed, streams.ending())) + _framed(b""))
    elif order.fault == "early_end":
        writer.write(_framed(b""))


@cache
def _word_events(count: int) -> list[bytes]:
    return [_framed(streams.chunk({"content": word})) for word in streams.words(count)]


def _framed(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def _whole(body: bytes, status: bytes = b"200 OK") -> bytes:
    return b"HTTP/1.1 %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body)


async def _main(port: int) -> None:
    server = await asyncio.start_server(Mock().serve, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1])))
