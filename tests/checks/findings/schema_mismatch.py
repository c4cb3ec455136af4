import json

from tests.checks.turns import JOB, given, shaped

DEFECTS = [
    ['{"job": "17"}', shaped(job="integer")],
    ['{"job": "17"}', given(guided_json=JOB)],
    ['{"job": "17"}', given(guided_json=json.dumps(JOB))],
    ['{"job": "17"}', given(structured_outputs={"json": JOB})],
]

NEAR_MISSES = [
    ['{"job": 17}', given(guided_json=JOB)],
    ['{"job": null}', shaped(job={"type": "integer", "nullable": True})],
]

FEEDBACK = "The reply broke the JSON schema: $.job: must be of type integer."
