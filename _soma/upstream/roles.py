"""Rearranges chat messages for templates that are strict about roles and their order."""

from _soma.completion import Json, objects
from _soma.doors.chat_messages import ChatMessages, content_of, text_part

NO_SYSTEM_ROLE = (
    r"(system (role|messages?|prompts?|instructions?)|developer instruction)\W+((is|are) )?(not (sup|ena)|unsup)"
)
"""How a server says that its model has none."""

_BRIDGE = {"role": "assistant", "content": "I have the tool results."}


def bridged(messages: list[Json]) -> list[Json]:
    """Puts a short turn between a tool's result and a user's words. Joining the two would make them the tool's."""
    result: list[Json] = []
    for message in messages:
        follows_tool = result and result[-1]["role"] == "tool"
        result += [_BRIDGE, message] if follows_tool and message["role"] == "user" else [message]
    return result


def alternating(messages: list[Json]) -> list[Json]:
    """Joins every system message to the opening one, and user messages in a row to each other."""
    conversation = ChatMessages()
    turns: list[Json] = []
    for message in messages:
        if message["role"] in ("system", "developer"):
            conversation.instruct(parts_of(message))
        elif message["role"] != "user":
            turns.append(message)
        elif turns and turns[-1]["role"] == "user":
            turns[-1]["content"] += parts_of(message)
        else:
            turns.append({"role": "user", "content": parts_of(message)})
    joined = [{**turn, "content": content_of(turn["content"])} if turn["role"] == "user" else turn for turn in turns]
    return conversation.messages() + joined


def without_system_role(messages: list[Json]) -> list[Json]:
    """Puts the instructions at the start of the first user message, as such models' own templates do."""
    first, *rest = alternating(messages)
    return alternating([{**first, "role": "user"} if first["role"] == "system" else first, *rest])


def parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    return [text_part(content)] if isinstance(content, str) else objects(content)
