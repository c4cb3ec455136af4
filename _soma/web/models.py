"""The model routes: one list of all that the target and the routes serve, in a shape that every SDK reads."""

from contextlib import suppress
from urllib.parse import urlencode

from flask import Blueprint, Response, g, request

from _soma.completion import Ask, Json, objects
from _soma.endpoint import Endpoint, Route
from _soma.errors import SomaError, invalid_request
from _soma.targets import TARGETS
from _soma.upstream.calls import Calls
from _soma.web import others, paths
from _soma.web.exchange import Exchange

_MOST_PAGES = 100
_PAGING = ("limit", "after_id", "before_id")

routes = Blueprint("models", __name__)


@routes.get("/models")
def listing() -> Response:
    exchange: Exchange = g.exchange
    config, ask = exchange.gateway.config, Ask({}, exchange.caller.provider_headers)
    *named, last = config.routes
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] not in _PAGING])
    with exchange.job() as job:
        routed = [(route, model) for route in named for model in _models_of(route, job.calls, ask)]
        own = _all_pages(job.calls, last.target, ask, query)
    if named:
        found = (*((last, model) for model in objects(own.get("data"))), *routed)
        own["data"] = [model for route, model in found if config.route_for(model.get("id")) is route]
    return exchange.respond(_page(own))


@routes.get("/models/<path:name>")
def retrieve(name: str) -> Response:
    exchange: Exchange = g.exchange
    route = exchange.gateway.config.route_for(name)
    target = route.target
    if route.patterns and target.model:
        return exchange.respond(_entry(name))
    if target.protocol in ("openai", "responses") and request.path.startswith("/v1/"):
        return others.relay(target)
    path = paths.upstream_path(paths.segments_of(paths.upstream_path(["models", name.removeprefix("models/")])))
    with exchange.job() as job:
        model = job.calls.fetch(path, Ask({}, exchange.caller.provider_headers), target=target)
    listed = TARGETS[target.protocol].list_models({"data": [model], "models": [model]})
    return exchange.respond(next(iter(listed["data"]), _entry(name)))


def _models_of(route: Route, calls: Calls, ask: Ask) -> list[Json]:
    """A route's models. If its server is down, they are only those that it names without a wildcard."""
    models = {name: _entry(name) for name in route.names}
    if len(route.names) < len(route.patterns):
        with suppress(SomaError):
            models |= {str(one.get("id")): one for one in objects(_all_pages(calls, route.target, ask).get("data"))}
    return list(models.values())


def _all_pages(calls: Calls, target: Endpoint, ask: Ask, query: str = "") -> Json:
    protocol = TARGETS[target.protocol]
    cursors: list[dict[str, str]] = [{}]
    pages: list[Json] = []
    while True:
        body = calls.fetch("/models", ask, target=target, query=f"{query}&{urlencode(cursors[-1])}")
        pages.append(protocol.list_models(body))
        if (cursor := protocol.next_models(body)) in cursors:
            break
        if len(pages) == _MOST_PAGES:
            raise SomaError("invalid_target_response", f"The model server's list has over {_MOST_PAGES} pages.")
        cursors.append(cursor)
    if len(pages) == 1:
        return pages[0]
    return {**pages[0], "data": list({str(one.get("id")): one for page in pages for one in page["data"]}.values())}


def _page(whole: Json) -> Json:
    """The page of a list that the query asks for. Anthropic's clients page by id, until `has_more` is false."""
    if "has_more" not in whole and request.args.keys().isdisjoint(_PAGING):
        return whole
    models = objects(whole.get("data"))
    after, before = (_place(models, name) for name in ("after_id", "before_id"))
    rest = models[0 if after is None else after + 1 : before]
    limit = request.args.get("limit", len(models) or 1, int)
    if limit < 1:
        raise invalid_request("limit", "must be at least 1")
    page = rest[-limit:] if before is not None and after is None else rest[:limit]
    first, last = (page[0].get("id"), page[-1].get("id")) if page else (None, None)
    return {**whole, "data": page, "has_more": len(page) < len(rest), "first_id": first, "last_id": last}


def _place(models: list[Json], cursor: str) -> int | None:
    if not (wanted := request.args.get(cursor)):
        return None
    for place, model in enumerate(models):
        if model.get("id") == wanted:
            return place
    raise invalid_request(cursor, "is not the id of a listed model")


def _entry(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "soma", "type": "model", "display_name": name}
