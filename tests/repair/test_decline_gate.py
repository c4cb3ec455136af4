"""A decline stands, whatever the transform and the settings say: transcripts over real sockets."""

import pytest

from tests.repair.drafts import ADA, NAMED, PROSE, rewrites
from tests.support.proxy import PERSON, WEATHER
from tests.support.upstream import NO, PASS, REWRITE, YES, call, calls, http_error, says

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
    proxy = start_proxy(
        SOMA_MODE="repair", TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_ON_UNREPAIRABLE="error", TARGET_FALLBACK_1_MODEL="b"
    )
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
def test_a_repair_that_admits_a_failure_is_not_the_transform_declining(judging, upstream, truth):
    upstream.script(target=says("Sent."), classify=REWRITE, decline=NO, repair=rewrites(truth), integrity=PASS)
    assert judging.chat().content == truth


def test_the_drafts_reasoning_does_not_make_a_transforms_decline_a_repair(judging, upstream):
    draft = says("Sent.", reasoning="The user did not give a subject.")
    upstream.script(
        target=draft, classify=REWRITE, decline=NO, repair=rewrites("I can't help with that."), integrity=PASS
    )
    answer = judging.chat()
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


def test_saying_less_is_reported_and_left_alone(judging, upstream):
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
    answer = judging.chat(messages=messages)
    assert (answer.content, answer.verdict) == (
        "I have no information about that job.",
        ("unrepaired", "judged_defective"),
    )
    assert upstream.stages == ["target", "classify"]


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
    upstream.script(target=[says("Hi."), says(PROSE)], classify=PASS, decline=YES)
    proxy = start_proxy(SOMA_MODE="repair", SOMA_PROMPTS_DIR=tmp_path)
    proxy.chat()
    proxy.chat(response_format=PERSON)
    assert "House style." in upstream.last("classify").system
    assert "House style." not in upstream.last("decline").system
