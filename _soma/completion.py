"""The vocabulary that doors, targets and repair share: requests, completions and messages in OpenAI's chat shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.wire.strict_json import is_json

Json = dict[str, Any]

REASONING_FIELDS = ("reasoning_content", "reasoning", "analysis", "thinking")

SEALED_FIELDS = {"thinking_blocks": list, "reasoning_details": list, "extra_content": dict}
"""The members of a chat message that only their issuer can use, with their types."""

TERMS = (
    *("store", "prompt_cache_retention", "provider", "providerOptions", "zdr", "no-log", "disable_logging"),
    *("inference_geo", "billing_policy", "safety_identifier", "user"),
)
"""The members of a request that set its retention, region and identity, in one provider's words or another's."""

_ITEMS_WITH_CHAT_FORM = ("message", "reasoning", "function_call", "custom_tool_call")


@dataclass(frozen=True)
class Native:
    """A request or a reply as it was written, which a peer of the same protocol gets in place of a translation."""

    protocol: str
    body: Json
    untranslatable: tuple[str, ...] = ()
    """Fields of `body` that the chat form lacks: to a target of another protocol, the request is a 400."""
    refusal: SomaError | None = None
    """The error that such a target gives instead, where the door can say more than a field's name."""


@dataclass
class Marks:
    """What a door has read in a request that the chat shape has no place for. Only that door changes it."""

    error_flags: dict[int, bool] = field(default_factory=dict)
    """What the client said of a tool's result, by the number of results before it."""
    read_only: dict[str, bool] = field(default_factory=dict)
    """MCP's `readOnlyHint`, by tool."""
    placeholders: set[str] = field(default_factory=set)
    """The lines that the door wrote for the model, which are nobody's words."""
    has_hidden: bool = False
    """Some of the conversation has no chat form."""


@dataclass(frozen=True)
class Ask:
    """One request for a model. Nothing in it is ever mutated."""

    chat: Json
    headers: dict[str, str] = field(default_factory=dict)
    """The client's headers that a provider may want (`anthropic-beta`, say), in lower case; never a credential."""
    native: Native | None = None
    is_translation: bool = False
    """A door chose the form of `chat`, so soma may choose another if a server rejects it."""
    feedback: tuple[Json, ...] = ()
    """The last of `chat`'s messages, where they are soma's and not the client's. `native` does not hold them."""
    put_off: tuple[str, ...] = ()
    """The tools of whose postponed calls `feedback` reminds the model."""
    with_cache_markers: Callable[[], Json] | None = None
    """Makes `chat` with the client's `cache_control` in it, which only some chat servers take."""
    avoided: frozenset[str] = frozenset()
    """What the translation for this server is to do without, since the server has rejected it."""
    marks: Marks = field(default_factory=Marks)

    def native_in(self, protocol: str) -> Native | None:
        return self.native if self.native and self.native.protocol == protocol else None

    def with_messages(self, messages: list[Json]) -> Self:
        return replace(self, chat={**self.chat, "messages": messages})


@dataclass(frozen=True)
class Notes:
    """What is known of a reply beyond its chat form. No client sees it."""

    native: Native | None = None
    issuer: str = ""
    """Digests of the server that wrote it and of any prefix that it is bound to, for its signatures' return."""
    unknown_finish: frozenset[int] = frozenset()
    """The positions of the choices whose finish reason soma does not know."""
    reasoned_in_content: bool = False
    """Its reasoning came as parts of its content, so its server knows no `reasoning_content`."""
    failure: SomaError | None = None
    """The server's error for a call that it could not parse. The completion is then only what it quoted."""
    was_ended: bool = False
    """soma ended the call over a loop, and gave the completion the finish reason `length`."""
    worth_keeping: int | None = None
    """If that loop was in the text: how much of the text is worth delivering."""


@dataclass(frozen=True)
class Generation:
    """A model's whole reply."""

    completion: Json
    author: Endpoint
    ask: Ask
    """The request in the wording that its author accepted."""
    notes: Notes = field(default_factory=Notes)
    clients_ask: Ask | None = None
    """The request before any rewording, for a first draft."""

    def fault(self) -> SomaError | None:
        """Why it cannot be delivered as it is."""
        return self.notes.failure or undeliverable(self.completion)


Send = Callable[[Ask], Generation]
"""One way to get a reply. Fallbacks, resends, rewordings and signatures each wrap one of these in another."""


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


def reasoning_fields_with(message: Json, text: object) -> list[str]:
    """The names under which a message holds this reasoning. Some servers send it under two."""
    return [name for name in REASONING_FIELDS if text and message.get(name) == text]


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
    return objects(message["tool_calls"]) if "tool_calls" in message else []


def objects(value: object) -> list[Json]:
    """The objects in a value that ought to be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def member(value: object, *path: str) -> Any:
    """The value at a path of keys, or None where the path leaves the objects."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def leaves_of(value: object, with_keys: bool = False) -> Iterator[Any]:
    """The strings, numbers and literals of a JSON value, in the order in which they were written."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += reversed([part for pair in item.items() for part in pair] if with_keys else item.values())
        elif isinstance(item, list):
            pending += reversed(item)
        else:
            yield item


def strings_in(value: object) -> Iterator[str]:
    """The strings of a JSON value, with its keys."""
    return (leaf for leaf in leaves_of(value, with_keys=True) if isinstance(leaf, str))


def is_signed(message: Json) -> bool:
    """Whether a message holds signed or encrypted reasoning, which must keep its bytes."""
    return bool(signatures_of(message))


def signatures_of(message: Json) -> list[str]:
    """Every signature and every piece of encrypted reasoning in a message, in any protocol's place for it."""
    found = [
        seal_of(block) for name in ("thinking_blocks", "reasoning_details") for block in objects(message.get(name))
    ]
    for holder in (message, *calls_of(message)):
        if extra := holder.get("extra_content"):
            found.append(member(extra, "google", "thought_signature"))
            found += [part.get("thoughtSignature") for part in objects(member(extra, "google", "parts"))]
            found += [item.get("encrypted_content") for item in responses_items(holder)]
    return [signature for signature in found if is_text(signature)]


def is_sealed(message: Json) -> bool:
    """Whether a message holds anything, signed or not, that only its issuer can use."""
    return any(holder.get(name) for holder in (message, *calls_of(message)) for name in SEALED_FIELDS)


def seal_of(block: Json) -> Any:
    """The signature or the encrypted data of a thinking block or a reasoning detail."""
    return block.get("signature") or block.get("data")


def server_output(message: Json) -> list[Json]:
    """What a message holds in its server's own shape: the calls and results of the server's tools, and images."""
    entries = objects(member(message, "extra_content", "anthropic", "layout"))
    blocks = objects([entry.get("block") for entry in entries])
    hosted = [item for item in responses_items(message) if item.get("type") not in _ITEMS_WITH_CHAT_FORM]
    return blocks + objects(member(message, "extra_content", "google", "parts")) + hosted


def responses_items(message: Json) -> list[Json]:
    return objects(member(message, "extra_content", "responses", "items"))


def without_signatures(message: Json) -> Json:
    """A message less its signed and encrypted reasoning, fit for a model that did not issue it."""
    return unsealed(message) if is_signed(message) else message


def unsealed(message: Json) -> Json:
    """A message less all that only its issuer can use."""
    plain = without(message, *SEALED_FIELDS)
    if calls := calls_of(message):
        plain["tool_calls"] = [without(call, "extra_content") for call in calls]
    return plain


def without(value: Json, *keys: str) -> Json:
    return {key: item for key, item in value.items() if key not in keys}


def with_message(choice: Json, message: Json) -> Json:
    """A choice with another message, less whatever described the old text position by position."""
    if message.get("content") == choice["message"].get("content"):
        return {**choice, "message": message}
    return {**without(choice, "logprobs"), "message": without(message, "annotations")}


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
