"""Asks Anthropic to cache a conversation, which the servers that other protocols' clients know do unasked.

Writing to the cache costs a quarter more than reading the prompt, so only what is likely to be sent again is marked.
"""

from _soma import task
from _soma.completion import Ask, Json, member, objects

MARKER = {"cache_control": {"type": "ephemeral"}}


def automatic_marker(ask: Ask, body: Json) -> Json:
    """The top-level cache marker, if this conversation should get one.

    Anthropic moves it to the conversation's end, so the messages stay the same from turn to turn.
    """
    is_declined = "cache_control" in ask.avoided or member(ask.chat, "prompt_cache_options", "mode") == "explicit"
    return MARKER if not is_declined and _goes_on(ask) and not _has_marker(body) else {}


def with_marked_instructions(request: Json) -> Json:
    """Marks for caching all but the last message of a transform's question, since only that part recurs."""
    *earlier, last = request["messages"]
    if not (earlier and isinstance(text := earlier[-1].get("content"), str)):
        return request
    marked = {**earlier[-1], "content": [{"type": "text", "text": text, **MARKER}]}
    return {**request, "messages": [*earlier[:-1], marked, last]}


def _goes_on(ask: Ask) -> bool:
    """Whether the conversation is likely to be sent again. A first turn that forces a call is an extraction."""
    chat = ask.chat
    messages = objects(chat.get("messages"))
    own = messages[: len(messages) - len(ask.feedback)]
    is_agent = chat.get("tools") and task.tool_choice(chat).names is None
    return bool(is_agent or chat.get("prompt_cache_key") or any(one.get("role") == "assistant" for one in own[:-1]))


def _has_marker(body: Json) -> bool:
    blocks = [block for message in objects(body["messages"]) for block in objects(message.get("content"))]
    nested = [inner for block in blocks for inner in objects(block.get("content"))]
    holders = [body, *objects(body.get("system")), *objects(body.get("tools")), *blocks, *nested]
    return any(holder.get("cache_control") for holder in holders)
