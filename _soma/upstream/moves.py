"""Follows a chat server that says a request belongs on its `/responses`, and remembers to go there."""

import re
from collections.abc import Callable
from dataclasses import replace

from _soma.completion import Ask, Generation, Send
from _soma.endpoint import Endpoint
from _soma.errors import SomaError, UpstreamError
from _soma.lru import Lru

_ELSEWHERE = re.compile(r"/responses\b|\bresponses (api|endpoint)", re.IGNORECASE)


class Moves:
    def __init__(self) -> None:
        self._moved: Lru[bool] = Lru(1024)

    def following(self, send_to: Callable[[Endpoint], Send], owner: str, endpoint: Endpoint) -> Send:
        if endpoint.protocol != "openai":
            return send_to(endpoint)

        def followed(ask: Ask) -> Generation:
            # A model that takes tools only there may still need chat for a `seed` or a `stop`.
            key = owner, endpoint, endpoint.name_for(ask.chat.get("model")), bool(ask.chat.get("tools"))
            is_known = self._moved.get(key)
            if is_known and (generation := _if_possible(send_to, endpoint, ask)):
                return generation
            try:
                return send_to(endpoint)(ask)
            except UpstreamError as error:
                is_sent_on = error.status in (400, 404) and not error.declined and _ELSEWHERE.search(error.wording)
                if is_known or not is_sent_on or not (generation := _if_possible(send_to, endpoint, ask)):
                    raise
            self._moved.put(key, True)
            return generation

        return followed


def _if_possible(send_to: Callable[[Endpoint], Send], endpoint: Endpoint, ask: Ask) -> Generation | None:
    """Sends the request to `/responses`; None if that protocol cannot express it, or there is no such route."""
    try:
        return send_to(replace(endpoint, protocol="responses", is_moved=True))(ask)
    except SomaError as error:
        is_lacking = error.is_missing_route if isinstance(error, UpstreamError) else error.code == "invalid_request"
        if error.declined or not is_lacking:
            raise
        return None
