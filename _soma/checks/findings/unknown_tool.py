"""Finds a call to a function that was not declared.

The client has nothing to run for it.

Example: get_wether(city="Oslo"), where the tool is `get_weather`.
Near miss: an undeclared name where the server has tools of its own.
"""

from difflib import get_close_matches

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.conversation.tools import Tool
from _soma.language.english.actions import ACTIONS


def find(subject: Subject) -> Found | None:
    tools = subject.conversation.tools
    unknown = [call.name for call in subject.reply.function_calls if call.name and call.name not in tools]
    if not unknown or not tools or subject.conversation.has_server_tools:
        return None
    name, wanted = unknown[0][:100], Tool(unknown[0])
    alike = [tool.name for tool in tools.values() if wanted.words and wanted.words[0] in tool.words]
    verbs = {verb for action in ACTIONS if not action.verbs.isdisjoint(wanted.words[:1]) for verb in action.verbs}
    alike += [one.name for one in tools.values() if one.words[1:] == wanted.words[1:] and verbs & {*one.words[:1]}]
    alike += get_close_matches(name, tools, cutoff=0.8)
    meant = frozenset(one for one in alike if wanted.effect != "reads" or tools[one].effect != "acts")
    return Found(f"There is no tool named {name}. The tools are: {', '.join(tools)}.", tool=unknown[0], invites=meant)


CHECK = Check(
    "unknown_tool",
    "retry",
    find,
    "A call to a function that was not declared.",
    is_slip=True,
    trades_call_for="words",
)
