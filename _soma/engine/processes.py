"""Gives each process that uses an `Engine` its own connections, watchdog and slots."""

import os
from dataclasses import replace

from _soma.engine.core import Core


class CorePerProcess:
    """Makes a new `Core` after a fork, which copies no threads, and copies sockets that the parent still reads."""

    def __init__(self, first: Core) -> None:
        self._first = first
        # The parent's stays here unused: even closing its connections takes locks that a lost thread may hold.
        self._cores = {os.getpid(): first}

    def current(self) -> Core:
        pid = os.getpid()
        return self._cores.get(pid) or self._cores.setdefault(pid, self._fresh())

    def _fresh(self) -> Core:
        """A new core with the prompts and checks that are already loaded, so that no file is read or run again."""
        core = Core(replace(self._first.config, checks=(), prompts_dir=None))
        core.policy = self._first.policy
        return core
