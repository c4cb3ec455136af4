"""The call to the stronger model on real sockets: what it is sent, and the target's next turn."""

import json

import pytest

from _soma.endpoint import PROTOCOLS
from tests.doors.talk import MESSAGES_WEATHER, anthropic_client, raw
from tests.support.insight import recorded, scrape, snapshot
from tests.support.proxy import WEATHER
from tests.support.upstream import NO, call, calls, http_error, says
from tests.targets import replies as r
from tests.upstream import strict
from tests.upstream.test_agent_loops import AGENTS, Claude

BROKEN = calls(call(arguments='{"town": 5}'))
SEAL = "c3Ryb25nZXI="
KEY = "sk-strong-0123456789"
PRICES = json.dumps({"strong": {"input": 100_000, "output": 1_000_000}})


def calling(protocol, arguments, seal="dGFyZ2V0", call_id="call_t"):
    if protocol == "anthropic":
        blocks = r.thinking("Hm.", seal), r.tool_use(call_id, "get_weather", arguments)
        return raw(r.anthropic_events(*blocks, stop="tool_use"))
    if protocol == "gemini":
        return raw(r.gemini_events(r.function_call("get_weather", arguments, seal)))
    if protocol == "responses":
        return raw(r.responses_events(r.reasoning("Hm.", seal), r.called(call_id, "get_weather", arguments)))
    details = [{"type": "reasoning.encrypted", "data": seal}]
    return calls(call(arguments=json.dumps(arguments), id=call_id), reasoning_details=details)


@pytest.fixture
def stronger(start_upstream):
    return start_upstream().script(escalate=calls())


@pytest.fixture
def start(start_proxy, start_upstream, stronger, tmp_path):
    settings = {
        "SOMA_STORE_URL": f"sqlite:///{tmp_path}/store.db",
        "TRANSFORM_URL": start_upstream().script(decline=NO).url,
        "SOMA_ESCALATE_URL": stronger.url,
        "SOMA_ESCALATE_MODEL": "strong",
    }
    return lambda **more: start_proxy(**settings | more)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("theirs", PROTOCOLS)
@pytest.mark.parametrize("ours", PROTOCOLS)
def test_the_next_turn_is_the_targets_with_its_prefix_and_no_foreign_signature(
    start, upstream, stronger, ours, theirs, agent
):
    broken = calling(ours, {"town": 5})
    upstream.script(target=[broken, raw(r.saying(ours, "It rains."))], retry=broken)
    stronger.script(escalate=calling(theirs, {"city": "Oslo"}, SEAL, "call_s"))
    proxy, client = start(TARGET_PROTOCOL=ours, SOMA_ESCALATE_PROTOCOL=theirs), AGENTS[agent]()
    client.say("user", "How is Oslo?")
    assert [client.step(proxy, "Be brief.")["outcome"] for _ in range(2)] == ["escalated", "pass"]
    assert (upstream.stages, stronger.stages) == (["target", "retry", "retry", "target"], ["escalate"])
    assert "town" not in json.dumps(stronger.seen[0].body)
    name = {"responses": "input", "gemini": "contents"}.get(ours, "messages")
    before, after = upstream.seen[0].body[name], upstream.seen[-1].body[name]
    assert (after[: len(before)], "Rain " in json.dumps(after), SEAL in json.dumps(after)) == (before, True, False)


@pytest.mark.parametrize("agent", AGENTS)
def test_claude_goes_on_after_a_turn_that_it_did_not_sign(start, upstream, agent):
    claude = Claude()
    claude.plan = [{"town": 5}] * 3 + [{"city": "Bergen"}, "It rains in both."]
    upstream.script(target=claude, retry=claude)
    proxy, client = start(TARGET_PROTOCOL="anthropic"), AGENTS[agent]()
    client.say("user", "How are Oslo and Bergen?")
    assert [client.step(proxy, "Be brief.")["outcome"] for _ in range(3)] == ["escalated", "pass", "pass"]


def limits_ids(body):
    is_long = any(len(made["id"]) > 40 for made in strict.replayed_calls(body))
    return is_long and http_error(400, "Invalid 'messages[2].tool_calls[0].id': string too long.")


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("rule", [strict.mistral, strict.deepseek, limits_ids])
def test_a_strict_target_takes_back_the_stronger_models_call(start, upstream, stronger, rule, agent):
    def reply(seen):
        answer = says("It rains.") if strict.turns(seen.body, "tool") else BROKEN
        return strict.answers_each_call(seen.body) or rule(seen.body) or answer

    upstream.script(target=reply)
    stronger.script(escalate=calls(call(id=f"chatcmpl-tool-{'0' * 32}")))
    proxy, client = start(SOMA_RECOVERY_TRIES=0), AGENTS[agent]()
    client.say("user", "How is Oslo?")
    assert [client.step(proxy, "Be brief.")["outcome"] for _ in range(2)] == ["escalated", "pass"]


@pytest.mark.parametrize("theirs", PROTOCOLS)
@pytest.mark.parametrize("ours", ["openai", "anthropic"])
def test_after_live_text_the_stronger_model_brings_only_its_call(start, upstream, stronger, ours, theirs):
    blocks = r.text("I will look at the sky over there. "), r.tool_use("toolu_1", "get_weather", {"town": 5})
    drafts = {"openai": calls(call(arguments="{}"), content=blocks[0]["text"])}
    upstream.script(target=drafts.get(ours) or raw(r.anthropic_events(*blocks, stop="tool_use")))
    stronger.script(escalate=calling(theirs, {"city": "Oslo"}, SEAL))
    proxy = start(SOMA_STREAM="live", SOMA_RECOVERY_TRIES=0, TARGET_PROTOCOL=ours, SOMA_ESCALATE_PROTOCOL=theirs)
    asked = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "How is Oslo?"}]}
    with anthropic_client(proxy).messages.stream(**asked, tools=[MESSAGES_WEATHER]) as events:
        text, use = events.get_final_message().content
    assert (text.text, use.input) == (blocks[0]["text"], {"city": "Oslo"})


def test_it_gets_the_clients_request_and_not_the_targets_wording(start, upstream, stronger):
    upstream.script(target=[http_error(400, "Use 'max_completion_tokens' instead."), BROKEN], retry=BROKEN)
    request = {"model": "m", "max_tokens": 50, "messages": [{"role": "user", "content": "Oslo?"}]}
    start().post("/v1/messages", {**request, "tools": [MESSAGES_WEATHER]})
    assert upstream.last("retry").body["max_completion_tokens"] == 50
    assert (stronger.seen[0].body["max_tokens"], stronger.seen[0].body["model"]) == (50, "strong")


@pytest.mark.parametrize(("key", "sent"), [("", None), (KEY, f"Bearer {KEY}")])
def test_no_key_or_forwarded_header_follows_to_another_origin(start, upstream, stronger, key, sent):
    upstream.script(target=BROKEN, retry=BROKEN)
    proxy = start(SOMA_ESCALATE_API_KEY=key, SOMA_FORWARD_HEADERS="x-team")
    proxy.chat({"Authorization": "Bearer client-key", "X-Team": "blue"}, tools=[WEATHER])
    assert (stronger.seen[0].headers.get("authorization"), stronger.seen[0].headers.get("x-team")) == (sent, None)


def test_a_model_alone_is_asked_at_the_target_with_the_clients_key(start_proxy, upstream, stream):
    upstream.script(target=BROKEN, retry=BROKEN, escalate=calls())
    proxy = start_proxy(SOMA_ESCALATE_MODEL="strong")
    answer, seen = proxy.chat({"Authorization": "Bearer k"}, tools=[WEATHER], stream=stream), upstream.last("escalate")
    assert (answer.report["outcome"], seen.body["model"], seen.headers["authorization"]) == (
        "escalated",
        "strong",
        "Bearer k",
    )


def test_the_share_and_the_cost_are_recorded_and_the_key_is_not(start, upstream):
    upstream.script(target=[says("Hello."), BROKEN], retry=BROKEN)
    proxy = start(SOMA_ESCALATE_API_KEY=KEY, SOMA_CAPTURE=True, SOMA_PRICES=PRICES)
    for _ in range(2):
        proxy.chat(tools=[WEATHER], messages=[{"role": "user", "content": f"Is {KEY} in Oslo?"}])
    assert KEY not in json.dumps(recorded(proxy, 2))
    totals, metrics = snapshot(proxy)["totals"], scrape(proxy)
    assert (totals["requests"], totals["calls"], totals["matching"]) == (2, 5, {"pass": 1, "escalated": 1})
    assert [totals["escalated"][name] for name in ("requests", "calls", "estimate")] == [1, 1, 3.7]
    assert metrics["soma_calls_total", "escalate", "ok"] == metrics["soma_requests_total", "auto", "escalated"] == 1


def test_observe_mode_says_what_would_be_escalated_and_asks_nobody(start, upstream, stronger):
    upstream.script(target=[says(""), says("Hello."), BROKEN, calls(call(arguments="{}"), content="I will look.")])
    proxy = start(SOMA_MODE="observe", SOMA_PRICES=PRICES)
    for _ in range(4):
        proxy.chat(tools=[WEATHER])
    recorded(proxy, 4)
    totals = snapshot(proxy)["totals"]
    assert [totals["would_escalate"][name] for name in ("requests", "input", "estimate")] == [2, 14, 7.4]
    assert (totals["calls"], totals["escalated"]["requests"], stronger.seen) == (4, 0, [])
    assert scrape(proxy)[("soma_would_escalate_total",)] == 2
