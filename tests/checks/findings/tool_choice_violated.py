from tests.checks.turns import given, made

DEFECTS = [
    [[made("roll_die")], given(tool_choice={"type": "function", "function": {"name": "lookup"}})],
]

NEAR_MISSES = [
    ["It is done.", given(tools=[{"type": "web_search"}], tool_choice="required")],
]

FEEDBACK = "The reply called another tool. Only lookup may be called."
