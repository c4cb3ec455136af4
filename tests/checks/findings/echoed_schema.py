import json

from tests.checks.turns import JOB, given

DEFECTS = [
    [json.dumps(JOB), given(guided_json=JOB)],
]

NEAR_MISSES = [
    [json.dumps(JOB), f"Fix this if it is invalid: {json.dumps(JOB)}", given(response_format={"type": "json_object"})],
    [
        json.dumps(JOB),
        f"Copy this schema, which my data must match: {json.dumps(JOB)}",
        given(response_format={"type": "json_object"}),
    ],
]

FEEDBACK = "The reply repeats the schema, and had to be a value that fits it."
