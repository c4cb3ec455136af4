"""What is released of a text as it comes, for any split of it."""

import random

import pytest

import soma
from _soma.conversation.view import Conversation
from _soma.targets.base import join_text
from _soma.watch.released import Released
from _soma.watch.tail import Tail
from tests.checks.cases import NEAR_MISSES, each
from tests.checks.findings.tool_call_in_text import DIALECTS
from tests.checks.turns import CALL, MAIL, request
from tests.support.upstream import says

PROSE = "Rivers run to the sea, and the rain brings them back. "
GOOD = [
    "A plain answer, with a < b and {braces}, [links](x) and 😀.\n",
    "  \n  indented\n\n",
    "<think>\n Hm, a < b. \n</think>\n\nDone.",
    '<think>The tag "</think>" ends this.</think> Done.',
    "<think>Hm.</think>\n<answer>Done.</answer>",
    "[THINK]Hm.[/THINK]Done.<|im_end|>\n",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.<|return|>",
    "<|channel|>final<|message|>Done.",
    "analysisHm.assistantfinalDone.",
    "analysis shows that it is done.",
    "Done. </s>\n<|endoftext|>",
    "The tag </think> and the token <|im_end|> are markup.",
    "<b>Bold</b> text.",
    "Use `<tool_call>` for calls, like `lookup(job=1)`.",
]


def splits(text, seed):
    """Whole, a character at a time (with an emoji in halves), and at random."""
    units = text.encode("utf-16-le", "surrogatepass")
    characters = [units[at : at + 2].decode("utf-16-le", "surrogatepass") for at in range(0, len(units), 2)]
    rng = random.Random(seed)
    yield [text]
    yield characters if len(text) < 2000 else [text]
    for _ in range(6):
        cuts = sorted(rng.sample(range(1, len(text)), min(len(text) - 1, rng.randint(1, 1 + len(text) // 3))))
        yield [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def fed(asked, pieces):
    tail = Tail(Conversation(asked), released := Released())
    for piece in pieces:
        tail.take("content", piece)
    return released


GOOD_CASES = [(text, []) for text in GOOD] + [(d, m) for _, d, m in each(NEAR_MISSES) if isinstance(d, str) and d]


@pytest.mark.parametrize("seed", range(len(GOOD_CASES)))
def test_what_is_released_begins_the_buffered_answer(seed):
    text, messages = GOOD_CASES[seed]
    asked = request(*messages)
    buffered = soma.examine(asked, says(text)).completion["choices"][0]["message"]
    for pieces in splits(text, seed):
        assert fed(asked, [join_text(pieces)] if not text.isascii() else pieces).continued_by(buffered) == buffered, (
            pieces
        )


@pytest.mark.parametrize("tools", [{}, {"tools": []}])
def test_plain_prose_goes_at_once(tools):
    tail = Tail(Conversation(request(**tools)), Released())
    for word in ["Rivers", " run", " downhill", ",", " mostly", "."]:
        assert tail.take("content", word) == [("content", word)]


def test_a_leading_think_block_goes_as_reasoning():
    tail = Tail(Conversation(request()), Released())
    pieces = [tail.take("content", piece) for piece in ("<thi", "nk>\nHm", ", yes.\n</thi", "nk>\n\nIt", " is.")]
    thoughts = [[("reasoning_content", "Hm")], [("reasoning_content", ", yes.")]]
    assert pieces == [[], *thoughts, [("content", "It")], [("content", " is.")]]


@pytest.mark.parametrize("lead", ["", "Well.\n\n"])
@pytest.mark.parametrize("text", DIALECTS)
def test_no_part_of_a_written_call_is_released(lead, text):
    for pieces in splits(lead + text, 1):
        released = fed(request(), pieces).text
        assert not any(mark in released for mark in ("{", "<", "[", "`", "lookup", "Action", "✿", "to=")), pieces


@pytest.mark.parametrize(
    ("text", "kept_back"),
    [
        ("Sure. I have sent the email to Ana. Anything else?", "I have"),
        ("Sure. The email has been sent.", "The"),
        ("It is late.\n</think>\nIt is done.", "think"),
        (f"{PROSE}<|im_end|>", "<"),
    ],
)
def test_a_claim_or_a_token_is_kept_back(text, kept_back):
    for pieces in splits(text, 2):
        assert kept_back not in fed(request(MAIL), pieces).text


@pytest.mark.parametrize(
    "opening", [f"Write `{CALL}` for that.", "I sent it.", '{"name": "Ada"}', "<|im_end|> is one."]
)
def test_text_flows_again_once_a_hazard_has_passed(opening):
    words = [f" word{n}" for n in range(200)]
    assert fed(request("Translate: Lo envié."), ["So.", "\n", *opening, *words]).text.endswith("word199")


def test_a_closing_tag_is_text_where_reasoning_came_in_its_own_field():
    tail = Tail(Conversation(request()), Released())
    tail.take("reasoning_content", "Hm.")
    assert tail.take("content", "It ends at </think> there.") == [("content", "It ends at </think> there.")]
