"""Gives each process that uses an `Engine` its own connections, watchdog and slots."""

import os
from dataclasses import replace

from _soma.engine.core import Core


class CorePerProcess:
    """A fork copies open sockets, so two processes would read each other's answers. It copies no threads."""

    def __init__(self, first: Core) -> None:
        self._first = first
        # The parent's stays here unused: even closing its connections takes locks that a lost thread may hold.
        self._cores = {os.getpid(): first}

    def current(self) -> Core:
        pid = os.getpid()
        return self._cores.get(pid) or self._cores.setdefault(pid, self._fresh())

    def _fresh(self) -> Core:
        """Keeps the prompts and checks that are loaded, so that no file is read or run again."""
        core = Core(replace(self._first.config, checks=(), prompts_dir=None))
        core.policy = self._first.policy
        return core
