"""Tells whether a reply that cannot be delivered was a decline, so that it is not asked for again."""

from _soma.completion import Json, calls_of, prose_of, signals_decline
from _soma.declines.recogniser import declines_in_calls, is_decline
from _soma.task import tool_choice


def shows_decline(request: Json, completion: Json) -> bool:
    """Whether any choice signals or words a decline.

    Arguments count only where a call was demanded. Elsewhere they hold whole files, and a cut one must be resent.
    """
    choices = completion.get("choices") or ()
    if any(map(signals_decline, choices)):
        return True
    if any(is_decline(prose_of(choice["message"]), bool(calls_of(choice["message"]))) for choice in choices):
        return True
    return tool_choice(request).mode == "required" and any(declines_in_calls(choice["message"]) for choice in choices)
