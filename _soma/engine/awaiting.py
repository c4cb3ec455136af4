"""Lets asyncio await, and cancel, a request that blocks on its sockets."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from _soma.completion import Json
from _soma.transport.watch import Watch

_ENDING_SECONDS = 2
"""How long a cancellation waits for the thread. A call ends at once, but a name look-up or a user's check may not."""


async def on_own_thread(work: Callable[[Watch], Json]) -> Json:
    """Runs `work` on a new thread. Cancelling counts as a hang-up: its call is ended and no other is begun."""
    cancelled = threading.Event()
    # The loop's own pool has only a few threads, which slow calls would keep from each other and from the application.
    pool = ThreadPoolExecutor(1, "soma-call")
    answer = asyncio.wrap_future(pool.submit(contextvars.copy_context().run, work, Watch(cancelled.is_set)))
    pool.shutdown(wait=False)
    try:
        return await asyncio.shield(answer)
    except asyncio.CancelledError:
        cancelled.set()
        answer.add_done_callback(lambda ended: ended.cancelled() or ended.exception())  # or asyncio logs its failure
        await asyncio.wait([answer], timeout=_ENDING_SECONDS)  # so that the caller's next request finds the slot free
        raise
    finally:
        cancelled.set()  # also when the coroutine is dropped with its loop
