"""Starts soma: the listening socket, the process's limits, and one loop or several workers. SIGTERM drains."""

import os
import signal
import socket
import sys
from collections.abc import Callable

from _soma.declines import recogniser
from _soma.record import logs
from _soma.server.channel import require_known_waitress
from _soma.server.loop import Loop, connection_limit
from _soma.server.memory import tune_collector
from _soma.server.workers import Workers
from _soma.settings.config import Config
from _soma.settings.declare import ConfigError
from _soma.store import store_at
from _soma.upstream import prices
from _soma.web import gateway
from _soma.web.app import create_app

_BACKLOG = 4096


def serve(config: Config) -> int:
    if config.workers > 1 and not hasattr(os, "fork"):
        raise ConfigError(["SOMA_WORKERS must be 1 on this system, which cannot fork."])
    require_known_waitress()
    logs.configure(config.log_format)
    _raise_descriptor_limit(config)
    app = create_app(config)  # before any fork, so that all the workers know one `Via`
    recogniser.prepare()
    prices.prepare()
    tune_collector()

    def work(should_accept: Callable[[bool], bool]) -> None:
        loop = Loop(app, config, listener, should_accept)
        signal.signal(signal.SIGTERM, lambda *_: loop.stop())
        if config.workers > 1:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
        try:
            loop.run()
        finally:  # a worker's process ends without running what `atexit` holds
            gateway.close_all()
            logs.flush()

    with listen(config.proxy_host, config.proxy_port) as listener:
        host = f"[{config.proxy_host.strip('[]')}]" if ":" in config.proxy_host else config.proxy_host
        place, days = store_at(config.store_url, config.store_days).place, config.store_days
        line = "soma is listening on http://%s:%d/v1 and keeps stored Responses in %s for %g %s"
        logs.log.info(line, host, config.proxy_port, place, days, "day" if days == 1 else "days")
        if config.workers > 1:
            Workers(config.workers, listener, work).run()
        else:
            work(lambda full: True)
    logs.log.info("soma has stopped")
    return 0


def listen(host: str, port: int) -> socket.socket:
    """Opens the listening socket: on a name's IPv4 address if it has one, and for `::` on IPv4 and IPv6."""
    try:
        family, *_, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        both = address[0] == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, backlog=_BACKLOG, dualstack_ipv6=both)
    except (OSError, ValueError) as error:
        raise ConfigError([f"Cannot listen on PROXY_HOST:PROXY_PORT ({port}): {error}."]) from None


def _raise_descriptor_limit(config: Config) -> None:
    if sys.platform == "win32":
        return
    import resource

    # Each slot may keep a connection to a target and one to a transform.
    wanted = connection_limit(config) + 2 * config.max_concurrency + 100
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    except (OSError, ValueError):
        allowed = soft
    if allowed < 2 * config.max_concurrency + 100:
        logs.log.warning("Only %d files may be open, too few for SOMA_MAX_CONCURRENCY; raise `ulimit -n`.", allowed)
