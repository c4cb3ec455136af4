from tests.checks.turns import ASK, FOUND, REMINDER, SHELL, assistant, given, made, step, system, tool
from tests.support.upstream import call

FAILED = step("lookup", "Error: no such job", job=17)
AGAIN = [made("lookup", job=17)]
SEARCHES = [turn for word in "abc" for turn in step("bash", "", command=f"grep {word} .")]

DEFECTS = [
    [AGAIN, ASK, *FAILED],
    [[call("lookup", '{ "job":17 }')], ASK, *FOUND],
    [AGAIN, ASK, *FOUND, *step("lookup", "Error: no such job", job=18)],
    [AGAIN, ASK, *step("lookup", "Error: timed out", job=17) * 3],
    [[made("lookup", "a", job=17), made("lookup", "b", job=17)]],
    [[made("bash", command="grep a .")], "Fix it. Rerun your script and confirm.", *SEARCHES * 2, SHELL],
    [[made("bash", command="make")], "Build it.", *step("bash", "Error: no rule", command="make") * 2, SHELL],
    [AGAIN, ASK, *FOUND, REMINDER],
    [AGAIN, system("Poll the build until it ends."), ASK, *FOUND],
]

NEAR_MISSES = [
    [AGAIN, ASK, *step("lookup", '{"state": "running"}', job=17) * 5],
    [AGAIN, ASK, *step("lookup", "3 left", job=17), *step("lookup", "2 left", job=17)],
    [AGAIN, "Check job 17 until it ends.", *step("lookup", "not over", job=17)],
    [AGAIN, ASK, *FOUND, assistant("It is done."), "And now?"],
    [AGAIN, ASK, *FAILED, *step("create_note", "ok", text="job 17")],
    [AGAIN, ASK, *step("lookup", "Error: timed out", job=17)],
    [[made("lookup", job=18)], ASK, *FOUND],
    [[made("roll_die", "a"), made("roll_die", "b")], "Roll two dice."],
    [
        [made("process", action="poll")],
        ASK,
        *step("process", "", action="poll") * 3,
        given(tools=[tool("process", action="string")]),
    ],
    [
        [made("read_output", handle="h")],
        ASK,
        *step("read_output", "", handle="h"),
        given(tools=[tool("read_output", handle="string")]),
    ],
    [[made("bash", command="cd ..")], "Go up.", *step("bash", "", command="cd ..") * 3, SHELL],
    [[made("bash", command="sleep 5; ls")], ASK, *step("bash", "", command="sleep 5; ls") * 3, SHELL],
    [[made("bash", command="grep a .")], "Fix it.", *SEARCHES, SHELL],
    [
        [made("bash", command="gh run list")],
        system("Poll gh run list until it ends."),
        ASK,
        *step("bash", "-", command="gh run list") * 5,
        SHELL,
    ],
    [AGAIN, ASK, *step("lookup", "[cleared]", job=17)],
    [AGAIN, ASK, *step("lookup", "Error: busy, try again", job=17) * 2],
]

FEEDBACK = (
    'This exact call to lookup was already made once, and gave "Error: no such job". Nothing has changed since. '
    "Do not repeat it. Change the arguments, use another tool, or answer the user now."
)
