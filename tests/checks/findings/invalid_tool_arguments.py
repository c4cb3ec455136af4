from tests.checks.turns import made
from tests.support.upstream import call

DEFECTS = [
    [[made("lookup", job="x")]],
    [[call("lookup", '{"job": 17,}')]],
]

NEAR_MISSES = [
    [[made("lookup", job=17)]],
]

FEEDBACK = "The arguments for lookup broke its schema: $.job: must be of type integer."
