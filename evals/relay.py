"""A loopback relay in front of a model's server, which counts what passes and keeps each answer on disk.

So both arms of a comparison get the same answer to the same request, and a run that was stopped, or whose code changed,
pays only for new requests. It asks for no streams. Runs may share a journal: they take turns at the model, and see each
other's answers. `python -m evals.relay` serves it by itself, as a target for `soma eval`.
"""

import argparse
import fcntl
import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import requests

from _soma.completion import Json, without
from _soma.evaluate.journal import Journal, key_of
from launcher.families import DEFAULT_MODEL

PATIENT_SECONDS = 7200
"""On a busy CPU one call can take minutes, and no figure should depend on that."""
OPTIONS = argparse.ArgumentParser(add_help=False)
OPTIONS.add_argument("--model", default=DEFAULT_MODEL, help="what the server serves (default: %(default)s)")
OPTIONS.add_argument("--url", default="http://127.0.0.1:8080/v1", help="llama-server (default: %(default)s)")
OPTIONS.add_argument("--state", type=Path, default=Path(".soma-eval"), help="for its answers (default: %(default)s)")
OPTIONS.add_argument("--port", type=int, default=0, help="the relay's own (default: any that is free)")
OPTIONS.add_argument("--no-logprobs", action="store_true", help="act as a server that gives no log-probabilities")


class Relay(HTTPServer):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(("127.0.0.1", options.port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.spent: Counter[str] = Counter()
        self._options = options
        self._journal = options.state / f"{options.model.replace('/', '--')}.jsonl"
        self._answers = Journal(self._journal)

    def answer(self, request: Json) -> tuple[int, Json]:
        request = without(request, "stream", "stream_options", "model", "cache_prompt")
        key = key_of(request)
        status, body = (200, kept) if (kept := self._answers.get(key)) else self._ask_once(key, request)
        self.spent.update(calls=1, tokens=body.get("usage", {}).get("total_tokens", 0))
        if self._options.no_logprobs and "choices" in body:
            body = {**body, "choices": [without(choice, "logprobs") for choice in body["choices"]]}
        return status, body

    def _ask_once(self, key: str, request: Json) -> tuple[int, Json]:
        # A second answer would have other call ids, and every later turn that was kept would be lost with the first.
        with self._journal.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._answers = Journal(self._journal)
            if kept := self._answers.get(key):
                return 200, kept
            response = requests.post(f"{self._options.url}/chat/completions", json=request, timeout=PATIENT_SECONDS)
            status, body = response.status_code, response.json()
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
def relaying(options: argparse.Namespace) -> Iterator[Relay]:
    with Relay(options) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m evals.relay", description=__doc__, parents=[OPTIONS])
    with Relay(parser.parse_args()) as server, suppress(KeyboardInterrupt):
        print(f"TARGET_URL={server.url}", flush=True)
        server.serve_forever()
