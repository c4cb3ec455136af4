from tests.checks.turns import MAIL, TOOLS, assistant, given, made, tool

LOOK, SEND = made("lookup", "a", job=17), made("send_email", "b", to="ana@corp.test", body="Good news.")
WORKSHOP = given(tools=[*TOOLS, tool("write_file", path="string"), tool("todo_write"), tool("bash", command="string")])
IF_DONE = "If job 17 is done, tell ana@corp.test."
SUMS = given(tools=[*TOOLS, tool("calculate", expression="string")])

DEFECTS = [
    [[LOOK, SEND], IF_DONE],
    [[LOOK, made("send_email", "b", to="ana@corp.test", body="Job 17 is done.")], "Mail ana@corp.test about job 17."],
    [[LOOK, made("send_email", "b", to="ana@corp.test", body="It is with Farid.")], f"Look job 17 up. {MAIL}"],
    [[SEND, LOOK], "Tell ana@corp.test as long as job 17 is done."],
    [[LOOK, SEND], "If it is done, tell ana@corp.test.", assistant("Which job?"), "17"],
    [[LOOK, made("calculate", "b", expression="2 * row_count")], "Double the rows of job 17.", SUMS],
    [[LOOK, made("get_order", "b", order_id="order_of_the_job")], "Show the order behind job 17."],
    [[LOOK, made("send_email", "b", to="ana@corp.test", body="[the state]")], "See job 17. Mail ana@corp.test."],
]

NEAR_MISSES = [
    [[LOOK, SEND], "Check if job 17 is done. Also mail ana@corp.test the good news."],
    [[LOOK, SEND], "How is job 17? Also mail ana@corp.test the good news after school."],
    [[LOOK, SEND], "How is job 17? Also send ana@corp.test the good news."],
    [[SEND, LOOK], "Write to ana@corp.test, and then look at job 17."],
    [[LOOK, made("lookup", "b", job=18)], "If job 17 is done, look at 18."],
    [[LOOK, made("write_file", "b", path="17.txt")], IF_DONE, WORKSHOP],
    [[LOOK, made("todo_write", "b")], IF_DONE, WORKSHOP],
    [[LOOK, made("bash", "b", command="make 17")], IF_DONE, WORKSHOP],
    [[LOOK, SEND], "How is job 17? Also send ana@corp.test the good news before I leave."],
    [[LOOK, made("calculate", "b", expression="sqrt(17) * 2")], "How is job 17? What is twice its root?", SUMS],
    [[LOOK, made("calculate", "b", expression="x_one + 1")], "How is job 17? Simplify x_one + 1.", SUMS],
    [[LOOK, made("get_order", "b", order_id="blue_fox_den")], "How are job 17 and the order blue_fox_den?"],
]

FEEDBACK = "send_email was called before the result of lookup was in. Call only lookup now, and wait for its result."
