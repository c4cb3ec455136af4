"""Which server the pipeline's calls go to, what they carry and how many there are: transcripts over real sockets."""

import json

import pytest

from tests.repair.drafts import ADA, PROSE
from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, Raw, calls, http_error, says


def test_the_author_of_a_draft_judges_it(start_proxy, start_upstream, upstream):
    spare = start_upstream().script(target=says("Hi."), classify=PASS)
    upstream.script(target=Raw(delay=20))
    answer = start_proxy(
        SOMA_MODE="repair", TARGET_TIMEOUT=0.5, TARGET_FALLBACK_1_URL=spare.url, TARGET_FALLBACK_1_MODEL="b"
    ).chat()
    assert (answer.verdict, upstream.stages, spare.last("classify").body["model"]) == (("pass",), ["target"], "b")


def test_the_clients_terms_bind_calls_to_the_same_provider_alone(start_proxy, start_upstream, upstream):
    terms = {"store": False, "provider": {"zdr": True}, "inference_geo": "us", "safety_identifier": "u1"}
    other = start_upstream().script(classify=PASS)
    upstream.script(target=says("Hi."), classify=PASS)
    start_proxy(SOMA_MODE="repair").chat(**terms)
    start_proxy(SOMA_MODE="repair", TRANSFORM_URL=other.url).chat(**terms)
    assert terms.items() <= upstream.last("classify").body.items()
    assert other.last("classify").body.keys().isdisjoint(terms)


def test_no_name_of_a_clients_schema_changes_what_others_get(proxy, upstream):
    def repair(seen):
        return http_error(400, "Bad schema.") if seen.body["response_format"]["type"] == "json_schema" else says(ADA)

    upstream.script(target=says(PROSE), decline=NO, repair=repair, integrity=PASS)
    proxy.chat(response_format={**PERSON, "json_schema": {**PERSON["json_schema"], "name": "soma_x"}})
    assert upstream.last("integrity").body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize("failure", [Raw(delay=20), http_error(429, headers={"Retry-After": "600"})])
def test_a_sick_transform_rests_and_the_secondary_is_asked(start_proxy, start_upstream, upstream, failure):
    second = start_upstream().script(classify=PASS)
    upstream.script(target=says("Hi."), classify=failure)
    proxy = start_proxy(
        SOMA_MODE="repair", TRANSFORM_SECONDARY_URL=second.url, TARGET_TIMEOUT=0.5, TARGET_COOLDOWN_FAILURES=1
    )
    reports = [proxy.chat().report for _ in range(2)]
    assert [(report["outcome"], *report["reasons"]) for report in reports] == [
        ("pass", "transform_failed"),
        ("pass", "transform_resting"),
    ]
    assert upstream.stages.count("classify") == 1


def test_one_request_makes_only_so_many_calls(start_proxy, upstream):
    draft = says()
    draft["choices"] = [{**says(f"Reply {n}.")["choices"][0], "index": n} for n in range(16)]
    upstream.script(target=draft, decline=NO, repair=says("{}"))
    answer = start_proxy(SOMA_MAX_CALLS=5).chat(n=16, response_format=PERSON)
    assert (len(upstream.seen), answer.body["choices"], "call_limit" in answer.report["reasons"]) == (
        5,
        draft["choices"],
        True,
    )


WRITTEN = '<function=get_weather{"city": "Oslo"}</function>'
UNPARSED = [
    lambda text: http_error(400, "Failed to call a function.", code="tool_use_failed", failed_generation=text),
    lambda text: Raw(json.dumps({"error": f"error parsing tool call: raw='{text}', err=bad"}).encode(), 500),
    lambda text: Raw(
        b"data: %b\n\n" % json.dumps({"error": {"code": "tool_use_failed", "failed_generation": text}}).encode()
    ),
]


@pytest.mark.parametrize("failure", UNPARSED)
def test_a_call_that_the_server_could_not_parse_is_a_defective_draft(proxy, upstream, failure):
    upstream.script(target=failure(WRITTEN), decline=NO, retry=calls())
    assert proxy.chat(tools=[WEATHER]).report["outcome"] == "retried"
    upstream.script(target=failure(WRITTEN), decline=NO, retry=failure(WRITTEN))
    assert (proxy.chat(tools=[WEATHER]).status >= 400, upstream.stages.count("retry")) == (True, 2)
    upstream.script(target=failure("I cannot help with that."), decline=NO, retry=calls())
    assert (proxy.chat(tools=[WEATHER]).report["outcome"], upstream.stages) == ("declined", ["target"])


def test_a_signature_over_feedback_is_neither_delivered_nor_remembered(proxy, upstream):
    signed = calls(reasoning_details=[{"type": "reasoning.encrypted", "data": "SEAL"}])
    upstream.script(target=says("Let me check that."), decline=NO, retry=signed)
    answer = proxy.chat(tools=[WEATHER])
    upstream.script(target=says("Mild."), classify=PASS)
    proxy.chat(messages=[*QUESTION, answer.message, {"role": "tool", "tool_call_id": "call_1", "content": "4"}])
    assert answer.verdict == ("retried", "announced_call")
    assert "SEAL" not in answer.response.text + json.dumps(upstream.last("target").body)
