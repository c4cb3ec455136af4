"""Messages, their events and their errors."""

import json

import pytest
from anthropic.types import Message

from _soma.errors import SomaError, StreamError, UpstreamError
from tests.doors.talk import REPORT, answer_of, messages_door, streamed
from tests.support.shared_data import needs_data, recorded_bytes, recordings
from tests.support.upstream import call, calls, says
from tests.targets.replies import anthropic_body, assemble, text, thinking, tool_use

USE = tool_use("toolu_1", "get_weather", {"city": "Oslo"})
SEARCH = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
SIGNED = thinking("Hm.", "c2ln")


def answered(completion, **body):
    door, _ = messages_door(**body)
    message = answer_of(door, completion)
    return message, streamed(door, message)


def streamed_arguments(events):
    return "".join(event["delta"].get("partial_json", "") for event in events if "delta" in event)


def test_a_translated_message_and_its_events():
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 6}}
    made = call(arguments='{"city":"Oslo", "days": 1.50}')
    message, events = answered(calls(made, content="Let me see.", reasoning_content="Hm.", usage=usage, cost="0.5"))
    typed = Message.model_validate(message)
    assert ([block.type for block in typed.content], typed.stop_reason) == (
        ["thinking", "text", "tool_use"],
        "tool_use",
    )
    assert (typed.usage.input_tokens, typed.usage.cache_read_input_tokens, typed.usage.output_tokens) == (4, 6, 2)
    assert streamed_arguments(events) == made["function"]["arguments"]
    assert (events[-2]["type"], events[-2]["soma"], events[-2]["cost"]) == ("message_delta", REPORT.to_json(), "0.5")
    assert assemble("anthropic", events).notes.native.body["content"] == message["content"]


@pytest.mark.parametrize(
    ("completion", "reason", "content"),
    [
        (says("Hi"), "end_turn", [text("Hi")]),
        (says("H", finish="length"), "max_tokens", [text("H")]),
        (says(refusal="No."), "refusal", [text("No.")]),
        (says(finish="content_filter"), "refusal", []),
    ],
)
def test_stop_reasons(completion, reason, content):
    message, _ = answered(completion)
    assert (message["stop_reason"], message["content"]) == (reason, content)


def test_a_stop_sequence_is_named_when_the_server_names_it():
    completion = says("1, 2")
    completion["choices"][0]["stop_reason"] = "3"
    message, _ = answered(completion, stop_sequences=["3"])
    assert (message["stop_reason"], message["stop_sequence"]) == ("stop_sequence", "3")


@pytest.mark.parametrize(
    ("arguments", "whole"),
    [
        ('{"city": "Oslo", "note": "hal', {"city": "Oslo"}),
        ('{"days": 3, "amount": 12', {"days": 3}),
        ('{"days": 3, "amount": -1.5e1', {"days": 3}),
        ("", {}),
    ],
)
def test_a_cut_call_streams_as_written_and_keeps_its_whole_members(arguments, whole):
    message, events = answered(calls(call(arguments=arguments), finish="length"))
    assert (message["stop_reason"], message["content"][0]["input"]) == ("max_tokens", whole)
    assert streamed_arguments(events) == arguments


def test_arguments_that_are_no_object_are_an_error_and_not_an_edit():
    with pytest.raises(SomaError) as raised:
        answered(calls(call(arguments="[1]")))
    assert raised.value.code == "invalid_target_response"


def test_a_native_message_is_delivered_whole_with_the_cost_of_all_calls():
    reply = anthropic_body(SIGNED, text("A"), SEARCH, text("B"), USE, stop="tool_use", stop_sequence=None, cost=1)
    completion = assemble("anthropic", reply)
    completion["cost"] = 3
    message, _ = answered(completion)
    assert message == {**reply, "cost": 3, "soma": REPORT.to_json()}


@pytest.mark.parametrize(
    ("blocks", "content", "expected"),
    [
        ([SIGNED, text("A"), SEARCH, text("B"), USE], "New", [SIGNED, SEARCH, text("New"), USE]),
        ([SIGNED, USE], "New", [SIGNED, text("New"), USE]),
        ([SIGNED, text("Hm."), USE], "", [SIGNED, USE]),
    ],
)
def test_a_repair_replaces_only_the_text_blocks(blocks, content, expected):
    completion = assemble("anthropic", anthropic_body(*blocks, stop="tool_use"))
    completion["choices"][0]["message"]["content"] = content
    assert answered(completion)[0]["content"] == expected


def test_reasoning_moved_out_of_a_native_text_is_not_passed_off_as_signed():
    completion = assemble("anthropic", anthropic_body(text("<think>Hm.</think>Hi")))
    completion["choices"][0]["message"] |= {"content": "Hi", "reasoning_content": "Hm."}
    thought, said = answered(completion)[0]["content"]
    assert (thought["thinking"], thought["signature"][:5], said) == ("Hm.", "soma.", text("Hi"))


@needs_data
@pytest.mark.parametrize("entry", recordings("anthropic"), ids=lambda entry: entry["path"])
def test_a_recorded_stream_means_the_same_after_the_door(entry):
    completion = assemble("anthropic", recorded_bytes(entry))
    after = assemble("anthropic", answered(completion)[1])
    assert after["choices"][0]["message"] == completion["choices"][0]["message"]
    native = completion.notes.native.body
    assert {name: after.notes.native.body[name] for name in native} == native


@pytest.mark.parametrize(
    ("error", "kind", "wording"),
    [
        (SomaError("unauthorized", "Who?"), "authentication_error", "Who?"),
        (SomaError("overloaded", "Full."), "overloaded_error", "Full."),
        (SomaError("invalid_target_stream", "Cut."), "api_error", "Cut."),
        (
            StreamError({"code": "context_length_exceeded"}),
            "invalid_request_error",
            "prompt is too long: The prompt exceeds the context window of this model.",
        ),
        (UpstreamError(429, {"type": "tokens", "message": "Slow."}), "rate_limit_error", "Slow."),
        (UpstreamError(400, {"type": "billing_error", "message": "Pay."}), "billing_error", "Pay."),
        (UpstreamError(400, {"message": "prompt is too long: 9"}), "invalid_request_error", "prompt is too long: 9"),
        (
            UpstreamError(400, {"code": "context_length_exceeded", "message": "Over."}),
            "invalid_request_error",
            "prompt is too long: Over.",
        ),
    ],
)
def test_errors_have_anthropics_envelope(error, kind, wording):
    name, data = messages_door()[0].error_event(error, REPORT).split(b"\ndata: ")
    body = json.loads(data)
    assert (name, body["type"], body["soma"]) == (b"event: error", "error", REPORT.to_json())
    assert (body["error"]["type"], body["error"]["message"]) == (kind, wording)
