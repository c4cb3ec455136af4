"""Collects the cases of `findings/`, which has a file for each check.

Its `DEFECTS` have the finding and its `NEAR_MISSES` have none. Each is a draft, then the conversation before it.
`FEEDBACK` is what a model is told of the first defect.
"""

from importlib import import_module

from _soma.checks.catalogue import CHECKS

FILES = {check.code: import_module(f"tests.checks.findings.{check.code}") for check in CHECKS}
DEFECTS = {code: file.DEFECTS for code, file in FILES.items()}
NEAR_MISSES = {code: file.NEAR_MISSES for code, file in FILES.items()}
RETRIED = {check.code: DEFECTS[check.code] for check in CHECKS if check.remedy == "retry"}


def each(table):
    """Rows of the finding, the draft and the conversation."""
    return [(code, draft, messages) for code, cases in table.items() for draft, *messages in cases]
