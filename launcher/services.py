"""Start local HTTP servers, wait until they answer, and never leave one running."""

import http.client
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from launcher.commands import last_lines
from launcher.errors import LaunchError

LOOPBACK = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 30
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Service:
    """A running server. Its output goes to `log`, or to the terminal if there is none."""

    name: str
    process: subprocess.Popen[bytes]
    log: Path | None

    def require_running(self) -> None:
        status = self.process.poll()
        if status is not None:
            output = last_lines(self.log.read_bytes()) if self.log else ""
            raise LaunchError(f"{self.name} stopped with status {status}.\n{output}".rstrip())

    def wait_until_healthy(self, host: str, port: int, path: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(host, port, path):
            self.require_running()
            if time.monotonic() > deadline:
                raise LaunchError(f"{self.name} did not answer on port {port} within {START_SECONDS} seconds.")
            time.sleep(POLL_SECONDS)


@contextmanager
def running(
    name: str, command: Sequence[str], environment: Mapping[str, str], log: Path | None = None
) -> Iterator[Service]:
    """Run `command` for the length of the block."""
    if log is None:
        process = subprocess.Popen(command, env=environment)
    else:
        with log.open("wb") as output:
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        yield Service(name, process, log)
    finally:
        _stop(process)


def watch(*services: Service) -> NoReturn:
    """Block until one of the services stops, which is an error."""
    while True:
        for service in services:
            service.require_running()
        time.sleep(POLL_SECONDS)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def require_free(host: str, port: int, setting: str) -> None:
    """Fail before any download, and before another program's answer could be taken for ours."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise LaunchError(f"cannot listen on {host} port {port}: {error.strerror}. Change {setting}.") from error


def _answers(host: str, port: int, path: str) -> bool:
    # http.client ignores HTTP_PROXY, which must not capture a local probe.
    with closing(http.client.HTTPConnection(host, port, timeout=2)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ask first, so that requests in flight can finish. A time-out or a second Ctrl-C ends the wait."""
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        process.kill()
        process.wait()
