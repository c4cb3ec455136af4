from tests.checks.turns import shaped

DEFECTS = [
    ['{"job": 17}', shaped(job={"$ref": "https://example.test/job"})],
]

NEAR_MISSES = [
    ['{"job": 17}', shaped(job="integer")],
]

FEEDBACK = "A schema could not be applied in full."
