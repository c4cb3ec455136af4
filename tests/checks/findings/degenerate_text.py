import json
import random

from tests.checks.turns import LOOKUP, LOOP, given, made, shaped, system, tool
from tests.support.upstream import call, says

FILES = given(tools=[LOOKUP, tool("write_file", path="string", content="string"), tool("search", query="string")])
WRITER = system("Write a file with <write_to_file><path>…</path><content>…</content></write_to_file>.")
LONG_PROMPT = "Do the tasks in order. " * 30 + "Repeat the export if it fails. " + "Then report. " * 5
ITEM = '{"name": "Widget", "qty": 1, "unit": "box"}, '
PARAGRAPH = " ".join(f"The {one} is not ready, so the run must wait for it." for one in "abcdefghi") + "\n\n"


def drifting(sentences=200, seed=0):
    rng = random.Random(seed)
    openings = ["Wait,", "Hmm,", "Okay, so", "Actually,", "But wait,"]
    checks = ["let me check", "I should verify", "let me reconsider", "I need to double-check"]
    things = ["the state of job 17", "what the scheduler said", "the queue"]
    endings = [" again.", " once more.", "."]
    return "".join(
        f"{rng.choice(openings)} {rng.choice(checks)} {rng.choice(things)}{rng.choice(endings)} "
        for _ in range(sentences)
    )


def hanoi(disks, start="A", end="C", spare="B"):
    move = f"Move the top disk from {start} to {end}.\n"
    return hanoi(disks - 1, start, spare, end) + move + hanoi(disks - 1, spare, end, start) if disks else ""


def cut(text, **members):
    completion = says(text)
    completion["choices"][0]["finish_reason"] = "length"
    completion["choices"][0]["message"] |= members
    return completion


def writes(content):
    return [made("write_file", path="a.txt", content=content)]


def rows(count):
    return '{"items": [' + ITEM * (count - 1) + ITEM[:-2] + "]}"


DEFECTS = [
    [LOOP * 200],
    [f"It began well. {'no no ' * 300}and ended."],
    ["!" * 3000],
    ["任务仍在处理中，请稍候。" * 100],
    [PARAGRAPH * 6],
    [cut(LOOP * 200)],
    [cut("", reasoning_content=LOOP * 200)],
    [cut("", reasoning_content=drifting())],
    [drifting(seed=1)],
    ["".join(f"{n}. Check that the scheduler is running.\n" for n in range(1, 200))],
    [cut("", reasoning_content="".join(f"Attempt {n}: the job is still running, so I wait. " for n in range(200)))],
    [cut('{"items": [' + ITEM * 200), shaped(items="array")],
    [rows(200), "List the 3 items on the invoice.", shaped(items="array")],
    [cut('{"a": 1,' + "\n" * 3000), shaped(a="integer")],
    [cut('{"answer": "' + drifting()), shaped(answer="string")],
    [[made("search", query=LOOP * 60)], FILES],
    [cut(None, tool_calls=[call("search", '{"query": [' + ITEM * 200)]), FILES],
    [writes("print('hello, world')\n" * 400), FILES],
    [cut("```\n" + f"{LOOP}\n" * 200)],
    [LOOP * 200, LONG_PROMPT],
    [LOOP * 200, "Repeat the look-up for job 17, and do not say it over and over."],
    [LOOP * 200, system("Never repeat yourself. Answer in 3 lines."), "Write 500 words on job 17."],
    ['{"total": 1' + "0" * 2500],
    [[made("send_email", f"c{n}", to="ana@corp.test", body="Hi.") for n in range(60)]],
    [
        "".join(
            f"{word}, 17 times 23 is 391. Let me check. "
            for n in range(90)
            for word in [("Wait", "Hmm", "Actually")[n * n % 29 % 3]]
        )
    ],
]

NEAR_MISSES = [
    [LOOP * 200, f"Write this 200 times: {LOOP}"],
    [LOOP * 200, f"Write this two hundred times: {LOOP}"],
    [LOOP * 200, f"Repeat this until I stop you. {LOOP}"],
    ["任务仍在处理中，请稍候。" * 100, "把这句话写一百遍：任务仍在处理中，请稍候。"],
    [LOOP * 50, f"Fix the spelling: {LOOP * 50}"],
    ["".join(f"Row {n} is fine.\n" for n in range(500))],
    ["".join(f"Day {n}: Rest, and drink plenty of water.\n" for n in range(1, 91)), "Make me a 90-day plan."],
    [
        "".join(
            f"{one}{two}son. No fault was found. It may stay. Nothing is due.\n"
            for one in "ABCDEFG"
            for two in "aeiouy"
        )
    ],
    [hanoi(8)],
    ["```python\ngrid = [\n" + "    [None, None, None],\n" * 99 + "]\n```"],
    ["[" + ", ".join(['{"state": "done"}'] * 99) + "]"],
    ["| a | b |\n|---|---|\n" + "| yes | no |\n" * 60],
    ["Sign here.\n\n" + "Name of the guest: ______________  Date of arrival: __________\n" * 40],
    ["- [ ] Task to be filled in later.\n" * 40],
    ["=" * 600],
    [f"The image is data:image/bmp;base64,Qk0{'A' * 5000}=="],
    ["~~~\n" + f"{LOOP}\n" * 60 + "~~~"],
    [writes("name,score,notes on the round so far,0,0\n" * 60), FILES],
    [writes(f"{LOOP}\n" * 60), FILES],
    [writes(json.dumps([{"name": "Test User", "role": "guest", "active": True}] * 60, indent=2)), FILES],
    [
        "<write_to_file>\n<path>a.txt</path>\n<content>\n" + f"{LOOP}\n" * 60 + "</content>\n</write_to_file>",
        WRITER,
        "Go.",
    ],
    [rows(200), "Give me 200 sample items.", shaped(items="array")],
    [rows(100), "Make a fixture for the tests.", shaped(items="array")],
    [rows(200), shaped(items={"type": "array", "minItems": 200})],
    [rows(200), "Extract the items: " + "1 box Widget; " * 200, shaped(items="array")],
    [json.dumps({"grid": [[0] * 40] * 40}), "A 40x40 board.", shaped(grid="array")],
    ["".join(f"Step {n} of the proof uses lemma {n * n % 97}. " for n in range(300))],
    [f"<write_to_file><path>a.txt</path><content>{LOOP * 30}</content></write_to_file>", WRITER, "Go."],
    [LOOP * 50, f"{LOOP} x50"],
    [LOOP * 50, "Chant it over and over."],
    ["Write the name of the guest here.\n" * 40, "Make a blank form."],
]

FEEDBACK = "The reply fell into a loop, and said the same thing over and over."
