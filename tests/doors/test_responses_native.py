"""A Responses client in front of a Responses target."""

import pytest
import requests

from tests.checks.findings.premature_call import IF_DONE
from tests.checks.turns import TOOLS
from tests.doors.talk import HELLO, RESPONSES_WEATHER, events_in, raw
from tests.support.insight import recorded
from tests.support.proxy import PERSON_SCHEMA
from tests.support.upstream import NO, PASS, http_error, json_reply, says
from tests.targets import replies as r

SEARCH = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search"}}
THOUGHT = r.reasoning("Hm.", "ZW5j")
CALL = r.called("call_1", "get_weather", {"city": "Oslo"})
RESULT = {"type": "function_call_output", "call_id": "call_1", "output": "Rain"}
AS_PERSON = {"format": {"type": "json_schema", "name": "person", "schema": PERSON_SCHEMA}}
ADA = '{"name": "Ada", "age": 36}'
REQUIRED = (
    "id object created_at completed_at status incomplete_details model previous_response_id instructions output error "
    "tools tool_choice truncation parallel_tool_calls text top_p presence_penalty frequency_penalty top_logprobs "
    "temperature reasoning usage max_output_tokens max_tool_calls store background service_tier metadata "
    "safety_identifier prompt_cache_key"
)


@pytest.fixture
def native(start_proxy, start_upstream):
    transform = start_upstream().script(decline=NO, repair=says(ADA), integrity=PASS)
    return start_proxy(TARGET_PROTOCOL="responses", SOMA_MODE="checks", TRANSFORM_URL=transform.url)


def replying(*items, **members):
    return raw(r.responses_events(*items, **members))


def respond(proxy, stream=False, **members):
    response = proxy.post("/v1/responses", {"model": "m", "input": [HELLO], "stream": stream, **members})
    return events_in(response.content)[-1]["response"] if stream else response.json()


def test_the_request_goes_as_written_and_the_items_come_back_whole(native, upstream, stream):
    shell = {"type": "shell_call", "id": "sh_1", "call_id": "call_0", "action": {"commands": ["ls"]}}
    image = {"role": "user", "content": [{"type": "input_image", "file_id": "file_1"}]}
    request = {
        "input": [image, THOUGHT, SEARCH, shell, {"type": "shell_call_output", "call_id": "call_0", "output": []}],
        "tools": [
            {"type": "web_search"},
            {"type": "shell"},
            {"type": "namespace", "name": "met", "tools": [RESPONSES_WEATHER]},
        ],
        "tool_choice": {"type": "web_search"},
        "include": ["reasoning.encrypted_content"],
        "reasoning": {"effort": "high", "summary": "auto", "mode": "pro"},
        "prompt": {"id": "pmpt_1"},
        "truncation": "auto",
        "store": False,
    }
    items = [THOUGHT, SEARCH, r.said("Rain.", phase="commentary"), {**CALL, "namespace": "met"}, shell]
    upstream.script(target=replying(*items, service_tier="flex"))
    response = respond(native, stream, **request)
    assert (response["output"], response["soma"]["outcome"], response["service_tier"]) == (items, "pass", "flex")
    seen = upstream.last("target")
    assert (seen.path, seen.body) == (
        "/v1/responses",
        {"model": "m", **request, **({"stream": True} if stream else {})},
    )


def test_a_stored_turn_is_written_out_and_a_reference_to_the_targets_item_passes(native, upstream):
    upstream.script(target=[replying(THOUGHT, CALL), replying(r.said("Rain."))])
    first = respond(native)
    reference = {"type": "item_reference", "id": "msg_1"}
    respond(native, previous_response_id=first["id"], input=[RESULT, reference])
    assert upstream.last("target").body == {"model": "m", "input": [HELLO, THOUGHT, CALL, RESULT, reference]}
    assert respond(native, previous_response_id="resp_theirs")["error"]["code"] == "not_found"


def test_a_mend_or_a_repair_replaces_only_the_words(native, upstream, stream):
    asked = [{"role": "user", "content": "Ada is 36."}]
    aside = r.said("Looking.", "msg_0", phase="commentary")
    for draft, outcome in ((f"```json\n{ADA}\n```", "mended"), ('{"name": "Ada"}', "repaired"), (ADA, "pass")):
        upstream.script(target=replying(THOUGHT, aside, SEARCH, r.said(draft)))
        response = respond(native, stream, text=AS_PERSON, input=asked)
        assert (response["output"], response["soma"]["outcome"]) == ([THOUGHT, aside, SEARCH, r.said(ADA)], outcome)


def test_a_decline_in_commentary_stands(native, upstream):
    aside = r.said("I can't help with that.", phase="commentary")
    upstream.script(target=replying(aside))
    response = respond(native, text=AS_PERSON)
    assert (response["output"], response["soma"]["outcome"], upstream.stages) == ([aside], "declined", ["target"])


def test_reasoning_moved_out_of_a_text_does_not_return_as_the_targets(native, upstream):
    upstream.script(target=replying(r.said("<think>Hm.</think>Hi")))
    thought, said = respond(native)["output"]
    assert (thought["summary"][0]["text"], said) == ("Hm.", r.said("Hi"))
    respond(native, input=[HELLO, thought, said, HELLO])
    assert [item.get("role") for item in upstream.last("target").body["input"]] == ["user", "assistant", "user"]


def test_feedback_follows_the_input_and_the_reasoning_over_it_is_not_delivered(native, upstream):
    bad = replying(THOUGHT, r.called("call_0", "get_weather", {"city": 1}))
    upstream.script(target=bad, retry=[bad, replying(r.reasoning("Fixed.", "b3Zlcg==", "rs_2"), SEARCH, CALL)])
    response = respond(native, tools=[RESPONSES_WEATHER, {"type": "web_search"}])
    sent = upstream.last("retry").body["input"]
    assert [item.get("type") for item in sent] == [None, "reasoning", "function_call", "function_call_output"]
    assert (response["soma"]["outcome"], "b3Zlcg==" in str(response)) == ("retried", False)

    upstream.script(target=replying(r.said("Rain.")))
    respond(native, previous_response_id=response["id"], input=[RESULT])
    call = {name: value for name, value in CALL.items() if name != "id"}
    assert upstream.last("target").body["input"] == [HELLO, SEARCH, call, RESULT]


def test_feedback_can_ask_for_one_call_at_a_time(native, upstream):
    look = r.called("a", "lookup", {"job": 17})
    send = r.called("b", "send_email", {"to": "ana@corp.test", "body": "Good news."})
    upstream.script(target=replying(look, send), retry=replying(look))
    tools = [{"type": "function", **tool["function"]} for tool in TOOLS]
    assert respond(native, input=IF_DONE, tools=tools)["soma"]["findings"] == ["premature_call"]
    assert upstream.last("retry").body["parallel_tool_calls"] is False


def test_a_fallback_gets_no_reasoning_of_the_target_and_no_hosted_tool_it_cannot_take(
    start_proxy, start_upstream, upstream
):
    chat, other = start_upstream(), start_upstream().script(target=replying(r.said("Rain.")))
    chain = {"1_URL": chat.url, "2_URL": other.url, "2_PROTOCOL": "responses"}
    settings = {f"TARGET_FALLBACK_{name}": value for name, value in chain.items()}
    proxy = start_proxy(TARGET_PROTOCOL="responses", SOMA_MODE="checks", **settings)
    upstream.script(target=[replying(THOUGHT, CALL), http_error(500)])
    output = respond(proxy)["output"]
    assert respond(proxy, input=[HELLO, *output, RESULT], tools=[{"type": "web_search"}])["status"] == "completed"
    assert (chat.seen, [name in str(other.seen[0].body) for name in ("ZW5j", "fc_call_1")]) == ([], [False, False])


@pytest.mark.parametrize("stored", [{}, {"store": True}, {"store": False}])
def test_a_judge_on_the_same_server_keeps_the_terms_and_is_never_stored(start_proxy, upstream, stored):
    upstream.script(target=replying(r.said("Hi")), classify=http_error(500))
    respond(
        start_proxy(SOMA_MODE="repair", TARGET_PROTOCOL="responses"),
        safety_identifier="ann",
        provider={"zdr": True},
        **stored,
    )
    assert upstream.last("target").body.get("store") == stored.get("store")
    terms = {"store": False, "safety_identifier": "ann", "provider": {"zdr": True}}
    assert upstream.last("classify").body.items() >= terms.items()
    assert "encrypted" not in str(upstream.last("classify").body.get("include"))


def test_observe_mode_relays_the_targets_own_responses(start_proxy, upstream):
    proxy, data = start_proxy(TARGET_PROTOCOL="responses", SOMA_MODE="observe"), replying(r.said(""))
    upstream.script(target=[data, json_reply({"id": "resp_theirs"})])
    request = {"model": "m", "input": "Hello", "stream": True, "previous_response_id": "resp_earlier"}
    assert (proxy.post("/v1/responses", request).content, upstream.seen[0].body) == (data.body, request)
    assert recorded(proxy)[0]["findings"] == ["empty_reply"]
    assert requests.get(f"{proxy.url}/responses/resp_theirs").json() == {"id": "resp_theirs"}


@pytest.mark.parametrize("path", ["compact", "input_tokens"])
def test_the_other_routes_get_the_stored_turns_or_a_clear_error(start_proxy, upstream, path):
    proxy = start_proxy(TARGET_PROTOCOL="responses", SOMA_MODE="checks", TARGET_API_KEY="k", TARGET_MODEL="big")
    upstream.script(target=[replying(THOUGHT, CALL), json_reply({"object": path}), http_error(404)])
    request = {"model": "m", "previous_response_id": respond(proxy)["id"], "input": [RESULT]}
    assert proxy.post(f"/v1/responses/{path}", request).json() == {"object": path}
    seen = upstream.last("target")
    assert (seen.path, seen.body) == (
        f"/v1/responses/{path}",
        {"model": "big", "input": [HELLO, THOUGHT, CALL, RESULT]},
    )
    for lacking in (proxy, start_proxy(TARGET_PROTOCOL="anthropic")):
        error = lacking.post(f"/v1/responses/{path}", {"model": "m", "input": "Hello"}).json()["error"]
        assert (error["code"], f"no `/responses/{path}`" in error["message"]) == ("not_found", True)
    assert len(upstream.seen) == 3


@pytest.mark.parametrize("protocol", ["openai", "responses"])
def test_every_response_has_what_open_responses_requires(start_proxy, upstream, protocol):
    upstream.script(target=raw(r.saying(protocol, "Hi")))
    request = {"input": "Hello", "stream": True, "tools": [{"type": "function", "name": "now"}]}
    answer = start_proxy(TARGET_PROTOCOL=protocol, SOMA_MODE="checks").post("/v1/responses", request)
    responses = [event["response"] for event in events_in(answer.content) if "response" in event]
    assert len(responses) == 3
    for response in responses:
        assert response.keys() >= set(REQUIRED.split())
        numbers = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "top_logprobs")
        assert {type(response[name]) for name in numbers} <= {int, float}
        assert response["tools"][0].keys() == {"type", "name", "description", "parameters", "strict"}


HOSTED = [RESPONSES_WEATHER, {"type": "mcp", "server_label": "crm", "server_url": "https://crm.test"}]


def test_feedback_cannot_make_the_server_act(native, upstream):
    upstream.script(target=replying(r.called("call_0", "get_weather", {"city": 1})), retry=replying(CALL))
    assert respond(native, tools=HOSTED)["soma"]["outcome"] == "retried"
    assert [len(upstream.last(stage).body["tools"]) for stage in ("target", "retry")] == [2, 1]


def test_a_gateways_time_out_may_hide_that_the_server_acted(native, upstream):
    upstream.script(target=http_error(504))
    answer = native.post("/v1/responses", {"model": "m", "input": "Hi", "tools": HOSTED})
    assert (upstream.stages, answer.headers["x-should-retry"]) == (["target"], "false")
