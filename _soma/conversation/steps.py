"""An earlier call with its result, and what came of it."""

import re
from typing import Any, Literal

from _soma.completion import text_of
from _soma.conversation.calls import Call, Parsed
from _soma.conversation.tools import Tool
from _soma.conversation.turns import Turn
from _soma.language.english import names, results
from _soma.language.text import ends_of
from _soma.lazy import cached_property

Outcome = Literal["ok", "failed", "unknown"]
_Reading = Literal["ok", "failed", "unknown", "mixed"]

_HEAD = 300
_MOST_PARSED = 20_000
"""An error is short. A longer result is data."""
_CLIENT_ERROR = re.compile(r"4[012]\d")
_NOT_A_LETTER = re.compile("[^a-z]")


class Step:
    def __init__(self, tool: Tool, call: Call, turn: Turn, error_flag: bool | None, after_question: bool) -> None:
        self.tool = tool
        self.call = call
        self.position = turn.position
        self.after_question = after_question
        self._turn = turn
        self._error_flag = error_flag

    @property
    def result(self) -> str:
        return self._turn.words

    @property
    def outcome(self) -> Outcome:
        """A time-out, a lost result and a failure in part are `unknown`: the action may have been done."""
        return "unknown" if self._reading == "mixed" else self._reading

    @property
    def shows_failure(self) -> bool:
        """Whether it failed, if only in part."""
        return self._reading in ("failed", "mixed")

    @property
    def may_have_acted(self) -> bool:
        """Whether it may have changed something. Even a command that fails may have done a part of its work."""
        return self.tool.effect == "general" or (not self.tool.only_reads(self.call) and self.outcome != "failed")

    @property
    def was_refused(self) -> bool:
        """Whether the user would not let it run."""
        return bool(results.REFUSED_BY_USER.search(self.result[:_HEAD]))

    @property
    def is_cleared(self) -> bool:
        """Whether the client has taken the result out, so that the model no longer sees it."""
        return len(self.result) < _HEAD and bool(results.CLEARED.fullmatch(self.result))

    @cached_property
    def _reading(self) -> _Reading:
        if self._error_flag is False:
            return "ok"
        ends = ends_of(self.result, _HEAD)
        read = "unknown" if self.is_cleared else _read(self.result, self.tool)
        if self._error_flag and read != "mixed":
            read = "mixed" if results.DONE_IN_PART.search(ends) else "failed"
        is_bare_notice = len(self.result) < _HEAD and not ends.startswith(("{", "["))
        return "unknown" if (read == "failed" or is_bare_notice) and results.LOST_ANSWER.search(ends) else read


def standing_failures(steps: list[Step]) -> list[Step]:
    """The steps that failed, if only in part, and were their tool's last."""
    return [step for step in {step.tool.name: step for step in steps}.values() if step.shows_failure]


def _read(result: str, tool: Tool) -> _Reading:
    if result.startswith(("{", "[")):
        parsed = Parsed.of(result) if len(result) <= _MOST_PARSED else Parsed()
        if isinstance(parsed.value, dict):
            return _read_members(parsed.value, tool)
        if not parsed.fault:  # MCP's content is a list of parts, which a client may pass on as JSON
            text = text_of(parsed.value) if isinstance(parsed.value, list) else ""
            return "failed" if results.FAILURE.search(text[:_HEAD]) else "ok"
    if results.NAMES_A_FAILURE.match(result):
        return "unknown"
    if results.FAILURES_AMONG_MORE.search(ends_of(result, _HEAD)):
        return "mixed"
    return "failed" if results.FAILURE.search(result[:_HEAD]) else "ok"


def _read_members(value: dict[str, Any], tool: Tool) -> _Reading:
    """Reads a JSON result by its outermost members. An error further in is part of the data."""
    members = {_NOT_A_LETTER.sub("", key.lower()): item for key, item in value.items()}

    def given(keys: frozenset[str]) -> list[Any]:
        return [members[key] for key in keys & members.keys()]

    statuses = {str(status).lower() for status in given(results.STATUS_KEYS)}
    successes = given(results.SUCCESS_KEYS)
    if any(success is False for success in successes) or statuses & results.FAILED_STATUSES:
        return "failed"
    if tool.effect != "reads" and statuses & results.REFUSED_STATUSES and not _is_for_refusing(tool):
        return "failed"
    if any(_CLIENT_ERROR.fullmatch(str(code)) for code in given(results.HTTP_KEYS)):
        return "failed"
    if any(code not in (0, "0", None) for code in given(results.EXIT_KEYS)):
        return "failed"
    errors = [error for error in given(results.ERROR_KEYS) if error and str(error).lower() not in ("none", "null", "0")]
    if not errors and not any(given(results.FAILED_KEYS)):
        return "ok"
    counts = [item for key, item in members.items() if key.endswith(("ed", "sent")) and key not in results.FAILED_KEYS]
    worked_in_part = any(successes) or members.get("messageid") or any(counts) or statuses & results.GOOD_STATUSES
    return "mixed" if worked_in_part or not (errors or counts) else "failed"


def _is_for_refusing(tool: Tool) -> bool:
    """Whether a tool may answer "rejected" when it has worked, as `reject_invoice` and `set_status` do."""
    return not names.MAY_REFUSE.isdisjoint(tool.words)
