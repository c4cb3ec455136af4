"""Several processes on one listening socket. One that dies is replaced, and all drain when their parent is told to.

They share one queue of connections, so a death loses none that were waiting, and a full worker leaves new ones to the
others for as long as any has room.
"""

import mmap
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from _soma.record import logs

Work = Callable[[Callable[[bool], bool]], None]
"""What a worker runs, given its `should_accept`. It must unblock SIGTERM once it is ready to drain on it."""

_POLL_SECONDS = 0.1
_RESTART_SECONDS = 1.0
"""The least time between two starts of the same worker, so that one that cannot start does not spin."""


class Workers:
    def __init__(self, count: int, listener: socket.socket, work: Work) -> None:
        self._listener = listener
        self._work = work
        self._processes: dict[int, BaseProcess] = {}
        self._start_after = [0.0] * count
        self._has_room = mmap.mmap(-1, count)
        self._has_room[:] = bytes([True] * count)
        self._parent_reader, self._parent_writer = os.pipe()
        self._stopping = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        try:
            while not self._stopping:
                self._start_missing()
                wait([process.sentinel for process in self._processes.values()], _POLL_SECONDS)
                self._remove_dead()
            self._listener.close()
            self._end_all(signal.SIGTERM)
        finally:
            self._end_all(signal.SIGKILL)

    def _start_missing(self) -> None:
        for index, start_after in enumerate(self._start_after):
            if index not in self._processes and time.monotonic() >= start_after:
                self._start_after[index] = time.monotonic() + _RESTART_SECONDS
                process = multiprocessing.get_context("fork").Process(target=self._run_worker, args=(index,))
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
                try:
                    process.start()
                    self._processes[index] = process
                except OSError as error:
                    logs.log.error("Cannot start a worker: %s.", error.strerror)
                    self._has_room[index] = False
                finally:
                    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})

    def _remove_dead(self) -> None:
        for index, process in list(self._processes.items()):
            if not process.is_alive():
                if not self._stopping:
                    logs.log.warning("Worker %s ended with status %s; starting another.", process.pid, process.exitcode)
                self._has_room[index] = False
                self._processes.pop(index).close()

    def _end_all(self, number: signal.Signals) -> None:
        for process in self._processes.values():
            if process.pid and process.is_alive():
                os.kill(process.pid, number)
        for process in self._processes.values():
            process.join()

    def _run_worker(self, index: int) -> None:
        """The body of a worker's process."""

        def should_accept(full: bool) -> bool:
            self._has_room[index] = not full
            return not full or not any(self._has_room[:])

        os.close(self._parent_writer)
        threading.Thread(target=self._stop_with_parent, name="soma-parent-watch", daemon=True).start()
        with suppress(KeyboardInterrupt):
            self._work(should_accept)

    def _stop_with_parent(self) -> None:
        """Sends this worker SIGTERM when its parent dies. Only the parent holds the pipe's other end."""
        os.read(self._parent_reader, 1)
        os.kill(os.getpid(), signal.SIGTERM)
