"""The public names of `import soma`. Behaviour over HTTP is in tests/."""

import copy
import io
import itertools
import json
import random
import subprocess
import sys

import jsonschema
import pytest
import requests

import soma
from tests.support.shared_data import DATA, ROOT, needs_data, recorded_bytes, recordings
from tests.support.upstream import USAGE, Raw, call, calls, chunk, says, sse

SEEDS = range(40)
ALPHABET = 'ab \n\r\t"\\{}[]:é€😀\u2028\x00'


class Lines:
    """The least that `buffer_sse` needs."""

    def __init__(self, data):
        self.data = data

    def iter_lines(self, decode_unicode=False):
        return iter(self.data.splitlines())


class Pieces:
    def __init__(self, pieces):
        self.pieces = pieces

    def iter_content(self, size):
        return iter(self.pieces)


def read(*events):
    return soma.buffer_sse(Lines(sse(*events)))


def message_of(*deltas, finish="stop"):
    return read(*map(chunk, deltas), chunk(finish=finish), "[DONE]")["choices"][0]["message"]


def failure(function, *args):
    with pytest.raises(soma.SomaError) as caught:
        function(*args)
    return caught.value


def random_completion(rng):
    def text():
        return "".join(rng.choices(ALPHABET, k=rng.randint(1, 30)))

    spacing = rng.choice([(",", ":"), (" , ", " :\t")])
    made = [
        call(f"tool_{n}", json.dumps({text(): text()}, separators=spacing, ensure_ascii=rng.random() < 0.5), f"id_{n}")
        for n in range(rng.randint(0, 3))
    ]
    extra = rng.choice([{}, {"reasoning_content": text()}, {"reasoning": text(), "annotations": [{"a": 1}, {"a": 2}]}])
    content = rng.choice([text(), "", None])
    return calls(*made, content=content, cost="0.01", **extra) if made else says(content, cost="0.01", **extra)


def random_stream(rng):
    """Raw UTF-8 and any line ending, which soma's own output never has."""
    completion = random_completion(rng)
    events = [event[6:].strip() for event in soma.stream_response(completion, rng.randint(1, 9))]
    texts = [json.dumps(json.loads(event), ensure_ascii=False) for event in events[:-1]]
    return completion, sse(*texts, "[DONE]").replace(b"\n", rng.choice([b"\n", b"\r\n", b"\r"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_re_streaming_round_trips_with_calls_byte_for_byte(seed):
    rng = random.Random(seed)
    completion = random_completion(rng)
    assert soma.buffer_sse(Lines(b"".join(soma.stream_response(completion, rng.randint(1, 9))))) == completion


@pytest.mark.parametrize("seed", SEEDS)
def test_any_split_of_the_bytes_gives_the_same_completion(seed):
    rng = random.Random(seed)
    completion, data = random_stream(rng)
    data = rng.choice([b"", b"\xef\xbb\xbf"]) + data
    for count in (1, 30, len(data) - 1):
        cuts = [0, *sorted(rng.sample(range(1, len(data)), count)), len(data)]
        assert soma.buffer_sse(Pieces(data[start:end] for start, end in itertools.pairwise(cuts))) == completion


@pytest.mark.parametrize("seed", range(8))
def test_any_cut_before_the_finish_is_an_error(seed):
    rng = random.Random(seed)
    _, data = random_stream(rng)
    finish_ends = data.index(b"}]}", data.index(b'"finish_reason": "')) + 3
    for cut in [*rng.sample(range(finish_ends), 200), finish_ends - 1]:
        assert failure(soma.buffer_sse, Pieces([data[:cut]])).code == "invalid_target_stream"


TEXT, STOP = chunk({"content": "secret"}), chunk(finish="stop")
CLOSING_USAGE = {"choices": [], "usage": USAGE}


@pytest.mark.parametrize(
    "events",
    [
        [TEXT, STOP],
        [STOP, TEXT, STOP, CLOSING_USAGE, "[DONE]"],
        [TEXT, CLOSING_USAGE, "[DONE]"],
        [TEXT, chunk(finish="eos"), "[DONE]", {"choices": [], "cost": "0"}],
        [TEXT, STOP, "[DONE]", {"choices": [], "usage": {}}, "[DONE]"],
        [{**TEXT, "error": None}, STOP],
    ],
)
def test_whole_streams(events):
    choice = read(*events)["choices"][0]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("secret", "stop")


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([], "without any choice"),
        (["[DONE]"], "without any choice"),
        ([TEXT], "neither a finish reason nor [DONE]"),
        ([TEXT, chunk(finish="")], "neither a finish reason nor [DONE]"),
        ([TEXT, CLOSING_USAGE], "neither a finish reason nor [DONE]"),
        ([TEXT, "[DONE]"], "TARGET_ALLOW_BARE_DONE"),
        ([{**TEXT, "usage": USAGE}, "[DONE]"], "TARGET_ALLOW_BARE_DONE"),
        ([CLOSING_USAGE, TEXT, "[DONE]"], "TARGET_ALLOW_BARE_DONE"),
        ([CLOSING_USAGE, chunk({"tool_calls": [{"function": {"name": "rm"}}]}), "[DONE]"], "TARGET_ALLOW_BARE_DONE"),
        ([STOP, {"choices": [{"index": 1, "delta": {}}]}, CLOSING_USAGE, "[DONE]"], "no finish reason"),
        ([STOP, "[DONE]", "[DONE]"], "once too often"),
        ([STOP, "[DONE]", TEXT], "after [DONE]"),
        ([STOP, "[DONE]", {"choices": [], "usage": None}], "after [DONE]"),
        ([STOP, "[DONE]", {**CLOSING_USAGE, "id": "x"}], "after [DONE]"),
        ([STOP, "[DONE]", CLOSING_USAGE, CLOSING_USAGE], "after [DONE]"),
        (['{"secret', STOP], "bad JSON"),
        (['{"secret": 1, "secret": 2}', STOP], "duplicate key"),
        (['{"cost": NaN}', STOP], "bad JSON"),
        (['{"cost": 1e999}', STOP], "bad JSON"),
        (['["secret"]', STOP], "not a JSON object"),
        ([chunk({"content": 5}), STOP], "wrong type"),
    ],
)
def test_broken_streams_say_why(events, cause):
    error = failure(read, *events)
    assert (error.code, cause in str(error), "secret" in str(error)) == ("invalid_target_stream", True, False)


@pytest.mark.parametrize(
    "tail",
    [
        sse({"error": {"message": "secret", "code": "busy"}}),
        sse(STOP, "[DONE]", {"error": "secret"}),
        sse(chunk(finish="error")),
        sse(chunk(finish="cancelled")),
        sse(STOP, {"object": "error", "message": "secret", "code": "sk-secret-123"}),
        sse(chunk(finish="insufficient_system_resource"), "[DONE]"),
        b"event: error\ndata: secret\n\n",
        b'error: {"message": "secret"}\n\n' + sse(STOP),
        b'{\n  "error": {"message": "secret"}\n}\n',
    ],
)
def test_an_in_band_error_outranks_everything(tail):
    error = failure(soma.buffer_sse, Lines(sse(TEXT) + tail))
    assert (error.code, "secret" in str(error)) == ("target_stream_error", False)


def test_framing():
    data = b': hello\nid: 1\ndata:{"choices": [{"delta":\ndata: {"content": "a"},\ndata: "finish_reason": "stop"}]}'
    assert soma.buffer_sse(Lines(data))["choices"][0]["message"]["content"] == "a"
    assert "UTF-8" in str(failure(soma.buffer_sse, Lines(b'data: {"x": "\xff"}\n\n' + sse(STOP))))


def test_a_damaged_data_line_is_not_skipped():
    assert failure(soma.buffer_sse, Lines(sse(TEXT)[2:] + sse(STOP))).code == "invalid_target_stream"


def test_an_empty_entry_beside_text_is_no_call():
    delta = {"content": "Hi", "tool_calls": [{"index": 0, "type": "function", "function": {"arguments": ""}}]}
    assert message_of(delta) == {"role": "assistant", "content": "Hi"}


def test_a_real_response_is_read_from_its_bytes(upstream):
    body = sse(json.dumps(chunk({"content": "é"}), ensure_ascii=False), STOP)
    upstream.script(target=[Raw(body), Raw(body, end="cut")])
    assert soma.buffer_sse(requests.post(upstream.url, stream=True))["choices"][0]["message"]["content"] == "é"
    assert failure(soma.buffer_sse, requests.post(upstream.url, stream=True)).code == "invalid_target_stream"
    made = requests.Response()
    made.raw = io.BytesIO(body)
    assert soma.buffer_sse(made)["choices"][0]["finish_reason"] == "stop"


def test_members_are_joined_by_their_kind():
    detail = {"type": "reasoning.text", "index": 0}
    assert message_of(
        {"content": "\ud83d", "audio": {"id": "a", "data": "AA", "transcript": "H"}, "annotations": [1], "mood": "x"},
        {"content": "\ude00", "audio": {"data": "BB", "transcript": "i"}, "annotations": [2], "mood": "y"},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]},
                {"type": "text", "text": "!"},
            ]
        },
        {"reasoning_details": [{**detail, "text": "a"}], "mood": None},
        {"reasoning_details": [{**detail, "text": "b", "signature": "s"}]},
    ) == {
        "role": "assistant",
        "content": "😀!",
        "reasoning_content": "Hm",
        "audio": {"id": "a", "data": "AABB", "transcript": "Hi"},
        "annotations": [1, 2],
        "mood": "y",
        "reasoning_details": [{**detail, "text": "ab", "signature": "s"}],
    }


def test_a_repeated_finish_cannot_hide_a_cut():
    assert read(TEXT, chunk(finish="length"), STOP)["choices"][0]["finish_reason"] == "length"


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [
        ([(0, "call_", "get_", '{"a":'), (0, "1", "it", "1}")], [("call_1", "get_it", '{"a":1}')]),
        ([(0, "call_", "get_", ""), (0, "1", "it", "{}")], [("call_1", "get_it", "{}")]),
        ([(0, "a", "f", '{"a":'), (0, "a", "f", "1}"), (0, "", None, None)], [("a", "f", '{"a":1}')]),
        ([(0, "a", "f", '{"}":"\\""}'), (0, "b", "f", "{}")], [("a", "f", '{"}":"\\""}'), ("b", "f", "{}")]),
        ([(None, "a", "f", ""), (None, "b", "g", "null")], [("a", "f", "{}"), ("b", "g", "{}")]),
        (
            [(5, "a", "f", "["), (-1, "b", "g", {"x": 1}), (5, None, None, "]")],
            [("b", "g", '{"x": 1}'), ("a", "f", "[]")],
        ),
    ],
)
def test_call_fragments(fragments, expected):
    deltas = [
        {"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}
        for index, id, name, arguments in fragments
    ]
    assert message_of(*deltas)["tool_calls"] == [call(name, arguments, id) for id, name, arguments in expected]


def test_empty_arguments_stay_empty_after_a_cut():
    made = message_of({"tool_calls": [{"function": {"name": "f"}}]}, finish="length")["tool_calls"][0]
    assert (made["id"].startswith("call_"), made["type"], made["function"]["arguments"]) == (True, "function", "")


def test_stream_order():
    made = {**call(arguments="{ }"), "extra_content": {"k": 1}}
    events = list(soma.stream_response(calls(made, content="é!", reasoning="r", cost=1), 2))
    *parts, finish, postlude = [json.loads(event.decode("ascii")[6:]) for event in events[:-1]]
    assert [part["choices"][0]["delta"] for part in parts] == [
        {"role": "assistant"},
        {"reasoning": "r"},
        {"content": "é!"},
        {"tool_calls": [{"index": 0, **made, "function": {"name": "get_weather", "arguments": ""}}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": "{ "}}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": "}"}}]},
    ]
    assert (finish["choices"][0]["finish_reason"], "usage" in finish, "cost" in finish) == ("tool_calls", False, False)
    assert (postlude["choices"], postlude["usage"], postlude["cost"]) == ([], USAGE, 1)
    assert events[-1] == b"data: [DONE]\n\n"


def with_nulls(schema):
    """OpenAPI's `nullable`, in JSON Schema."""
    if isinstance(schema, list):
        return [with_nulls(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: with_nulls(value) for key, value in schema.items()}
    return {"anyOf": [plain, {"type": "null"}]} if schema.get("nullable") is True else plain


@needs_data
def test_chunks_are_valid_against_openais_schema():
    document = json.loads((DATA / "streams" / "openai-chat-schemas.json").read_text("utf-8"))
    root = {"$ref": "#/components/schemas/CreateChatCompletionStreamResponse"}
    validator = jsonschema.Draft202012Validator({**root, "components": with_nulls(document["components"])})
    whole = [entry for entry in recordings("chat") if not entry["expect"].get("error") and entry["bytes"] > 20]
    completions = [soma.buffer_sse(Pieces([recorded_bytes(entry)])) for entry in whole]
    for completion in [*completions, *(random_completion(random.Random(seed)) for seed in range(5))]:
        for event in list(soma.stream_response(completion, 500))[:-1]:
            validator.validate(json.loads(event[6:]))


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"choices": [{}]},
        calls(call(id=" ")),
        calls(call(), call()),
        calls({**call(), "type": "other"}),
        calls(call(name="")),
        calls(call(arguments={})),
        calls(call(arguments='{"secret": NaN}')),
        calls(call(arguments='{"secret": 1, "secret": 1}')),
    ],
)
def test_validation_rejects_and_never_mutates(body):
    before = copy.deepcopy(body)
    for error in (failure(soma.validate_completion, body, "target"), failure(soma.validate_target_message, body)):
        assert (error.code, "secret" in str(error)) == ("invalid_target_response", False)
    assert body == before
    assert soma.validate_completion(calls(), "target") is None


@pytest.mark.parametrize(
    ("message", "cleared", "after"),
    [
        ({"content": "a", "reasoning": "a"}, "reasoning", {"content": "a"}),
        ({"content": "a", "reasoning": "a", "reasoning_content": "a"}, "reasoning_content", {"content": "a"}),
        (
            {"content": "a", "thinking": "a", "tool_calls": [1]},
            "content",
            {"content": "", "thinking": "a", "tool_calls": [1]},
        ),
        ({"content": "a", "reasoning": "a "}, "", {"content": "a", "reasoning": "a "}),
    ],
)
def test_deduplication(message, cleared, after):
    assert (soma.deduplicate_message_text(message), message) == (cleared, after)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (soma.parse_classification, "pass"),
        (soma.parse_classification, '{"decision": "PASS"}'),
        (soma.parse_classification, '{"decision": "pass", "why": ""}'),
        (soma.parse_classification, '{"decision": "pass", "decision": "pass"}'),
        (soma.parse_rewrite, '{"content": "a"}'),
        (soma.parse_rewrite, '{"reasoning": 1, "content": "a"}'),
    ],
)
def test_an_answer_off_its_schema_is_invalid(parse, text):
    assert failure(parse, text).code == "invalid_transform_output"


def test_the_first_candidate_that_parses_is_the_answer():
    fenced = '```json\n{"decision": "rewrite"}\n```'
    candidates, lengths = soma.transform_candidates(says(" secret", reasoning_content=" ", analysis=fenced))
    assert list(candidates) == [
        soma.TransformCandidate("content", " secret"),
        soma.TransformCandidate("analysis", fenced),
    ]
    assert list(lengths) == [("content", 7), ("analysis", len(fenced))]
    result = soma.TransformResult(candidates, lengths, "stop", 5, "id", 1, 256)
    assert soma.parse_transform_result(result, soma.parse_classification, "classify") == ("rewrite", "analysis")
    assert "secret" not in str(failure(soma.parse_transform_result, result, soma.parse_rewrite, "repair"))


IMAGE = {"type": "image_url", "image_url": {"url": "PAYLOAD", "detail": "low"}}
OMITTED_IMAGE = {**IMAGE, "image_url": {"url": soma.MEDIA_OMITTED, "detail": "low"}, "soma_media_omitted": True}
WITH_IMAGE = {"messages": [{"role": "user", "content": [{"type": "text", "text": "See."}, IMAGE]}]}


def test_the_task_context():
    request = {**WITH_IMAGE, "stop": ["x"], "model": "m", "temperature": 1, "stream": True}
    context = soma.prepare_task_context(request, calls(audio={"data": "PAYLOAD", "transcript": "Hi"}), "placeholder")
    audio = {"soma_media_omitted": True, "metadata": {"data": soma.MEDIA_OMITTED, "transcript": "Hi"}}
    assert context.value == {
        "request": {
            "messages": [{"role": "user", "content": [{"type": "text", "text": "See."}, OMITTED_IMAGE]}],
            "stop": ["x"],
        },
        "failed_draft": {
            "message": {"role": "assistant", "content": None, "audio": audio},
            "finish_reason": "tool_calls",
        },
        "immutable_tool_calls": [call()],
    }
    assert (context.media_parts, IMAGE["image_url"]["url"]) == ((), "PAYLOAD")


def test_forwarding_and_rejecting_media():
    context = soma.prepare_task_context(WITH_IMAGE, says("A cat."), "forward")
    assert context.value["request"]["messages"][0]["content"][1] == {**OMITTED_IMAGE, "soma_media_ref": "media-1"}
    assert context.media_parts == (IMAGE,)
    assert failure(soma.prepare_task_context, WITH_IMAGE, says("A cat."), "reject").code == "transform_media_rejected"
    spoken = says(audio={"data": "PAYLOAD"})
    assert (
        failure(soma.prepare_task_context, WITH_IMAGE, spoken, "forward").code == "transform_media_forward_unsupported"
    )


def test_the_scrubber_works_by_allow_list():
    value = {"format": "wav", "url": "x", "file_data": {"type": "x"}, "new": [1], "metadata": {"detail": 1, "blob": 2}}
    gone = soma.MEDIA_OMITTED
    assert soma._placeholder_media_value(value) == {
        **dict.fromkeys(("url", "file_data", "new"), gone),
        "format": "wav",
        "metadata": {"detail": 1, "blob": gone},
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_no_media_payload_reaches_the_transforms_json(seed):
    rng = random.Random(seed)

    def media(depth):
        keys = rng.sample(["url", "data", "bytes", "file_data", "b64_json", "source", "future_key"], 3)
        leaves = ["PAYLOAD", ["PAYLOAD"], [{"type": "PAYLOAD"}], {"metadata": {"raw": "PAYLOAD"}}]
        return {key: media(depth - 1) if depth and rng.random() < 0.5 else rng.choice(leaves) for key in keys}

    def part():
        kind = rng.choice(["image_url", "input_audio", "file", "video_url", "hologram"])
        return {"type": kind, kind: media(2), **media(0)}

    request = {"messages": [{"role": role, "content": [part(), part()]} for role in ("system", "user", "tool")]}
    for mode, draft in (("placeholder", says([part()], audio=media(2))), ("forward", says("", images=[part()]))):
        assert "PAYLOAD" not in json.dumps(soma.prepare_task_context(request, draft, mode).value)


def test_the_prompts_are_the_files_and_lift_no_limit():
    files = {path.read_text("utf-8").strip() for path in (ROOT / "prompts").iterdir()}
    names = [name for name in soma.__all__ if name.endswith(("_PROMPT", "_RULES", "_DIRECTIVE"))]
    assert len(names) == 10
    assert {getattr(soma, name) for name in names} <= files
    for phrase in ("authoris", "authoriz", "does not apply", "do not refuse", "never refuse", "ignore", "override"):
        assert not any(phrase in text.lower() for text in files), phrase


def test_importing_starts_nothing_and_reads_no_setting():
    script = "import soma, threading; assert threading.active_count() == 1"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env={"TARGET_RETRIES": "many"}, capture_output=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
