"""`create_app` under other threaded WSGI servers, in their own processes."""

import sys
from concurrent.futures import ThreadPoolExecutor

import anthropic
import pytest
import requests

from bench.servers import ROOT, Server, free_port
from tests.support.proxy import PERSON, QUESTION, Proxy
from tests.support.upstream import Raw, Upstream, as_sse, chunk, says, sse

APP = "import soma; app = soma.create_app(soma.Config.from_env()); "
SERVERS = {
    "gunicorn": "import sys; from gunicorn.app.wsgiapp import run; "
    "sys.argv[1:] = ['--threads=8', '--bind=127.0.0.1:%d', '__main__:app']; run()",
    "werkzeug": "app.run('127.0.0.1', %d, threaded=True, load_dotenv=False)",
    "waitress": "import waitress; waitress.serve(app, listen='127.0.0.1:%d', threads=8)",
}
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="gunicorn needs fork")


class Hosted(Proxy):
    def __init__(self, port, upstream):
        self.origin = f"http://127.0.0.1:{port}"
        self.url = f"{self.origin}/v1"
        self.upstream = upstream


@pytest.fixture(scope="module", params=SERVERS)
def hosted(request):
    upstream, port = Upstream(), free_port()
    request.addfinalizer(upstream.close)
    settings = {
        "TARGET_URL": upstream.url,
        "SOMA_MODE": "checks",
        "SOMA_HEARTBEAT_SECONDS": 0.05,
        "SOMA_MAX_REQUEST_BYTES": 100_000,
        "PYTHONPATH": ROOT,
    }
    with Server([sys.executable, "-c", APP + SERVERS[request.param] % port], port, settings):
        yield Hosted(port, upstream)


def test_a_reply_is_mended(hosted, stream):
    hosted.upstream.script(target=says("{'name': 'Ada', 'age': 36,}"))
    answer = hosted.chat(stream=stream, response_format=PERSON)
    assert (answer.content, answer.report["outcome"]) == ('{"name": "Ada", "age": 36}', "mended")


def test_slow_streams_run_together_and_are_kept_alive(hosted):
    hosted.upstream.script(target=lambda seen: Raw([0.4, as_sse(says(seen.body["user"]))]))
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda name: hosted.chat(stream=True, user=name), "abcdef"))
    assert [answer.content for answer in answers] == list("abcdef")
    assert all(answer.events[0]["choices"][0]["delta"] == {} for answer in answers)


@pytest.mark.parametrize("style", ["buffered", "live"])
def test_a_stream_that_is_cut_after_its_start_ends_in_an_error(hosted, style):
    hosted.upstream.script(target=Raw([sse(chunk({"content": "Ada lives in Oslo. " * 3})), 0.3], end="cut"))
    assert hosted.chat({"X-Soma-Stream": style}, stream=True).error == (200, "invalid_target_stream")


def test_a_relayed_body_that_is_cut_breaks_the_connection(hosted):
    hosted.upstream.script(target=Raw([b"part of a file", 0.1], end="cut"))
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        hosted.post("/v1/audio/speech", {})


def test_the_other_protocols_are_served(hosted):
    hosted.upstream.script(target=Raw([0.2, as_sse(says("Hello."))]))
    with (
        anthropic.Anthropic(base_url=hosted.origin, api_key="key", max_retries=0) as client,
        client.messages.stream(model="m", max_tokens=9, messages=QUESTION) as events,
    ):
        assert events.get_final_text() == "Hello."
    with hosted.openai() as client:
        assert client.responses.create(model="m", input="Hi.", store=False).output_text == "Hello."


def test_a_chunked_request_over_the_limit_is_refused(hosted):
    response = requests.post(f"{hosted.url}/chat/completions", iter([b" " * 50_001] * 2), timeout=20)
    assert (response.status_code, response.json()["error"]["code"]) == (413, "request_too_large")
