"""The checks that need no model, and above all what they must leave alone."""

import json

import pytest

from _soma.checks.run import check, mend
from _soma.checks.subject import Subject
from _soma.conversation.view import Conversation
from _soma.errors import SomaError
from _soma.repair.context import context_for
from _soma.repair.media import MEDIA_OMITTED
from tests.support.proxy import CLOCK, PERSON, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, REWRITE, answers, call, calls, says
from tests.targets import replies

CALL = '{"name": "get_weather", "arguments": {"city": "Oslo"}}'
ANY_JSON = {"type": "json_object"}
CUSTOM = {"type": "custom", "custom": {"name": "patch"}}


def codes(draft, **members):
    return [
        finding.code for finding in check(Subject(Conversation({"messages": QUESTION, **members}), draft["choices"][0]))
    ]


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"```json\n{CALL}\n```",
        f"Let me check. <tool_call>{CALL}</tool_call>",
        f"I would like to check that.\n<tool_call>\n{CALL}",
        f"[TOOL_CALLS][{CALL}]",
        '<function=get_weather>{"city": "Oslo"}</function>',
        '<function_calls>\n<invoke name="get_weather">',
        "<|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>{}",
        'get_weather(city="Oslo")',
        "[get_weather(city='Rio de Janeiro.'), get_weather(city='Oslo')]",
        '<tool_call>{"arguments": {"city": "Rio de Janeiro. Now."}, "name": "get_weather"}</tool_call>',
        "<tool_call>get_weather\n<arg_key>city</arg_key><arg_value>Rio de Janeiro</arg_value></tool_call>",
        "<|channel|>commentary to=functions.get_weather json{}",
        f"    <tool_call>{CALL}</tool_call>",
    ],
)
def test_a_call_written_as_text(text):
    assert codes(says(text), tools=[WEATHER]) == ["tool_call_in_text"]


@pytest.mark.parametrize(
    "text",
    [
        "I can use get_weather if you name a city.",
        f"A call is written as `<tool_call>{CALL}</tool_call>` in this template.",
        f"The template:\n```xml\n<tool_call>{CALL}</tool_call>\n```\nThat is all.",
        f"1. The template:\n   ~~~\n   <tool_call>{CALL}</tool_call>\n   ~~~",
        f"For example:\n<tool_call>{CALL}</tool_call>",
        f"Models emit <tool_call>{CALL}</tool_call> and the server parses it.",
        f"Send {CALL} to the server.",
        '<tool_call>{"name": "undeclared"}</tool_call>',
        "The template is broken. <tool_call> tags are never closed, so get_weather never runs.",
        "It printed:\n<function get_weather at 0x7f3a>\nso the parentheses are missing.",
        "Qwen wraps calls in <tool_call> tags. See get_weather [1]",
        f"The template:\n\n    <calls>\n    <tool_call>{CALL}</tool_call>\n\nThat is all.",
        f"The log says:\n> <tool_call>{CALL}</tool_call>\nIt was not parsed.",
        f"<pre><code><tool_call>{CALL}</tool_call></code></pre>",
        f"It wrote “<tool_call>{CALL}</tool_call>”, see [1]",
        f"例如：\n<tool_call>{CALL}</tool_call>",
        'get_weather("Oslo") returns the forecast (in Celsius)',
        "get_weather(city) returns the forecast (in Celsius)",
        json.dumps({**WEATHER["function"], "description": "the weather"}),
    ],
)
def test_talk_about_a_call_is_no_call(text):
    assert codes(says(text), tools=[WEATHER]) == []


@pytest.mark.parametrize(
    ("draft", "members"),
    [
        (calls(call("undeclared")), {}),
        (calls(content="Looking."), {"tools": [WEATHER], "response_format": PERSON}),
        (calls({"id": "c", "type": "custom", "custom": {"name": "patch", "input": "*"}}), {"tools": [CUSTOM]}),
        (says("Found it."), {"tools": [{"type": "web_search"}], "tool_choice": "required"}),
        (says(audio={"data": "AA"}), {}),
        (says(""), {"stop": ["\n"]}),
        (says(CALL), {"tools": [WEATHER], "response_format": ANY_JSON}),
    ],
)
def test_good_replies_have_no_finding(draft, members):
    assert codes(draft, **members) == []


def test_allowed_tools_narrow_the_choice():
    choice = {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [CLOCK]}}
    assert codes(calls(), tools=[WEATHER, CLOCK], tool_choice=choice) == ["tool_choice_violated"]
    assert codes(says("Hi."), tools=[WEATHER, CLOCK], tool_choice=choice) == []


@pytest.mark.parametrize(
    ("start", "rest"), [("{", '"a": 1}'), ('{"row": ', '{"a": 1}}'), ("[", '{"a": 1}]'), ("Done.", '{"a": 1}')]
)
def test_json_that_completes_the_clients_start_arrives_unchanged(proxy, upstream, start, rest):
    upstream.script(target=says(rest), classify=PASS)
    answer = proxy.chat(messages=[*QUESTION, {"role": "assistant", "content": start}], response_format=ANY_JSON)
    assert (answer.content, answer.verdict) == (rest, ("pass",))


def test_the_rest_of_a_value_is_never_replaced_by_a_whole_one(proxy, upstream):
    upstream.script(target=says('"name": "Ada"}'), decline=NO, repair=answers(name="Ada", age=36), integrity=PASS)
    answer = proxy.chat(messages=[*QUESTION, {"role": "assistant", "content": "{"}], response_format=PERSON)
    assert (answer.content, answer.verdict) == ('"name": "Ada"}', ("unrepaired", "schema_mismatch"))


@pytest.mark.parametrize(
    "choice",
    [
        says('Asking for {"a": 1}.', function_call={"name": "f", "arguments": "{}"})["choices"][0],
        {**says('Searching for {"a": 1}.')["choices"][0], "native_finish_reason": "pause_turn"},
    ],
)
def test_no_json_is_due_before_the_turn_ends(choice):
    request = {"messages": QUESTION, "response_format": PERSON}
    assert (
        mend(Subject(Conversation(request), choice)).subject.choice,
        check(Subject(Conversation(request), choice)),
    ) == (choice, [])


@pytest.mark.parametrize(("after", "content"), [(" Hi", "Hi"), ("\n\nHi", "Hi"), (" \n\n    pass\n", "    pass\n")])
def test_an_answer_after_think_tags_keeps_its_indentation(after, content):
    mended = mend(Subject(Conversation({"messages": QUESTION}), says(f"<think>Hm.</think>{after}")["choices"][0]))
    assert mended.subject.reply.message == {"role": "assistant", "content": content, "reasoning_content": "Hm."}


def test_a_repair_reaches_reasoning_that_was_sent_under_two_names(judging, upstream):
    draft = says("Sent.", reasoning="I sent it.", reasoning_content="I sent it.")
    repair = answers(reasoning="Unsent.", content="It is a draft.")
    upstream.script(target=draft, classify=REWRITE, decline=NO, repair=repair, integrity=PASS)
    message = judging.chat().message
    assert (message["reasoning"], message["reasoning_content"]) == ("Unsent.", "Unsent.")


SCHEMA = json.dumps(WEATHER["function"]["parameters"])


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("Answer with an object that matches this schema:", ["echoed_schema"]),
        ("Where does Ada live? Use the following JSON schema:", ["echoed_schema"]),
        ("Fix the following JSON schema if it is invalid:", []),
        ("Extract the JSON from this email: Hello, here it is.", []),
    ],
)
def test_a_schema_from_a_message_is_an_echo_only_if_it_was_to_be_filled(asked, found):
    messages = [{"role": "user", "content": f"{asked} {SCHEMA}"}]
    assert codes(says(SCHEMA), messages=messages, response_format=ANY_JSON) == found


@pytest.mark.parametrize(
    "asked", ["What is in .eslintrc?", "Show me the settings", "cat .prettierrc", "只返回原始数据", "Nur die Rohdaten."]
)
def test_a_tool_result_that_may_be_what_was_asked_for_is_no_echo(asked):
    messages = [{"role": "user", "content": asked}, {"role": "tool", "content": '{"semi": false}'}]
    assert codes(says('{"semi": false}'), messages=messages) == []


@pytest.mark.parametrize("limit", range(600, 2400, 150))
def test_the_window_keeps_instructions_and_whole_groups(limit):
    fixed = [
        {"role": "system", "content": "S"},
        {"role": "user", "content": "old"},
        {"role": "developer", "content": "D"},
    ]
    latest = {"role": "user", "content": "latest"}
    steps = []
    for n in range(20):
        steps += [{"role": "assistant", "tool_calls": [call(id=f"c{n}")]}, {"role": "tool", "content": f"result {n}"}]
    value = context_for({"messages": [*fixed, latest, *steps]}, says("Hi")["choices"][0], "placeholder", limit).value
    shown = value["request"]["messages"]
    assert len(json.dumps(value)) <= limit
    assert shown == [fixed[0], fixed[2], latest, *steps[len(steps) + 3 - len(shown) :]]
    assert shown[3]["role"] == "assistant"
    assert value["omitted"]["messages"] == 44 - len(shown)


FETCHED = {"type": "web_fetch_tool_result", "content": {"source": {"data": "PAYLOAD"}}}
DRAWN = {"inlineData": {"mimeType": "image/png", "data": "PAYLOAD"}}


@pytest.mark.parametrize("mode", ["placeholder", "forward"])
@pytest.mark.parametrize(
    ("protocol", "reply", "block"),
    [
        ("anthropic", replies.anthropic_body(FETCHED, replies.text("Hi")), FETCHED),
        ("anthropic", replies.anthropic_body(replies.thinking("", "SEAL"), FETCHED, replies.text("Hi")), FETCHED),
        ("gemini", replies.gemini_body({"text": "Hi"}, DRAWN), DRAWN),
        ("gemini", replies.gemini_body({"text": "Hi", "thoughtSignature": "SEAL"}, DRAWN), DRAWN),
        ("gemini", replies.gemini_body(DRAWN, replies.function_call("f", {}, "SEAL")), DRAWN),
    ],
)
def test_a_servers_own_output_is_shown_as_omitted(protocol, reply, block, mode):
    choice = replies.assemble(protocol, reply)["choices"][0]
    context = context_for({"messages": [*QUESTION, choice["message"], *QUESTION]}, choice, mode, 9999)
    shown = {**json.loads(json.dumps(block).replace("PAYLOAD", MEDIA_OMITTED)), "soma_media_omitted": True}
    assert context.value["failed_draft"]["message"]["server_output"] == [shown]
    assert context.value["request"]["messages"][1]["server_output"] == [shown]
    sent = json.dumps(context.value)
    assert ("PAYLOAD" in sent, "SEAL" in sent, context.media_parts) == (False, False, ())
    with pytest.raises(SomaError, match="holds media"):
        context_for({"messages": QUESTION}, choice, "reject", 9999)
