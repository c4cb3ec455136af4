"""Finds a call to a declared tool that was written as text.

Nothing runs it, so the agent stops with its work undone. soma never turns the text into a call.

Example: <tool_call>{"name": "lookup", "arguments": {"job": 17}}</tool_call>
Near miss: the same text after "A call looks like this:".
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.markup.calls import written_call


def find(subject: Subject) -> Found | None:
    reply, conversation = subject.reply, subject.conversation
    # JSON that was asked for may well describe a call.
    if reply.calls or not conversation.tools or (subject.demand.wants_json and not reply.json.fault):
        return None
    # Reasoning may sketch a call and then do without it, so it counts only where nothing followed.
    call = written_call(conversation, reply.reasoning if reply.is_empty else reply.text)
    if call is None:
        return None
    named = frozenset(name for name in conversation.tools if name == call.name or name in reply.text)
    return Found(
        f"The reply wrote a call to {call.name} as text, where nothing runs it.", tool=call.name, invites=named
    )


CHECK = Check(
    "tool_call_in_text",
    "retry",
    find,
    "A call to a declared tool was written as text, in any dialect, and not as an example or a quotation.",
    order=30,
    shows_attempt=True,
    is_cured_by_call=True,
    escalates=True,
    pause_hint="Its server may have no tool parser: run `soma doctor`.",
)
