"""The paths that soma does not serve itself, and where keys may go on them."""

import gzip
import http.client
import socket
import time

import pytest
import requests

from tests.support.proxy import QUESTION
from tests.support.upstream import Raw, http_error, json_reply, says

BINARY = bytes(range(256)) * 4096
KEY = "operators-key"
OCTETS = {"Content-Type": "application/octet-stream"}


def provider(seen):
    model = {"id": "org/m", "object": "model", "created": 1, "owned_by": "org"}
    replies = {
        "POST /v1/embeddings": {"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}]},
        "POST /v1/files": {"id": "file_1", "bytes": len(seen.raw)},
        "DELETE /v1/files/file_1": {"id": "file_1", "deleted": True},
        "POST /v1/audio/transcriptions": {"text": "Hello."},
        "GET /v1/models": {"object": "list", "data": [model]},
        "GET /v1/models/org%2Fm": model,
        "POST /v1/chat/completions": says("Hi"),
    }
    if seen.path == "/v1/files/file_1/content":
        return Raw(BINARY, headers={**OCTETS, "Content-Disposition": "attachment; filename=a.bin"})
    return json_reply(replies[f"{seen.method} {seen.path}"])


def status_of(proxy, path, method="GET"):
    """`requests` would tidy the path."""
    connection = http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=10)
    connection.request(method, path)
    with connection.getresponse() as response:
        connection.close()
        return response.status


@pytest.mark.parametrize("mode", ["checks", "observe"])
def test_the_openai_sdk_does_all_its_work_through_one_url(start_proxy, upstream, mode):
    upstream.script(target=provider)
    client = start_proxy(SOMA_MODE=mode, TARGET_MODEL="chat-model").openai()
    assert client.embeddings.create(model="embedder", input="Hi", encoding_format="float").data[0].embedding == [0.5]
    assert upstream.seen[-1].body["model"] == "embedder"
    uploaded = client.files.create(file=("a.bin", BINARY), purpose="batch")
    assert BINARY in upstream.seen[-1].raw
    assert upstream.seen[-1].headers["content-type"].startswith("multipart/form-data; boundary=")
    assert client.files.content(uploaded.id).content == BINARY
    assert client.files.delete(uploaded.id).deleted
    assert client.audio.transcriptions.create(model="ears", file=("a.wav", b"RIFF")).text == "Hello."
    assert [model.id for model in client.models.list()] == [client.models.retrieve("org/m").id]
    assert client.chat.completions.create(model="m", messages=QUESTION).choices[0].message.content == "Hi"
    assert {seen.headers["authorization"] for seen in upstream.seen} == {"Bearer client-key"}


def test_method_query_and_status_are_kept_and_a_page_cannot_run_as_somas(proxy, upstream):
    upstream.script(target=Raw(b"<script>1</script>", 201, {"Content-Type": "text/html", "Set-Cookie": "a=b"}))
    response = requests.put(f"{proxy.url}/things/a%20b?after=x%26y&limit=2", b"\xff", headers={"Cookie": "c=d"})
    seen = upstream.seen[0]
    assert (seen.method, seen.path, seen.raw) == ("PUT", "/v1/things/a%20b?after=x%26y&limit=2", b"\xff")
    assert (response.status_code, response.headers["Content-Security-Policy"]) == (201, "sandbox")
    assert ("cookie" in seen.headers, "Set-Cookie" in response.headers) == (False, False)


def test_a_stream_is_live_and_a_hang_up_ends_it(proxy, upstream):
    upstream.script(target=Raw(b"data: 1\n\n", end="hang"))
    with proxy.post("/v1/completions", {"stream": True}, stream=True) as response:
        assert next(response.iter_content(None)) == b"data: 1\n\n"
    assert upstream.seen[0].hung_up.wait(10)


@pytest.mark.parametrize(
    "reply", [Raw(BINARY[:99], headers=OCTETS, end="cut"), Raw([BINARY[:99], 0.05, BINARY], headers=OCTETS)]
)
def test_a_body_that_is_cut_or_too_large_never_ends_cleanly(start_proxy, upstream, reply):
    upstream.script(target=reply)
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        requests.get(f"{start_proxy(SOMA_MAX_REPLY_BYTES=1000).url}/files/a/content")


def test_an_upload_over_the_limit_is_not_sent(start_proxy, upstream):
    response = requests.post(f"{start_proxy(SOMA_MAX_REQUEST_BYTES=1000).url}/files", BINARY)
    assert (response.status_code, upstream.seen) == (413, [])


def test_a_download_waits_for_its_reader_and_so_fits_in_a_small_budget(start_proxy, upstream):
    sent = []
    upstream.script(target=Raw((sent.append(1) or BINARY for _ in range(100)), headers=OCTETS))
    proxy = start_proxy(SOMA_MAX_BUFFERED_BYTES=len(BINARY))
    with socket.create_connection(("127.0.0.1", proxy.port), 20) as reader:
        reader.sendall(b"GET /v1/files/a/content HTTP/1.0\r\n\r\n")
        reader.recv(1)
        time.sleep(0.5)
        assert len(sent) < 100
        assert sum(map(len, iter(lambda: reader.recv(1 << 20), b""))) > 100 * len(BINARY)


@pytest.mark.parametrize("configured", ["key", "query"])
def test_a_configured_key_goes_only_to_the_listed_paths(start_proxy, upstream, configured):
    settings = {"TARGET_API_KEY": KEY} if configured == "key" else {"TARGET_URL": f"{upstream.url}?key={KEY}"}
    proxy = start_proxy(SOMA_RELAY_PATHS="/v1/batches/, fine_tuning/jobs", **settings)
    upstream.script(target=json_reply({}))
    opened = ["embeddings", "completions", "models/m", "moderations", "rerank", "audio/speech", "images/edits"]
    opened += ["batches", "batches/b1/cancel", "fine_tuning/jobs/j1"]
    assert {status_of(proxy, f"/v1/{path}", "POST") for path in opened} == {200}
    assert all(KEY in f"{seen.path} {seen.headers}" for seen in upstream.seen)

    upstream.seen.clear()
    closed = ["files", "organization/admin_api_keys", "fine_tuning", "batchesx", "Embeddings", "responses/r1/cancel"]
    closed += ["embeddings%2Fx", "files?x=/embeddings", "files/../embeddings"]
    assert ({status_of(proxy, f"/v1/{path}", "POST") for path in closed}, upstream.seen) == ({404}, [])


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
@pytest.mark.parametrize("settings", [{}, {"TARGET_API_KEY": KEY}])
def test_no_spelling_of_a_path_leaves_its_folder(start_proxy, upstream, protocol, settings):
    proxy = start_proxy(TARGET_PROTOCOL=protocol, **settings)
    ups = ["..", "%2e%2E", ".%2e", "%252e%252e", "..;", "..%20", "%c0%ae%c0%ae", "%EF%BC%8E%EF%BC%8E", "..%00", "."]
    slashes = ["/", "%2f", "%5c", "\\", "%252f", "%EF%BC%8F"]
    tails = [f"a/{up}{slash}{up}{slash}files" for up in ups for slash in slashes] + [
        "a%3Fb",
        "a%23b",
        "a%0d%0aX:%20y",
        "a//b",
    ]
    statuses = {status_of(proxy, f"/v1/{folder}/{tail}") for folder in ("models", "audio") for tail in tails}
    assert (statuses, upstream.seen) == ({404}, [])


def test_somas_own_key_is_needed_and_never_relayed(start_proxy, upstream):
    upstream.script(target=json_reply({}))
    proxy = start_proxy(SOMA_API_KEY="somas-key")
    assert (proxy.post("/v1/embeddings", {}).status_code, upstream.seen) == (401, [])
    for headers in ({"Authorization": "Bearer somas-key"}, {"X-Soma-Key": "somas-key", "Authorization": "Bearer mine"}):
        proxy.post("/v1/files", {}, headers)
    assert [seen.headers.get("authorization") for seen in upstream.seen] == [None, "Bearer mine"]
    assert "somas-key" not in str(upstream.seen)


def test_an_error_loses_the_key_and_a_redirect_is_not_passed_on(start_proxy, upstream):
    proxy = start_proxy(TARGET_API_KEY=KEY)
    upstream.script(target=[http_error(401, f"{KEY} is wrong."), Raw(status=307, headers={"Location": upstream.url})])
    wrong, moved = (proxy.post("/v1/embeddings", {}) for _ in range(2))
    assert (wrong.status_code, wrong.json()) == (401, {"error": {"message": "[redacted] is wrong."}})
    assert (moved.status_code, len(upstream.seen)) == (502, 2)


@pytest.mark.parametrize("method", ["DELETE", "PUT"])
def test_a_configured_key_deletes_and_changes_only_what_the_operator_listed(start_proxy, upstream, method):
    upstream.script(target=json_reply({}))
    proxy = start_proxy(TARGET_API_KEY=KEY, SOMA_RELAY_PATHS="files,audio/voices")
    for path in ("models/ft:mine", "audio/speech"):
        refused = requests.request(method, f"{proxy.url}/{path}")
        assert (refused.status_code, refused.headers["Allow"], upstream.seen) == (405, "GET, POST", [])
        assert "SOMA_RELAY_PATHS" in refused.json()["error"]["message"]
    assert {status_of(proxy, f"/v1/{path}", method) for path in ("files/f1", "audio/voices/v1")} == {200}
    assert status_of(start_proxy(), "/v1/models/ft:mine", method) == 200


@pytest.mark.parametrize("folder", ["", "/llm"])
def test_a_path_outside_v1_is_relayed_only_if_it_is_listed(start_proxy, upstream, folder):
    upstream.script(target=json_reply({}))
    proxy = start_proxy(
        TARGET_URL=f"{upstream.origin}{folder}/v1", SOMA_RELAY_PATHS="/tokenize, slots, /chat, /healthz"
    )
    closed = ["/slots", "/tokenizer", "/tokenize/../slots", "/tokenize/%2e%2e/slots", "/"]
    assert {status_of(proxy, path, "POST") for path in closed} == {404}
    assert [status_of(proxy, path) for path in ("/chat/completions", "/healthz", "/tokenize?a=1")] == [405, 200, 200]
    assert [seen.path for seen in upstream.seen] == [f"{folder}/tokenize?a=1"]


EMBED = b'{"model": "private", "input": "Hi"}'
JSON, FORM = {"Content-Type": "application/json"}, {"Content-Type": "multipart/form-data; boundary=b"}
GZIP = {"Content-Encoding": "gzip"}


def form(*models, end=b"--b--\r\n"):
    return b"".join(b'--b\r\nContent-Disposition: form-data; name="model"\r\n\r\n%b\r\n' % one for one in models) + end


@pytest.fixture
def routed(start_proxy, upstream):
    upstream.script(target=json_reply({}))
    route = {"SOMA_ROUTE_1_MODELS": "private", "SOMA_ROUTE_1_URL": f"{upstream.origin}/own"}
    return start_proxy(SOMA_MAX_BUFFERED_BYTES=8 << 20, **route).url


@pytest.mark.parametrize(
    ("body", "headers", "plain"),
    [
        (gzip.compress(EMBED, mtime=0), JSON | GZIP, EMBED),
        (b"\xef\xbb\xbf" + EMBED, JSON, EMBED),
        (EMBED, {"Content-Type": "application/json; boundary=b"}, EMBED),
        (gzip.compress(form(b"private"), mtime=0), FORM | GZIP, form(b"private")),
    ],
    ids=["gzip", "BOM", "stray boundary", "gzip form"],
)
def test_a_body_finds_its_route_however_it_is_written(routed, upstream, body, headers, plain):
    assert requests.post(f"{routed}/embeddings", body, headers=headers).status_code == 200
    [seen] = upstream.seen
    assert (seen.path, seen.raw, "content-encoding" in seen.headers) == ("/own/embeddings", plain, False)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (EMBED[:-1], JSON),
        (EMBED.decode().encode("utf-16"), JSON),
        (b'{"model": "a", "model": "private"}', JSON),
        (b'{"model": ["private"]}', JSON),
        (EMBED, JSON | {"Content-Encoding": "br"}),
        (b"model=private", {"Content-Type": "application/x-www-form-urlencoded"}),
        (form(b"private", end=b""), FORM),
        (form(b"a", b"private"), FORM),
        (form(b"private"), {"Content-Type": "multipart/form-data"}),
    ],
)
def test_a_body_whose_model_cannot_be_read_goes_nowhere(routed, upstream, body, headers):
    assert (requests.post(f"{routed}/embeddings", body, headers=headers).status_code, upstream.seen) == (400, [])


def test_a_request_that_names_no_model_goes_to_the_target(routed, upstream):
    requests.post(f"{routed}/files", files={"file": BINARY})
    requests.post(f"{routed}/batches", json={"input_file_id": "f1"})
    requests.get(f"{routed}/files")
    assert [seen.path for seen in upstream.seen] == ["/v1/files", "/v1/batches", "/v1/files"]


def test_a_relayed_body_of_tiny_values_meets_the_byte_budget(routed, upstream):
    body = b'{"model": "private", "input": [' + b"[]," * 300_000 + b"[]]}"
    response = requests.post(f"{routed}/embeddings", body, headers=JSON)
    assert (response.status_code, response.json()["error"]["code"], upstream.seen) == (503, "overloaded", [])
