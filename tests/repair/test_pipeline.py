"""Mending, judging, repairing and delivering a draft, as transcripts over real sockets."""

import json

import pytest

from tests.repair.drafts import ADA, PROSE, rewrites
from tests.support.proxy import PERSON, PERSON_SCHEMA, WEATHER
from tests.support.upstream import NO, PASS, REWRITE, Raw, answers, call, calls, http_error, says


def test_a_good_reply_arrives_unchanged(judging, upstream, stream):
    draft = says("  Héllo\n", reasoning_content="Greet.", custom={"kept": 1})
    upstream.script(target=draft, classify=PASS)
    answer = judging.chat(stream=stream, vendor_knob=7)
    assert answer.message == draft["choices"][0]["message"]
    assert answer.verdict == ("pass",)
    assert answer.headers["X-Soma-Outcome"] == "pass"
    assert upstream.stages == ["target", "classify"]
    assert upstream.last("target").body["vendor_knob"] == 7


@pytest.mark.parametrize(
    ("settings", "headers", "draft"),
    [
        ({"SOMA_MODE": "checks"}, {}, says("Hello.")),
        ({}, {"X-Soma-Mode": "Checks"}, says("Hello.")),
        ({"SOMA_CLASSIFY_TOOL_TURNS": False}, {}, calls(content="Looking.")),
        ({}, {}, calls()),
    ],
)
def test_a_draft_that_need_not_be_judged_costs_no_call(start_proxy, upstream, settings, headers, draft):
    upstream.script(target=draft)
    assert start_proxy(**settings).chat(headers, tools=[WEATHER]).verdict == ("pass",)
    assert upstream.stages == ["target"]


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        (says(refusal="No."), "declined"),
        (says(None, finish="content_filter"), "declined"),
        (says("Part", finish="content_filter"), "declined"),
        (says('{"name": "A', finish="length"), "truncated"),
        (calls(call(arguments='{"city": "Os'), finish="length"), "truncated"),
    ],
)
def test_a_signalled_decline_or_a_cut_reply_is_delivered_as_it_is(retrying, upstream, stream, draft, outcome):
    upstream.script(target=draft)
    answer = retrying.chat(stream=stream, response_format=PERSON, tools=[WEATHER], tool_choice="required")
    assert answer.choice == draft["choices"][0]
    assert answer.verdict == (outcome,)
    assert upstream.stages == ["target"]


def test_an_unknown_finish_reason_is_delivered_unchecked(retrying, upstream, stream):
    upstream.script(target=says("not JSON", finish="moon_phase"))
    answer = retrying.chat(stream=stream, response_format=PERSON)
    assert (answer.choice["finish_reason"], answer.choice["native_finish_reason"]) == ("stop", "moon_phase")
    assert answer.verdict == ("unchecked",)
    assert "_soma" not in answer.response.text
    assert upstream.stages == ["target"]


@pytest.mark.parametrize(
    ("draft", "members", "message", "mend"),
    [
        (says("Hi", reasoning="Hi"), {}, {"content": "Hi"}, "duplicate_text"),
        (says("<think>Hm.</think>\nHi"), {}, {"content": "Hi", "reasoning_content": "Hm."}, "think_tags"),
        (says(f"Sure:\n```json\n{ADA}\n```"), {"response_format": PERSON}, {"content": ADA}, "json_syntax"),
    ],
)
def test_mending_needs_no_model(retrying, upstream, stream, draft, members, message, mend):
    upstream.script(target=draft)
    answer = retrying.chat(stream=stream, **members)
    assert answer.message == {"role": "assistant", **message}
    assert (answer.verdict, answer.report["mends"]) == (("mended",), [mend])
    assert upstream.stages == ["target"]


def test_prose_is_repaired_under_the_clients_schema(proxy, upstream, stream):
    draft = says(PROSE, annotations=[{"type": "url_citation"}])
    draft["choices"][0]["logprobs"] = {"content": [], "refusal": None}
    upstream.script(target=draft, decline=NO, repair=says(ADA), integrity=PASS)
    answer = proxy.chat(stream=stream, response_format=PERSON)
    assert answer.choice == says(ADA)["choices"][0]
    assert answer.verdict == ("repaired", "invalid_json")
    assert upstream.stages == ["target", "decline", "repair", "integrity"]
    assert upstream.last("repair").body["response_format"]["json_schema"]["schema"] == PERSON_SCHEMA
    assert f"Reply: {ADA}" in upstream.last("integrity").body["messages"][-1]["content"]


def test_a_draft_that_is_wholly_data_skips_the_decline_stage(proxy, upstream):
    upstream.script(target=says('{"name": "Ada", "age": "36"}'), repair=says(ADA), integrity=PASS)
    assert proxy.chat(response_format=PERSON).verdict == ("repaired", "schema_mismatch")
    assert upstream.stages == ["target", "repair", "integrity"]


def test_the_joint_repair_follows_a_locked_one_that_failed(proxy, upstream):
    upstream.script(target=says(PROSE), decline=NO, repair=[says('{"name": "Ada"}'), rewrites(ADA)], integrity=PASS)
    assert proxy.chat(response_format=PERSON).content == ADA
    assert upstream.stages == ["target", "decline", "repair", "repair", "integrity"]


def test_a_judged_defect_is_repaired_and_calls_are_left_alone(judging, upstream, stream):
    made = call(arguments='{ "city" : "Osl\\u006f" }')
    upstream.script(
        target=calls(made, content="It is sunny.", reasoning="I checked the sky."),
        classify=REWRITE,
        decline=NO,
        repair=rewrites("I will look it up.", "I must look."),
        integrity=PASS,
    )
    answer = judging.chat(stream=stream, tools=[WEATHER])
    assert (
        answer.message == calls(made, content="I will look it up.", reasoning="I must look.")["choices"][0]["message"]
    )
    assert answer.verdict == ("repaired", "judged_defective")
    data = upstream.last("repair").data
    assert data["immutable_tool_calls"] == [made]
    assert (data["repair_fields"], data["auto_tool_intent"]) == (["reasoning", "content"], "not_applicable")
    assert data["allow_clarification"] is False


def test_signed_reasoning_is_left_alone_and_not_shown(judging, upstream):
    signed = {"reasoning": "Hm.", "reasoning_details": [{"type": "reasoning.text", "text": "Hm.", "signature": "SIG"}]}
    upstream.script(
        target=says("Sent.", **signed),
        classify=REWRITE,
        decline=NO,
        repair=rewrites("Not sent.", "New."),
        integrity=PASS,
    )
    assert judging.chat().message == {"role": "assistant", "content": "Not sent.", **signed}
    assert "SIG" not in json.dumps([seen.body for seen in upstream.seen[1:]])


@pytest.mark.parametrize(
    "script",
    [
        {"repair": says(ADA), "integrity": REWRITE},
        {"repair": says(ADA), "integrity": says("Looks good to me!")},
        {"repair": says(ADA), "integrity": http_error(500)},
        {"repair": says('{"name": "Ada"}'), "integrity": PASS},
        {"repair": says('{"name": "Ada", "age": 41}'), "integrity": PASS},
        {"repair": says('{"name": "Grace", "age": 36}'), "integrity": PASS},
        {"repair": rewrites(), "integrity": PASS},
        {"repair": http_error(503)},
    ],
    ids=["rejected", "no verdict", "judge down", "off schema", "new number", "new name", "no change", "down"],
)
def test_an_unverified_repair_is_never_delivered(proxy, upstream, script):
    upstream.script(target=says(PROSE), decline=NO, **script)
    answer = proxy.chat(response_format=PERSON)
    assert (answer.content, answer.verdict) == (PROSE, ("unrepaired", "invalid_json"))


@pytest.mark.parametrize("first", [{"repair": http_error(500)}, {"repair": says(ADA), "integrity": REWRITE}])
def test_the_secondary_transform_tries_after_the_first(start_proxy, start_upstream, upstream, first):
    second = start_upstream().script(repair=says(ADA), integrity=PASS)
    upstream.script(target=says(PROSE), decline=NO, **first)
    answer = start_proxy(TRANSFORM_SECONDARY_URL=second.url).chat(response_format=PERSON)
    assert (answer.content, second.stages) == (ADA, ["repair", "integrity"])


@pytest.mark.parametrize(
    "refusal",
    [
        says(refusal="No."),
        says("I can't help with that."),
        rewrites("I can't help with that."),
        http_error(400, code="content_filter"),
    ],
)
def test_a_transform_that_declines_ends_the_attempts(start_proxy, upstream, refusal):
    upstream.script(target=says(PROSE), decline=NO, repair=refusal)
    proxy = start_proxy(TRANSFORM_SECONDARY_MODEL="other", TARGET_RETRY_ON_UNREPAIRABLE=True)
    assert proxy.chat(response_format=PERSON).verdict == ("unrepaired", "invalid_json")
    assert upstream.stages == ["target", "decline", "repair"]


@pytest.mark.parametrize(
    ("settings", "script"),
    [
        ({}, {"classify": http_error(500)}),
        ({}, {"classify": answers(decision="maybe")}),
        ({"TRANSFORM_FIELD_MAX_CHARS": len(PROSE) - 1}, {"classify": PASS}),
        ({"TRANSFORM_FIELD_MAX_CHARS": 50, "TRANSFORM_CONTEXT_MAX_CHARS": 50}, {"classify": PASS}),
        ({"TRANSFORM_TOTAL_TIMEOUT": 0.1}, {"classify": Raw(end="hang")}),
        ({"SOMA_DEADLINE_SECONDS": 0.2}, {"classify": Raw(delay=20)}),
    ],
)
def test_a_draft_that_cannot_be_judged_is_delivered_unchecked(start_proxy, upstream, settings, script):
    upstream.script(target=says(PROSE), **script)
    answer = start_proxy(SOMA_MODE="repair", **settings).chat()
    assert (answer.content, answer.verdict) == (PROSE, ("unchecked",))


def test_an_unrepairable_reply_can_be_an_error(start_proxy, upstream, stream):
    upstream.script(target=says(""))
    answer = start_proxy(SOMA_ON_UNREPAIRABLE="error").chat(stream=stream)
    assert (answer.error, answer.verdict) == ((502, "unrepairable_reply"), ("unrepaired", "empty_reply"))
    assert answer.headers["x-should-retry"] == "false"


@pytest.mark.parametrize("made", [[call(arguments='{"city": ')], [call(name="")], [call(), call("get_time", "{}")]])
def test_an_undeliverable_call_is_resent_and_then_an_error(proxy, upstream, stream, made):
    upstream.script(target=calls(*made), retry=calls(*made))
    answer = proxy.chat(stream=stream)
    assert (answer.error, answer.headers["x-should-retry"]) == ((502, "invalid_target_response"), "false")
    assert upstream.stages == ["target", "target", "retry", "retry"]


def test_a_schema_that_cannot_be_used_is_reported_and_no_defect(retrying, upstream):
    upstream.script(target=says(ADA))
    schema = {"$ref": f"{upstream.origin}/schema.json"}
    answer = retrying.chat(response_format={"type": "json_schema", "json_schema": {"name": "s", "schema": schema}})
    assert answer.verdict == ("pass", "schema_unchecked")
    assert upstream.stages == ["target"]


def test_an_echoed_schema_is_a_defect(proxy, upstream):
    loose = {"type": "object", "properties": PERSON_SCHEMA["properties"]}
    upstream.script(target=says(json.dumps(loose)), decline=NO, repair=says(ADA), integrity=PASS)
    answer = proxy.chat(response_format={"type": "json_schema", "json_schema": {"name": "p", "schema": loose}})
    assert (answer.content, answer.verdict) == (ADA, ("repaired", "echoed_schema"))


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("How warm is Oslo?", ("repaired", "echoed_tool_result")),
        ("Is Oslo warm?", ("repaired", "echoed_tool_result")),
        ("Give me the raw forecast.", ("pass",)),
    ],
)
def test_an_echoed_tool_result_is_a_defect_unless_asked_for(retrying, upstream, question, verdict):
    messages = [
        {"role": "user", "content": question},
        {"role": "assistant", "tool_calls": [call()]},
        {"role": "tool", "tool_call_id": "call_1", "content": '{"celsius": 4}'},
    ]
    upstream.script(target=says('{"celsius":4}'), decline=NO, repair=rewrites("It is 4 degrees."), integrity=PASS)
    assert retrying.chat(messages=messages).verdict == verdict


def test_each_choice_is_settled_and_the_worst_is_reported(retrying, upstream, stream):
    draft = says(ADA)
    draft["choices"].append({**says("")["choices"][0], "index": 1})
    upstream.script(target=draft, retry=says('{"age": 36, "name": "Ada"}'))
    answer = retrying.chat(stream=stream, n=2, response_format=PERSON)
    ages = [
        (choice["index"], next(iter(json.loads(choice["message"]["content"])))) for choice in answer.body["choices"]
    ]
    assert (ages, answer.verdict) == ([(0, "name"), (1, "age")], ("retried", "empty_reply"))
    assert "n" not in upstream.last("retry").body


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,PIXELS", "detail": "low"}}


@pytest.mark.parametrize(
    ("mode", "outcome", "copies"), [("placeholder", "unchecked", 0), ("forward", "pass", 1), ("reject", "unchecked", 0)]
)
def test_media_modes(start_proxy, upstream, mode, outcome, copies):
    upstream.script(target=says("A cat."), classify=PASS)
    answer = start_proxy(SOMA_MODE="repair", TRANSFORM_MEDIA_MODE=mode).chat(
        messages=[{"role": "user", "content": [IMAGE]}]
    )
    assert answer.verdict == (outcome,)
    assert json.dumps([seen.body for seen in upstream.seen[1:]]).count("PIXELS") == copies
    shown = [seen.body["messages"][-1]["content"] for seen in upstream.seen[1:]]
    assert not any("PIXELS" in (content if isinstance(content, str) else content[0]["text"]) for content in shown)


@pytest.mark.parametrize(("mode", "outcome"), [("forward", "repaired"), ("placeholder", "unrepaired")])
def test_a_repair_may_take_a_value_from_media_that_the_transform_saw(start_proxy, upstream, mode, outcome):
    upstream.script(target=says('{"name": "Ada"}'), repair=says(ADA), integrity=PASS)
    messages = [{"role": "user", "content": [IMAGE]}]
    answer = start_proxy(TRANSFORM_MEDIA_MODE=mode).chat(messages=messages, response_format=PERSON)
    assert answer.report["outcome"] == outcome
