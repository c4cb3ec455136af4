"""A block that only an error's wording shows, as when Anthropic's output filter reports an `invalid_request_error`."""

import re

from _soma.completion import Json
from _soma.errors import SomaError, error_in, stream_error

# Narrower than the pattern for codes, since a message may quote the request or name a setting.
_BLOCKED = re.compile(r"blocked by (the |our )?(content|safety) (filter|policy|moderation)", re.IGNORECASE)


def says_blocked(detail: Json) -> bool:
    return bool(_BLOCKED.search(str(detail.get("message") or detail.get("error"))))


def reported_error(event: Json) -> SomaError:
    """The error for an event or body in which a server reports a failure."""
    error = stream_error(event)
    error.declined |= says_blocked(error_in(event))
    return error
