"""Every built-in check and mend. Each file in `findings/` holds a `CHECK`, and each in `mends/` a `MEND`."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, get_args

from _soma.checks import findings, mends
from _soma.checks.base import Check, Kind, Mend


def _each(package: ModuleType, name: str) -> list[Any]:
    return [getattr(import_module(f"{package.__name__}.{file.name}"), name) for file in iter_modules(package.__path__)]


def _never(subject: object) -> None:
    return None


# A check may rely on those before it: certain ones go first, and of those the ones that only the target can fix.
CHECKS: list[Check] = sorted(
    _each(findings, "CHECK"), key=lambda check: (get_args(Kind).index(check.kind), check.remedy != "retry", check.order)
)
MENDS: list[Mend] = sorted(_each(mends, "MEND"), key=lambda mend: mend.order)

JUDGED_DEFECTIVE = Check(
    "judged_defective",
    "rewrite",
    _never,
    "The judge found a statement that the conversation does not support, or leaked reasoning.",
    is_correctable=True,
)
CHECK_FAILED = Check(
    "check_failed",
    "report",
    _never,
    "One of your own checks raised an exception, or returned neither `None` nor a sentence.",
    kind="lapse",
)
FOUND_ELSEWHERE = (JUDGED_DEFECTIVE, CHECK_FAILED)


def meanings(own: Iterable[Check] = ()) -> dict[str, str]:
    """Every code that a report's `findings` can hold, with what it means."""
    return {check.code: check.meaning for check in (*CHECKS, *own, *FOUND_ELSEWHERE)}
