from tests.checks.turns import given, made, shaped
from tests.support.upstream import calls

DEFECTS = [
    ["It is done.", shaped()],
    ["It is done.", given(structured_outputs={"json_object": True})],
]

NEAR_MISSES = [
    [calls(made("lookup", job=17), content="Looking."), shaped()],
]

FEEDBACK = "The reply had to be one JSON value and nothing else (syntax error at character 0)."
