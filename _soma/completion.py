"""The vocabulary that doors, targets and repair share: requests, completions and messages in OpenAI's chat shape."""

from dataclasses import dataclass, field
from typing import Any

from _soma.errors import SomaError
from _soma.wire.strict_json import is_json

Json = dict[str, Any]

REASONING_FIELDS = ("reasoning_content", "reasoning", "analysis", "thinking")

NOTES = "_soma"
"""The key of a choice under which an assembler leaves notes for the pipeline and the doors; no client sees it.

- `unknown_finish`: the server's finish reason is not one that soma knows.
- `opaque_content`: the reply holds output with no chat form (a server tool's result, say), so it is not empty.
- `native`: `{"protocol", "reply"}`, the whole reply in the target's own shape, for a door of the same protocol.
- `soma_issuer`: a digest of the server that wrote the choice, so that its signatures return only there.
"""


@dataclass(frozen=True)
class Native:
    """A request as its client wrote it, which a target of the same protocol sends in place of a translation."""

    protocol: str
    body: Json
    untranslatable: tuple[str, ...] = ()
    """Fields of `body` that the chat form lacks: to a target of another protocol, the request is a 400."""
    directive: str = ""
    """What a retry adds to the system prompt."""


@dataclass(frozen=True)
class Ask:
    """One request for a model. Nothing in it is ever mutated."""

    chat: Json
    headers: dict[str, str] = field(default_factory=dict)
    """The client's headers that a provider may want (`anthropic-beta`, say), in lower case; never a credential."""
    native: Native | None = None


def notes(choice: Json) -> Json:
    return choice.get(NOTES) or {}


def text_of(content: object) -> str:
    """The text of a message's `content`, whether that is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and is_text(part.get("text")))
    return content if isinstance(content, str) else ""


def is_text(value: object) -> bool:
    """Whether a value is a string that is not blank."""
    return isinstance(value, str) and bool(value) and not value.isspace()


def reasoning_field(message: Json) -> str | None:
    """The name under which a message holds its reasoning."""
    return next((name for name in REASONING_FIELDS if is_text(message.get(name))), None)


def reasoning_of(message: Json) -> str:
    if name := reasoning_field(message):
        return str(message[name])
    texts = (detail.get("text") or detail.get("summary") for detail in objects(message.get("reasoning_details")))
    return "".join(text for text in texts if isinstance(text, str))


def prose_of(message: Json) -> str:
    """All that a message says in words: its text, reasoning and transcript."""
    audio = message.get("audio")
    transcript = audio.get("transcript") if isinstance(audio, dict) else None
    texts = (text_of(message.get("content")), reasoning_of(message), transcript)
    return "\n\n".join(str(text) for text in texts if is_text(text))


def calls_of(message: Json) -> list[Json]:
    return objects(message.get("tool_calls"))


def objects(value: object) -> list[Json]:
    """The objects in a value that ought to be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def member(value: object, *path: str) -> Any:
    """The value at a path of keys, or None where the path leaves the objects."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def is_signed(message: Json) -> bool:
    """Whether a message holds signed or encrypted reasoning, which must keep its bytes."""
    return bool(
        message.get("thinking_blocks")
        or any(_is_sealed(detail) for detail in objects(message.get("reasoning_details")))
        or any(member(owner, "extra_content", "google", "thought_signature") for owner in (message, *calls_of(message)))
    )


def server_output(message: Json) -> list[Json]:
    """What a message holds in its server's own shape: the calls and results of the server's tools, and images."""
    entries = objects(member(message, "extra_content", "anthropic", "layout"))
    blocks = objects([entry.get("block") for entry in entries])
    return blocks + objects(member(message, "extra_content", "google", "parts"))


def without_signatures(message: Json) -> Json:
    """A message less its signed and encrypted reasoning, fit for a model that did not issue it."""
    if not is_signed(message):
        return message
    plain = without(message, "thinking_blocks", "reasoning_details", "extra_content")
    if calls := calls_of(message):
        plain["tool_calls"] = [without(call, "extra_content") for call in calls]
    return plain


def without(value: Json, *keys: str) -> Json:
    return {key: item for key, item in value.items() if key not in keys}


def signals_decline(choice: Json) -> bool:
    return choice.get("finish_reason") == "content_filter" or is_text(choice["message"].get("refusal"))


def is_final(choice: Json) -> bool:
    """Whether a choice is delivered as it is, whatever it holds: a signalled decline, or one cut by the token limit."""
    return signals_decline(choice) or choice.get("finish_reason") == "length"


def call_fault(message: Json) -> str | None:
    """Why a message's calls cannot be delivered, if so. Calls to custom and server tools need only an id."""
    seen: set[str] = set()
    for number, call in enumerate(calls_of(message), 1):
        if not is_text(call.get("id")) or call["id"] in seen:
            return f"tool call {number} has no id of its own"
        seen.add(call["id"])
        if call.get("type") != "function":
            continue
        if not is_text(member(call, "function", "name")):
            return f"tool call {number} has no name"
        arguments = member(call, "function", "arguments")
        if not isinstance(arguments, str) or not is_json(arguments):
            return f"the arguments of tool call {number} are not JSON"
    return None


def undeliverable(completion: Json) -> SomaError | None:
    """The error for a completion with a call that no client could run."""
    for choice in completion["choices"]:
        if not is_final(choice) and (fault := call_fault(choice["message"])):
            return _invalid("target", fault)
    return None


def validate_completion(body: object, source: str) -> None:
    """Raises `invalid_target_response` unless every choice has a message whose calls are whole function calls."""
    choices = member(body, "choices")
    if not isinstance(choices, list) or not choices:
        raise _invalid(source, "it has no choices")
    for choice in choices:
        message = member(choice, "message")
        if not isinstance(message, dict):
            raise _invalid(source, "a choice has no message")
        calls = message.get("tool_calls")
        if calls is not None and not isinstance(calls, list):
            raise _invalid(source, "its tool calls are not a list")
        if any(member(call, "type") != "function" for call in calls or ()):
            raise _invalid(source, "a tool call is not of type `function`")
        if fault := call_fault(message):
            raise _invalid(source, fault)


def validate_target_message(body: object) -> None:
    """`validate_completion` for a target's reply."""
    validate_completion(body, "target")


def _invalid(source: str, fault: str) -> SomaError:
    return SomaError("invalid_target_response", f"The {source}'s reply cannot be delivered: {fault}.")


def _is_sealed(detail: Json) -> bool:
    return bool(detail.get("signature") or detail.get("data"))
