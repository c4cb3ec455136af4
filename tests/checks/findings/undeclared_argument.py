from tests.checks.turns import made

DEFECTS = [
    [[made("lookup", job=17, verbose=True)]],
]

NEAR_MISSES = [
    [[made("lookup", job=17)]],
    [[made("roll_die", sides=6)]],
]

FEEDBACK = "lookup takes no argument named verbose. It takes: job."
