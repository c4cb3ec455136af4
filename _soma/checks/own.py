"""Users' own checks: the decorator that makes one, what it is shown, and how the server loads them."""

import importlib
import importlib.util
import inspect
import logging
import re
import sys
import threading
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from _soma.checks.base import Check, Finding, Found, Remedy
from _soma.checks.catalogue import CHECK_FAILED, meanings
from _soma.checks.subject import Subject
from _soma.completion import REASONING_FIELDS, Json, is_text, prose_of, without
from _soma.lazy import cached_property
from _soma.settings.declare import ConfigError
from _soma.wire.paths import scalars_of

_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")
_WORDED = frozenset({*REASONING_FIELDS, "refusal", "text", "summary", "thinking", "title", "cited_text"})
"""The keys under which a message has words, at any depth."""


@dataclass(frozen=True)
class Draft:
    """A reply as your check sees it, after the mends. Its values are copies: changing them changes nothing."""

    _subject: Subject = field(repr=False)
    text: str = field(repr=False)
    """The reply's text; empty if it has none."""

    @cached_property
    def request(self) -> Json:
        """The request, in OpenAI's chat shape whichever API the client spoke."""
        return self._subject.conversation.copy_of_request()

    @property
    def reasoning(self) -> str:
        """Its reasoning, under whichever name it came; empty if it has none."""
        return self._subject.reply.reasoning

    @cached_property
    def calls(self) -> list[Json]:
        """Its tool calls, in OpenAI's chat shape."""
        return deepcopy([call.written for call in self._subject.reply.calls])

    @cached_property
    def json(self) -> Any:
        """The value of its text, or None if that is not JSON."""
        return deepcopy(self._subject.reply.json.value)


class OwnCheck(Check):
    def apply(self, subject: Subject) -> Finding | None:
        try:
            return super().apply(subject)
        except BaseException as error:  # a `CancelledError` too, which would end the thread with the client waiting
            if isinstance(error, KeyboardInterrupt) and threading.current_thread() is threading.main_thread():
                raise
            # Its text may quote the draft.
            logging.getLogger("soma").warning("The check %s raised %s.", self.code, type(error).__name__)
            remedy: Remedy = "reject" if self.remedy == "reject" else "report"
            return Finding(CHECK_FAILED, Found(f"The check {self.code} raised {type(error).__name__}.", remedy=remedy))


def check(code: str, remedy: Remedy = "report") -> Callable[[Callable[[Draft], str | None]], Check]:
    """Makes a check of a function that returns None, or a sentence that says what is wrong with a `Draft`."""
    if not isinstance(code, str) or not _CODE.fullmatch(code):
        raise ValueError('A check needs a code of letters, digits and underscores, as in @soma.check("too_long").')
    if code in meanings() or code == "other":
        raise ValueError(f"The code {code} is one of soma's own.")
    if remedy not in get_args(Remedy):
        raise ValueError(f"The remedy of the check {code} must be one of {', '.join(get_args(Remedy))}.")

    def make(function: Callable[[Draft], str | None]) -> Check:
        _require_one_argument(code, function)

        def find(subject: Subject) -> str | None:
            for text in _texts_for(remedy, subject):
                if (sentence := function(Draft(subject, text))) is not None:
                    if not is_text(sentence):
                        raise TypeError("A check returns None or a sentence.")
                    return sentence
            return None

        meaning = (inspect.getdoc(function) or "One of your own checks.").partition("\n")[0]
        return OwnCheck(code, remedy, find, meaning, shows_attempt=remedy == "retry", trades_call_for="words")

    return make


def load(sources: Iterable[str], given: Iterable[Check] = ()) -> tuple[Check, ...]:
    """The checks in these files and modules, then the given ones. Raises a `ConfigError` that names the cause."""
    checks = dict.fromkeys(one for source in sources for one in _checks_in(source))
    for one in given:
        if not isinstance(one, Check):
            raise ConfigError(["Each of `checks` must be a function that was decorated with @soma.check(code)."])
        checks[one] = None
    codes = [one.code for one in checks]
    if twice := sorted({code for code in codes if codes.count(code) > 1}):
        raise ConfigError([f"Two checks have the code {code} (see SOMA_CHECKS)." for code in twice])
    return tuple(checks)


def _texts_for(remedy: Remedy, subject: Subject) -> list[str]:
    """The texts that a check is shown. A `reject` check also gets all the message's words as one text."""
    message, text = subject.reply.message, subject.reply.text
    if remedy != "reject":
        return [text]
    whole = prose_of(message)
    others = (item for path, item in scalars_of(without(message, "tool_calls")) if path[-1] in _WORDED)
    whole = "\n\n".join(filter(is_text, [whole, *(item for item in others if is_text(item) and item not in whole)]))
    return [text, whole] if is_text(text) and whole != text else [whole or text]


def _require_one_argument(code: str, function: Callable[..., object]) -> None:
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise TypeError(f"The check {code} must be a plain function, and not async or a generator.")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise TypeError(f"The check {code} must be a function of one argument, the draft.") from None


def _checks_in(source: str) -> list[Check]:
    try:
        module = _import(source)
    except (Exception, SystemExit) as error:
        raise ConfigError([f"SOMA_CHECKS: {source} cannot be loaded: {type(error).__name__}: {error}"]) from None
    if checks := [value for value in vars(module).values() if isinstance(value, OwnCheck)]:
        return list(checks)
    raise ConfigError([f"SOMA_CHECKS: {source} has no function that is decorated with @soma.check(code)."])


def _import(source: str) -> ModuleType:
    path = Path(source).expanduser().absolute()
    is_file = path.suffix == ".py"
    # As under `python file.py` and `python -m module`, but last, so that it shadows nothing that is installed.
    if (folder := str(path.parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    spec = importlib.util.spec_from_file_location(f"soma_checks_{path.stem}", path) if is_file else None
    if spec is None or spec.loader is None:
        return importlib.import_module(source)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
