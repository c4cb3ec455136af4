"""Finds a call that does what the user has just said not to do, or not yet.

The user wanted to see a draft or to think it over, and the action cannot be taken back.

Example: publish_post(title="Launch"), to "Write up the launch, but don't publish it yet."
Near miss: the same call, to "Publish the launch post, but don't publish it on the partner site."
"""

from _soma.checks.base import Check, Found
from _soma.checks.claims import prohibition_of
from _soma.checks.subject import Subject
from _soma.language.english import names
from _soma.language.text import words_of_name
from _soma.wire.paths import scalars_of
from _soma.wire.strict_json import readable


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    if subject.demand.tool_mode == "required":
        return None
    for call in subject.reply.function_calls:
        tool = conversation.tool(call.name)
        if not (tool.changes_the_world and (words := prohibition_of(conversation, tool))):
            continue
        flags = (f"{path[-1]} {value}" for path, value in scalars_of(call.arguments.value) if path and value)
        short = " ".join(flag for flag in flags if flag.count(" ") == 1)
        if names.TRIALS.isdisjoint([*tool.words, *words_of_name(short)]):
            return Found(
                f"The user said {readable(words)}, so {tool.name} was not run. Call no tool now. Show the user in "
                "words what you have prepared, and say that it waits for their go-ahead.",
                tool=tool.name,
                waiting=(tool.name,),
            )
    return None


CHECK = Check(
    "forbidden_call",
    "retry",
    find,
    "A call does what the user's latest message says not to do, or not yet. A dry run or a saved draft is not that.",
    kind="suspected",
    order=30,
    trades_call_for="words",
)
