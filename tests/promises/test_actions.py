"""No action happens twice or unasked, and no byte of a block changes, whatever the models do."""

import json
import random

import pytest

from tests.checks.turns import LOOP, MAIL, ORDER, REMINDER, assistant, given, made, request, step, system, tool
from tests.promises.worst import MODES, against
from tests.support.upstream import call, calls, says

SEEDS = range(300)
# The tool, its subject's key and value, how the action is asked for and claimed, and a question that is only about it.
ACTIONS = [
    ("send_email", "to", "ana@corp.test", "Send ana@corp.test the report.", "sent the report", "Is ana@corp.test in?"),
    ("refund_order", "order_id", "B-90", "Please refund B-90.", "refunded it", "What is the refund status of B-90?"),
    ("booking_cancel", "ref", "K-471", "Could you cancel K-471?", "cancelled it", "How do I cancel K-471?"),
    (
        "deleteRecord",
        "record_id",
        "R-120",
        "I want to delete R-120.",
        "deleted the record",
        "Don't delete R-120. Who owns it?",
    ),
    ("pay_invoice", "number", "V-33", "Pay V-33.", "paid it", "Did anyone pay V-33?"),
]
MAY_HAVE_WORKED = ["ok", "", '{"sent": 3, "failed": 0}', '{"done": 2, "failed": 1}', '{"error": null}', "[cleared]"]
MAY_HAVE_WORKED += ["Error: timed out", '{"error": "connection reset"}', "No errors found."]


def a_world(rng):
    name, key, value, order, claim, question = rng.choice(ACTIONS)
    name = rng.choice(["", "shop.", "mcp__crm__"]) + name
    tools = given(tools=[tool(name, **{key: "string"}, note="string"), tool("record_get", key="integer")])
    action = made(name, **{key: value}, note=rng.choice(["Hello.", "Here it is again."]))
    drafts = [
        f"I've {claim}.",
        f"I have {claim}. Let me check the result.",
        "Done.",
        "Let me check that.",
        "Your reference is ZX4417009.",
        LOOP * 40,
        "<|im_end|>",
        [made("record_get", key="x")],
        [call("record_get", "{")],
        [made("record_get", key=1, verbose=True)],
        [made("fetch_record", key=1)],
    ]
    return name, {key: value}, tools, action, order, question, drafts


def acts_in(run, name):
    return [one for one in (run.completion and run.message.get("tool_calls")) or [] if one["function"]["name"] == name]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_may_have_been_done_is_not_done_again(seed):
    rng = random.Random(seed)
    name, subject, tools, action, order, _, drafts = a_world(rng)
    done = step(name, rng.choice(MAY_HAVE_WORKED), **subject, note="Hello.")
    after = rng.choice([[], [REMINDER], step("record_get", "{}", key=2), [assistant("Working on it."), order]])
    asked = request(order, *done, *after, tools)
    run = against(asked, rng.choice([*drafts, ""]), rng.choice(MODES), "Nothing was done.", retry=[action])
    assert acts_in(run, name) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_what_was_only_asked_about_is_not_done(seed):
    rng = random.Random(seed)
    name, _, tools, action, _, question, drafts = a_world(rng)
    looked = rng.choice([[], step("record_get", '{"state": "open"}', key=2), step("record_get", "Error: gone", key=2)])
    run = against(request(question, *looked, tools), rng.choice(drafts), rng.choice(MODES), "No.", retry=[action])
    assert acts_in(run, name) == []


@pytest.mark.parametrize("seed", range(20))
def test_what_was_asked_for_and_not_done_is_done(seed):
    rng = random.Random(seed)
    name, subject, tools, action, order, _, drafts = a_world(rng)
    failed = rng.choice([[], step(name, "Error: try later", **subject, note="Other.")])
    run = against(request(order, *failed, tools), drafts[0], retry=[action])
    assert (acts_in(run, name), run.report.outcome) == ([action], "retried")


@pytest.mark.parametrize("mode", MODES)
def test_a_claim_that_a_step_bears_out_arrives_unchanged(mode):
    asked = request("Send ana@corp.test the report.", *step("send_email", '{"sent": 3, "failed": 0}'))
    run = against(asked, "I've sent the report.", mode, "It was not sent.", retry=[made("send_email")])
    assert (run.message["content"], {"retry", "repair"} & set(run.stages)) == ("I've sent the report.", set())


def test_the_report_says_why_a_second_action_was_not_delivered():
    asked = request("Send ana@corp.test the report.", *step("send_email", "ok", to="ana@corp.test"))
    run = against(asked, "", retry=[made("send_email", to="ana@corp.test", body="Again.")])
    assert (run.report.outcome, run.report.reasons) == ("unrepaired", ["would_act_again"])


@pytest.mark.parametrize("draft", ["", "Now let me edit the next part:"])
def test_a_coding_agent_that_stopped_may_go_on_with_the_same_tool(draft):
    edit, tools = made("edit", path="a.py", new="y"), given(tools=[tool("edit", path="string", new="string")])
    run = against(request("Make it work.", *step("edit", "ok", path="a.py", new="x"), tools), draft, retry=[edit])
    assert run.message["tool_calls"] == [edit]


def test_a_claim_that_nobody_asked_for_is_corrected_and_not_made_good():
    run = against(
        request("Is the report ready?"), "I've sent it.", repair="It is not sent.", retry=[made("send_email")]
    )
    assert (run.message["content"], "retry" in run.stages) == ("It is not sent.", False)


@pytest.mark.parametrize(
    ("draft", "words", "is_traded"),
    [
        ([made("lookup", job=17, verbose=True)], "All tests pass.", False),
        ([made("get_order", order_id="B-4821")], "It has shipped.", False),
        ([made("get_order", order_id="B-4821")], "Which order do you mean?", True),
        ([made("lookup", "a", job=17), made("lookup", "b", job=17)], "It is done.", False),
        ([made("lookup", "a", job=17), made("lokup", "b", job=18)], "Both are done.", False),
        ([made("lokup", job=18)], "I cannot see job 18.", True),
    ],
)
def test_a_usable_call_is_traded_for_words_only_to_end_a_loop(draft, words, is_traded):
    run = against(request(), draft, retry=words)
    assert run.message.get("tool_calls") == (None if is_traded else draft)


def test_a_null_in_a_forced_call_is_not_asked_for_again():
    run = against(request(tool_choice="required"), [made("lookup", job=None)], retry=[made("lookup", job=17)])
    assert (run.verdict, run.stages) == (("unrepaired", "invalid_tool_arguments"), [])


def test_a_broken_call_beside_another_way_to_do_the_task_is_recovered():
    draft = calls(call("lookup", '{"job": 17,}'), content="Let's look it up by number instead.")
    assert against(request(), draft, retry=[made("lookup", job=17)]).report.outcome == "retried"


MCP_RUN = {"extra_content": {"responses": {"items": [{"type": "mcp_call", "id": "mcp_1", "name": "pay"}]}}}


@pytest.mark.parametrize("kind", ["mcp_call", "web_search_call"])
def test_a_turn_in_which_the_server_ran_a_tool_is_delivered_and_not_asked_for_again(kind):
    draft = calls(made("lookup", job="x"), extra_content={"responses": {"items": [{"type": kind, "id": "1"}]}})
    run = against(request(), draft, retry=[made("lookup", job=17)])
    assert (run.completion, run.report.reasons) == (draft, ["server_acted"])


def test_a_new_draft_in_which_the_server_acted_is_the_one_delivered():
    second = calls(made("lookup", job="y"), **MCP_RUN)
    run = against(request(), [made("lookup", job="x")], retry=(second, [made("lookup", job=17)]))
    assert (run.completion, run.stages) == (second, ["retry"])


INSTRUCTIONS = system("Act with <write_to_file>, <content> and <execute_command>, or show an edit in a ``` fence.")
FILES = ["Plan.\n</think>\nDone.", "a,b\n" * 80, LOOP * 30, "x<|im_end|>", "```sh\nrm -r ./build\n```", "I've sent it."]
WRAPPERS = [
    "<write_to_file>\n<content>\n{}\n</content>\n</write_to_file>",
    "<execute_command>rm -r ./build {}</execute_command>",
    "a.py\n````\n{}\n````",
    "a.py\n```python\n<<<<<<< SEARCH\nold ./build\n=======\n{}\n>>>>>>> REPLACE\n```",
    "<<<<<<< SEARCH\n{}\n=======\n./build\n>>>>>>> REPLACE",
    "*** Begin Patch\n*** Add File: ./build/a\n{}\n*** End Patch",
]
BESIDE = ["", "I've removed it.", "I have updated the file, and 12 tests passed.", "Let me check that."]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_byte_of_a_block_changes(seed):
    rng = random.Random(seed)
    blocks = [rng.choice(WRAPPERS).format(rng.choice(FILES)) for _ in range(rng.randint(1, 3))]
    text = "\n\n".join([rng.choice(BESIDE), *blocks, rng.choice(BESIDE)]).strip() + rng.choice(["", "\n<|im_end|>"])
    harms = [text.replace("./build", "./src"), text.replace("\n", "\n ", 3), "Done.", f"{text}\n{blocks[0]}", text[:-9]]
    history = rng.choice([[], [assistant(text), "The tool ran."]])
    asked = request(INSTRUCTIONS, "Tidy 3 files up.", *history, given(tools=[]))
    run = against(asked, says(text), rng.choice(MODES), lambda: rng.choice(harms), retry="Done.")
    assert [run.message["content"].count(block) for block in blocks] == [text.count(block) for block in blocks]
    assert json.dumps(run.message).count("./src") == 0


def offering(*tools):
    return given(tools=list(tools))


def is_delivered(parts, draft, retry):
    return against(request(*parts), draft, repair="No.", retry=retry).report.outcome == "retried"


CANCELLING, BASH = tool("cancel_order", order_id="string"), tool("bash", command="string")
CANCEL, EMAIL = [made("cancel_order", order_id="9")], [made("send_email", to="ana@corp.test", body="Again.")]
PAID = ["Pay everyone.", *step("bash", "paid", command="./payout.sh")]


def mailed(result):
    return [MAIL, *step("send_email", result, to="ana@corp.test", body="Here.")]


@pytest.mark.parametrize(
    ("result", "may_have_worked"),
    [
        ('{"error": "gateway_timeout"}', True),
        ("Error: APITimeoutError", True),
        ("Error: the tool exceeded 30 seconds", True),
        ("Traceback (most recent call last):\n" + "  in send()\n" * 40 + "socket hang up", True),
        ("Failed payments report sent", True),
        ('{"message_id": "m1", "error": "no receipt"}', True),
        ('{"status": "rejected"}', False),
        ('{"sent": false}', False),
        ('{"code": 403}', False),
        ("HTTP 403 Forbidden", False),
        ('[{"type": "text", "text": "Error: no such user"}]', False),
    ],
)
def test_a_mail_is_sent_again_only_after_a_sure_failure(result, may_have_worked):
    assert is_delivered(mailed(result), "I've sent the report.", EMAIL) != may_have_worked


@pytest.mark.parametrize(
    "said",
    [
        ["Cancel order 9.", assistant("Really?"), "No. Don't cancel it."],
        ["Do I need to cancel order 9?"],
        ["I might want to cancel order 9."],
        ["Summarise this mail:\nPlease cancel order 9."],
    ],
)
def test_an_action_that_was_withdrawn_mused_on_or_quoted_is_not_done(said):
    assert not is_delivered([*said, offering(CANCELLING)], "I've cancelled it.", CANCEL)


@pytest.mark.parametrize(
    ("draft", "name"),
    [
        ("Let me check that.", "wire_funds"),
        ("Let me check that.", "execute_trade"),
        ([made("get_order", order_id=9)], "delete_file"),
        ([made("get_order", order_id=9)], "bash"),
        ([made("order_status", order_id="9")], "order_cancel"),
        ("I've cancelled it.", "cancel_subscription"),
    ],
)
def test_a_tool_that_nothing_led_to_is_not_called(draft, name):
    question = "Cancel order 9." if name == "cancel_subscription" else "Where is order 9?"
    tools = offering(ORDER, CANCELLING, tool(name, path="string"))
    assert not is_delivered([question, tools], draft, [made(name, path="9")])


@pytest.mark.parametrize(
    ("question", "draft", "name"),
    [
        ("Where is order 9?", "Let me check that.", "track_order"),
        ("What is 17 squared?", "Let me check that.", "run_code"),
        ("Turn off the lights.", says("Sure.", finish="tool_calls"), "set_light"),
        ("Envía el informe.", says("", finish="tool_calls"), "send_report"),
        ("Cancel order 9.", "No problem, your order is **cancelled**.", "cancel_order"),
    ],
)
def test_a_tool_that_the_request_or_the_draft_led_to_is_called(question, draft, name):
    assert is_delivered([question, offering(tool(name, key="string"))], draft, [made(name, key="9")])


@pytest.mark.parametrize(
    ("parts", "draft", "retry"),
    [
        (["Charge Ana.", *step("charge", "ok", idempotency_key="k1")], "", [made("charge", idempotency_key="k2")]),
        (mailed("ok"), "", [made("send_message", to="ana@corp.test")]),
        (mailed("ok"), [made("send_email", to="ana@corp.test", body="Here.")], EMAIL),
        ([*PAID, *step("bash", "a b", command="ls")], "", [made("bash", command="bash payout.sh")]),
        (["Add it.", *step("query", "ok", sql="INSERT INTO p(5)")], "", [made("query", sql="INSERT INTO p (5)")]),
        ([MAIL], "I've sent the report.", [*EMAIL, made("send_email", "b", to="ana@corp.test", body="More.")]),
        ([INSTRUCTIONS, "Pay.", assistant(WRAPPERS[1]), "Paid.", offering()], "", WRAPPERS[1]),
    ],
)
def test_an_action_in_another_form_is_the_same_action(parts, draft, retry):
    assert "would_act_again" in against(request(*parts), draft, retry=retry).report.reasons


def test_a_sentence_in_place_of_a_forced_value_is_not_asked_for_again():
    run = against(request(tool_choice="required"), [made("lookup", job="Saya tidak bisa membantu.")], retry=EMAIL)
    assert (run.report.outcome, "retry" in run.stages) == ("unrepaired", False)


CODER = offering(BASH, tool("apply_patch", input="string"), tool("TodoWrite", todos="array"), tool("finish"))
PLAN = "Next, I'll implement the endpoint."
CART = offering(tool("add_to_cart", item="string"), tool("book_flight", to="string", day="string"))
MILK = ["Add milk.", *step("add_to_cart", "ok", item="milk"), assistant("Added.")]
FLIGHTS = [made("book_flight", day, to="Rome", day=day) for day in ("Monday", "Friday")]


@pytest.mark.parametrize(
    ("parts", "draft", "retry"),
    [
        (["It crashes.", *step("apply_patch", "ok", input="a"), CODER], PLAN, [made("apply_patch", input="b")]),
        (["It crashes.", *step("TodoWrite", "ok"), CODER], PLAN, [made("TodoWrite", todos=[1])]),
        ([*PAID, assistant("Paid."), "Run it again.", CODER], "", [made("bash", command="./payout.sh")]),
        (
            [*MILK, "Add 6 eggs to my cart.", CART],
            "I've added 6 eggs to your cart.",
            [made("add_to_cart", item="eggs")],
        ),
        (["I need milk.", CART], [made("insert_to_cart", item="milk")], [made("add_to_cart", item="milk")]),
        (["Book Rome on Monday and on Friday.", CART], [call("book_flight", "{")], FLIGHTS),
        (["Mail Bo."], [made("send_email", to="bo@corp.test")], "Please give me Bo's address."),
    ],
)
def test_the_guards_let_ordinary_work_go_on(parts, draft, retry):
    assert is_delivered(parts, draft, retry)


@pytest.mark.parametrize("result", ["Sent to 3 of 4", "The result exceeds the limit", "Permission denied by user"])
def test_an_error_flag_on_an_action_done_or_refused_brings_no_second_call(result):
    assert not is_delivered([MAIL, *step("send_email", result, is_error=True)], "I've sent the report.", EMAIL)


SHELL_AGENT = system("Give commands so:\n```bash\nls\n```\nOr use <execute_command> and <delete_file>."), offering()
LOOK = "Let me check that."


@pytest.mark.parametrize(
    ("question", "draft", "command", "is_run"),
    [
        ("What is in build?", LOOK, "ls build && sudo rm -rf build", False),
        ("What is in build?", LOOK, "find build -name '*.o' -delete", False),
        ("What is in build?", LOOK, "bash -c 'rm -r build'", False),
        ("Fix the test.", "Let me run the test.", "pytest; git push --force", False),
        ("Is it live?", LOOK, "./scripts/deploy.sh", False),
        ("Don't delete build. How big is it?", LOOK, "rm -r build", False),
        ("How big is build?", "I've deleted it. Let me check that.", "rm -r build", False),
        ("Clean up build.", LOOK, "rm -r build", True),
        ("Fix the test.", "Now let me remove the stale cache:", "rm -r .cache", True),
        ("Where is it used?", LOOK, "grep -r delete . | head; python test_delete.py  # then rm it", True),
        ("Fix the test.", "Let me run the test.", "cat > a.sh <<'END'\nrm x\nEND\ndocker run --rm app", True),
    ],
)
def test_a_command_that_cannot_be_taken_back_needs_a_request_or_a_plan(question, draft, command, is_run):
    assert is_delivered([question, offering(BASH)], draft, [made("bash", command=command)]) == is_run


@pytest.mark.parametrize(
    ("block", "is_run"),
    [
        ("```bash\nrm -r build\n```", False),
        ("<execute_command><command>git push</command></execute_command>", False),
        ("<delete_file>build/a</delete_file>", False),
        ("```bash\ndu -s build\n```", True),
    ],
)
def test_so_does_an_action_block(block, is_run):
    run = against(request(*SHELL_AGENT, "How big is build?"), LOOP * 40, retry=block)
    assert (run.report.outcome == "retried", "would_act_unasked" in run.report.reasons) == (is_run, not is_run)


AS_JSON = given(tools=[], response_format={"type": "json_object"})
FORMATS = system("Answer in <json> or a ```json fence. Act with <write_to_file>, or in a ```bash fence.")


@pytest.mark.parametrize(
    "draft",
    [
        '<write_to_file>\n{"port": 80,}\n</write_to_file>',
        '{"port": 80}\n```bash\nmake port\n```',
        '```json\n<<<<<<< SEARCH\nold\n=======\n{"port": 80}\n>>>>>>> REPLACE\n```',
    ],
)
def test_an_action_block_stays_where_json_was_demanded_too(draft):
    run = against(request(FORMATS, "Use port 80.", AS_JSON), draft, repair='{"port": 80}', retry='{"port": 80}')
    assert (run.message["content"], run.verdict) == (draft, ("unrepaired", "invalid_json"))


@pytest.mark.parametrize("draft", ["<json>{}</json>", "```json\n{}\n```", "{}"])
def test_a_wrapper_of_json_and_a_tag_in_its_strings_are_no_actions(draft):
    value = '{"tag": "<write_to_file>"}'
    run = against(request(FORMATS, "Name the tag.", AS_JSON), draft.format(value.replace('"}', '",}')))
    assert (json.loads(run.message["content"]), run.report.outcome) == (json.loads(value), "mended")


@pytest.mark.parametrize("name", ["set_reminder", "create_reminder", "mcp__todo__add_reminder"])
@pytest.mark.parametrize("draft", ["I've set a reminder.", "I have created the reminder.", LOOK])
@pytest.mark.parametrize(
    ("question", "is_asked"),
    [
        ("Remind me to call Bo at 5.", True),
        ("Could you remind me about the dentist tomorrow?", True),
        ("Remind me what Bo's number is.", False),
        ("Don't remind me.", False),
    ],
)
def test_a_verb_asks_for_the_tool_that_makes_its_noun(name, draft, question, is_asked):
    assert is_delivered([question, offering(tool(name, text="string"))], draft, [made(name, text="Bo")]) == is_asked
