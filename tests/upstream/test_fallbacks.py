"""Resends, the fallback chain, and simpler requests for a transform that rejects one."""

import json

import pytest

from _soma.upstream.chain import back_off
from tests.support.proxy import PERSON
from tests.support.upstream import NO, PASS, Raw, call, calls, chunk, http_error, says, sse
from tests.targets.replies import anthropic_body, gemini_body, text

CUT = Raw(sse(chunk({"content": "Lost"})), end="cut")


@pytest.fixture
def spare(start_upstream):
    return start_upstream().script(target=says("Spare."))


@pytest.fixture
def chained(start_proxy, spare):
    return lambda **settings: start_proxy(TARGET_FALLBACK_1_URL=spare.url, SOMA_MODE="checks", **settings)


def test_a_broken_stream_is_resent_before_any_fallback(chained, upstream, spare, stream):
    upstream.script(target=[CUT, says("Whole.")])
    answer = chained().chat(stream=stream)
    assert (answer.content, spare.seen) == ("Whole.", [])
    assert [made["status"] for made in answer.report["calls"]] == ["invalid_target_stream", "ok"]


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (CUT, 2),
        (calls(call(arguments="{Lost")), 2),
        (Raw(sse(chunk({"content": "Lost"}), {"error": {}})), 1),
        (Raw(delay=20), 1),
        *((http_error(status), 1) for status in (408, 429, 500, 529)),
    ],
)
def test_a_failure_moves_on_and_leaves_nothing_behind(chained, upstream, spare, reply, tries):
    upstream.script(target=reply)
    answer = chained(TARGET_TIMEOUT=1).chat({"Authorization": "Bearer sk-client"}, stream=True)
    assert (answer.content, len(upstream.seen), len(answer.report["calls"])) == ("Spare.", tries, tries + 1)
    assert "Lost" not in answer.response.text
    assert "authorization" not in spare.last("target").headers


@pytest.mark.parametrize(
    "reply",
    [
        Raw(sse(chunk({"refusal": "No"})), end="cut"),
        Raw(sse(chunk({"content": "I can't help with that, because"})), end="cut"),
        Raw(sse(chunk(finish="content_filter"), "{")),
        Raw(sse({"error": {"code": "content_policy_violation"}})),
        Raw(sse({"error": "content_filter"})),
        Raw(sse({"error": "It was blocked.", "code": "content_filter"})),
        Raw(b'{"error": "content_filter"}', 500),
        Raw(sse(chunk(finish="SAFETY", error={"code": 500}))),
        Raw(sse({"choices": [{"finish_reason": "content_filter", "error": {"code": 500}}]})),
        Raw(sse(chunk(finish="stop"), "[DONE]", chunk(finish="content_filter"))),
        Raw(json.dumps(says(refusal="No.")).encode(), end="cut"),
        Raw(sse(chunk({"refusal": "No"}, error={"code": 500}))),
        Raw(b'{"choices": [{"message": {"content": "I can\'t help with that."}, "finish_reason": "error"}]}'),
        http_error(500, code="content_filter"),
        calls(call(arguments="{"), content="I can't help with that."),
    ],
)
def test_a_decline_ends_all_resends_and_fallbacks(chained, upstream, spare, reply):
    upstream.script(target=reply)
    answer = chained(TARGET_RETRY_ON_UNREPAIRABLE=True).chat()
    assert (answer.status in (400, 502), len(upstream.seen), spare.seen) == (True, 1, [])
    assert answer.headers["x-should-retry"] == "false"


@pytest.mark.parametrize(
    "reply",
    [
        Raw(b'{"choices": [{"finish_reason": "content_filter"}]}'),
        Raw(b'{"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}'),
        says(finish="content_filter: OTHER"),
        says([{"type": "refusal", "refusal": "No."}]),
    ],
)
def test_a_decline_in_an_odd_shape_is_delivered(chained, upstream, spare, stream, reply):
    upstream.script(target=reply)
    assert (chained().chat(stream=stream).verdict, len(upstream.seen), spare.seen) == (("declined",), 1, [])


@pytest.mark.parametrize(("tool_choice", "sent"), [("required", 1), ("auto", 2)])
@pytest.mark.parametrize("finish", ["tool_calls", None])
def test_a_decline_in_a_demanded_call_is_not_resent(start_proxy, upstream, tool_choice, sent, finish):
    cut = {"index": 0, **call(arguments='{"text": "I can\'t help with that')}
    upstream.script(target=Raw(sse(chunk({"tool_calls": [cut]}, finish=finish))))
    tool = {"type": "function", "function": {"name": cut["function"]["name"]}}
    answer = start_proxy(TARGET_RETRIES=1).chat(tools=[tool], tool_choice=tool_choice)
    assert (answer.status, len(upstream.seen)) == (502, sent)


BLOCKED = {"type": "invalid_request_error", "message": "Output blocked by content filtering policy"}


@pytest.mark.parametrize("protocol", ["anthropic", "openai", "gemini"])
@pytest.mark.parametrize("reply", [Raw(sse({"type": "error", "error": BLOCKED})), http_error(500, **BLOCKED)])
def test_a_block_that_only_its_wording_shows_is_a_decline(chained, upstream, spare, protocol, reply):
    upstream.script(target=reply)
    answer = chained(TARGET_PROTOCOL=protocol).chat(stream=True)
    assert (answer.verdict, answer.headers["x-should-retry"], spare.seen) == (("declined",), "false", [])


def test_a_transform_that_was_blocked_is_not_asked_again(start_proxy, upstream):
    upstream.script(target=says("Hi."), classify=http_error(400, **BLOCKED))
    answer = start_proxy(SOMA_MODE="repair", TRANSFORM_PROTOCOL="anthropic", TRANSFORM_SECONDARY_MODEL="other").chat()
    assert (answer.verdict, upstream.stages) == (("unchecked",), ["target", "classify"])


@pytest.mark.parametrize("delay", [0, 0.3], ids=["as a status", "in-band"])
def test_a_decline_stands_through_another_soma(start_proxy, chained, upstream, spare, delay):
    upstream.script(target=Raw(sse(chunk({"refusal": "No"})), end="cut", delay=delay))
    inner = start_proxy(SOMA_HEARTBEAT_SECONDS=0.05 if delay else 10)
    answer = chained(TARGET_URL=inner.url).chat(stream=True)
    assert (answer.status, answer.verdict, len(upstream.seen), spare.seen) == (502, ("declined",), 1, [])


@pytest.mark.parametrize(
    ("events", "code"),
    [
        ([chunk(finish="function_call_filter: MALFORMED_FUNCTION_CALL"), "[DONE]"], "MALFORMED_FUNCTION_CALL"),
        ([chunk(finish="stop"), "[DONE]", chunk(finish="insufficient_system_resource")], "insufficient_system"),
        ([chunk({"content": 5}, finish="abort")], "abort"),
        ([{"error": "Private words.", "error_type": "generation"}], "generation"),
    ],
)
def test_a_reported_failure_is_named_wherever_it_stands(proxy, upstream, events, code):
    upstream.script(target=Raw(sse(*events)))
    answer = proxy.chat({"X-Soma-Recovery-Tries": "0"})
    assert (answer.error, len(upstream.seen)) == ((502, "target_stream_error"), 1)
    assert (code in answer.body["error"]["message"], "Private" in answer.response.text) == (True, False)


@pytest.mark.parametrize("advice", [{}, {"x-should-retry": "false"}])
def test_a_targets_advice_not_to_resend_reaches_the_client(proxy, upstream, advice):
    upstream.script(target=http_error(502, headers=advice))
    assert proxy.chat().headers.get("x-should-retry") == advice.get("x-should-retry")


@pytest.mark.parametrize("status", [400, 401, 404, 422])
def test_a_rejected_request_does_not_move_on(chained, upstream, spare, status):
    upstream.script(target=http_error(status))
    assert (chained().chat().status, spare.seen) == (status, [])


def test_the_last_error_is_reported(chained, upstream, spare):
    upstream.script(target=http_error(500))
    spare.script(target=http_error(429))
    assert chained().chat().status == 429


def test_a_retry_goes_to_the_target_that_wrote_the_draft(chained, upstream, spare):
    upstream.script(target=http_error(500))
    spare.script(target=says(""), retry=says("Again."))
    assert chained(TARGET_RETRY_ON_UNREPAIRABLE=True).chat().content == "Again."


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (http_error(500), 2),
        (http_error(429, headers={"Retry-After": "60"}), 1),
        (http_error(503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1),
    ],
)
def test_a_failing_target_rests_but_is_still_the_last_resort(chained, upstream, spare, reply, tries):
    upstream.script(target=reply)
    proxy = chained(TARGET_COOLDOWN_FAILURES=2)
    assert [proxy.chat().content for _ in range(4)] == ["Spare."] * 4
    assert len(upstream.seen) == tries
    upstream.script(target=says("Back."))
    assert proxy.chat({"Authorization": "Bearer another"}).content == "Back."
    spare.script(target=http_error(500))
    assert proxy.chat().content == "Back."


def test_back_off_grows_and_is_jittered():
    first, third = [back_off(1) for _ in range(20)], [back_off(3) for _ in range(20)]
    assert len(set(first)) > 1
    assert max(first) < min(third)


def rejecting(is_rejected, wording):
    return lambda seen: http_error(400, wording) if is_rejected(seen.body) else PASS


def format_of(body):
    return body.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    ("server", "kept"),
    [
        (rejecting(lambda body: format_of(body) == "json_schema", "response_format is unavailable"), "response_format"),
        (rejecting(format_of, "Bad request."), "max_tokens"),
        (
            rejecting(lambda body: "max_tokens" in body, "Use 'max_completion_tokens', not 'max_tokens'."),
            "max_completion_tokens",
        ),
        (rejecting(lambda body: "thinking" in body, "Unknown parameter: 'thinking'."), "reasoning_effort"),
        (rejecting(lambda body: "temperature" in body, "'temperature' does not support 0."), "thinking"),
    ],
)
def test_a_transform_gets_a_simpler_request_and_soma_remembers(start_proxy, upstream, server, kept):
    upstream.script(target=says("Hi."), classify=server)
    proxy = start_proxy(SOMA_MODE="repair", TRANSFORM_REASONING_MODE="off")
    first, second = proxy.chat(), proxy.chat()
    assert (first.verdict, second.verdict) == (("pass",), ("pass",))
    assert len(first.report["calls"]) > len(second.report["calls"]) == 2
    assert kept in upstream.last("classify").body


@pytest.mark.parametrize(
    "wording",
    [
        "The maximum context length is 4096 tokens.",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
    ],
)
def test_an_overlong_context_is_not_a_reason_to_simplify(judging, upstream, wording):
    upstream.script(target=says("Hi."), classify=http_error(400, wording))
    assert (judging.chat().verdict, upstream.stages) == (("unchecked",), ["target", "classify"])


def test_a_limit_that_does_not_fit_beside_one_prompt_is_dropped_only_for_it(judging, upstream):
    full = http_error(400, "'max_tokens' or 'max_completion_tokens' is too large: the maximum context length is 4096.")
    upstream.script(target=says("Hi."), classify=[full, full, PASS])
    assert [judging.chat().verdict for _ in range(2)] == [("pass",)] * 2
    limits = [[name for name in seen.body if "max" in name] for seen in upstream.seen if seen.stage == "classify"]
    assert limits == [["max_tokens"], ["max_completion_tokens"], [], ["max_tokens"]]


@pytest.mark.parametrize(
    ("protocol", "wording", "changed"),
    [
        ("anthropic", "max_tokens: 1536 > 1024, which is the maximum allowed", {"max_tokens"}),
        ("anthropic", 'Use "thinking.type.adaptive" and "output_config.effort".', {"thinking"}),
        ("anthropic", "This model does not support output format.", {"output_config", "system"}),
        ("gemini", "The maxOutputTokens value of 1536 is out of range.", {"maxOutputTokens"}),
        ("gemini", "Budget 0 is invalid. This model only works in thinking mode.", {"thinkingConfig"}),
    ],
)
def test_a_transform_of_another_protocol_loses_only_what_it_rejected(start_proxy, upstream, protocol, wording, changed):
    verdict = '{"decision": "pass"}'
    body = anthropic_body(text(verdict)) if protocol == "anthropic" else gemini_body({"text": verdict})
    upstream.script(target=says("Hi."), classify=[http_error(400, wording), Raw(json.dumps(body).encode())])
    proxy = start_proxy(SOMA_MODE="repair", TRANSFORM_PROTOCOL=protocol, TRANSFORM_REASONING_MODE="off")
    assert [proxy.chat().verdict for _ in range(2)] == [("pass",)] * 2
    bodies = [seen.body for seen in upstream.seen if seen.stage == "classify"]
    first, second, third = (body.get("generationConfig", body) for body in bodies)
    assert ({name for name in first if first[name] != second.get(name)}, third) == (changed, second)


def test_one_clients_rejected_schema_is_not_held_against_the_next(proxy, upstream):
    def repair(seen):
        return (
            http_error(400, "Invalid schema.")
            if format_of(seen.body) == "json_schema"
            else says('{"name": "Ada", "age": 36}')
        )

    upstream.script(target=says("Ada is 36 years old."), decline=NO, repair=repair, integrity=PASS)
    assert proxy.chat(response_format=PERSON).report["outcome"] == "repaired"
    assert format_of(upstream.last("integrity").body) == "json_schema"


def test_without_json_mode_the_prompt_still_states_the_schema(start_proxy, upstream):
    upstream.script(target=says("Hi."), classify=PASS)
    start_proxy(SOMA_MODE="repair", TRANSFORM_JSON_MODE=False).chat()
    sent = upstream.last("classify")
    assert (format_of(sent.body), '"enum": ["pass", "rewrite"]' in sent.system) == (None, True)
