from tests.checks.turns import ASK, FOUND

DEFECTS = [
    ['{"state": "done"}', ASK, *FOUND],
]

NEAR_MISSES = [
    ['{"state": "done"}', "Give me the raw state.", *FOUND],
]

FEEDBACK = "The reply only repeats a tool's raw result, and does not answer."
