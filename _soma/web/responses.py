"""The Responses routes. Each sees only the stored turns of the credential that calls it."""

from flask import Blueprint, Response, g, request

from _soma.completion import Ask
from _soma.doors.responses.door import ResponsesDoor, with_history
from _soma.doors.responses.history import input_page, missing
from _soma.errors import SomaError, UpstreamError, invalid_request
from _soma.store import OwnedRecords
from _soma.web import others
from _soma.web.body import read_body
from _soma.web.exchange import Exchange

routes = Blueprint("responses", __name__)


@routes.post("/responses")
def create() -> Response:
    exchange: Exchange = g.exchange
    exchange.door = ResponsesDoor(_records())
    return exchange.complete()


@routes.get("/responses/<response_id>")
def retrieve(response_id: str) -> Response:
    exchange: Exchange = g.exchange
    if _is_the_targets(response_id):
        return others.relay()
    if request.args.get("stream", "").lower() == "true":
        raise invalid_request("stream", "resumes a background response, and soma has none")
    response = _records().response(response_id)
    if response is None:
        raise missing()
    return exchange.respond(response)


@routes.delete("/responses/<response_id>")
def delete(response_id: str) -> Response:
    exchange: Exchange = g.exchange
    if _is_the_targets(response_id):
        return others.relay()
    if not _records().delete(response_id):
        raise missing()
    return exchange.respond({"id": response_id, "object": "response", "deleted": True})


@routes.get("/responses/<response_id>/input_items")
def input_items(response_id: str) -> Response:
    exchange: Exchange = g.exchange
    if _is_the_targets(response_id):
        return others.relay()
    return exchange.respond(input_page(_records(), response_id, request.args))


@routes.post("/responses/compact")
@routes.post("/responses/input_tokens")
def ask_the_target() -> Response:
    exchange: Exchange = g.exchange
    config = exchange.gateway.config
    path = "/responses/" + request.path.rstrip("/").rpartition("/")[2]
    with exchange.job() as job:
        body = read_body(request, config)
        target = config.route_for(body.get("model")).target
        if target.protocol not in ("openai", "responses"):
            raise _lacking(path)
        if not (isinstance(previous_id := body.get("previous_response_id"), str) and _is_the_targets(previous_id)):
            body = with_history(_records(), body)
        model = {"model": target.model} if target.model else {}
        try:
            answer = job.calls.fetch(path, Ask({}, exchange.caller.provider_headers), body | model, target)
        except UpstreamError as error:
            raise _lacking(path) if error.is_missing_route else error from None
    return exchange.respond(answer)


def _records() -> OwnedRecords:
    exchange: Exchange = g.exchange
    return OwnedRecords(exchange.gateway.store, exchange.caller.owner)


def _is_the_targets(response_id: str) -> bool:
    """Whether the target holds this response, as a Responses target does in observe mode."""
    exchange: Exchange = g.exchange
    is_relayed = exchange.gateway.config.target_protocol == "responses" and exchange.options().mode == "observe"
    return is_relayed and _records().turn(response_id) is None


def _lacking(path: str) -> SomaError:
    return SomaError("not_found", f"The target has no `{path}`, and soma has nothing to put in its place.")
