"""A provider's error keeps its meaning at every door, whether it came as a status, inside a 200 or through a router."""

import json
from typing import get_args

import pytest
from openai.types.responses import ResponseError

from _soma.errors import StreamError
from _soma.provider_errors import BLOCK, OVERFLOW, QUOTA, RATE_LIMIT, ProviderError
from tests.doors.talk import HELLO, events_in, raw, raw_json
from tests.support.proxy import PERSON, WEATHER
from tests.support.upstream import NO, Raw, chunk, http_error, says, sse
from tests.targets import replies

DELAY = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "6.2s"}]
SPENT = "You exceeded your current quota, please check your plan and billing details."


def routed(inner, code=502):
    text = inner if isinstance(inner, str) else json.dumps(inner)
    return {"code": code, "message": "Provider returned error", "metadata": {"raw": text}}


@pytest.mark.parametrize(
    ("status", "detail", "meaning"),
    [
        (400, {"code": "context_length_exceeded"}, OVERFLOW),
        (500, {"message": "the request exceeds the available context size, try increasing it"}, OVERFLOW),
        (400, {"message": "This model's maximum context length is 4096 tokens."}, OVERFLOW),
        (400, {"message": "The input (9000 tokens) is longer than the model's context length (8192)."}, OVERFLOW),
        (400, {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}, OVERFLOW),
        (400, {"message": "input length and `max_tokens` exceed context limit: 9 + 9 > 10"}, OVERFLOW),
        (200, routed({"type": "error", "error": {"message": "prompt is too long: 9 > 8"}}), OVERFLOW),
        (200, routed("Input is too long for requested model."), OVERFLOW),
        (429, {"type": "insufficient_quota"}, QUOTA),
        (429, {"message": SPENT}, QUOTA),
        (400, {"type": "invalid_request_error", "message": "Your credit balance is too low."}, QUOTA),
        (200, {"code": 402, "message": "Pay."}, QUOTA),
        (429, {"status": "RESOURCE_EXHAUSTED", "message": SPENT, "details": DELAY}, RATE_LIMIT),
        (413, {"code": "rate_limit_exceeded", "message": "Too large: reduce the length of the messages."}, RATE_LIMIT),
        (429, {"message": "The prompt is too long for what is left of this minute."}, RATE_LIMIT),
        (200, routed([{"error": {"code": 429}}]), RATE_LIMIT),
        (200, {"message": "<400> InternalError.Algo.DataInspectionFailed: Output data is unfit."}, BLOCK),
        (502, routed({"error": {"code": "data_inspection_failed"}}), BLOCK),
        (502, routed({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}), BLOCK),
        (429, {"code": "rate_limit_exceeded", "innererror": {"code": "ResponsibleAIPolicyViolation"}}, BLOCK),
        (403, {"metadata": {"flagged_input": "Words."}}, BLOCK),
        (400, {"message": "Content Exists Risk"}, BLOCK),
        (200, {"code": "400", "message": "router.ContentPolicyViolationError: blocked"}, BLOCK),
        (200, {"code": "400", "message": "router.ContextWindowExceededError: too many"}, OVERFLOW),
        (200, {"type": "usage_limit_reached"}, QUOTA),
        (500, {"message": "failed to allocate a context size of 131072"}, None),
        (200, {"code": 400, "message": "Token limit reached"}, None),
        (400, {"message": "Unknown parameter: 'safety_identifier'."}, None),
        (500, {"code": "invalid_request_error", "type": "internal_error"}, None),
        (200, {"code": "image_generation_failed"}, None),
        (500, routed("{not JSON"), None),
        (500, routed("[" * 100_000), None),
        (500, {"code": 10**5000, "message": ["odd"], "metadata": 5, "details": "none"}, None),
    ],
)
def test_what_an_error_means(status, detail, meaning):
    assert ProviderError(detail).meaning(status) is meaning


@pytest.mark.parametrize(
    ("detail", "seconds"),
    [({"details": DELAY}, "7"), ({"message": "Please try again in 250ms."}, "1"), ({"message": "Try later."}, None)],
)
def test_the_pause_that_an_error_asks_for(detail, seconds):
    assert ProviderError(detail).retry_after() == seconds


def failed(error):
    return replies.responses_body(status="failed", error=error, metadata={"type": "the user's own safety"})


WAYS = {
    "a status": ("openai", lambda error: http_error(500, **error)),
    "a router's status": ("openai", lambda error: http_error(502, **routed({"error": error}))),
    "a chat event": ("openai", lambda error: raw([chunk({"content": "Lost"}), {"error": error}])),
    "a chat body": ("openai", lambda error: raw_json({"error": error})),
    "a choice": ("openai", lambda error: raw([{"choices": [{"error": error, "finish_reason": "error"}]}])),
    "a router's event": ("openai", lambda error: raw([{"choices": [], "error": routed({"error": error})}])),
    "a Responses event": ("responses", lambda error: raw([{"type": "error", **error}])),
    "response.failed": ("responses", lambda error: raw([{"type": "response.failed", "response": failed(error)}])),
    "a failed response": ("responses", lambda error: raw_json(failed(error))),
    "an Anthropic event": ("anthropic", lambda error: raw([{"type": "error", "error": error}])),
    "a Gemini event": ("gemini", lambda error: raw([{"error": error}])),
}
# What the provider says; then the status, the code, the Messages type, and whether an SDK is told not to resend.
ERRORS = {
    "The maximum context length is 8 tokens": (400, "context_length_exceeded", "invalid_request_error", False),
    "You exceeded your current quota": (429, "insufficient_quota", "billing_error", True),
    "Rate limit reached": (429, "rate_limit_exceeded", "rate_limit_error", False),
    "Algo.DataInspectionFailed": (400, "content_filter", "invalid_request_error", True),
}
ROUTES = {
    "chat/completions": {"messages": [HELLO]},
    "responses": {"input": "Hello", "store": False},
    "messages": {"messages": [HELLO], "max_tokens": 99},
}


def post(proxy, route, **members):
    return proxy.post(f"/v1/{route}", {"model": "m", **ROUTES[route], **members})


@pytest.mark.parametrize("way", WAYS)
def test_every_door_gives_the_status_code_and_wording_that_clients_act_on(start_proxy, upstream, way):
    protocol, reply = WAYS[way]
    proxy = start_proxy(TARGET_PROTOCOL=protocol, TARGET_API_KEY="sk-secret-1")
    for words, (status, code, kind, is_final) in ERRORS.items():
        upstream.script(target=reply({"message": f"{words} for sk-secret-1."}))
        for route in ROUTES:
            response = post(proxy, route, stream=True)
            error = response.json()["error"]
            assert (response.status_code, error["code"]) == (status, code)
            assert error["message"].endswith(f"{words} for [redacted].")
            assert ("sk-secret-1" in response.text, "x-should-retry" in response.headers) == (False, is_final)
        assert (error["type"], "prompt is too long" in error["message"]) == (kind, "context" in words)
        assert len(upstream.seen) == len(ROUTES)


@pytest.mark.parametrize("way", [way for way in WAYS if "status" not in way])
def test_other_words_inside_a_200_stay_hidden(start_proxy, upstream, way):
    protocol, reply = WAYS[way]
    upstream.script(target=reply({"code": "busy", "message": "Private words."}))
    answer = start_proxy(TARGET_PROTOCOL=protocol).chat()
    assert (answer.error, "Private" in answer.response.text) == ((502, "target_stream_error"), False)


@pytest.mark.parametrize("way", WAYS)
def test_a_fault_in_the_request_is_a_400_that_no_fallback_is_asked_for(start_proxy, start_upstream, upstream, way):
    (protocol, reply), spare = WAYS[way], start_upstream().script(target=says("Spare."))
    upstream.script(target=reply({"code": "invalid_image", "message": "Private words."}))
    proxy = start_proxy(TARGET_PROTOCOL=protocol, TARGET_FALLBACK_1_URL=spare.url)
    for route in ROUTES:
        response = post(proxy, route, stream=True)
        error = response.json()["error"]
        assert (response.status_code, error["code"], error["type"]) == (400, "invalid_image", "invalid_request_error")
        assert ("Private" in response.text) == ("status" in way)
    assert (len(upstream.seen), spare.seen) == (len(ROUTES), [])


@pytest.mark.parametrize("code", get_args(ResponseError.model_fields["code"].annotation))
def test_of_the_codes_of_a_failed_response_only_the_servers_own_faults_are_resent(code):
    resent = {"server_error": 502, "vector_store_timeout": 502, "rate_limit_exceeded": 429}
    assert StreamError(failed({"code": code})).status == resent.get(code, 400)


@pytest.mark.parametrize("words", ERRORS)
def test_the_code_is_the_same_after_a_keep_alive(start_proxy, upstream, words):
    upstream.script(target=Raw([0.2, sse({"error": {"message": words}})]))
    proxy, (_, code, kind, _) = start_proxy(SOMA_HEARTBEAT_SECONDS=0.02), ERRORS[words]
    chat = proxy.chat(stream=True)
    assert (chat.error, words in chat.body["error"]["message"]) == ((200, code), True)
    assert events_in(post(proxy, "messages", stream=True).content)[-1]["error"]["type"] == kind
    *_, raised, ended = events_in(post(proxy, "responses", stream=True).content)
    codes = {raised["code"], raised["error"]["code"], ended["response"]["error"]["code"]}
    assert codes == {"invalid_prompt" if code == "content_filter" else code}


@pytest.mark.parametrize("way", ["a router's status", "a choice", "a router's event"])
def test_only_a_quota_and_a_rate_limit_go_to_a_fallback(start_proxy, start_upstream, upstream, way):
    spare, outcomes = start_upstream().script(target=says("Spare.")), []
    proxy = start_proxy(TARGET_FALLBACK_1_URL=spare.url, SOMA_MODE="checks", TARGET_COOLDOWN_FAILURES=9)
    for words in ERRORS:
        upstream.script(target=WAYS[way][1]({"message": words}))
        outcomes.append(proxy.chat().report["outcome"])
    assert (outcomes, len(spare.seen)) == (["error", "pass", "pass", "declined"], 2)


def test_a_block_may_show_only_in_the_native_finish_reason(proxy, upstream):
    upstream.script(target=raw([{"choices": [{"finish_reason": "error", "native_finish_reason": "SAFETY"}]}]))
    answer = proxy.chat()
    assert (answer.error, answer.verdict) == ((400, "content_filter"), ("declined",))


def test_an_unexpected_call_is_a_defective_draft(start_proxy, start_upstream, upstream, stream):
    unexpected = replies.gemini_events(finish="UNEXPECTED_TOOL_CALL", finishMessage="Unexpected tool call: look")
    upstream.script(target=raw(unexpected), retry=raw(replies.saying("gemini", "Ada is 36.")))
    gate = {"TRANSFORM_URL": start_upstream().script(decline=NO).url, "TRANSFORM_PROTOCOL": "openai"}
    answer = start_proxy(TARGET_PROTOCOL="gemini", SOMA_MODE="checks", **gate).chat(stream=stream, tools=[WEATHER])
    assert (answer.content, answer.verdict) == ("Ada is 36.", ("retried", "missing_call"))


def invalid_json(generation):
    return {"message": "Failed to validate JSON.", "code": "json_validate_failed", "failed_generation": generation}


@pytest.mark.parametrize("way", ["status", "event"])
def test_json_that_its_server_rejected_meets_the_json_checks(start_proxy, upstream, stream, way):
    written = '{"name": "Ada", "age": 36,}'
    in_band = raw([chunk({"content": written[:9]}), {"error": invalid_json(written)}])
    upstream.script(target=http_error(400, **invalid_json(written)) if way == "status" else in_band)
    answer = start_proxy(SOMA_MODE="checks").chat(stream=stream, response_format=PERSON)
    assert (json.loads(answer.content), answer.choice["finish_reason"]) == ({"name": "Ada", "age": 36}, "stop")
    assert (answer.verdict, answer.report["calls"][0]["status"] != "ok") == (("mended",), True)


@pytest.mark.parametrize(
    ("generation", "outcome"),
    [
        ("", "error"),
        ("max completion tokens reached before generating a valid document", "error"),
        ("I can't help with that.", "declined"),
    ],
)
def test_with_no_attempt_at_json_the_servers_error_stands(start_proxy, upstream, generation, outcome):
    upstream.script(target=http_error(400, **invalid_json(generation)), decline=NO)
    answer = start_proxy(SOMA_MODE="checks", SOMA_RECOVERY_TRIES=0).chat(response_format=PERSON)
    assert (answer.error, answer.report["outcome"]) == ((400, "json_validate_failed"), outcome)
