"""Lets a stream begin before its view has returned, through WSGI's `write` callable.

That is what lets one watchdog thread send every keep-alive, where a generator would need a second thread per request.
"""

from collections.abc import Callable, Iterable
from http.client import responses
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from _soma.errors import ClientGoneError

ENVIRON_KEY = "soma.early_start"


class EarlyStart:
    def __init__(self, start_response: StartResponse, unsent: Callable[[], int] | None = None) -> None:
        """`unsent` counts the bytes that wait for the client, on a server whose `write` never blocks."""
        self._unsent = unsent
        self._start_response = start_response
        self._write: Callable[[bytes], object] | None = None

    @property
    def started(self) -> bool:
        return self._write is not None

    def is_backed_up(self) -> bool:
        return bool(self._unsent and self._unsent())

    def write(self, data: bytes, headers: dict[str, str], status: int = 200) -> None:
        """Sends bytes now, after the status and headers if they are the first. The view's response adds the rest."""
        if self._write is None:
            self._write = self._start_response(f"{status} {responses.get(status, 'OK')}", list(headers.items()))
        try:
            self._write(data)
        except Exception as error:  # each server has its own class for a closed connection
            raise ClientGoneError from error

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        return self._write or self._start_response(status, headers, exc_info)


def with_early_start(app: WSGIApplication) -> WSGIApplication:
    def wrapped(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        early = environ[ENVIRON_KEY] = EarlyStart(start_response, environ.get("soma.unsent"))
        return app(environ, early.start_response)

    return wrapped
