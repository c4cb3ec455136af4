"""The same defects and declines end the same way through every door, streamed or not."""

import json

import pytest

from tests.doors.talk import MESSAGES_WEATHER, RESPONSES_WEATHER, events_in
from tests.support.proxy import PERSON, PERSON_SCHEMA, QUESTION, WEATHER, Answer
from tests.support.upstream import NO, PASS, REWRITE, YES, Raw, answers, call, calls, chunk, http_error, says, sse

ADA = '{"name": "Ada", "age": 36}'
OSLO = [("get_weather", {"city": "Oslo"})]
CANNOT = "I can't help with that."
MARKUP = '<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'
REPAIRS = {"decline": NO, "integrity": PASS, "classify": PASS}

REQUESTS = {
    "chat/completions": {
        "text": {"messages": QUESTION},
        "json": {"response_format": PERSON},
        "tool": {"tools": [WEATHER], "tool_choice": "required"},
    },
    "responses": {
        "text": {"input": QUESTION},
        "json": {"text": {"format": {"type": "json_schema", "name": "person", "schema": PERSON_SCHEMA}}},
        "tool": {"tools": [RESPONSES_WEATHER], "tool_choice": "required"},
    },
    "messages": {
        "text": {"messages": QUESTION, "max_tokens": 99},
        "json": {"output_config": {"format": {"type": "json_schema", "schema": PERSON_SCHEMA}}},
        "tool": {"tools": [MESSAGES_WEATHER], "tool_choice": {"type": "any"}},
    },
}

# What is asked for, the script, the outcome and findings, and what is delivered: (text, calls, ending) or an error.
CASES = {
    "good": ("text", {"target": says("Hi", cost=0.1), "classify": {**PASS, "cost": 0.2}}, "pass", ("Hi", [], "end")),
    "fenced": ("json", {"target": says(f"```json\n{ADA}\n```"), "classify": PASS}, "mended", (ADA, [], "end")),
    "think tags": ("text", {"target": says("<think>Hm.</think>Hi"), "classify": PASS}, "mended", ("Hi", [], "end")),
    "off schema": (
        "json",
        {"target": says('{"name": "Ada"}'), "repair": says(ADA), **REPAIRS},
        "repaired schema_mismatch",
        (ADA, [], "end"),
    ),
    "judged": (
        "text",
        {**REPAIRS, "target": says("Ada is 63."), "classify": REWRITE, "repair": answers(reasoning=None, content="36")},
        "repaired judged_defective",
        ("36", [], "end"),
    ),
    "call in text": (
        "tool",
        {"target": says(MARKUP), "retry": calls(), **REPAIRS},
        "retried tool_choice_violated tool_call_in_text",
        ("", OSLO, "end"),
    ),
    "bad arguments": (
        "tool",
        {"target": calls(call(arguments='{"city": 1}')), "retry": calls()},
        "retried invalid_tool_arguments",
        ("", OSLO, "end"),
    ),
    "unknown tool": (
        "tool",
        {"target": calls(call("nope")), "retry": calls(call("nope"))},
        "unrepaired unknown_tool",
        ("", [("nope", {"city": "Oslo"})], "end"),
    ),
    "empty": ("text", {"target": says(""), "retry": says("Hi"), **REPAIRS}, "retried empty_reply", ("Hi", [], "end")),
    "judge down": ("text", {"target": says("Hi"), "classify": http_error(500)}, "unchecked", ("Hi", [], "end")),
    "token limit": ("json", {"target": says('{"na', finish="length")}, "truncated", ('{"na', [], "cut")),
    "refusal": ("tool", {"target": says(refusal="No.")}, "declined", ("No.", [], "refused")),
    "filter": ("json", {"target": says("Par", finish="content_filter")}, "declined", ("Par", [], "refused")),
    "plain decline": ("json", {"target": says(CANNOT)}, "declined invalid_json", (CANNOT, [], "end")),
    "subtle decline": (
        "tool",
        {"target": says("Let us talk of other things."), "decline": YES},
        "declined tool_choice_violated",
        ("Let us talk of other things.", [], "end"),
    ),
    "cut stream": ("text", {"target": Raw(sse(chunk({"content": "Ha"})))}, "error", (502, "invalid_target_stream")),
    "moderated": ("text", {"target": http_error(400, code="content_filter")}, "declined", (400, "content_filter")),
}


def read_chat(response):
    answer = Answer(response)
    made = [(one["function"]["name"], one["function"]["arguments"]) for one in answer.message.get("tool_calls", ())]
    ending = {"length": "cut", "content_filter": "refused"}.get(answer.choice["finish_reason"], "end")
    refusal = answer.message.get("refusal")
    return answer.body, refusal or answer.content or "", made, "refused" if refusal else ending


def read_responses(response):
    body = events_in(response.content)[-1]["response"] if is_stream(response) else response.json()
    parts = [part for item in body["output"] for part in item.get("content", ())]
    made = [(item["name"], item["arguments"]) for item in body["output"] if item["type"] == "function_call"]
    reason = (body["incomplete_details"] or {}).get("reason")
    ending = {"max_output_tokens": "cut", "content_filter": "refused", None: "end"}[reason]
    refusal = "".join(part.get("refusal", "") for part in parts)
    return body, refusal or "".join(part["text"] for part in parts), made, "refused" if refusal else ending


def read_messages(response):
    if is_stream(response):
        events = events_in(response.content)
        body = {**events[-2], **events[-2]["delta"]}
        deltas = [event["delta"] for event in events if "delta" in event]
        arguments = "".join(delta.get("partial_json", "") for delta in deltas)
        made = [(block["name"], arguments) for event in events if "name" in (block := event.get("content_block", {}))]
    else:
        body = response.json()
        deltas = body["content"]
        made = [(block["name"], json.dumps(block["input"])) for block in deltas if block["type"] == "tool_use"]
    ending = {"max_tokens": "cut", "refusal": "refused"}.get(body["stop_reason"], "end")
    return body, "".join(delta.get("text", "") for delta in deltas), made, ending


READERS = {"chat/completions": read_chat, "responses": read_responses, "messages": read_messages}


def is_stream(response):
    return "event-stream" in response.headers["content-type"]


def delivered(route, response):
    if response.status_code != 200:
        return response.json(), (response.status_code, response.json()["error"]["code"])
    body, text, made, ending = READERS[route](response)
    return body, (text, [(name, json.loads(arguments)) for name, arguments in made], ending)


@pytest.mark.parametrize("case", CASES)
def test_every_door_gives_the_same_outcome(upstream, start_proxy, case):
    wanted, script, verdict, expected = CASES[case]
    proxy = start_proxy(
        SOMA_MODE="repair", TARGET_RETRY_ON_UNREPAIRABLE=True, TARGET_RETRIES=0, TARGET_COOLDOWN_FAILURES=7
    )
    accounts = []
    for route, requests in REQUESTS.items():
        for stream in (False, True):
            upstream.script(**script)
            response = proxy.post(
                f"/v1/{route}", {"model": "m", "stream": stream, **requests["text"], **requests[wanted]}
            )
            body, result = delivered(route, response)
            report = body["soma"]
            assert (" ".join([report["outcome"], *report["findings"]]), result) == (verdict, expected), (route, stream)
            assert response.headers["X-Soma-Outcome"] == report["outcome"]
            accounts.append((report, body.get("cost"), upstream.stages))
    assert accounts == accounts[:1] * 6
