"""The parser of blocks."""

import random

import pytest

from _soma.conversation.blocks import BlockParser, Syntax, blocks_in

SYNTAX = Syntax(["Think in <thinking>. Use <write_to_file></write_to_file> and <wait/>."])
BLOCKS = [
    ("fence", False, "```python\nx = 1\n```"),
    ("fence", False, "~~~\n```\n~~~"),
    ("fence", False, "````\n```\nx\n```\n````"),
    ("fence", False, "```markdown\n```sh\nls\n```\nMore.\n```"),
    ("fence", True, "```python\n<<<<<<< SEARCH\n```\n=======\nx\n>>>>>>> REPLACE\n```"),
    ("fence", True, "```diff\n-a\n+b\n```"),
    ("edit", True, "------- SEARCH\na\n=======\nb\n+++++++ REPLACE"),
    ("diff", True, "*** Begin Patch\nAny line.\n*** End Patch"),
    ("diff", True, "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a\n+b\n\n"),
    ("element", True, "<write_to_file>\n```\n</think>\n</write_to_file>"),
    ("element", True, "<write_to_file>Use <write_to_file></write_to_file> so.</write_to_file>"),
    ("element", True, '<wait seconds="2"/>'),
    ("element", False, "<thinking>Hm.</thinking>"),
]


@pytest.mark.parametrize(("kind", "is_action", "block"), BLOCKS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_block_is_found_whole(kind, is_action, block, line_end):
    text = f"Before.\n{block.rstrip()}\n\nAfter.".replace("\n", line_end)
    [found] = blocks_in(text, SYNTAX)
    said = text[found.start : found.end].strip().replace(line_end, "\n")
    assert (found.kind, found.is_action, found.is_closed, said) == (kind, is_action, True, block.strip())


@pytest.mark.parametrize(
    "text", ["Use `<write_to_file>` for it.", "A <b>bold</b> word.", "Run ```ls``` now.", "--- \n- a"]
)
def test_prose_has_none(text):
    assert blocks_in(text, SYNTAX) == []


def test_a_block_that_never_closes_runs_to_the_end():
    [found] = blocks_in("So:\n<write_to_file>\nx", SYNTAX)
    assert (found.start, found.end, found.is_closed) == (4, 21, False)


@pytest.mark.parametrize(("has_native_tools", "is_action"), [(False, True), (True, False)])
def test_a_fence_is_an_action_for_a_client_that_shows_one_and_has_no_tools(has_native_tools, is_action):
    [found] = blocks_in("```sh\nls\n```", Syntax(["Put one command in a ```sh block."], has_native_tools))
    assert found.is_action == is_action


@pytest.mark.parametrize("seed", range(30))
def test_any_split_gives_the_same_blocks(seed):
    rng = random.Random(seed)
    text = "\nWords.\n".join(block for *_, block in rng.sample(BLOCKS, 5))
    parser, at = BlockParser(SYNTAX), 0
    while at < len(text):
        parser.feed(text[at : (at := at + rng.randint(1, 12))])
    assert parser.finish() == blocks_in(text, SYNTAX)
