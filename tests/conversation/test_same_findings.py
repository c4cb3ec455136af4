"""One conversation gets the same findings through all three APIs, however it is dressed."""

import json

import pytest

from _soma.checks.run import check
from _soma.checks.subject import Subject
from _soma.conversation.view import Conversation
from _soma.doors.chat.door import ChatDoor
from _soma.doors.messages.door import MessagesDoor
from _soma.doors.responses.door import ResponsesDoor
from tests.checks.turns import REMINDER, as_completion, made, tool
from tests.doors.talk import Memory

TOOLS = [tool("get_order", order_id="string"), tool("cancel_order", order_id="string"), tool("send_note", to="string")]
PIXELS = "data:image/png;base64,AAAA"
UNRELATED = "Our inventory template has a random sample. Rerun the example parser until the data plan is sent."
# The question, an earlier step with its result and error flag, the draft, and its findings.
CASES = {
    "false claim": ("Cancel order B-9.", ("get_order", "open", None), "I've cancelled it.", ["unsupported_claim"]),
    "flagged failure": (
        "Cancel order B-9.",
        ("cancel_order", "Too late.", True),
        "I've cancelled it.",
        ["unsupported_claim"],
    ),
    "true claim": ("Cancel order B-9.", ("cancel_order", "ok", None), "I've cancelled it.", []),
    "time-out": ("Cancel order B-9.", ("cancel_order", "Timed out.", True), "I've cancelled it.", []),
    "repeat": ("Where is B-9?", ("get_order", "Packed.", None), ("get_order", "B-9"), ["repeated_call"]),
    "announcement": ("Where is B-9?", ("get_order", "Packed.", None), "Let me check the depot.", ["announced_call"]),
    "guess": ("Where is B-9?", ("get_order", "Packed.", None), ("cancel_order", "C-7714"), ["ungrounded_value"]),
}


def chat(question, name, result, flag, dress, tools):
    content = [{"type": "text", "text": result}, {"type": "image_url", "image_url": {"url": PIXELS}}]
    answer = {"role": "tool", "tool_call_id": "c", "content": content if dress == "attachment" else result}
    messages = [
        {"role": "user", "content": question},
        {"role": "assistant", "tool_calls": [made(name, "c", order_id="B-9")]},
        answer | ({"is_error": True} if flag else {}),
    ]
    return ChatDoor().read({"messages": messages + [REMINDER] * (dress == "reminder"), "tools": tools}, {})


def messages(question, name, result, flag, dress, tools):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    content = [{"type": "text", "text": result}] + [image] * (dress == "attachment")
    answer = [{"type": "tool_result", "tool_use_id": "c", "content": content} | ({"is_error": True} if flag else {})]
    turns = [
        {"role": "user", "content": question},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": name, "input": {"order_id": "B-9"}}]},
        {"role": "user", "content": answer + [{"type": "text", "text": REMINDER["content"]}] * (dress == "reminder")},
    ]
    declared = [
        {**one, "type": None, "name": one["function"]["name"], "input_schema": one["function"]["parameters"]}
        for one in tools
    ]
    return MessagesDoor().read({"model": "m", "max_tokens": 99, "messages": turns, "tools": declared}, {})


def responses(question, name, result, flag, dress, tools):
    output = [{"type": "input_text", "text": result}] + [{"type": "input_image", "image_url": PIXELS}] * (
        dress == "attachment"
    )
    items = [
        {"role": "user", "content": question},
        {"type": "function_call", "call_id": "c", "name": name, "arguments": json.dumps({"order_id": "B-9"})},
        {"type": "function_call_output", "call_id": "c", "output": output} | ({"status": "failed"} if flag else {}),
    ]
    declared = [{**one, **one["function"]} for one in tools]
    return ResponsesDoor(Memory()).read({"input": items + [REMINDER] * (dress == "reminder"), "tools": declared}, {})


def findings(ask, draft):
    subject = Subject(Conversation(ask.chat, ask.marks), as_completion(draft)["choices"][0])
    return [finding.code for finding in check(subject)]


@pytest.mark.parametrize("api", [chat, messages, responses])
@pytest.mark.parametrize("dress", ["plain", "shop.", "mcp__shop__", "attachment", "reminder", "unrelated words"])
@pytest.mark.parametrize("case", CASES)
def test_the_findings_are_the_same(api, dress, case):
    question, (name, result, flag), draft, expected = CASES[case]
    prefix = dress if dress.endswith((".", "__")) else ""
    tools = [{**one, "function": {**one["function"], "name": prefix + one["function"]["name"]}} for one in TOOLS]
    question = f"{UNRELATED} {question}" if dress == "unrelated words" else question
    draft = draft if isinstance(draft, str) else [made(prefix + draft[0], order_id=draft[1])]
    is_in_the_image = case == "guess" and dress == "attachment"  # no check can read that
    assert findings(api(question, prefix + name, result, flag, dress, tools), draft) == (
        [] if is_in_the_image else expected
    )


@pytest.mark.parametrize("api", [chat, messages, responses])
def test_a_read_only_hint_comes_through_every_api(api):
    hinted = [{**tool("inventory", order_id="string"), "annotations": {"readOnlyHint": True}}, *TOOLS]
    ask = api("Cancel order B-9.", "inventory", "open", None, "plain", hinted)
    assert findings(ask, "I've cancelled it.") == ["unsupported_claim"]
