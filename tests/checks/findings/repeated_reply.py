from tests.checks.turns import ASK, LONG, assistant, given, system

RUN_TESTS = f"{LONG}\n<execute_command>\n<command>make test</command>\n</execute_command>"

DEFECTS = [
    [LONG, ASK, assistant(LONG), "And who owns the folder?"],
]

NEAR_MISSES = [
    [LONG, ASK, assistant(LONG), "Say that again, please."],
    [LONG, ASK, assistant(LONG), ASK],
    [LONG, {"role": "system", "content": f"Always answer: {LONG}"}, ASK, assistant(LONG), "Why?"],
    ["You're welcome!", "Thanks.", assistant("You're welcome!"), "Thanks a lot."],
    [RUN_TESTS, system("Run commands with <execute_command>."), ASK, assistant(RUN_TESTS), "Edited.", given(tools=[])],
    [LONG, ASK, assistant(LONG), "Otra vez."],
]

FEEDBACK = "The reply repeats an earlier one word for word, and the latest message is different."
