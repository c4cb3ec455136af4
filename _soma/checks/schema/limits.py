"""Keep a client's schema from holding a thread: one allowance of CPU time for a whole check, and patterns that obey it.

Patterns are ECMA-262, run by `regex`, which can time out and releases the GIL while it matches. Compiling cannot be
interrupted and unrolls counted repeats, so a pattern is sized first and refused if it would be large.
"""

import functools
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import regex

_MAX_PATTERN_CHARS = 8_192
_MAX_UNROLLED_SIZE = 20_000
_SPARE_FRAMES = 60

_ECMA_ONLY = re.compile(
    r"""\\u\{(?P<point>[0-9a-fA-F]{1,6})\}
      | \\u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})
      | (?P<half>\\u[dD][89a-fA-F][0-9a-fA-F]{2})
      | \\k<(?P<group>\w{1,64})>
      | \\c(?P<control>[A-Za-z])
      | (?P<anything>\[\^\](?![^\[]{0,40}\]))
      | \\.""",
    re.VERBOSE | re.DOTALL,
)
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\^?\w++:\]|\\.|[^\]\\])*+\]|\{(?P<least>\d++)(?:,\d*+)?\}|.", re.DOTALL)
# Comments, verbose mode and nested sets would hide a pattern's structure from the sizing. ECMA-262 has none of them.
_UNSIZABLE = re.compile(r"\(\?(?:#|[a-zA-Z0-9]*?(?:x|V1))")


class Unusable(Exception):
    """A part of the schema cannot be applied safely."""


class TimeAllowance:
    """An allowance of the thread's own CPU time, so that waiting for the GIL spends none of it."""

    def __init__(self, seconds: float) -> None:
        self.skips = 0
        """How often a part of the schema could not be applied."""
        self._limit = time.thread_time() + seconds
        self._earliest_end = time.monotonic() + seconds

    def remaining(self) -> float:
        return self._limit - time.thread_time()

    def require_some(self) -> float:
        """Returns a lower bound on the seconds left, or raises `TimeoutError`.

        The CPU clock is slow to read and cannot outrun the wall clock, so it is read only when that bound is reached.
        """
        now = time.monotonic()
        if now >= self._earliest_end:
            self._earliest_end = now + self.remaining()
        if now >= self._earliest_end:
            raise TimeoutError
        return self._earliest_end - now


allowance: ContextVar[TimeAllowance] = ContextVar("schema_allowance")


@contextmanager
def time_limit(seconds: float) -> Iterator[TimeAllowance]:
    token = allowance.set(TimeAllowance(seconds))
    try:
        yield allowance.get()
    finally:
        allowance.reset(token)


def check_time() -> float:
    """The seconds left; `TimeoutError` when there are none."""
    return allowance.get().require_some()


def check_stack() -> None:
    """Stop short of the recursion limit: reached inside the reference resolver's Rust code, it becomes a panic."""
    try:
        sys._getframe(sys.getrecursionlimit() - _SPARE_FRAMES)
    except ValueError:
        return
    raise RecursionError


def matches(pattern: str, text: str) -> bool:
    compiled = compile_pattern(pattern)
    while True:
        seconds = check_time()
        with suppress(TimeoutError):  # its clock also counts the other threads
            return compiled.search(text, timeout=seconds, concurrent=True) is not None


@functools.lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    if len(pattern) > _MAX_PATTERN_CHARS or _UNSIZABLE.search(pattern):
        raise Unusable("a pattern is too long, or is not ECMA-262")
    translated = _ECMA_ONLY.sub(_translate, pattern)
    if _unrolled_size(translated) > _MAX_UNROLLED_SIZE:
        raise Unusable("a pattern repeats too much")
    try:
        return regex.compile(translated, cache_pattern=False)
    except regex.error:
        raise Unusable("a pattern is not valid") from None


def _translate(form: re.Match[str]) -> str:
    if form["half"]:
        raise Unusable("a pattern counts in UTF-16 units")
    if form["point"]:
        return f"\\U{int(form['point'], 16):08x}"
    if form["high"]:
        return bytes.fromhex(form["high"] + form["low"]).decode("utf-16-be")
    if form["group"]:
        return f"(?P={form['group']})"
    if form["control"]:
        return f"\\x{ord(form['control']) % 32:02x}"
    return r"[\s\S]" if form["anything"] else form[0]


def _unrolled_size(pattern: str) -> int:
    """An upper bound on a pattern's atoms once each repeat's minimum is written out."""
    groups = [0]
    last = 0
    for token in _TOKEN.finditer(pattern):
        check_time()
        if token[0] == "(":
            groups.append(0)
            last = 0
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif token["least"] or token[0] == "+":
            copies = int(token["least"] or 1)
            groups[-1] += last * copies
            last *= copies + 1
        else:
            last = 1 + len(token[0]) // 8
            groups[-1] += last
        if groups[-1] > _MAX_UNROLLED_SIZE:
            break
    return sum(groups)
