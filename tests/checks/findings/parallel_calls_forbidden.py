from tests.checks.turns import given, made

TWO = [made("lookup", "a", job=1), made("lookup", "b", job=2)]

DEFECTS = [
    [TWO, given(parallel_tool_calls=False)],
]

NEAR_MISSES = [
    [TWO],
]

FEEDBACK = "The reply made several tool calls, and only one is allowed."
