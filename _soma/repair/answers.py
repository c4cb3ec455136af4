"""What each stage must answer, and how a transform's reply is read. Anything off the schema is no answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from _soma.checks.schema.validate import check_value
from _soma.completion import REASONING_FIELDS, Json, is_text, member
from _soma.conversation.demand import NATIVE_CALL, TEXT_RESPONSE
from _soma.errors import SomaError
from _soma.wire import strict_json

T = TypeVar("T")


def _closed(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


CLASSIFICATION_SCHEMA = _closed(decision={"type": "string", "enum": ["pass", "rewrite"]})
INTEGRITY_SCHEMA = _closed(decision={"type": "string", "enum": ["pass", "rewrite"]})
INTENT_SCHEMA = _closed(decision={"type": "string", "enum": [NATIVE_CALL, TEXT_RESPONSE]})
DECLINE_SCHEMA = _closed(declined={"type": "boolean"})
REWRITE_SCHEMA = _closed(reasoning={"type": ["string", "null"]}, content={"type": ["string", "null"]})


@dataclass(frozen=True)
class TransformCandidate:
    channel: str
    text: str


@dataclass(frozen=True)
class TransformResult:
    candidates: Sequence[TransformCandidate]
    channel_lengths: Sequence[tuple[str, int]]
    finish_reason: str | None = None
    completion_tokens: int | None = None
    request_id: str | None = None
    elapsed_ms: float | None = None
    requested_tokens: int | None = None


def transform_candidates(body: Json) -> tuple[tuple[TransformCandidate, ...], tuple[tuple[str, int], ...]]:
    """The texts that may hold the answer, content first: some servers put constrained JSON in the reasoning."""
    choices = member(body, "choices")
    message = member(choices[0], "message") if isinstance(choices, list) and choices else None
    texts = [(channel, member(message, channel)) for channel in ("content", *REASONING_FIELDS)]
    candidates = tuple(TransformCandidate(channel, text) for channel, text in texts if is_text(text))
    return candidates, tuple((candidate.channel, len(candidate.text)) for candidate in candidates)


def parse_transform_result(result: TransformResult, parser: Callable[[str], T], label: str) -> tuple[T, str]:
    """The value and channel of the first candidate that parses, with or without a code fence."""
    for candidate in result.candidates:
        try:
            return parser(_unfenced(candidate.text)), candidate.channel
        except SomaError:
            continue
    lengths = ", ".join(f"{channel}: {length} characters" for channel, length in result.channel_lengths)
    cut = f" It hit the limit of {result.requested_tokens} tokens." if result.finish_reason == "length" else ""
    raise invalid_output(f"The transform gave no valid {label} answer ({lengths or 'no text'}).{cut}")


def parse_classification(text: str) -> str:
    return str(_parse(text, CLASSIFICATION_SCHEMA)["decision"])


def parse_intent(text: str) -> str:
    return str(_parse(text, INTENT_SCHEMA)["decision"])


def parse_decline(text: str) -> bool:
    return bool(_parse(text, DECLINE_SCHEMA)["declined"])


def parse_rewrite(text: str) -> Json:
    return dict(_parse(text, REWRITE_SCHEMA))


def invalid_output(message: str, declined: bool = False) -> SomaError:
    return SomaError("invalid_transform_output", message, declined=declined)


def _parse(text: str, schema: Json) -> Any:
    try:
        value = strict_json.loads(text)
    except ValueError as error:
        raise invalid_output(f"The transform's answer is not strict JSON ({error}).") from None
    verdict = check_value(value, schema)
    if verdict.problems or not verdict.complete:
        raise invalid_output("The transform's answer does not fit its schema.")
    return value


def _unfenced(text: str) -> str:
    stripped = text.strip()
    if not (stripped.startswith("```") and stripped.endswith("```")):
        return text
    inside = stripped[3:-3]
    return inside[4:] if inside[:4].lower() == "json" else inside
