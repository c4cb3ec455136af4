"""What doors read off a completion or an error, whichever server it came from."""

from dataclasses import dataclass
from typing import Self

from _soma.completion import Json, Notes, is_text, member, without
from _soma.errors import SomaError, UpstreamError
from _soma.provider_errors import OVERFLOW, QUOTA, RATE_LIMIT, Meaning
from _soma.report import Report

_CHAT_MEMBERS = ("id", "object", "created", "model", "choices", "usage", "system_fingerprint", "service_tier")
_OPENAI_TYPES: dict[Meaning | None, str] = {QUOTA: "insufficient_quota", RATE_LIMIT: "rate_limit_error"}


@dataclass(frozen=True)
class Tokens:
    """A chat `usage`, with 0 for what the server left out. `prompt` includes the cached tokens."""

    prompt: int
    cache_read: int
    cache_write: int
    output: int
    reasoning: int

    @classmethod
    def of(cls, usage: object) -> Self:
        def count(*paths: str) -> int:
            values = (member(usage, *path.split(".")) for path in paths)
            return next((value for value in values if type(value) is int), 0)

        return cls(
            prompt=count("prompt_tokens"),
            cache_read=count("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens"),
            cache_write=count("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"),
            output=count("completion_tokens"),
            reasoning=count("completion_tokens_details.reasoning_tokens"),
        )


def extras(completion: Json) -> Json:
    """The members that pass through to any client: `cost`, and those that soma does not know."""
    return without(completion, *_CHAT_MEMBERS)


def native_reply(notes: Notes, protocol: str) -> Json | None:
    """The reply as its target wrote it, if that was in this protocol."""
    return notes.native.body if notes.native and notes.native.protocol == protocol else None


def unknown_finish(choice: Json, notes: Notes) -> Json:
    """Gives `native_finish_reason` for a reply whose finish reason soma does not know."""
    return {"native_finish_reason": choice.get("native_finish_reason")} if notes.unknown_finish else {}


def openai_error(error: SomaError, report: Report) -> Json:
    """An error's body in the envelope that Chat Completions and Responses share."""
    kind = "invalid_request_error" if error.status < 500 else "server_error"
    detail = {"type": _OPENAI_TYPES.get(error.meaning, kind), "param": error.param, **error_members(error)}
    return {"error": {"message": error.wording, **detail}, **report.account()}


def error_members(error: SomaError) -> Json:
    """An error's code and message, with any other members that the server's HTTP error had."""
    given = error.detail if isinstance(error, UpstreamError) else {}
    members = {"code": error.code, **given, "message": error.wording}
    # A status does not tell an overflow or a quota from other failures, so clients know them by their code.
    if error.meaning and (error.meaning in (OVERFLOW, QUOTA) or not is_text(given.get("code"))):
        members["code"] = error.meaning.code
    return members
