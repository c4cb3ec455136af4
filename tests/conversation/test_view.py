"""What the view makes of tools, results and messages."""

import pytest

from _soma.conversation.tools import Tool
from _soma.conversation.view import Conversation
from tests.checks.turns import ASK, IMAGE, REMINDER, made, request, step, tool, user

EFFECTS = {
    "reads": "get_order shop.get_order order_get mcp__send__issue_list getRefundStatus refund_status email_search Grep",
    "acts": "refund_order shop/refund order_cancel mcp__search__issue_create sendEmail mark_read set_status run_tests",
    "general": "bash execute_command run_shell_command python",
    "unknown": "route check_in get_or_create_user list_delete",
}


@pytest.mark.parametrize(
    ("effect", "name"), [(effect, name) for effect, all in EFFECTS.items() for name in all.split()]
)
def test_a_tools_effect_is_read_whatever_its_namespace_or_word_order(effect, name):
    assert Tool(name).effect == effect


def test_a_schema_or_a_hint_outranks_a_name():
    assert Tool("work", tool("work", command="string")).effect == "general"
    assert Tool("send", {**tool("send"), "annotations": {"readOnlyHint": True}}).effect == "reads"
    assert Tool("get", {"function": {"name": "get", "annotations": {"readOnlyHint": False}}}).effect == "acts"


@pytest.mark.parametrize(
    ("result", "flag", "outcome"),
    [
        ("ok", None, "ok"),
        ('{"sent": 3, "failed": 0}', None, "ok"),
        ("Sent: 3, failed: 0", None, "ok"),
        ('{"error": null, "errors": []}', None, "ok"),
        ('{"log": [{"error": "disk full"}]}', None, "ok"),
        ('{"timeout": 30}', None, "ok"),
        ("Errors: 0", None, "ok"),
        ("Email sent, but the attachment was not found", None, "ok"),
        ("Paid and the receipt failed", None, "ok"),
        ("Order not found", None, "failed"),
        ('{"sent": 0, "failed": 3}', None, "failed"),
        ('{"status": "sent", "error": "not logged"}', None, "unknown"),
        ("Error: the first line of the log", False, "ok"),
        ("The mailbox is full.", True, "failed"),
        ("Error: no such job", None, "failed"),
        ("Speed test failed: no signal", None, "failed"),
        ('{"error": "mailbox full"}', None, "failed"),
        ('{"success": false}', None, "failed"),
        ('{"status": "FAILED"}', None, "failed"),
        ('{"stdout": "", "exitCode": 2}', None, "failed"),
        ("Tool call timed out.", True, "unknown"),
        ('{"error": "ETIMEDOUT"}', None, "unknown"),
        ('{"sent": 2, "errors": ["bounce"]}', None, "unknown"),
        ("14 passed, 3 failed", None, "unknown"),
        ("[Old tool result content cleared]", None, "unknown"),
    ],
)
def test_a_steps_outcome_comes_from_its_flag_and_then_its_result(result, flag, outcome):
    [done] = Conversation(request(ASK, *step("send_email", result, is_error=flag))).steps
    assert done.outcome == outcome


CAPTIONED = user([{"type": "text", "text": "Image from the tool:"}, *IMAGE["content"]])


@pytest.mark.parametrize("beside", [REMINDER, IMAGE, CAPTIONED])
def test_what_stands_beside_a_result_is_not_the_question(beside):
    conversation = Conversation(request(ASK, *step("lookup", "done"), beside))
    assert (conversation.question, len(conversation.latest_steps)) == (ASK, 1)


def test_the_users_words_beside_a_reminder_are_the_question():
    conversation = Conversation(request(ASK, *step("lookup", "done"), f"{REMINDER['content']}\nStop."))
    assert (conversation.question, conversation.latest_steps) == ("Stop.", [])


def test_results_find_their_calls_in_any_order():
    turn = {"role": "assistant", "tool_calls": [made("lookup", "a"), made("send_email", "b")]}
    results = [{"role": "tool", "tool_call_id": id, "content": id} for id in "ba"]
    steps = Conversation(request(ASK, turn, *results)).steps
    assert [(one.tool.name, one.result) for one in steps] == [("send_email", "b"), ("lookup", "a")]
