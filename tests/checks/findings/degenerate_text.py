from tests.checks.turns import LOOP

DEFECTS = [
    [LOOP * 200],
    [f"It began well. {'no no ' * 300}and ended."],
    ["!" * 3000],
]

NEAR_MISSES = [
    [LOOP * 200, f"Write this 200 times: {LOOP}"],
    ["".join(f"Row {n} is fine.\n" for n in range(500))],
    ["```python\ngrid = [\n" + "    [None, None, None],\n" * 99 + "]\n```"],
    ["[" + ", ".join(['{"state": "done"}'] * 99) + "]"],
    ["| a | b |\n|---|---|\n" + "| yes | no |\n" * 60],
    ["=" * 600],
    [f"The image is data:image/bmp;base64,Qk0{'A' * 5000}=="],
    ["~~~\n" + "the same row of the form\n" * 60 + "~~~"],
]

FEEDBACK = "The reply fell into a loop, and said the same thing over and over."
