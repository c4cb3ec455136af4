from tests.checks.turns import ASK, given, system

DEFECTS = [
    [""],
    ["", system("Output nothing but JSON."), ASK],
]

NEAR_MISSES = [
    ["", system("Name any fault. If there is none, output nothing."), ASK],
    ["", given(stop=["."])],
]

FEEDBACK = "The reply was empty."
