"""The Messages routes. Tokens are counted by the target where it can; an estimate says that it is one."""

from flask import Blueprint, Response, g, request

from _soma.completion import Ask, Json, without
from _soma.doors.messages.request import read_request
from _soma.doors.messages.tokens import estimate_tokens
from _soma.endpoint import Endpoint
from _soma.errors import UpstreamError
from _soma.targets import TARGETS
from _soma.targets.gemini.target import resource_name
from _soma.upstream.calls import Calls
from _soma.web.body import read_body
from _soma.web.exchange import Exchange

_OF_THE_PROMPT = ("model", "input", "tools", "tool_choice", "parallel_tool_calls", "text", "reasoning")

routes = Blueprint("messages", __name__)


@routes.post("/messages")
def create() -> Response:
    exchange: Exchange = g.exchange
    return exchange.complete()


@routes.post("/messages/count_tokens")
def count_tokens() -> Response:
    exchange: Exchange = g.exchange
    config = exchange.gateway.config
    with exchange.job() as job:
        ask = read_request(without(read_body(request, config), "stream"), exchange.caller.provider_headers)
        counted = _count_upstream(job.calls, config.route_for(ask.chat.get("model")).target, ask)
    if type(counted.get("input_tokens")) is not int:
        counted = {"input_tokens": estimate_tokens(ask.chat), "estimated": True}
    return exchange.respond(counted)


def _count_upstream(calls: Calls, target: Endpoint, ask: Ask) -> Json:
    """The target's count of the tokens. It is empty if the protocol or the server has no such route."""
    if target.protocol not in _COUNTERS:
        return {}
    body = TARGETS[target.protocol].build(ask, target, None).body
    try:
        return _COUNTERS[target.protocol](calls, ask, target, body)
    except UpstreamError as error:
        if not error.is_missing_route:
            raise
        return {}


def _count_as_anthropic(calls: Calls, ask: Ask, target: Endpoint, body: Json) -> Json:
    return calls.fetch("/messages/count_tokens", ask, body, target)


def _count_as_gemini(calls: Calls, ask: Ask, target: Endpoint, body: Json) -> Json:
    name = resource_name(target.model_for(ask.chat.get("model")))
    counted = calls.fetch(f"/{name}:countTokens", ask, {"generateContentRequest": {**body, "model": name}}, target)
    return {"input_tokens": counted.get("totalTokens")}


def _count_as_responses(calls: Calls, ask: Ask, target: Endpoint, body: Json) -> Json:
    prompt = {name: body[name] for name in _OF_THE_PROMPT if name in body}
    return {"input_tokens": calls.fetch("/responses/input_tokens", ask, prompt, target).get("input_tokens")}


_COUNTERS = {"anthropic": _count_as_anthropic, "gemini": _count_as_gemini, "responses": _count_as_responses}
