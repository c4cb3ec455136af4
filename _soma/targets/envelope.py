"""The only edits made to a choice as it is read: its finish reason, and the envelope of its calls."""

import re
import secrets
from typing import Any

from _soma.completion import Json, calls_of
from _soma.errors import SomaError, StreamError
from _soma.wire.strict_json import readable

FINAL_REASONS = ("length", "content_filter")
"""A later finish must not turn one of these, a cut or a decline, into a normal end."""

_WORDS = {
    "stop": "stop eos eos_token end end_turn stop_sequence pause_turn complete completed",
    "tool_calls": "tool_calls tool_call tool_use",
    "function_call": "function_call",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded continuation",
    "content_filter": (
        "content_filter content_filtered refusal sensitive guardrail_intervened safety recitation blocklist spii "
        "prohibited_content model_armor image_safety image_recitation image_blocklist image_prohibited_content "
        "image_spii language escalation pup_limited_disabled"
    ),
    "error": (
        "error abort aborted cancelled canceled timeout failed server_error network_error "
        "insufficient_system_resource malformed_function_call malformed_response unexpected_tool_call "
        "too_many_tool_calls missing_thought_signature schema_enforcement_failed"
    ),
}
_REASONS = {word: reason for reason, words in _WORDS.items() for word in words.split()}
_SUPPLIED_ID = re.compile(r"call_[0-9a-f]{24}")


def finish_reason(word: str) -> str | None:
    """OpenAI's reason for a server's word, or None if it is unknown. A word that means failure raises."""
    reason = _REASONS.get(word.lower())
    if reason == "error":
        raise StreamError({"code": word})
    # A class and a cause, as in `content_filter: OTHER` and `function_call_filter: MALFORMED_FUNCTION_CALL`.
    if ":" in word and any(finish_reason(part.strip()) == "content_filter" for part in word.split(":")):
        return "content_filter"
    return reason


def seal(choice: Json, word: str) -> Json:
    """Finishes a choice in place, given the server's own word for why it ended."""
    known = finish_reason(word)
    if known is None or (known != word and not choice.get("native_finish_reason")):
        choice["native_finish_reason"] = word
    calls = calls_of(choice["message"])
    for call in calls:
        _complete_envelope(call, clean=known in ("stop", "tool_calls", "function_call"))
    reason = known or "stop"
    choice["finish_reason"] = "tool_calls" if reason == "stop" and calls else reason
    return choice


def arguments_text(arguments: Any) -> str:
    """A call's arguments as text, also from a server that sends them as a value."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    try:
        return readable(arguments)
    except ValueError:
        raise SomaError("invalid_target_response", "A tool call's arguments hold a number that is too large.") from None
    except RecursionError:
        raise SomaError("invalid_target_response", "A tool call's arguments are nested too deep.") from None


def is_supplied_id(call_id: str) -> bool:
    """Whether an id has the form of those that `seal` gives to calls without one."""
    return bool(_SUPPLIED_ID.fullmatch(call_id))


def _complete_envelope(call: Json, clean: bool) -> None:
    given = "" if call.get("id") is None else str(call["id"])
    call["id"] = given if given.strip() else f"call_{secrets.token_hex(12)}"
    call["type"] = call.get("type") or ("custom" if call.get("custom") is not None else "function")
    # A call of a server's own type, such as `builtin_function`, may have a function too.
    if not isinstance(call.get("function"), dict):
        if call["type"] != "function":
            return
        call["function"] = {}
    function = call["function"]
    function["name"] = function.get("name") or ""
    function["arguments"] = arguments_text(function.get("arguments"))
    # After a cut, empty arguments are missing ones; only a clean finish makes them "no arguments".
    if clean and function["arguments"].strip() in ("", "null"):
        function["arguments"] = "{}"
