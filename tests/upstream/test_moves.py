"""A chat server that takes a model's tools only on `/responses`."""

import pytest

from tests.doors.talk import HELLO, MESSAGES_WEATHER, RESPONSES_WEATHER, raw
from tests.support.proxy import WEATHER
from tests.support.upstream import http_error, says
from tests.targets import replies as r

ELSEWHERE = "Function tools are not supported for m in /v1/chat/completions. Please use /v1/responses instead."
REQUESTS = {
    "chat/completions": {"messages": [HELLO], "tools": [WEATHER]},
    "responses": {"input": "Hello", "tools": [RESPONSES_WEATHER], "store": False},
    "messages": {"messages": [HELLO], "tools": [MESSAGES_WEATHER], "max_tokens": 99},
}


def newest_model(seen):
    if seen.path == "/v1/responses":
        return raw(r.responses_events(r.called("call_1", "get_weather", {"city": "Oslo"})))
    return http_error(400, ELSEWHERE) if "tools" in seen.body else says("Hi")


def paths(upstream):
    return [seen.path.removeprefix("/v1/") for seen in upstream.seen]


@pytest.fixture
def proxy(start_proxy, upstream):
    upstream.script(target=newest_model)
    return start_proxy(SOMA_MODE="checks", ENABLE_REASONING='{"reasoning_effort": "high"}')


@pytest.mark.parametrize("route", REQUESTS)
def test_the_request_is_sent_there_and_so_is_the_next(proxy, upstream, route, stream):
    for _ in range(2):
        response = proxy.post(f"/v1/{route}", {"model": "m", "stream": stream, **REQUESTS[route]})
        assert (response.headers["X-Soma-Outcome"], "call_1" in response.text) == ("pass", True)
    assert paths(upstream) == ["chat/completions", "responses", "responses"]
    assert upstream.seen[-1].body.items() >= {"store": False, "reasoning": {"effort": "high"}}.items()


def test_another_model_owner_or_kind_of_request_stays_on_chat(proxy, upstream):
    proxy.chat(tools=[WEATHER])
    upstream.script(target=says("Hi"))
    proxy.chat()
    proxy.chat(tools=[WEATHER], model="older")
    proxy.chat({"x-api-key": "bob"}, tools=[WEATHER])
    proxy.chat(tools=[WEATHER], seed=1)
    assert paths(upstream) == ["chat/completions"] * 4


def test_a_request_that_cannot_go_there_or_was_declined_gets_the_servers_own_error(proxy, upstream):
    assert proxy.chat(tools=[WEATHER], seed=1).body["error"]["message"] == ELSEWHERE
    upstream.script(target=[http_error(400, ELSEWHERE), http_error(404)])
    assert proxy.chat(tools=[WEATHER]).body["error"]["message"] == ELSEWHERE
    upstream.script(target=http_error(400, ELSEWHERE, code="content_filter"))
    assert (proxy.chat(tools=[WEATHER]).verdict, paths(upstream)) == (("declined",), ["chat/completions"])


def test_a_transform_is_followed_too(start_proxy, upstream):
    upstream.script(
        target=says("Hi"), classify=[http_error(404, "This model is only supported in v1/responses."), http_error(401)]
    )
    start_proxy(SOMA_MODE="repair", TRANSFORM_MODEL="pro").chat()
    assert paths(upstream) == ["chat/completions", "chat/completions", "responses"]
