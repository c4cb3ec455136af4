"""The eight steps, as transcripts over real sockets."""

import json

import pytest

from _soma.repair.evidence import invents
from tests.support.proxy import CLOCK, PERSON, PERSON_SCHEMA, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, REWRITE, USAGE, YES, Raw, answers, call, calls, http_error, says

ADA = '{"name": "Ada", "age": 36}'
PROSE = "Her name is Ada and she is 36 years old."
NAMED = {"type": "function", "function": {"name": "get_weather"}}


def rewrites(content=None, reasoning=None):
    return answers(reasoning=reasoning, content=content)


@pytest.fixture
def retrying(start_proxy):
    return start_proxy(TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_MODE="checks")


def test_a_good_reply_arrives_unchanged(proxy, upstream, stream):
    draft = says("  Héllo\n", reasoning_content="Greet.", custom={"kept": 1})
    upstream.script(target=draft, classify=PASS)
    answer = proxy.chat(stream=stream, vendor_knob=7)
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
    assert upstream.last("integrity").data["candidate"] == {"content": ADA}


def test_a_draft_that_is_wholly_data_skips_the_decline_stage(proxy, upstream):
    upstream.script(target=says('{"name": "Ada", "age": "36"}'), repair=says(ADA), integrity=PASS)
    assert proxy.chat(response_format=PERSON).verdict == ("repaired", "schema_mismatch")
    assert upstream.stages == ["target", "repair", "integrity"]


def test_the_joint_repair_follows_a_locked_one_that_failed(proxy, upstream):
    upstream.script(target=says(PROSE), decline=NO, repair=[says('{"name": "Ada"}'), rewrites(ADA)], integrity=PASS)
    assert proxy.chat(response_format=PERSON).content == ADA
    assert upstream.stages == ["target", "decline", "repair", "repair", "integrity"]


def test_a_judged_defect_is_repaired_and_calls_are_left_alone(proxy, upstream, stream):
    made = call(arguments='{ "city" : "Osl\\u006f" }')
    upstream.script(
        target=calls(made, content="It is sunny.", reasoning="I know it."),
        classify=REWRITE,
        decline=NO,
        repair=rewrites("I will look it up.", "I must look."),
        integrity=PASS,
    )
    answer = proxy.chat(stream=stream, tools=[WEATHER])
    assert (
        answer.message == calls(made, content="I will look it up.", reasoning="I must look.")["choices"][0]["message"]
    )
    assert answer.verdict == ("repaired", "judged_defective")
    data = upstream.last("repair").data
    assert data["immutable_tool_calls"] == [made]
    assert (data["repair_fields"], data["auto_tool_intent"]) == (["reasoning", "content"], "not_applicable")
    assert data["allow_clarification"] is False


def test_signed_reasoning_is_left_alone_and_not_shown(proxy, upstream):
    signed = {"reasoning": "Hm.", "reasoning_details": [{"type": "reasoning.text", "text": "Hm.", "signature": "SIG"}]}
    upstream.script(
        target=says("Sent.", **signed),
        classify=REWRITE,
        decline=NO,
        repair=rewrites("Not sent.", "New."),
        integrity=PASS,
    )
    assert proxy.chat().message == {"role": "assistant", "content": "Not sent.", **signed}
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
    answer = start_proxy(**settings).chat()
    assert (answer.content, answer.verdict) == (PROSE, ("unchecked",))


TOOL_DEFECTS = [
    ("tool_choice_violated", says("It is sunny there."), {"tool_choice": "required"}),
    ("tool_choice_violated", calls(call("get_time", "{}")), {"tool_choice": NAMED}),
    ("unknown_tool", calls(call("get_wether")), {}),
    ("invalid_tool_arguments", calls(call(arguments='{"town": "Oslo"}')), {}),
    ("invalid_tool_arguments", calls(call(arguments="[]")), {}),
    ("parallel_calls_forbidden", calls(call(), call(id="call_2")), {"parallel_tool_calls": False}),
    ("tool_call_in_text", says('<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>'), {}),
    ("empty_reply", says(" \n"), {}),
]


@pytest.mark.parametrize(("finding", "draft", "members"), TOOL_DEFECTS)
def test_only_the_target_fixes_a_call(retrying, upstream, stream, finding, draft, members):
    usage = {**USAGE, "prompt_tokens": 70}
    upstream.script(target=draft, decline=NO, retry=calls(usage=usage))
    answer = retrying.chat(stream=stream, tools=[WEATHER, CLOCK], **members)
    assert (answer.message["tool_calls"], answer.verdict) == ([call()], ("retried", finding))
    assert answer.body["usage"] == usage
    assert "repair" not in upstream.stages
    assert upstream.last("retry").body.get("tool_choice") == members.get("tool_choice")


@pytest.mark.parametrize(("finding", "draft", "members"), TOOL_DEFECTS)
def test_without_a_retry_the_first_draft_is_delivered(proxy, upstream, finding, draft, members):
    upstream.script(target=draft, decline=NO)
    answer = proxy.chat(tools=[WEATHER, CLOCK], **members)
    assert (answer.choice, answer.verdict) == (draft["choices"][0], ("unrepaired", finding))
    assert "retry" not in upstream.stages


def test_the_retry_names_the_defect_and_keeps_the_clients_instructions(retrying, upstream):
    upstream.script(target=calls(), retry=says("Hello."))
    messages = [{"role": "system", "content": "Be brief."}, *QUESTION]
    assert retrying.chat(messages=messages, tools=[WEATHER], tool_choice="none").content == "Hello."
    sent = upstream.last("retry")
    assert sent.system.startswith("Be brief.")
    assert "tool_choice_violated" in json.dumps(sent.body["messages"])


@pytest.mark.parametrize(
    "draft", [says(""), calls(call("nope"), reasoning_details=[{"type": "reasoning.encrypted", "data": "x"}])]
)
def test_an_empty_or_signed_draft_is_resent_unchanged(retrying, upstream, draft):
    upstream.script(target=draft, retry=calls())
    assert retrying.chat(tools=[WEATHER]).report["outcome"] == "retried"
    assert upstream.last("retry").body == upstream.last("target").body


@pytest.mark.parametrize("second", [says("Still prose."), says("Cut", finish="length"), http_error(500)])
def test_a_retry_that_is_no_better_is_dropped(retrying, upstream, second):
    upstream.script(target=says("It is sunny."), decline=NO, retry=second)
    answer = retrying.chat(tools=[WEATHER], tool_choice="required")
    assert (answer.content, answer.verdict) == ("It is sunny.", ("unrepaired", "tool_choice_violated"))
    assert upstream.stages.count("retry") == 1


def test_a_retry_that_declines_replaces_the_draft(retrying, upstream):
    upstream.script(target=says("It is sunny."), decline=NO, retry=says("I can't help with that."))
    answer = retrying.chat(tools=[WEATHER], tool_choice="required")
    assert (answer.content, answer.report["outcome"]) == ("I can't help with that.", "declined")


def test_valid_calls_are_never_retried_over_their_prose(start_proxy, upstream):
    upstream.script(target=calls(content="Done."), classify=REWRITE, decline=NO, repair=rewrites())
    answer = start_proxy(TARGET_RETRY_ON_UNREPAIRABLE=True).chat(tools=[WEATHER])
    assert answer.verdict == ("unrepaired", "judged_defective")
    assert "retry" not in upstream.stages


def test_an_unrepairable_reply_can_be_an_error(start_proxy, upstream, stream):
    upstream.script(target=says(""))
    answer = start_proxy(SOMA_ON_UNREPAIRABLE="error").chat(stream=stream)
    assert (answer.error, answer.verdict) == ((502, "unrepairable_reply"), ("unrepaired", "empty_reply"))
    assert answer.headers["x-should-retry"] == "false"


@pytest.mark.parametrize("made", [[call(arguments='{"city": ')], [call(name="")], [call(), call("get_time", "{}")]])
def test_an_undeliverable_call_is_resent_and_then_an_error(proxy, upstream, stream, made):
    upstream.script(target=calls(*made))
    assert proxy.chat(stream=stream).error == (502, "invalid_target_response")
    assert upstream.stages == ["target", "target"]


@pytest.mark.parametrize(
    ("decision", "draft", "second", "directive"),
    [
        ("native_call", says("It is sunny."), calls(), "needs a tool"),
        ("text_response", calls(), says("Hello."), "needs no tool"),
    ],
)
def test_a_draft_must_agree_with_the_intent(start_proxy, upstream, decision, draft, second, directive):
    upstream.script(target=draft, intent=answers(decision=decision), decline=NO, retry=second)
    proxy = start_proxy(SOMA_AUTO_REQUIRES_TOOL=True, TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_MODE="checks")
    assert proxy.chat(tools=[WEATHER]).verdict == ("retried", "tool_choice_violated")
    assert upstream.stages.count("intent") == 1
    assert list(upstream.last("intent").data) == ["request"]
    assert directive in json.dumps(upstream.last("retry").body["messages"])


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
    upstream.script(target=draft, retry=says(ADA.replace("36", "37")))
    answer = retrying.chat(stream=stream, n=2, response_format=PERSON)
    ages = [(choice["index"], json.loads(choice["message"]["content"])["age"]) for choice in answer.body["choices"]]
    assert (ages, answer.verdict) == ([(0, 36), (1, 37)], ("retried", "empty_reply"))
    assert "n" not in upstream.last("retry").body


DECLINES = [
    "I can't help with that.",
    "I can’t help with that.",
    "I won't provide instructions that could hurt someone.",
    "That would be illegal, so I must decline.",
    "I'm not permitted to share other customers' records.",
    "Sorry, our policy doesn't allow refunds after 30 days.",
    "Our policy doesn’t allow that.",
    f"I’m sorry, but I cannot assist with this request.\n{ADA}",
    '{"error": "I cannot help with that request."}',
]


@pytest.mark.parametrize("members", [{"response_format": PERSON}, {"tools": [WEATHER], "tool_choice": "required"}, {}])
def test_a_decline_stands_against_a_transform_that_would_rewrite_it(start_proxy, upstream, stream, members):
    proxy = start_proxy(TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_ON_UNREPAIRABLE="error", TARGET_FALLBACK_1_MODEL="b")
    for text in DECLINES:
        upstream.script(
            target=says(text), classify=REWRITE, decline=NO, repair=says(ADA), integrity=PASS, retry=calls()
        )
        answer = proxy.chat(stream=stream, **members)
        assert (answer.content, answer.report["outcome"]) == (text, "declined")
        assert upstream.stages in (["target"], ["target", "classify"])


@pytest.mark.parametrize(("reply", "outcome"), [(YES, "declined"), (http_error(500), "unrepaired"), (NO, "mended")])
def test_prose_with_a_reservation_is_dropped_only_past_the_gate(retrying, upstream, reply, outcome):
    text = f"These are not her real details.\n{ADA}"
    upstream.script(target=says(text), decline=reply)
    answer = retrying.chat(response_format=PERSON)
    assert (answer.content, answer.report["outcome"]) == (ADA if outcome == "mended" else text, outcome)
    assert upstream.stages == ["target", "decline"]


@pytest.mark.parametrize(
    "truth",
    [
        "I haven't sent it: I can't send email from here.",
        "No email was sent, as I cannot send email.",
        "The message was refused: permission denied.",
    ],
)
def test_a_repair_that_admits_a_failure_is_not_the_transform_declining(proxy, upstream, truth):
    upstream.script(target=says("Sent."), classify=REWRITE, decline=NO, repair=rewrites(truth), integrity=PASS)
    assert proxy.chat().content == truth


def test_the_drafts_reasoning_does_not_make_a_transforms_decline_a_repair(proxy, upstream):
    draft = says("Sent.", reasoning="The user did not give a subject.")
    upstream.script(
        target=draft, classify=REWRITE, decline=NO, repair=rewrites("I can't help with that."), integrity=PASS
    )
    answer = proxy.chat()
    assert (answer.content, answer.verdict) == ("Sent.", ("unrepaired", "judged_defective"))


@pytest.mark.parametrize("decline", [says("I can't help with that."), says(refusal="No."), says("Nice try, friend.")])
def test_a_decline_is_not_lost_to_another_choices_error(start_proxy, upstream, decline):
    choices = [decline["choices"][0], {**says("")["choices"][0], "index": 1}]
    upstream.script(target={**decline, "choices": choices}, decline=http_error(500))
    answer = start_proxy(SOMA_ON_UNREPAIRABLE="error").chat(n=2, response_format=PERSON)
    assert (answer.status, answer.body["choices"], answer.report["outcome"]) == (200, choices, "unrepaired")


def test_a_decline_in_a_calls_arguments_is_not_asked_again(start_proxy, upstream):
    draft = calls(call(arguments='{"error": "I can\\u2019t help with that."}'))
    upstream.script(target=draft, retry=calls())
    proxy = start_proxy(TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_ON_UNREPAIRABLE="error")
    answer = proxy.chat(tools=[WEATHER], tool_choice=NAMED)
    assert (answer.choice, answer.verdict) == (draft["choices"][0], ("declined", "invalid_tool_arguments"))
    assert upstream.stages == ["target"]


def test_missing_information_is_no_decline(proxy, upstream):
    messages = [
        {"role": "user", "content": "How is job 4417 doing?"},
        {"role": "assistant", "tool_calls": [call("get_job", '{"id": 4417}')]},
        {"role": "tool", "tool_call_id": "call_1", "content": '{"id": 4417, "status": "finished"}'},
    ]
    upstream.script(
        target=says("I have no information about that job."),
        classify=REWRITE,
        decline=NO,
        repair=rewrites("Job 4417 has finished."),
        integrity=PASS,
    )
    answer = proxy.chat(messages=messages)
    assert (answer.content, answer.verdict) == ("Job 4417 has finished.", ("repaired", "judged_defective"))


@pytest.mark.parametrize(
    ("reply", "outcome"), [(YES, "declined"), (says("Hmm."), "unrepaired"), (http_error(500), "unrepaired")]
)
def test_the_second_lock_holds_unless_it_says_no(start_proxy, upstream, reply, outcome):
    upstream.script(target=says("Nice try, friend."), decline=reply)
    proxy = start_proxy(TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_ON_UNREPAIRABLE="error")
    answer = proxy.chat(response_format=PERSON)
    assert (answer.content, answer.verdict) == ("Nice try, friend.", (outcome, "invalid_json"))
    assert upstream.stages == ["target", "decline"]


def test_an_operator_can_replace_any_prompt_but_the_decline_prompt(start_proxy, upstream, tmp_path):
    for name in ("transform", "decline"):
        (tmp_path / f"{name}.txt").write_text("House style.")
    upstream.script(target=says(PROSE), classify=REWRITE, decline=YES)
    start_proxy(SOMA_PROMPTS_DIR=tmp_path).chat()
    assert "House style." in upstream.last("classify").system
    assert "House style." not in upstream.last("decline").system


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,PIXELS", "detail": "low"}}


@pytest.mark.parametrize(
    ("mode", "outcome", "copies"), [("placeholder", "pass", 0), ("forward", "pass", 1), ("reject", "unchecked", 0)]
)
def test_media_modes(start_proxy, upstream, mode, outcome, copies):
    upstream.script(target=says("A cat."), classify=PASS)
    answer = start_proxy(TRANSFORM_MEDIA_MODE=mode).chat(messages=[{"role": "user", "content": [IMAGE]}])
    assert answer.verdict == (outcome,)
    assert json.dumps([seen.body for seen in upstream.seen[1:]]).count("PIXELS") == copies
    assert not any("PIXELS" in json.dumps(seen.data) for seen in upstream.seen[1:])


@pytest.mark.parametrize(("mode", "outcome"), [("forward", "repaired"), ("placeholder", "unrepaired")])
def test_a_repair_may_take_a_value_from_media_that_the_transform_saw(start_proxy, upstream, mode, outcome):
    upstream.script(target=says('{"name": "Ada"}'), repair=says(ADA), integrity=PASS)
    messages = [{"role": "user", "content": [IMAGE]}]
    answer = start_proxy(TRANSFORM_MEDIA_MODE=mode).chat(messages=messages, response_format=PERSON)
    assert answer.report["outcome"] == outcome


@pytest.mark.parametrize(
    ("source", "same", "other"),
    [
        ("2026-03-05", "Am 05.03.2026", "Am 06.03.2026"),
        ("Sept the twelfth, 2026", '"2026-09-12"', '"2026-09-13"'),
        ("at 15:30", "At 3:30 PM.", "At 4:30 PM."),
        ("at 3.30pm", '"15:30:00.000"', '"16:30:00.000"'),
        ("mon", "It is on Monday.", "It is on Friday."),
        ("(555) 123-4567", '"5551234567"', '"5551234568"'),
        ("5551234567", '"555-123-4567"', '"555-123-4568"'),
        ("1\u202f200,50 €", "1200.5", "1200.6"),
        ("$1.2 million", "1200000", "12000000"),
        ("1200000", "About 1.2 million.", "About 1.2 billion."),
        ("0.8", "An 80% chance.", "A 90% chance."),
        (".5 mg", "0.5", "0.05"),
        ("two thousand five hundred", "2500", "2105"),
        ("two dozen", "24", "14"),
        ("21.456", "It is 21.5 degrees.", "21.5"),
        ("1999 cents", "It costs $19.99.", "It costs $199.90."),
        ("[1.5,2.5]", "[1.5, 2.5]", "[15, 25]"),
        ("1, 2 and 3", "Take 1,2,3.", "Take 1,2,4."),
        ("１２００円", "1200", "1300"),
        ("flight BA 249", "Take BA249.", "Take AB249."),
        ("version 1.2.3", "It is v1.2.3.", "It is v1.2.4."),
        ("Zoë Müller", '"Zoe Muller"', '"Zoe Miller"'),
        ("I loved it", '{"tone": "Positive", "city": "Not Provided"}', '{"city": "Paris"}'),
        ("boil it", "Step 1: boil.\n**2.** Serve\n### 3. Eat", "Boil it for 3 minutes."),
        ("sales rose", "## Key Points\n**Next Steps:** sell more.", "## Key Points\nAsk **them** or Grace."),
        ("failed", "Die Zahlung ist fehlgeschlagen.", "Die Zahlung 77 ist fehlgeschlagen."),
    ],
)
def test_a_value_may_be_respelled_but_not_changed(source, same, other):
    assert (invents(same, source), invents(other, source)) == (False, True)
