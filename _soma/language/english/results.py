"""How a tool's result says that its call failed, may have worked, or is not over."""

import re

_NONE = r"(?!\W{1,3}(?:none|null|false|0)\b)"
FAILURE = re.compile(
    rf"\A\W*+(?:\w{{0,40}}(?:error|exception)\b{_NONE}|fail(?:ed|ure)\b{_NONE}|fatal\b|traceback\b|invalid\b|cannot\b"
    r"|could not\b|unable\b|no such\b|(?:http\S* )?4\d\d [a-z]|exit(?: code)?:? ?[1-9])"
    # Further in, only in the first clause: "Sent, but the receipt failed" is no failure to send.
    rf"|\A(?:(?!\b(?:but|and|no|not|none)\b)[^\n\d,;.(]){{0,80}}\b(?:failed{_NONE}|denied|not found)\b",
    re.IGNORECASE,
)
NAMES_A_FAILURE = re.compile(
    r"(?:error|failed) (?!(?:to|not|in|at|on|with|while|when|\w+ing|occurred)\b)"
    r"(?:(?!not\b)[a-z]+ ){1,3}(?:sent|\w+ed)\b",
    re.IGNORECASE,
)
"""The word may only begin the name of a thing: "Failed payments report sent"."""
FAILURES_AMONG_MORE = re.compile(r"\b[1-9]\d* (?:\w+ )?fail(?:ed|ures?|ing)\b", re.IGNORECASE)
LOST_ANSWER = re.compile(
    r"time.?out(?:error|exception)?(?![a-z])|timed.?out|deadline.?exceeded|exceeded \d+ ?(?:m?s|sec|min)|econnreset"
    r"|connection.?(?:was )?(?:reset|lost|closed|aborted)|socket hang.?up|broken.?pipe|disconnected|no response"
    r"|interrupted|bad.?gateway|internal.?server.?error|\b50[024]\b",
    re.IGNORECASE,
)
"""The call may have worked, and only its answer been lost."""
DONE_IN_PART = re.compile(
    r"\A\W*+(?:(?!not\b|no\b|nothing\b)\w+ ){0,2}(?:sent|saved|created|charged|paid|booked)\b(?!:)"
    r"|\b(?:result|output|response)\b[^\n]{0,60}\b(?:exceeds|too (?:large|long))",
    re.IGNORECASE,
)
"""Under an error flag: the action was done, and something after it went wrong."""
REFUSED_BY_USER = re.compile(
    r"\buser (?:doesn't want|does not want|(?:has )?(?:rejected|denied|declined|cancell?ed))"
    r"|\b(?:rejected|denied|declined|cancell?ed) by (?:the )?user",
    re.IGNORECASE,
)
PASSING_FAULT = re.compile(
    r"\b(?:temporar\w+|try again|retry|rate.?limit\w*|unavailable|busy|connection|429|503)\b", re.IGNORECASE
)
UNFINISHED = re.compile(
    r"\b(?:pending|running|queued|in.progress|processing|waiting|starting|building|provisioning|deploying|scheduled"
    r"|submitted|not (?:yet|ready)|still|no new|check (?:again|back)"
    r"|has_?more\W+true|(?:done|ready|complete|finished)\W+false)\b|\d(?<!100) ?%",
    re.IGNORECASE,
)
CLEARED = re.compile(
    r"\s*[\[<(][^\n]{0,120}\b(?:cleared|removed|pruned|omitted|elided|truncated|compacted|redacted|no longer)\b"
    r"[^\n]{0,120}[\]>)]\s*|old [^\n]{0,60}\b(?:cleared|omitted)\W*",
    re.IGNORECASE,
)
"""What a client writes in place of an old result, to save room."""

ERROR_KEYS = frozenset({"error", "errors", "err", "exception", "iserror", "errormessage", "errorcode"})
SUCCESS_KEYS = frozenset({"ok", "success", "succeeded", "successful", "sent"})
STATUS_KEYS = frozenset({"status", "result", "outcome"})
EXIT_KEYS = frozenset({"exitcode", "returncode", "exitstatus"})
FAILED_KEYS = frozenset({"failed", "failures", "bounced", "rejected"})
HTTP_KEYS = frozenset({"status", "statuscode", "code", "httpstatus"})
FAILED_STATUSES = frozenset({"error", "fail", "failed", "failure"})
REFUSED_STATUSES = frozenset({"rejected", "denied", "declined", "refused", "forbidden"})
"""From a tool that reads, these are the state of a record."""
GOOD_STATUSES = frozenset({"ok", "success", "done", "sent", "accepted", "created", "completed", "partial"})
