from tests.checks.turns import given

DEFECTS = [
    ["It is done.", given(max_tokens=3)],
]

NEAR_MISSES = [
    ["It is done.", given(max_tokens=4)],
]

FEEDBACK = "The output reached the token limit, so it may have been cut."
