"""The Flask app: the routes, the guard before them, and the one place where an exception becomes an answer."""

from flask import Flask, Request, Response, g, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from _soma.doors.base import Door
from _soma.doors.chat.door import ChatDoor
from _soma.doors.messages.door import MessagesDoor
from _soma.errors import ClientGoneError, SomaError
from _soma.record import logs
from _soma.settings.config import Config
from _soma.web import inspector, messages, models, others, paths, responses
from _soma.web.early import with_early_start
from _soma.web.exchange import Exchange
from _soma.web.gateway import Gateway


def create_app(config: Config) -> Flask:
    """The WSGI app. Creating it opens no connection and starts no thread."""
    app = Flask("soma", static_folder=None)
    app.wsgi_app = with_early_start(app.wsgi_app)  # type: ignore[method-assign,assignment]
    app.url_map.strict_slashes = False
    gateway = Gateway(config)

    @app.before_request
    def guard() -> Response | None:
        current: Request = request._get_current_object()  # type: ignore[attr-defined]  # the proxy is slow
        if current.endpoint == "health":
            return None
        exchange = g.exchange = Exchange(gateway, current, _door_for(current.path))
        if current.method == "OPTIONS" and current.headers.get("origin", "").lower() in config.allowed_origins:
            return _preflight(exchange)
        exchange.admit()
        return others.relay() if current.routing_exception and _is_for_the_target(config) else None

    for prefix in ("/v1", ""):
        app.add_url_rule(f"{prefix}/chat/completions", view_func=chat, methods=["POST"])
    for blueprint in (responses.routes, messages.routes, models.routes):
        app.register_blueprint(blueprint, url_prefix="/v1")
        app.register_blueprint(blueprint, name=f"bare_{blueprint.name}")
    app.register_blueprint(inspector.routes)
    app.add_url_rule("/healthz", view_func=health)
    app.register_error_handler(Exception, _answer_error)
    return app


def chat() -> Response:
    exchange: Exchange = g.exchange
    return exchange.complete()


def health() -> Response:
    return Response(b'{"status":"ok"}', content_type="application/json")


def _is_for_the_target(config: Config) -> bool:
    """Whether to relay a request with no route. soma's own paths never are, so no completion avoids the checks."""
    if isinstance(request.routing_exception, MethodNotAllowed):
        return request.path.startswith("/v1/models/")
    is_offered = request.path.startswith("/v1/") or paths.is_listed(request.path.split("/")[1:], config.relay_paths)
    return isinstance(request.routing_exception, NotFound) and is_offered


def _door_for(path: str) -> Door:
    """The door whose errors a path gets. Responses shares chat's, and sets its own door once the caller is known."""
    return MessagesDoor() if path.removeprefix("/v1").startswith("/messages") else ChatDoor()


def _preflight(exchange: Exchange) -> Response:
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
        "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers", ""),
        "Access-Control-Max-Age": "600",
    }
    return Response(status=204, headers=exchange.common_headers() | headers)


def _answer_error(error: Exception) -> Response:
    exchange: Exchange = g.exchange
    if isinstance(error, SomaError):
        return exchange.fail(error)
    if isinstance(error, ClientGoneError):
        return exchange.fail(error.as_error())
    if isinstance(error, NotFound):
        return exchange.fail(SomaError("not_found", "There is no such route. Chat is at POST /v1/chat/completions."))
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        why = "" if error is request.routing_exception else f" {error.description}"
        response = exchange.fail(SomaError("method_not_allowed", f"This route takes {allowed}.{why}"))
        response.headers["Allow"] = allowed
        return response
    if isinstance(error, HTTPException):
        return exchange.fail(SomaError("invalid_request", f"The request could not be read: {error.name}."))
    logs.crash(exchange.id, error)
    return exchange.fail(SomaError("internal_error", f"soma failed unexpectedly; its log has request {exchange.id}."))
