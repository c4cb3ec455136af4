from tests.checks.turns import ASK, CODING, FOUND, REMINDER, SHELL, assistant, given, made, step, system, tool, user
from tests.support.upstream import call, says

FAILED = step("lookup", "Error: no such job", job=17)
AGAIN = [made("lookup", job=17)]
SEARCHES = [turn for word in "abc" for turn in step("bash", "", command=f"grep {word} .")]
STOCK = system("Use the bash tool and the file editor. Rerun the tests until they pass. Keep going until it is fixed.")
FENCES = system("Answer with one command, in a block:\n```bash\nls\n```")
TESTS = {"command": "pytest tests"}
VIEW = {"command": "view", "path": "app.py"}
TEST = [made("execute_bash", **TESTS)]


def runs(*results, between=(), **arguments):
    return [turn for result in results for turn in (*step("execute_bash", result, **arguments or TESTS), *between)]


def edit(old, new):
    return step("str_replace_editor", "Edited.", command="str_replace", path="app.py", old_str=old, new_str=new)


def written(*results):
    return [turn for result in results for turn in (assistant("```bash\nls\n```"), user(result))]


UNDONE = [*edit("a", "b"), *runs("1 failed"), *edit("b", "a"), *runs("2 failed")]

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
    [TEST, STOCK, "Fix it.", *runs("1 failed in 0.31s", "1 failed in 0.29s"), CODING],
    [TEST, STOCK, "Fix it.", *runs("..  [100%]\n2 passed", "..  [100%]\n2 passed"), CODING],
    [TEST, "Fix it.", *runs("12:00:01 <Job at 0x7f00aa10>", "12:00:09 <Job at 0x7f00bb20>"), CODING],
    [TEST, "Fix it.", *runs("ok", "ok", between=[assistant("Hm."), user("Please continue.")]), CODING],
    [TEST, "Fix it.", *runs("ok", "ok", between=[user("Remember to submit when you are done.")]), CODING],
    [TEST, "Fix it.", *runs("Old environment output: (9 lines omitted)", "ok"), CODING],
    [[made("execute_bash", **TESTS, reason="Once more")], "Fix it.", *runs("ok", "ok"), CODING],
    [[made("execute_bash", command="grep -n wait x")], "Fix it.", *runs("", "", command="grep -n wait x"), CODING],
    [
        [made("str_replace_editor", **VIEW)],
        STOCK,
        "Fix it.",
        *step("str_replace_editor", "running", **VIEW) * 2,
        CODING,
    ],
    [edit("a", "b")[0]["tool_calls"], "Fix it.", *UNDONE * 2, CODING],
    [TEST, "The tests hang until the socket closes. " + "It is slow. " * 30, *runs("ok", "ok"), CODING],
    [TEST, "Fix it.", *UNDONE * 2, *edit("a", "b"), CODING],
    [says("```bash\nls\n```"), FENCES, "Fix it.", *written("a.py", "a.py"), given(tools=[])],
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
    [TEST, "Fix it.", *runs("3 failed in 0.31s", "2 failed in 0.29s", "1 failed in 0.30s"), CODING],
    [TEST, "Fix it.", *runs("1 failed"), *edit("a", "b"), *runs("1 failed"), *edit("b", "c"), CODING],
    [TEST, "Fix it.", *UNDONE, *edit("a", "b"), CODING],
    [
        TEST,
        "Fix it.",
        *runs("Error: no module", "Error: no module"),
        assistant("It fails."),
        "It is installed.",
        CODING,
    ],
    [[made("execute_bash", command="")], "Build it.", *runs("", "", "", command=""), CODING],
    [[made("execute_bash", command="gh pr checks")], "Poll the CI.", *runs(*"-----", command="gh pr checks"), CODING],
    [AGAIN, "Check job 17 until it ends.", *[*step("lookup", "-", job=17), assistant("Hm."), user("Continue.")] * 3],
    [AGAIN, ASK, *step("lookup", "up", job=17), *step("lookup", "down", job=17), *step("lookup", "up", job=17)],
    [says("```bash\nls\n```"), FENCES, "Fix it.", *written("a.py", "a.py b.py"), given(tools=[])],
    [AGAIN, "Look job 17 up twice.", *step("lookup", "up", job=17)],
]

FEEDBACK = (
    'This exact call to lookup was already made once, and gave "Error: no such job". Nothing has changed since. '
    "Do not repeat it. Change the arguments, use another tool, or answer the user now."
)
