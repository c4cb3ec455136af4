"""The paths that soma does not serve itself: embeddings, files, audio and the rest are relayed."""

from urllib.parse import quote

from flask import Response, g, request
from werkzeug.exceptions import MethodNotAllowed

from _soma.endpoint import Endpoint
from _soma.errors import SomaError, invalid_request
from _soma.settings.config import Config
from _soma.transport.client import Outgoing
from _soma.web import paths
from _soma.web.body import document_in, read_bytes, read_decoded
from _soma.web.exchange import Exchange
from _soma.web.forms import model_in_form
from _soma.wire import strict_json

_OF_THE_BODY = ("content-type", "content-encoding", "accept", "range", "idempotency-key")
_METHODS_WITH_A_KEY = ("GET", "POST")


def relay(target: Endpoint | None = None) -> Response:
    """Relays the request to `target`, or else to the route of the model that its body names."""
    exchange: Exchange = g.exchange
    config, segments = exchange.gateway.config, _own_segments()
    headers = {name: request.headers[name] for name in _OF_THE_BODY if request.headers.get(name)}
    if target is None and config.route_rules:
        target, body = _routed(config, read_decoded(request, config))
        headers.pop("content-encoding", None)
    else:
        target, body = target or config.targets[0], read_bytes(request, config)
    if target.keys and not paths.is_listed(segments, config.relay_paths):
        _require_ordinary_use(segments)
    if segments[0] == "v1":
        url = target.url_for(paths.upstream_path(segments[1:]), _own_query())
    else:
        url = target.url_for(paths.upstream_path(segments), _own_query(), from_root=True)
    return exchange.relay(target, Outgoing(request.method, url, headers, body or None))


def _own_query() -> str:
    return quote(request.query_string, "%&=+/:@,;[]$!*'()?")


def _own_segments() -> list[str]:
    """The path's segments, from its raw form if the server keeps that: a model's name may hold an escaped slash."""
    sent = request.environ.get("REQUEST_URI", "").partition("?")[0]
    is_usable = sent.isascii() and sent.split("/")[:2] == request.path.split("/")[:2]
    return paths.segments_of(sent if is_usable else quote(request.path))


def _require_ordinary_use(segments: list[str]) -> None:
    """Refuses all but inference, since a configured key opens the operator's whole account."""
    if not paths.is_listed(segments, paths.ALWAYS_RELAYED):
        problem = f"With a configured key, soma relays only {', '.join(paths.ALWAYS_RELAYED)} and SOMA_RELAY_PATHS."
        raise SomaError("not_found", f"There is no such route. {problem}")
    if request.method not in _METHODS_WITH_A_KEY:
        raise MethodNotAllowed(_METHODS_WITH_A_KEY, "With a configured key, other methods need SOMA_RELAY_PATHS.")


def _routed(config: Config, body: bytes) -> tuple[Endpoint, bytes]:
    """The target for a body's model, and the body to send there.

    A route's own model replaces the one in a JSON body. TARGET_MODEL does not, since it is no embedding model.
    A body that cannot be read is refused, since it may be meant for a route that keeps its data from the target.
    """
    if not body:
        return config.route_for(None).target, body
    if request.mimetype == "multipart/form-data":
        return config.route_for(model_in_form(body, request.mimetype_params.get("boundary", ""))).target, body
    document = document_in(body, request, config)
    if not isinstance(model := document.value.get("model"), str | None):
        raise invalid_request("model", "must be a string")
    route = config.route_for(model)
    if route.patterns and route.target.model:
        return route.target, strict_json.dumps({**document.value, "model": route.target.model})
    return route.target, document.source
