"""Writes `docs/findings.md` from the checks, mends and reasons themselves."""

from collections.abc import Sequence

from _soma.checks.catalogue import CHECKS, MENDS, meanings
from _soma.report import Reason

_INTRODUCTION = """\
# Mends, findings and reasons

<!-- Generated from _soma/checks and _soma/report.py by `make docs`. -->

These are the codes in a [report](repair.md#the-report), the log, the metrics and the inspector.
"""
_MENDS = """\
## Mends

A mend needs no model and loses nothing. None is made inside code or a quotation, or where it would be a guess, as with
truncated JSON.
"""
_FINDINGS = """\
## Findings

A *certain* finding is a defect. A *suspected* one may be what the model meant, so it gets one retry and is never an
error. A *note* is no defect, and a *lapse* is a check that could not be made. [Your own
checks](library.md#your-own-checks) add their codes to these.
"""
_NOTES = """\
Claims are recognised in English only, and announcements in nine languages. Claims and ids are not questioned where the
model saw media or ran a server's tools. Calls to custom tools and to a server's own are not checked.

In a schema, `null` also fits `nullable: true`, an `enum` whose `type` lists `"null"`, and an optional argument whose
description or default offers it. Of the formats, only dates, times, durations, UUIDs, email and IP addresses are
checked. A remote `$ref` is never fetched.
"""
_FIXED_BY = {"rewrite": "repair", "retry": "retry", "report": ""}


def codes_page() -> str:
    found = [(check.code, check.kind, _FIXED_BY[check.remedy], check.meaning) for check in CHECKS]
    described = meanings()
    found += [
        ("judged_defective", "certain", "repair", described["judged_defective"]),
        ("check_failed", "lapse", "", described["check_failed"]),
    ]
    return "\n".join(
        [
            _INTRODUCTION,
            _MENDS,
            _table(("mend", "what it does"), [(mend.name, mend.meaning) for mend in MENDS]),
            _FINDINGS,
            _table(("finding", "kind", "fixed by", "meaning"), found),
            _NOTES,
            "## Reasons\n",
            _table(("reason", "meaning"), [(reason.value, reason.meaning) for reason in Reason]),
        ]
    )


def _table(head: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    lines = [head, *((f"`{code}`", *(cell.replace("|", "\\|") for cell in rest)) for code, *rest in rows)]
    first, *others = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([first, "|---" * len(head) + "|", *others, ""])
