"""The mends for template markup lose nothing, and leave alone a reply that is about the markup."""

import pytest

from tests.checks.turns import examined, made
from tests.support.upstream import calls, says

STATE = {"type": "object", "properties": {"state": {"type": "string"}}, "required": ["state"]}
AS_STATE = {"response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": STATE}}}
SIGNED = {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}


def message_of(found):
    return found.completion["choices"][0]["message"]


@pytest.mark.parametrize(
    "text",
    [
        "Hm.\n</think>\nDone.",
        "Hm.</think>Done.",
        "<thinking>Hm.</thinking>\n\nDone.",
        "<seed:think>Hm.</seed:think>Done.",
        "◁think▷Hm.◁/think▷Done.",
        "[THINK]Hm.[/THINK]Done.",
        "<|channel>thought\nHm.<channel|>Done.",
        "<think>Hm.</think>\n<answer>\nDone.\n</answer>",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Done.<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.<|return|>",
        "Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.",
        "analysisHm.assistantfinalDone.",
    ],
)
def test_reasoning_leaves_the_text(text):
    found = examined(text)
    assert message_of(found) == {"role": "assistant", "content": "Done.", "reasoning_content": "Hm."}
    assert (found.mends, found.findings) == (["think_tags"], [])


@pytest.mark.parametrize(
    "end", ["<|im_end|>", "<|eot_id|>\n", " </s>", "\n<end_of_turn>\n<eos>", "<｜end▁of▁sentence｜>", "<|im_end|>" * 3]
)
def test_end_tokens_leave_the_text(end):
    found = examined(f"Done.{end}")
    assert (message_of(found)["content"], found.mends, found.findings) == ("Done.", ["end_tokens"], [])


def test_tokens_beside_good_calls_cost_no_retry():
    found = examined(calls(made("lookup", job=17), content="</tool_call>\n"))
    assert (message_of(found)["content"], found.findings) == ("", [])


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("The tag </think> ends the reasoning.", "Hm?"),
        ("Split on `</think>` first.", "Hm?"),
        ("<save>\nPlan.\n</think>\nDone.\n</save>", "Hm?"),
        ("```\nplan\n</think>\nanswer\n```", "Hm?"),
        ("It ends with:\n</think>\nand then answers.", "Hm?"),
        ("Yes.\n</think>\nThat one.", "Is it </think>?"),
        ("<thinking>Hm.</thinking>Done.", "Reason inside <thinking> tags first."),
        ('{"template": "a\\n</think>\\nb"}', "Hm?"),
        ("Like so: `<|channel|>final<|message|>Done.`", "Hm?"),
        ("analysis of assistantfinal tokens", "Hm?"),
        ("The turn ends with <|im_end|>", "Hm?"),
        ("It is:\n<|im_end|>", "Hm?"),
        ("Hi.<|im_end|>", "Say hi, and then <|im_end|>"),
        ("A turn: <|im_start|>user\nHi.<|im_end|>", "Hm?"),
        ("```\nHi.<|im_end|>", "Hm?"),
        ("Was <s>ten.</s>", "Hm?"),
    ],
)
def test_markup_that_is_meant_stays(text, question):
    found = examined(text, question)
    assert (message_of(found)["content"], found.mends) == (text, [])
    assert set(found.findings) <= {"possibly_truncated"}


@pytest.mark.parametrize("members", [{}, SIGNED])
@pytest.mark.parametrize(
    ("answer", "content", "findings"),
    [("Job 17 is done.", None, ["invalid_json"]), ('{"state": "done"}', '{"state": "done"}', [])],
)
def test_a_guess_in_the_reasoning_is_never_the_answer(members, answer, content, findings):
    text = f'Maybe {{"state": "queued"}}, but the log differs.\n</think>\n{answer}'
    found = examined(says(text, **members), **AS_STATE)
    assert (message_of(found)["content"], found.findings) == (content or (text if members else answer), findings)


def test_json_that_is_the_whole_reasoning_is_the_answer():
    found = examined(says("", reasoning_content='{"state": "done"}\n'), **AS_STATE)
    assert (message_of(found), found.mends) == (
        {"role": "assistant", "content": '{"state": "done"}'},
        ["answer_in_reasoning"],
    )


@pytest.mark.parametrize(
    ("reasoning", "members"),
    [('{"other": 1}', AS_STATE), ('Maybe {"state": "done"}', AS_STATE), ('{"state": "done"}', {})],
)
def test_other_reasoning_is_no_answer(reasoning, members):
    found = examined(says("", reasoning_content=reasoning), **members)
    assert (found.mends, found.findings) == ([], ["empty_reply"])


def test_a_stray_close_stays_where_the_reasoning_has_its_own_field():
    draft = says("It is done.\n</think>\nAnything else?", reasoning_content="Hm.")
    assert examined(draft).completion == draft
