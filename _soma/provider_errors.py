"""Reads what a provider's error means, whether it came with a status, inside a 200 reply or wrapped by a router.

An error is a stack of layers: its own object, and those that it wraps. Each is read for labels and for wording.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

_IDENTIFIER = re.compile(r"[A-Za-z_.:-]{1,64}|[A-Za-z_]{0,32}[0-9]{1,6}")  # never the shape of a key
_LABEL_NAMES = ("type", "code", "status", "error_type", "finish_reason", "native_finish_reason", "blockReason")
_WRAPPER_NAMES = ("error", "innererror", "inner_error", "metadata", "raw", "message", "promptFeedback")
_MOST_LAYERS = 16
_MOST_CHARS = 4000
"""How much of a wording is searched. The cause comes first, and what follows may be the whole request."""
_EXCEPTION = re.compile(r"(?:^|: )(?:\w+\.)*([A-Z]\w+(?:Error|Exception))(?=:)")
"""The name of an exception before a message, which may be all that a router says of an error's kind."""
_AMOUNT = r"([0-9]{1,12}(?:\.[0-9]{1,12})?)"
_RETRY_DELAY = re.compile(rf"{_AMOUNT}s?")
_TRY_AGAIN = re.compile(rf"(?:try again in|retry (?:in|after)) {_AMOUNT} ?(ms|s|seconds?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Meaning:
    """A failure that clients act on: the status, code and wording that they know it by, and how providers say it."""

    status: int
    code: str
    wording: str = ""
    """For a provider that gives none. If this is empty, a provider's words inside a 200 stay hidden."""
    labels: str = ""
    """A pattern for a type or a code."""
    phrases: str = ""
    """A pattern for a message. It is narrower than that for labels, since a message may quote the request."""
    statuses: tuple[int, ...] = ()
    """The HTTP statuses that have this meaning whatever the error says."""


BLOCK = Meaning(
    400,
    "content_filter",
    "The provider's moderation blocked the request or its reply.",
    labels=r"content.?(filter|policy|block)|moderation|safety|guardrail|policy.?violation|prohibited|responsible.?ai"
    r"|data.?inspection|invalid.?prompt|refusal|sensitive|(cyber|bio|usage).?policy|flagged_input|blocklist|recitation",
    phrases=r"blocked by (the |our )?(content|safety) (filter|policy|moderation)|data_?inspection_?failed"
    r"|may contain inappropriate content|flagged as potentially violating|content management policy"
    r"|result of our safety system|requires moderation|content exists risk|was considered high risk"
    r"|unsafe or sensitive content|不安全或敏感内容|content violates usage guidelines|\bprohibited_content\b"
    r"|\b(in|out)put new_sensitive",
)
OVERFLOW = Meaning(
    400,
    "context_length_exceeded",
    "The prompt exceeds the context window of this model.",
    labels=r"context.?(length|window).?exceeded|exceed.?context|context.?overflow|prompt.?too.?long",
    phrases=r"(exceed|longer than|greater than|larger than|too (long|large))[^.]{0,80}context.(length|window|size|lim)"
    r"|context.(length|window|size|limit)[^.]{0,60}(exceed|(is|of) only|overflow)|configured context size"
    r"|maximum (context|prompt) length|(prompt|input) (is )?too long|exceeds the maximum number of tokens"
    r"|exceeded model token limit|reduce the length of the messages|range of input length should be"
    r"|tokens exceed the configured limit|exceeds (the )?maximum allowed input length|maximum model length"
    r"|prompt exceeds max length|`max_new_tokens` must be <=",
)
QUOTA = Meaning(
    429,
    "insufficient_quota",
    "You exceeded your current quota.",
    labels=r"insufficient.?(quota|credits?|balance|funds)|billing.?(error|hard.?limit|not.?active)|arrearage"
    r"|exceeded.?current.?quota|payment.?required|usage.?limit.?reached",
    phrases=r"exceeded your current quota|credit balance is too low|insufficient (credits|balance|funds)",
    statuses=(402,),
)
RATE_LIMIT = Meaning(
    429,
    "rate_limit_exceeded",
    "Rate limit reached.",
    # Google words its limits per minute as a quota, so labels are read before any wording.
    labels=r"rate.?limit|resource.?exhausted|too.?many.?requests|throttl|limit.?requests",
    phrases=r"rate.limit(ed| (reached|exceeded))|exceeded [^.]{0,40}rate.limit|too many requests",
    statuses=(429,),
)
# Not `invalid_request_error`, which servers also write for failures of their own that a fallback would cure.
_REQUESTS_FAULT = re.compile(
    r"(invalid|invalid_base64|empty|unsupported|failed_to_download)_image[a-z_]{0,20}"
    r"|image_((file_)?too_(large|small)|file_not_found|parse_error)"
    r"|invalid_(value|type)|(unknown|unsupported|missing_required)_(parameter|value)|data_residency_mismatch"
)
"""The codes that mean a 400, each of which clients get as it is."""


@dataclass(frozen=True)
class Rejected:
    """A draft that the server could not parse, and reported as an error."""

    kind: Literal["call", "json"]
    text: str
    """What the server quoted of it, if anything."""


_REJECTIONS: dict[str, Literal["call", "json"]] = {
    "tool_use_failed": "call",
    "malformed_function_call": "call",
    "unexpected_tool_call": "call",
    "json_validate_failed": "json",
}
_UNPARSED_CALL = re.compile(r"error parsing tool call(?:: raw='(?P<quoted>.*)')?", re.IGNORECASE | re.DOTALL)
_NOT_A_DRAFT = "max completion tokens reached"


class ProviderError:
    """One error, read once. `others` are objects that report the same failure, such as a reply's choices."""

    def __init__(self, detail: dict[str, Any], *others: dict[str, Any]) -> None:
        self._layers = list(_layers([detail, *others]))
        self.labels = list(dict.fromkeys(label for layer in self._layers for label in _labels(layer)))
        """Its types and codes, which are safe to repeat."""
        self._wordings = list(dict.fromkeys(text for layer in self._layers for text in _wordings(layer)))

    @property
    def wording(self) -> str:
        """Its own message, and then any that it wraps. These may quote the request, or a key."""
        return ": ".join(self._wordings)

    def meaning(self, status: int = 200) -> Meaning | None:
        """What it means, given the HTTP status that it came with."""
        text = self.wording[:_MOST_CHARS]
        bare = [layer["error"] for layer in self._layers if _is_label(layer.get("error"))]
        flags = [name for layer in self._layers for name in ("flagged_input",) if name in layer]
        labels = " ".join(map(str, (*self.labels, *bare, *flags, *_EXCEPTION.findall(text[:200]))))
        statuses = {status, *(int(label) for label in self.labels if label.isdecimal())}
        if re.search(BLOCK.labels, labels, re.IGNORECASE) or re.search(BLOCK.phrases, text, re.IGNORECASE):
            return BLOCK
        # A request that is over a limit per minute is often said to be too long, but a shorter one is not the cure.
        meanings = (QUOTA, RATE_LIMIT) if statuses & {401, 402, 403, 404, 429} else (QUOTA, RATE_LIMIT, OVERFLOW)
        found = [one for one in meanings if re.search(one.labels, labels, re.IGNORECASE)]
        found += [one for one in meanings if re.search(one.phrases, text, re.IGNORECASE)]
        found += [one for one in meanings if statuses.intersection(one.statuses)]
        codes = (code for layer in self._layers if isinstance(code := layer.get("code"), str))
        found += [Meaning(400, code) for code in codes if _REQUESTS_FAULT.fullmatch(code)]
        return next(iter(found), None)

    def rejected(self) -> Rejected | None:
        """The draft, if the error is that the server could not parse what its model wrote."""
        if kind := next((_REJECTIONS[label.lower()] for label in self.labels if label.lower() in _REJECTIONS), None):
            text = str(next(filter(None, (layer.get("failed_generation") for layer in self._layers)), ""))
            return None if text.startswith(_NOT_A_DRAFT) else Rejected(kind, text)
        unparsed = next(filter(None, map(_UNPARSED_CALL.match, self._wordings)), None)
        return Rejected("call", unparsed["quoted"] or "") if unparsed else None

    def retry_after(self) -> str | None:
        """The pause that its body asks for, in whole seconds: Google's `retryDelay`, or "try again in 2s"."""
        details = (one for layer in self._layers for one in _objects(layer.get("details")))
        if delay := next(filter(None, (_RETRY_DELAY.fullmatch(str(one.get("retryDelay"))) for one in details)), None):
            return str(math.ceil(float(delay[1])))
        said = _TRY_AGAIN.search(self.wording[:_MOST_CHARS])
        return str(math.ceil(float(said[1]) / (1000 if said[2].lower() == "ms" else 1))) if said else None


def error_in(holder: dict[str, Any]) -> dict[str, Any]:
    """The error's own object. Servers put its members under `error`, or beside an `error` that is only text."""
    error = holder.get("error")
    return error if error and isinstance(error, dict) else holder


def _layers(pending: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """These objects and all that they wrap, outermost first."""
    for _ in range(_MOST_LAYERS):
        if not pending:
            return
        yield (layer := pending.pop(0))
        pending += [inner for name in _WRAPPER_NAMES for inner in _objects(layer.get(name))]


def _objects(value: object) -> list[dict[str, Any]]:
    """The objects in a member that may be one, a list of them, or either as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _labels(layer: dict[str, Any]) -> list[str]:
    return [str(layer[name]) for name in _LABEL_NAMES if _is_label(layer.get(name))]


def _is_label(value: object) -> bool:
    is_short = isinstance(value, str) or (type(value) is int and abs(value) < 10**6)
    return is_short and bool(_IDENTIFIER.fullmatch(str(value)))


def _wordings(layer: dict[str, Any]) -> list[str]:
    """A layer's messages, less any that is JSON text, which is a layer of its own."""
    texts = (layer.get("message") or layer.get("error"), layer.get("raw"))
    return [text for text in texts if isinstance(text, str) and text.strip() and not _objects(text)]
