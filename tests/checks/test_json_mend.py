import json
import random

import pytest

from _soma.wire import strict_json
from _soma.wire.json_mend import Mended, mend_json
from tests.support.shared_data import needs_data, rows

A1 = {"a": 1}
MENDABLE = [
    ('```json\n{"a": 1}\n```', A1),
    ('~~~\n{"a": 1}\n~~~', A1),
    ('```\n{"a": 1}', A1),
    ("```json[1]```", [1]),
    ('```json\n{"code": "```py\\nx\\n```"}\n```', {"code": "```py\nx\n```"}),
    ("```python\ndata = {'a': 1}\n```", A1),
    ('`{"a": 1}`', A1),
    ('\ufeff{"a": 1}', A1),
    ('<json>{"a": 1}</json>', A1),
    ('<answer>\n{"a": 1}\n</answer><|im_end|>', A1),
    ('<think>Maybe {"a": 2}? Or [</think>{"a": 1}', A1),
    ("```json\n42\n```", 42),
    ('Here:\n```json\n"a [b] {"\n```', "a [b] {"),
    ("<answer>True</answer>", True),
    ("<think>It is `3` or [4].</think>\n```json\n4\n```", 4),
    ('As [1] and [2-4] say, {name} is set (see [the docs](http://x.test)): {"a": 1}', A1),
    ('{"a": 1}\n\nSee [1], rows[0] and {{user}}. Scores lie in [0, 1] here.', A1),
    ('{"a": 1}\n\nSources:\n[1] The manual', A1),
    ('Here is the record for "Ana": {"a": 1}', A1),
    ('{"a": 1}\n\n- "a": the count', A1),
    ('Let me see...\n{"a": 1}', A1),
    ('In 2024, {"a": 1} was the setting.', A1),
    ("The primes are [2, 3, 5].", [2, 3, 5]),
    ("No matches: []", []),
    ('结果如下：{"a": 1}。', A1),
    ('{"a": 1}\n{"a":1}', A1),
    ('{"a": 1}{"a": 1}', A1),
    ('```json\n{"a": 1}\n```\nOnce more: {a: 1}', A1),
    ('{"a": 1, "b": 2, "a": 1}', {"a": 1, "b": 2}),
    ('{"a": 1, "a": 1, "b": 2}', {"a": 1, "b": 2}),
    ('{"a": [1,],}', {"a": [1]}),
    ('{"a": 1 "b": "x" "c": [] "d": null\n e: 2}', {"a": 1, "b": "x", "c": [], "d": None, "e": 2}),
    ('["a"\n"b"\n3]', ["a", "b", 3]),
    ('[{"a": 1}{"a": 1} [1] [2]]', [A1, A1, [1], [2]]),
    ("{'a': 'say \"hi\"', 'b': \"it's\", 'c': 'it's'}", {"a": 'say "hi"', "b": "it's", "c": "it's"}),
    ("{“a”: “it’s”, ‘b’: ‘it’s’}", {"a": "it’s", "b": "it’s"}),
    ("{'a': (1, 2), 'b': 'None or True'}", {"a": [1, 2], "b": "None or True"}),
    ('{/* count */ "a": /* one\n} */ 1}', A1),
    ('// settings\n{"u": "http://x/*y*/#z", // it\'s the "home" page\n}', {"u": "http://x/*y*/#z"}),
    ('{"a": "x\r\ny\x01"}', {"a": "x\r\ny\x01"}),
    (r'{"a": "C:\Users\me\docs"}', {"a": r"C:\Users\me\docs"}),
    (r'{"a": "it\'s"}', {"a": "it's"}),
    ("{$ref: 1, größe: 2, max-age: 3}", {"$ref": 1, "größe": 2, "max-age": 3}),
    ('{"a":\u00a01}', A1),
    ("[1, 2]]", [1, 2]),
]
AMBIGUOUS = [
    r'{"a": "C:\Users\me\docs", "b": "x\ny"}',
    r'["\sqrt{2}", "\frac{1}{2}"]',
    r'["\frac{1}{2}",]',
    r'["C:\data", "C:\files"]',
    r"{'path': 'C:\new\table'}",
    *("", "Hello.", "None", "“I would rather not.”", "See [1] for more.", "Scores lie in [0, 1] here."),
    *('{"a": 1', '{"a": "x', '[{"a": 1}, {"a": 2}', '{"x": {"a": 1}, "y"', '{"a": 1}\n{"a": ', "```json\n14"),
    *('"x": {"a": 1}', '"n": 1, "x": {"a": 1}}', '{"a": 1}, "b": 2}', '{"x": {"a": 1}}, "b": 2', '{"a": 1}]'),
    *('{"a": [1}', '{"a": 1},', '{"a": 1}, {"a": 1}', 'name: Ana\ntags: ["x"]', '{"a": 1}\nb: 2\n}'),
    *("[1, 2, ...]", '{"a": 1, …}', "[1, /* 40 more */ 2]", '{"a": [ // the items\n]}', "[1, 2]\n... and so on"),
    *('{"a": 1 + 2}', '{"a": 3/4}', '{"a": "x" + "y"}', '{"a": f(1)}', "[1] * 3", '{"a": 1} + b', "[1\n-2]"),
    *('{"a": undefined}', '{"a": NaN}', "[-Infinity]", '{"a": yes}', '{"a": <name>}', "[#fff,\n#000\n]", "[1e999]"),
    *("[007]", "[0x1F]", "[1.]", "[1 000]", "[1,,2]", '{"a": 1,250}', '{"a": (1,250)}', '{"a": (1)}', '{"a": 5%}'),
    *('{"a": 1, "a": 2}', '{"a": 1, "\\u0061": true}', '{"a": 1, "a": "1"}', "{1: 2}", "{None: 2}", "{'a', 'b'}"),
    *('{"a": 1} or {"a": 2}', "[1, 2] or [3, 4]", "```\n1\n```\n```\n2\n```", '```\n1\n```\n{"a": 1}'),
    *('{"a": "say "hi" now"}', '["a" "b"]', '["a "\n"b"]', '{"a": "x", "y"}', '{“a": 1, "b”: 2}'),
    *(r'{"p": "C:\new\docs"}', r"{'a': '\x41'}", r'{"a": "\u12"}', r'{"first\_name": 1}', '{"a": 1 /* open'),
    *('<think>{"a": 1}', '<think>{"a": 1}</think>', '<tool_call>{"name": "f"}</tool_call>', 'f({"a": 1})'),
    *("x = {'a': 1}\nx['b'] = 2", "Use `true` here if you like.", "The `limit` is `5`."),
]


@pytest.mark.parametrize(("text", "value"), MENDABLE)
def test_a_single_reading_is_mended(text, value):
    assert json.dumps(strict_json.loads(mend_json(text).json)) == json.dumps(value)


@pytest.mark.parametrize("text", AMBIGUOUS)
def test_a_guess_is_never_made(text):
    assert mend_json(text) is None


def test_valid_text_keeps_its_bytes_and_numbers_their_digits():
    inner = '{ "a" : [1.50, -0, 1E+2, 12345678901234567890.123456789],\r\n\t"b":"\\u00e9\\/é" }'
    assert mend_json(f"```json\n{inner}\n```") == Mended(inner, "")
    assert mend_json("{a: 0.10000000000000000001,}").json == '{"a": 0.10000000000000000001}'


def test_dropped_words_are_handed_back():
    text = "<think>Risky.</think>I can't share that.\n```json\n{a: 1, // withheld\n}\n```\nSorry."
    assert mend_json(text).dropped.split() == ["Risky.", "I", "can't", "share", "that.", "Sorry.", "withheld"]


def test_depth_is_bounded():
    assert mend_json("[" * 200 + "1," + "]" * 200).json == "[" * 200 + "1" + "]" * 200
    assert mend_json("[" * 201 + "1," + "]" * 201) is None


@pytest.mark.parametrize("unit", ["[", '{"a":', "`", "<think>", "[a", "/*", " ", "'", "\\", "[1] ", "{x} ", "<json> "])
def test_long_repetition_ends_without_a_value(unit):
    assert mend_json("x " + unit * 20_000) is None


def random_value(rng, depth=0):
    def string():
        return "".join(
            rng.choices(["a", " ", "'", '"', "\\", "\n", "{", "]", ",", ":", "//", "# ", "é", "“", "```"], k=4)
        )

    kind = rng.randrange(4, 6) if depth == 0 else rng.randrange(6 if depth < 3 else 4)
    if kind == 4:
        return [random_value(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    if kind == 5:
        return {string(): random_value(rng, depth + 1) for _ in range(rng.randint(1, 3))}
    return [string(), rng.randint(-999, 999), rng.random(), rng.choice([True, False, None])][kind]


def sloppy(value, rng):
    if isinstance(value, dict):
        entries, ends = [f"{sloppy(key, rng)}: {sloppy(item, rng)}" for key, item in value.items()], "{}"
    elif isinstance(value, list):
        entries, ends = [sloppy(item, rng) for item in value], "[]"
    else:
        return rng.choice([json.dumps, repr])(value)
    comma = rng.choice([", ", ", // note\n", " /* ] */,"] + ["\n"] * isinstance(value, dict))
    return ends[0] + comma.join(entries) + rng.choice(["", ","]) + ends[1]


def test_any_mix_of_slips_gives_the_value_back():
    rng = random.Random(1)
    for _ in range(1000):
        value = random_value(rng)
        text = rng.choice(["%s", "Here it is: %s", "```json\n%s\n```\nEnjoy!", "<json>%s</json>"]) % sloppy(value, rng)
        assert json.dumps(json.loads(mend_json(text).json)) == json.dumps(value), text


def test_no_cut_is_ever_completed():
    rng = random.Random(2)
    for _ in range(150):
        text = "```json\n" + sloppy(random_value(rng), rng)
        for end in range(len(text)):
            assert mend_json(text[:end]) is None, text[:end]


def test_noise_gives_nothing_or_strict_json_that_is_stable():
    rng = random.Random(3)
    pieces = [*"{}[]{}[]\"\"'',,:: \n\\1a“”()`#", "//", "/*", "*/", "true", '"a"', "\ud800", "<json>", "```\n"]
    results = [mend_json("".join(rng.choices(pieces, k=rng.randint(1, 9)))) for _ in range(20_000)]
    mended = [result.json for result in results if result]
    assert len(mended) > 100
    assert all(strict_json.is_json(text) and mend_json(text) == Mended(text, "") for text in mended)


@needs_data
def test_every_recorded_case_is_right_or_left_alone():
    for row in rows("broken-json"):
        mended = mend_json(row["text"])
        assert (mended and json.loads(mended.json)) == row.get("value"), row["id"]
