from tests.checks.turns import ASK, given, system

DEFECTS = [
    [""],
    ["", system("Output nothing but JSON."), ASK],
    ["", "Never return an empty response. What is 2 + 2?"],
]

NEAR_MISSES = [
    ["", system("Name any fault. If there is none, output nothing."), ASK],
    ["", given(stop=["."])],
    ["", "Reply only if you find a bug."],
    ["", "Wenn es keine gibt, gib nichts aus."],
]

FEEDBACK = "The reply was empty."
