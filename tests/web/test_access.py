"""Who may call soma, and where each credential goes."""

import json
import logging

import pytest
import requests

from tests.support.proxy import free_port
from tests.support.upstream import PASS, Raw, http_error, says

CLIENT = {"Authorization": "Bearer sk-client"}


@pytest.fixture(autouse=True)
def script(upstream):
    upstream.script(target=says("Hello."), classify=PASS)


def authorisations(upstream):
    return [seen.headers.get("authorization") for seen in upstream.seen]


def test_the_clients_credential_goes_to_the_target_alone(start_proxy, start_upstream, upstream):
    start_proxy(SOMA_MODE="repair").chat(CLIENT)
    assert authorisations(upstream) == ["Bearer sk-client"] * 2
    other = start_upstream().script(classify=PASS)
    start_proxy(SOMA_MODE="repair", TRANSFORM_URL=other.url).chat(CLIENT)
    assert authorisations(other) == [None]
    assert "sk-client" not in json.dumps(other.last("classify").body)


def test_a_configured_key_and_model_replace_the_clients(start_proxy, upstream):
    start_proxy(SOMA_MODE="repair", TARGET_API_KEY="sk-mine", TARGET_MODEL="big").chat(
        {**CLIENT, "OpenAI-Organization": "theirs"}
    )
    assert authorisations(upstream) == ["Bearer sk-mine"] * 2
    assert [seen.body["model"] for seen in upstream.seen] == ["big"] * 2
    assert "openai-organization" not in upstream.last("target").headers


@pytest.mark.parametrize(
    ("headers", "forwarded"),
    [
        ({"Authorization": "Bearer door-key"}, None),
        ({"x-api-key": "door-key"}, None),
        ({"X-Soma-Key": "door-key", **CLIENT}, "Bearer sk-client"),
        ({"X-Soma-Key": "door-key", "Authorization": "Bearer door-key"}, None),
    ],
)
def test_somas_own_key_opens_the_door_and_stops_there(start_proxy, upstream, headers, forwarded):
    assert start_proxy(SOMA_MODE="repair", SOMA_API_KEY="door-key").chat(headers).status == 200
    assert authorisations(upstream) == [forwarded] * 2
    assert "door-key" not in json.dumps([seen.headers for seen in upstream.seen])


@pytest.mark.parametrize("headers", [{}, CLIENT, {"X-Soma-Key": "dör-key"}])
def test_without_that_key_only_health_is_open(start_proxy, upstream, headers):
    proxy = start_proxy(SOMA_API_KEY="door-key")
    assert proxy.chat(headers).error == (401, "unauthorized")
    assert requests.get(f"{proxy.url}/models", headers=headers).status_code == 401
    assert (requests.get(f"{proxy.origin}/healthz").status_code, upstream.seen) == (200, [])


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}]
)
def test_a_foreign_page_is_turned_away(proxy, upstream, headers):
    assert proxy.chat(headers).error == (403, "forbidden_origin")
    assert (requests.get(f"{proxy.origin}/healthz", headers=headers).status_code, upstream.seen) == (200, [])


def test_an_allowed_origin_gets_cors(start_proxy):
    origin = {"Origin": "https://app.example"}
    proxy = start_proxy(SOMA_ALLOWED_ORIGINS="https://app.example/", SOMA_API_KEY="door-key")
    asked = {**origin, "Access-Control-Request-Headers": "authorization"}
    preflight = requests.options(f"{proxy.url}/chat/completions", headers=asked)
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Headers"]) == (204, "authorization")
    assert proxy.chat({**origin, "x-api-key": "door-key"}).headers["Access-Control-Allow-Origin"] == origin["Origin"]
    foreign = proxy.chat({"Origin": "https://other.example", "x-api-key": "door-key"})
    assert "Access-Control-Allow-Origin" not in foreign.headers


def test_cookies_and_redirects_are_never_followed(proxy, upstream, start_upstream):
    elsewhere = start_upstream()
    upstream.script(target=Raw(status=307, headers={"Location": elsewhere.url, "Set-Cookie": "session=1"}))
    answer = proxy.chat({**CLIENT, "Cookie": "mine=1"})
    assert (answer.error, elsewhere.seen) == ((502, "invalid_target_response"), [])
    assert not any("cookie" in seen.headers for seen in upstream.seen)
    assert "Set-Cookie" not in answer.headers


def test_a_request_that_comes_back_is_a_loop(start_proxy):
    port = free_port()
    assert start_proxy(port, TARGET_URL=f"http://127.0.0.1:{port}").chat().error == (508, "proxy_loop")


def test_one_soma_in_front_of_another_works(start_proxy, proxy, stream):
    answer = start_proxy(TARGET_URL=proxy.url, SOMA_MODE="checks").chat(stream=stream)
    assert (answer.content, [made["stage"] for made in answer.report["calls"]]) == ("Hello.", ["target"])


def test_each_request_logs_one_line_without_content_or_keys(proxy, upstream, caplog):
    upstream.script(target=[says("Oslo is cold."), http_error(400, "Ada is not allowed")], classify=PASS)
    with caplog.at_level(logging.INFO, "soma"):
        proxy.chat(CLIENT)
        proxy.chat(CLIENT)
    first, second = [record.getMessage() for record in caplog.records if record.name == "soma"]
    assert "outcome=pass" in first
    assert "status=400" in second
    assert not any(word in first + second for word in ("Oslo", "Ada", "sk-client"))


def test_a_response_stored_under_one_soma_key_is_hidden_from_another(start_proxy, tmp_path):
    first, second = (start_proxy(SOMA_API_KEY=key, SOMA_STORE_URL=f"sqlite:///{tmp_path}/db") for key in ("one", "two"))
    made = first.openai("one").responses.create(model="m", input="Hi.")
    assert first.openai("one").responses.retrieve(made.id).output_text == "Hello."
    assert requests.get(f"{second.url}/responses/{made.id}", headers={"x-api-key": "two"}).status_code == 404
