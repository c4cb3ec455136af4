from tests.checks.turns import given

DEFECTS = [
    ["It is done.", given(max_tokens=3)],
    ["The job stopped because the"],
    ["It read the rows, wrote the summary,"],
    ["The job ran. It read the rows. Then it wrote"],
    ["Run this:\n```python\nprint(job"],
]

NEAR_MISSES = [
    ["It is done.", given(max_tokens=4)],
    ["The job is done"],
    ["These ran:\n- the nightly job\n- the weekly one"],
    ["Run this:\n```python\nprint(job)\n```"],
    ["Run this:\n```python\nprint(job)\n", given(stop=["```\n"])],
]

FEEDBACK = "The output reached the token limit, so it may have been cut."
