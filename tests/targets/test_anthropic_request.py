import copy

import pytest

from _soma.completion import Ask, Native
from _soma.endpoint import Credential, Endpoint
from _soma.errors import SomaError
from _soma.targets.anthropic.target import TARGET
from tests.targets.chats import ADD, NOW, SCHEMA, call, calling, file, image, json_schema, outbound, result, user
from tests.targets.replies import anthropic_events, assemble, text, thinking, tool_use
from tests.targets.sdk_types import check_anthropic

ENDPOINT = Endpoint("https://model.test", "anthropic", model="claude-x")


def body(*messages, **members):
    built = outbound("anthropic", *messages, **members).body
    check_anthropic(built)
    return built


def test_a_conversation():
    cached = {**text("Be brief."), "cache_control": {"type": "ephemeral"}}
    messages = [
        {"role": "system", "content": [cached]},
        user("Add."),
        calling(call("a"), call("b", "", "now"), content=" "),
        result("a"),
        {"role": "developer", "content": "Use digits."},
        {**user("Hurry."), "name": "Ann"},
        result("b", ""),
    ]
    results = [
        {"type": "tool_result", "tool_use_id": "a", "content": "2"},
        {"type": "tool_result", "tool_use_id": "b"},
    ]
    assert body(*messages, max_completion_tokens=0, stop="END", temperature=0.5, stream=True) == {
        "model": "m",
        "stream": True,
        "max_tokens": 0,
        "stop_sequences": ["END"],
        "temperature": 0.5,
        "system": [cached],
        "messages": [
            {"role": "user", "content": [text("Add.")]},
            {"role": "assistant", "content": [tool_use("a", "add", {"a": 1}), tool_use("b", "now", {})]},
            {"role": "user", "content": [*results, text("Ann:"), text("Hurry.")]},
            {"role": "system", "content": [text("Use digits.")]},
        ],
    }


@pytest.mark.parametrize(
    ("part", "kind", "source"),
    [
        (image("data:image/png;base64,QQ=="), "image", {"type": "base64", "media_type": "image/png", "data": "QQ=="}),
        (image("https://a.test/a"), "image", {"type": "url", "url": "https://a.test/a"}),
        (file(file_id="file_1"), "document", {"type": "file", "file_id": "file_1"}),
        (
            file(file_data="data:text/csv,a%2Cb"),
            "document",
            {"type": "text", "media_type": "text/plain", "data": "a,b"},
        ),
        (
            file(file_data="QQ==", filename="a.pdf"),
            "document",
            {"type": "base64", "media_type": "application/pdf", "data": "QQ=="},
        ),
    ],
)
def test_media(part, kind, source):
    [block] = body(user(part))["messages"][0]["content"]
    assert (block["type"], block["source"]) == (kind, source)


@pytest.mark.parametrize(
    ("members", "named"),
    [
        ({"n": 2}, "`n`"),
        ({"seed": 1}, "seed"),
        ({"logprobs": True}, "logprobs"),
        ({"presence_penalty": 1}, "presence_penalty"),
        ({"reasoning_effort": "low", "max_tokens": 1024}, "reasoning_effort"),
        (
            {"messages": [user({"type": "input_audio", "input_audio": {"format": "wav", "data": "QQ=="}})]},
            "input_audio",
        ),
        ({"messages": [user(file(file_data="data:application/zip;base64,/w=="))]}, "not a PDF"),
    ],
)
def test_what_the_protocol_lacks_is_named(members, named):
    with pytest.raises(SomaError, match=named):
        body(**members)


@pytest.mark.parametrize(
    ("choice", "parallel", "expected"),
    [
        (None, None, None),
        (None, False, {"type": "auto", "disable_parallel_tool_use": True}),
        ("none", False, {"type": "none"}),
        ("required", True, {"type": "any"}),
        (NOW, None, {"type": "tool", "name": "now"}),
    ],
)
def test_tool_choice(choice, parallel, expected):
    built = body(tools=[ADD, NOW], tool_choice=choice, parallel_tool_calls=parallel)
    assert built.get("tool_choice") == expected
    assert [tool["input_schema"] for tool in built["tools"]] == [SCHEMA, {"type": "object", "properties": {}}]


def test_allowed_tools_are_the_only_ones_offered():
    allowed = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [NOW]}}
    built = body(tools=[ADD, NOW], tool_choice=allowed)
    assert ([tool["name"] for tool in built["tools"]], built["tool_choice"]) == (["now"], {"type": "any"})


def test_foreign_and_reused_ids_become_legal_and_stay_stable():
    rounds = [
        turn for name in ("f.add:0", "f_add_0", "call_0", "call_0") for turn in (calling(call(name)), result(name))
    ]
    assert body(user("Hi"), *rounds)["messages"][:-2] == body(user("Hi"), *rounds[:-2])["messages"]


def test_a_schema_is_closed_and_its_other_constraints_are_described():
    schema = {"$schema": "x", "type": "object", "properties": {"minimum": {"type": "integer", "minimum": 1}}}
    assert body(response_format=json_schema(schema))["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"minimum": {"type": "integer", "description": 'Also: {"minimum": 1}'}},
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    "asked", [{"type": "json_object"}, json_schema({"type": "object", "additionalProperties": {"type": "string"}})]
)
def test_free_form_json_is_asked_for_in_words(asked):
    built = body(response_format=asked)
    assert "output_config" not in built
    assert "one JSON object" in built["system"][0]["text"]


@pytest.mark.parametrize(
    ("model", "effort", "expected"),
    [
        ("claude-opus-4-6", "high", {"type": "adaptive"}),
        ("anthropic/claude-sonnet-5", "minimal", {"type": "adaptive"}),
        ("claude-sonnet-4-20250514", "low", {"type": "enabled", "budget_tokens": 2048}),
        ("claude-haiku-4-5", "high", {"type": "enabled", "budget_tokens": 3000}),
        ("claude-opus-4-6", "none", {"type": "disabled"}),
    ],
)
def test_reasoning_effort(model, effort, expected):
    assert body(model=model, reasoning_effort=effort, max_tokens=4000)["thinking"] == expected


def test_a_tool_loop_that_began_without_thinking_goes_on_without_it():
    foreign = [user("Hi"), calling(call("a")), result("a")]
    own = [user("Hi"), calling(call("b"), thinking_blocks=[thinking("", "c2ln")]), result("b")]
    assert "thinking" not in body(*foreign, reasoning_effort="low")
    assert "thinking" in body(*own, *foreign[1:], reasoning_effort="low")
    assert "thinking" in body(*foreign, {"role": "assistant", "content": "2"}, user("More."), reasoning_effort="low")


INTERLEAVED = [
    thinking("First.", "c2ln"),
    text("Searching."),
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "a"}},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []},
    {"type": "redacted_thinking", "data": "ZGF0"},
    tool_use("a", "add", {"a": 1}),
    thinking("", "c2lnMg=="),
    text("Adding."),
]


def test_interleaved_blocks_are_replayed_in_their_order():
    message = assemble("anthropic", anthropic_events(*INTERLEAVED, stop="tool_use"))["choices"][0]["message"]
    assert body(user("Hi"), message, result("a"))["messages"][1]["content"] == INTERLEAVED


def test_an_edited_text_is_replayed_among_the_same_thinking():
    message = assemble("anthropic", anthropic_events(*INTERLEAVED, stop="tool_use"))["choices"][0]["message"]
    blocks = body(user("Hi"), {**message, "content": "Edited."}, result("a"))["messages"][1]["content"]
    assert blocks == [INTERLEAVED[0], *INTERLEAVED[2:-1], text("Edited.")]


def test_a_native_request_changes_only_in_model_stream_and_feedback():
    written = {"model": "m", "system": "A.", "messages": [user("Hi")], "stream": False, "novel": [1]}
    before = copy.deepcopy(written)
    feedback = ({"role": "assistant", "content": "Hm."}, user("Again."))
    ask = Ask(
        {"stream": True}, {"anthropic-beta": "b", "x-title": "t"}, Native("anthropic", written), feedback=feedback
    )
    sent = TARGET.build(ask, ENDPOINT, None)
    added = [{"role": "assistant", "content": [text("Hm.")]}, {"role": "user", "content": [text("Again.")]}]
    assert sent.body == {**before, "model": "claude-x", "stream": True, "messages": [user("Hi"), *added]}
    assert sent.headers == {"anthropic-version": "2023-06-01", "anthropic-beta": "b"}
    assert (sent.url, written) == ("https://model.test/v1/messages", before)


def test_feedback_to_a_native_request_can_ask_for_one_call_at_a_time():
    native = Native("anthropic", {"model": "m", "messages": [user("Hi")], "tool_choice": {"type": "any"}})
    sent = TARGET.build(Ask({"parallel_tool_calls": False}, {}, native, feedback=(user("Again."),)), ENDPOINT, None)
    assert sent.body["tool_choice"] == {"type": "any", "disable_parallel_tool_use": True}


@pytest.mark.parametrize(
    ("header", "native", "expected"),
    [
        ("authorization", Native("anthropic", {}), {"authorization": "Bearer k"}),
        ("authorization", None, {"x-api-key": "k"}),
        ("x-api-key", Native("anthropic", {}), {"x-api-key": "k"}),
        (None, Native("anthropic", {}), {"x-api-key": "k"}),
    ],
)
def test_a_bearer_stays_one_only_from_an_anthropic_client(header, native, expected):
    sent = TARGET.headers(Ask({}, native=native), ENDPOINT, Credential("k", header))
    assert sent == {"anthropic-version": "2023-06-01", **expected}


def test_the_model_list_suits_both_kinds_of_client():
    listed = TARGET.list_models({"data": [{"id": "claude-x", "type": "model"}], "has_more": False})
    assert (listed["has_more"], listed["data"][0]["object"], listed["data"][0]["type"]) == (False, "model", "model")


@pytest.mark.parametrize("members", [{"user": "u1"}, {"user": "ann@a.test", "safety_identifier": "u1"}])
def test_an_end_users_id_is_sent_unless_it_is_an_email_address(members):
    assert body(**members)["metadata"] == {"user_id": "u1"}


def holding(inner, **definitions):
    return {"type": "object", "properties": {"a": inner}, "$defs": definitions}


A, B = {"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"}


@pytest.mark.parametrize(
    ("schema", "is_enforced"),
    [
        (holding(A, A={"type": "array", "items": B}, B={"type": "string"}), True),
        (holding(A, A={"type": "array", "items": B}, B={"anyOf": [A, {"type": "null"}]}), False),
        (holding({"type": "array", "items": {"$ref": "#"}}), False),
        (holding({"$ref": "other.json"}), False),
        (holding({"allOf": [A]}, A={"type": "string"}), False),
        (holding({"allOf": [SCHEMA, holding({"type": "string"})]}), False),
    ],
)
def test_a_schema_that_anthropic_would_reject_is_asked_for_in_words(schema, is_enforced):
    tool = {"type": "function", "function": {"name": "f", "parameters": schema, "strict": True}}
    built = body(response_format=json_schema(schema), tools=[tool])
    assert ("output_config" in built, "strict" in built["tools"][0], "system" not in built) == (is_enforced,) * 3


def strict_tool(name, **properties):
    schema = {"type": "object", "properties": properties, "required": [one for one in properties if one[0] != "?"]}
    return {"type": "function", "function": {"name": name, "strict": True, "parameters": schema}}


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (
            {"type": ["string", "null"], "enum": ["a", None]},
            {"anyOf": [{"type": "string", "enum": ["a"]}, {"type": "null"}]},
        ),
        ({"type": ["string", "null"], "enum": ["a"]}, {"type": "string", "enum": ["a"]}),
        (
            {"type": "string", "anyOf": [{"type": "string", "const": "a"}]},
            {"anyOf": [{"type": "string", "const": "a"}]},
        ),
        (
            {"type": "string", "anyOf": [{"maxLength": 1}]},
            {"type": "string", "description": 'Also: {"anyOf": [{"maxLength": 1}]}'},
        ),
    ],
)
def test_a_schema_is_typed_in_one_way_only(given, sent):
    assert body(tools=[strict_tool("f", a=given)])["tools"][0]["input_schema"]["properties"] == {"a": sent}


@pytest.mark.parametrize(
    ("properties", "enforced"),
    [
        ({"a": {"type": "string"}}, 20),
        ({"?a": {"type": "string"}, "?b": {"type": "string"}}, 12),
        ({"a": {"type": ["string", "null"]}}, 16),
    ],
)
def test_tools_beyond_the_limits_of_one_request_are_not_strict(properties, enforced):
    tools = body(tools=[strict_tool(f"f{number}", **properties) for number in range(21)])["tools"]
    assert [tool.get("strict", False) for tool in tools] == [True] * enforced + [False] * (21 - enforced)


@pytest.mark.parametrize(("model", "effort"), [("claude-opus-4-6", "high"), ("claude-opus-4-7", "xhigh")])
def test_an_effort_that_a_model_lacks_becomes_the_next_below(model, effort):
    assert body(model=model, reasoning_effort="xhigh")["output_config"] == {"effort": effort}


def test_only_what_is_likely_to_be_sent_again_is_cached():
    talk = user("Hi"), {"role": "assistant", "content": "Hello"}, user("Well?")
    tool, own = strict_tool("f"), {**text("Hi"), "cache_control": {"type": "ephemeral"}}
    marked = [body(*talk), body(tools=[tool]), body(prompt_cache_key="k")]
    plain = [body(), body(tools=[tool], tool_choice=tool), body(user(own), tools=[tool])]
    plain.append(body(*talk, prompt_cache_options={"mode": "explicit"}))
    assert ["cache_control" in one for one in (*marked, *plain)] == [True] * 3 + [False] * 4


def test_a_late_instruction_with_no_users_turn_to_follow_is_put_in_one():
    late = {"role": "system", "content": "Go on."}
    sent = body(user("Hi"), {"role": "assistant", "content": "Hello"}, late)
    assert ("system" in sent, sent["messages"][-1]) == (False, user(text("<system>Go on.</system>")))
