"""What the routes of one app share."""

import atexit
import secrets
import weakref

from _soma.engine.core import Core
from _soma.engine.observe import Observer
from _soma.record.history.reader import Reader
from _soma.record.recorder import Recorder
from _soma.settings.config import Config
from _soma.store import memory_archive, store_at

_FLUSH_SECONDS = 3
"""How long a stop waits for each kind of unfinished work."""

_open: "weakref.WeakSet[Gateway]" = weakref.WeakSet()


class Gateway:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.via = f"1.1 soma-{secrets.token_hex(8)}"
        self.store = store_at(config.store_url, config.store_days)
        has_siblings = config.store_url or config.workers > 1
        self.core = Core(config, shelf=self.store if has_siblings else None)
        archive = self.store.archive if config.history_days else memory_archive()
        self.history = Reader(archive)
        self.recorder = Recorder(config, self.core.policy.own_checks, archive)
        self.observer = Observer(self.core.policy, self.recorder)
        _open.add(self)


@atexit.register
def close_all() -> None:
    """Finishes what this process's requests left to do. It runs at exit, so any WSGI server's clean stop does it."""
    while _open:
        gateway = _open.pop()
        gateway.observer.flush(_FLUSH_SECONDS)
        gateway.recorder.flush(_FLUSH_SECONDS)
        gateway.store.close()
