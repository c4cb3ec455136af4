"""What a check and a mend are. A check only finds: the pipeline alone applies remedies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from _soma.checks.subject import Subject
from _soma.completion import Json
from _soma.wire.paths import Path

Remedy = Literal["report", "rewrite", "retry", "reject"]
Kind = Literal["certain", "suspected", "note", "lapse"]
"""A suspected defect may be what the model meant. A note is no defect, and a lapse is a check that was not made."""
Trade = Literal["nothing", "a question", "words"]


@dataclass(frozen=True)
class Found:
    """What a check has found, where recovery needs more than a sentence."""

    detail: str
    """What is wrong, for the model that fixes it. It may quote the conversation, so it is never logged or reported."""
    paths: tuple[Path, ...] = ()
    """Where, in the reply's JSON or in the arguments of the call to `tool`."""
    tool: str = ""
    """The tool whose call is wrong, or missing."""
    invites: frozenset[str] = frozenset()
    """The tools that the draft itself set out to use, so that a new draft which calls one does nothing unasked."""
    remedy: Remedy | None = None
    """Overrides the check's."""
    shows_attempt: bool | None = None
    """Overrides the check's."""
    trades_call_for: Trade | None = None
    """Overrides the check's."""
    awaits: str = ""
    """The tool that must answer first. The target is asked for that call alone, and the others are put off."""
    waiting: tuple[str, ...] = ()
    """The tools that are not to be called now."""
    sound_chars: int | None = None
    """Where the text begins to go wrong. The target sees again only what came before that, and none of its calls."""
    voids_calls: bool = False
    """Nobody asked for the draft's calls. It is never delivered, and no new draft may act."""


@dataclass(frozen=True)
class Check:
    """One kind of defect: how it is found, and all that recovery must know of it."""

    code: str
    remedy: Remedy
    find: Callable[[Subject], str | Found | None]
    """Says what is wrong. One that is unsure returns None."""
    meaning: str = ""
    """For the manual and the inspector."""
    kind: Kind = "certain"
    order: int = 50
    """Among checks of one kind and remedy, lower ones go first."""
    shows_attempt: bool = False
    """The finding is evidence that the model was attempting the task, and so was not declining it."""
    is_slip: bool = False
    """It is a fault in how a call was made, so the same call is wanted again, corrected."""
    trades_call_for: Trade = "nothing"
    """What may replace a call that has this finding, besides another call."""
    is_cured_by_call: bool = False
    """A call puts it right, so the target may be asked for one even after text has gone live."""
    escalates: bool = False
    """It is a loop, or a call that never arrived. Any other reaches the stronger model only in a call or in data."""
    is_correctable: bool = False
    """It is a statement that may be false, so a repair may withdraw or correct that sentence and no other."""
    replayed_chars: int = 4000
    """How much of the draft the target sees again. Some drafts would only lead it into the same fault."""
    needs_feedback: bool = True
    """Without it there is nothing to correct, so the first try sends the same request again."""
    pause_hint: str = ""
    """The likely cause, for the log, when asking again keeps failing."""
    reads_cut_replies: bool = False
    """It also applies to a reply that ended at the token limit, which no other check reads."""
    warning: str = ""
    """For the log, where the finding is the operator's to cure."""

    def apply(self, subject: Subject) -> "Finding | None":
        found = self.find(subject)
        return Finding(self, Found(found) if isinstance(found, str) else found) if found else None


@dataclass(frozen=True)
class Finding:
    check: Check
    found: Found

    @property
    def code(self) -> str:
        return self.check.code

    @property
    def kind(self) -> Kind:
        return self.check.kind

    @property
    def detail(self) -> str:
        return self.found.detail

    @property
    def remedy(self) -> Remedy:
        return self.found.remedy or self.check.remedy

    @property
    def trades_call_for(self) -> Trade:
        return self.found.trades_call_for or self.check.trades_call_for

    @property
    def shows_attempt(self) -> bool:
        return self.check.shows_attempt if self.found.shows_attempt is None else self.found.shows_attempt


@dataclass(frozen=True)
class Change:
    message: Json
    dropped: str = ""
    """Any words that the new message lacks."""


@dataclass(frozen=True)
class Mend:
    name: str
    order: int
    """Lower ones go first, and each sees the work of those before it."""
    apply: Callable[[Subject], Change | None]
    meaning: str


def defects(findings: list[Finding]) -> list[Finding]:
    """The findings that call for something to be done."""
    return [finding for finding in findings if finding.remedy != "report"]
