import json

import pytest

from _soma.completion import server_output
from _soma.errors import SomaError
from tests.targets.chats import signed
from tests.targets.replies import assemble, function_call, gemini_body, gemini_events

OPENING = {"functionCall": {"name": "add", "willContinue": True}}
CLOSING = {"functionCall": {}}
RAN = {"codeExecutionResult": {"output": "2"}}


def choice_of(reply):
    return assemble("gemini", reply)["choices"][0]


def piece(path, **value):
    return {"functionCall": {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}}


def test_a_stream_a_body_and_a_list_give_the_same_completion():
    parts = [{"text": "Hm.", "thought": True}, RAN, {"text": "Adding.", "thoughtSignature": "YQ=="}]
    parts.append(function_call("add", {"a": "é"}, "Yg==", id="f1"))
    events = gemini_events(*parts)
    choice = choice_of(events)
    assert choice == choice_of(gemini_body(*parts)) == choice_of(json.dumps(events).encode())
    assert (choice["finish_reason"], bool(server_output(choice["message"]))) == ("tool_calls", True)
    function = {"name": "add", "arguments": '{"a": "é"}'}
    assert choice["message"] == {
        "role": "assistant",
        "content": "Adding.",
        "reasoning_content": "Hm.",
        "extra_content": {"google": {"thought_signature": "YQ==", "parts": [RAN]}},
        "tool_calls": [{"id": "f1", "type": "function", "function": function, "extra_content": signed("Yg==")}],
    }


def test_partial_arguments_merge_by_path():
    pieces = [
        piece("$.rows[0].name", stringValue="An", willContinue=True),
        piece("$.rows[0].name", stringValue="n"),
        piece("$.rows[1]", numberValue=0),
        piece("$['a.b']", boolValue=False),
        piece("$.none", nullValue=None),
    ]
    [call] = choice_of(gemini_events(OPENING, *pieces, CLOSING))["message"]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"rows": [{"name": "Ann"}, 0], "a.b": False, "none": None}


def test_a_call_cut_by_the_limit_does_not_look_whole():
    choice = choice_of(gemini_events(OPENING, piece("$.a", numberValue=1), finish="MAX_TOKENS"))
    assert (choice["finish_reason"], choice["message"]["tool_calls"][0]["function"]["arguments"]) == (
        "length",
        '{"a": 1',
    )


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (gemini_events({"text": "Hi"})[:-1], "finishReason"),
        (gemini_events({"text": "Hi"}, finish="FINISH_REASON_UNSPECIFIED"), "finishReason"),
        ([gemini_body({"executableCode": {}}), gemini_body(RAN, finish=None)], "finishReason"),
        ([gemini_body(RAN, {"executableCode": {}})], "running a tool"),
        (gemini_events(OPENING), "middle of a function call"),
        (gemini_events(OPENING, OPENING, CLOSING), "before the last had ended"),
        (gemini_events(OPENING, piece("$.a[999999999]", numberValue=1), CLOSING), "does not fit"),
        (gemini_events(OPENING, piece("$" + ".a" * 5000, numberValue=1), CLOSING), "jsonPath"),
    ],
)
def test_a_stream_that_is_not_whole_is_invalid(events, cause):
    with pytest.raises(SomaError, match=cause) as caught:
        assemble("gemini", events)
    assert caught.value.code == "invalid_target_stream"


def test_every_candidate_that_was_asked_for_must_finish():
    first, second = (gemini_body({"text": str(index)}, index=index) for index in range(2))
    assert [one["message"]["content"] for one in assemble("gemini", [second, first], n=2)["choices"]] == ["0", "1"]
    with pytest.raises(SomaError, match="finishReason"):
        assemble("gemini", [first], n=2)


@pytest.mark.parametrize(
    ("reply", "word"),
    [
        ([{"promptFeedback": {"blockReason": "OTHER"}}], "OTHER"),
        ({"promptFeedback": {"blockReason": "JAILBREAK"}}, "JAILBREAK"),
        ([{"candidates": [{"finishReason": "IMAGE_SAFETY"}]}], "IMAGE_SAFETY"),
        ([gemini_body(finish="RECITATION"), gemini_body()], "RECITATION"),
    ],
)
def test_declines(reply, word):
    choice = choice_of(reply)
    assert (choice["finish_reason"], choice["native_finish_reason"]) == ("content_filter", word)


def test_a_malformed_call_is_a_failure():
    with pytest.raises(SomaError) as caught:
        assemble("gemini", gemini_events(finish="MALFORMED_FUNCTION_CALL"))
    assert caught.value.code == "target_stream_error"


def test_output_tokens_include_thoughts():
    counts = {"promptTokenCount": 30, "cachedContentTokenCount": 20, "candidatesTokenCount": 1, "thoughtsTokenCount": 4}
    usage = assemble("gemini", {**gemini_body(), "usageMetadata": counts})["usage"]
    assert (usage["prompt_tokens"], usage["completion_tokens"], usage["total_tokens"]) == (30, 5, 35)
    assert usage["prompt_tokens_details"]["cached_tokens"] == 20
    assert usage["completion_tokens_details"] == {"reasoning_tokens": 4}


def test_grounding_is_kept_and_cited_by_character():
    grounding = {
        "groundingChunks": [{"web": {"uri": "https://a.test", "title": "A"}}],
        "groundingSupports": [{"segment": {"startIndex": 6, "endIndex": 10}, "groundingChunkIndices": [0]}],
    }
    choice = choice_of(gemini_events({"text": "Café open."}, groundingMetadata=grounding))
    cited = choice["message"]["annotations"][0]["url_citation"]
    assert choice["message"]["content"][cited["start_index"] : cited["end_index"]] == "open"
    assert choice["groundingMetadata"] == grounding


def test_log_probabilities():
    token = {"token": "a", "logProbability": -0.5}
    result = {"chosenCandidates": [token], "topCandidates": [{"candidates": [token]}]}
    expected = {"token": "a", "logprob": -0.5, "bytes": None}
    logprobs = choice_of(gemini_body({"text": "a"}, logprobsResult=result))["logprobs"]
    assert logprobs["content"] == [{**expected, "top_logprobs": [expected]}]
