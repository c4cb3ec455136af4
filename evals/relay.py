"""A loopback relay in front of the model's server, which counts what passes and keeps each answer on disk.

So a peer's calls are counted as soma's are, every arm gets the same answer to the same request, and a run that was
stopped, or whose code changed, pays only for new requests. It asks for no streams. Runs may share a
journal: they take turns at the model, and see each other's answers.
"""

import fcntl
import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import requests

from _soma.completion import Json, without
from _soma.evaluate.journal import Journal, key_of


class Relay(HTTPServer):
    def __init__(self, model_url: str, journal: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.spent: Counter[str] = Counter()
        self.strips_logprobs = False
        """Makes the model's server one that gives no log-probabilities."""
        self._model_url = model_url
        self.journal = journal
        self._answers = Journal(journal)

    def answer(self, request: Json) -> tuple[int, Json]:
        request = without(request, "stream", "stream_options", "model", "cache_prompt")
        key = key_of(request)
        status, body = (200, kept) if (kept := self._answers.get(key)) else self._ask_once(key, request)
        self.spent.update(calls=1, tokens=body.get("usage", {}).get("total_tokens", 0))
        if self.strips_logprobs and "choices" in body:
            body = {**body, "choices": [without(choice, "logprobs") for choice in body["choices"]]}
        return status, body

    def ask(self, request: Json) -> tuple[int, Json]:
        response = requests.post(f"{self._model_url}/chat/completions", json=request, timeout=7200)
        return response.status_code, response.json()

    def _ask_once(self, key: str, request: Json) -> tuple[int, Json]:
        # A second answer would have other call ids, and every later turn that was kept would be lost with the first.
        with self.journal.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._answers = Journal(self.journal)
            if kept := self._answers.get(key):
                return 200, kept
            status, body = self.ask(request)
            self.spent.update(uncached=1)
            if status == 200:
                self._answers.put(key, body)
            return status, body


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        status, body = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data := json.dumps(body).encode())))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def relaying(model_url: str, journal: Path) -> Iterator[Relay]:
    with Relay(model_url, journal) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
