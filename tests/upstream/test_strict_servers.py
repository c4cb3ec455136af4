"""Every request that soma writes is accepted by strict servers, and costs at most one rejected call once learned."""

import pytest

from tests.doors.talk import raw
from tests.support.proxy import CLOCK, PERSON, WEATHER
from tests.support.upstream import NO, PASS, REWRITE, answers, call, calls, http_error, says
from tests.targets import replies
from tests.upstream import strict
from tests.upstream.strict import serving

ADA = '{"name": "Ada", "age": 36}'
ASKED = [{"role": "user", "content": "What is the weather in Oslo?"}]
THOUGHT = {"reasoning_content": "The user wants the weather."}
BAD_DRAFTS = {
    "broken arguments": calls(call(arguments='{"city": 17,}'), **THOUGHT),
    "arguments in a list": calls(call(arguments='["Oslo"]')),
    "a dotted name": calls(call("functions.lookup")),
    "two calls": calls(call("get_time", "{}", "call_0"), call(arguments="{}")),
    "text beside a call": calls(call(arguments="{}"), content="Checking the weather.", **THOUGHT),
    "a call in text": says('<|channel|>commentary to=functions.get_weather<|message|>{"city": "Oslo"}<|call|>'),
}
TOOLS = {"messages": ASKED, "tools": [WEATHER, CLOCK]}

each_server = pytest.mark.parametrize("server", strict.SERVERS, ids=lambda server: server.__name__)


def rejections(answer):
    return [made["stage"] for made in answer.report["calls"] if made["status"].startswith("http_")]


@each_server
def test_a_repair_of_json_is_accepted(start_proxy, upstream, server):
    upstream.script(**serving(server, target=says("Ada is 36."), decline=NO, repair=says(ADA), integrity=PASS))
    proxy = start_proxy(SOMA_MODE="checks")
    first, second, third = (proxy.chat(response_format=PERSON) for _ in range(3))
    assert [(answer.report["outcome"], answer.content) for answer in (first, second, third)] == [("repaired", ADA)] * 3
    assert (len(rejections(second)) <= 1, len(rejections(third)) <= 1) == (True, True), rejections(second)


@each_server
def test_a_verdict_and_a_repair_of_prose_are_accepted(start_proxy, upstream, server):
    repair = answers(reasoning=None, content="Ada is 36.")
    script = {"target": says("Ada is 63."), "classify": REWRITE, "decline": NO, "repair": repair, "integrity": PASS}
    upstream.script(**serving(server, **script))
    proxy = start_proxy(SOMA_MODE="repair")
    first, second = proxy.chat(), proxy.chat()
    assert [(answer.report["outcome"], answer.content) for answer in (first, second)] == [
        ("repaired", "Ada is 36.")
    ] * 2
    assert len(rejections(second)) <= 1
    assert server is not strict.qwen_on_lm_studio or rejections(first) == []


@each_server
@pytest.mark.parametrize("fault", BAD_DRAFTS)
def test_feedback_is_accepted(start_proxy, upstream, server, fault):
    upstream.script(**serving(server, target=BAD_DRAFTS[fault], decline=NO, retry=calls()))
    proxy = start_proxy(SOMA_MODE="checks")
    first, second = proxy.chat(**TOOLS), proxy.chat(**TOOLS)
    assert [answer.report["outcome"] for answer in (first, second)] == ["retried"] * 2
    assert len(rejections(second)) <= 1
    messages = upstream.last("retry").body["messages"]
    assert (messages[:1], first.report["findings"][0] in messages[-1]["content"]) == (ASKED, True)


def test_a_server_with_no_tool_role_is_told_of_the_call_in_words_from_then_on(start_proxy, upstream):
    upstream.script(**serving(strict.gemma_on_llama_cpp, target=calls(call(arguments='{"city": 7}')), retry=calls()))
    proxy = start_proxy(SOMA_MODE="checks")
    assert [rejections(proxy.chat(**TOOLS)) for _ in range(2)] == [["retry"], []]
    assert 'get_weather with {"city": 7} was not run' in upstream.last("retry").body["messages"][-1]["content"]


def test_instructions_that_a_door_translated_reach_a_model_with_no_system_role(start_proxy, upstream):
    upstream.script(target=lambda seen: strict.gemma_on_llama_cpp(seen.body) or says("Hi"))
    request = {"model": "m", "max_tokens": 9, "system": "Be brief.", "messages": [{"role": "user", "content": "Hello"}]}
    assert start_proxy(SOMA_MODE="checks").post("/v1/messages", request).status_code == 200
    assert upstream.last("target").body["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]


def test_a_router_that_requires_every_parameter_still_judges(start_proxy, upstream):
    def router(seen):
        is_unserved = "logprobs" in seen.body and "provider" in seen.body
        return http_error(404, "No endpoints found that can handle this request.") if is_unserved else PASS

    upstream.script(target=says("Hi."), classify=router)
    proxy, provider = start_proxy(SOMA_MODE="repair"), {"require_parameters": True, "zdr": True}
    made = [proxy.chat(provider=provider) for _ in range(2)]
    assert [(answer.verdict, rejections(answer)) for answer in made] == [(("pass",), ["classify"]), (("pass",), [])]
    assert upstream.last("classify").body["provider"] == provider
    assert (proxy.chat().verdict, "logprobs" in upstream.last("classify").body) == (("pass",), True)


def test_a_rejection_that_nothing_cures_rests_the_transform(start_proxy, upstream):
    upstream.script(target=says("Hi."), classify=http_error(400, "Bad request."))
    proxy = start_proxy(SOMA_MODE="repair")
    first, second = proxy.chat(), proxy.chat()
    assert (first.content, second.content, rejections(second)) == ("Hi.", "Hi.", [])
    assert second.report["reasons"] == ["transform_resting"]


@pytest.mark.parametrize("wording", ["The prompt is too long.", "This image cannot be read."])
def test_a_rejection_of_one_prompt_rests_nothing(start_proxy, upstream, wording):
    upstream.script(target=says("Hi."), classify=[http_error(400, wording), PASS])
    proxy = start_proxy(SOMA_MODE="repair")
    assert [proxy.chat().verdict for _ in range(2)] == [("unchecked",), ("pass",)]


def test_the_cache_salt_and_template_arguments_bind_the_same_server_only(start_proxy, start_upstream, upstream):
    given = {"cache_salt": "ann", "chat_template_kwargs": {"enable_thinking": True, "date": "today"}}
    upstream.script(target=says("Hi."), classify=PASS)
    other = start_upstream().script(classify=PASS)
    start_proxy(SOMA_MODE="repair", TRANSFORM_URL=other.url).chat(**given)
    assert other.last("classify").body.keys().isdisjoint(given)
    start_proxy(SOMA_MODE="repair").chat(**given)
    assert given.items() <= upstream.last("classify").body.items()
    start_proxy(SOMA_MODE="repair", TRANSFORM_REASONING_MODE="off").chat(**given)
    assert upstream.last("classify").body["chat_template_kwargs"] == {"enable_thinking": False, "date": "today"}


@pytest.mark.parametrize(("asked", "sent"), [(1, 16), (15, 16), (17, 17)])
def test_a_limit_below_the_responses_minimum_is_raised_to_it(start_proxy, upstream, asked, sent):
    upstream.script(target=raw(replies.saying("responses", "Hi")))
    assert start_proxy(SOMA_MODE="checks", TARGET_PROTOCOL="responses").chat(max_tokens=asked).content == "Hi"
    assert upstream.last("target").body["max_output_tokens"] == sent


def test_reasoning_is_not_restored_for_a_server_that_rejects_it(start_proxy, upstream):
    upstream.script(target=[calls(**THOUGHT), lambda seen: strict.llama_on_groq(seen.body) or says("Rain.")])
    proxy = start_proxy(SOMA_MODE="checks")
    turn = {"role": "assistant", "tool_calls": proxy.chat(**TOOLS).message["tool_calls"]}
    messages = [*ASKED, turn, {"role": "tool", "tool_call_id": "call_1", "content": "Rain"}]
    made = [proxy.chat(**{**TOOLS, "messages": messages}) for _ in range(2)]
    assert [(answer.content, rejections(answer)) for answer in made] == [("Rain.", ["target"]), ("Rain.", [])]
