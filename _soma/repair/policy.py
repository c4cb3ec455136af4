"""What the pipelines of one engine share: settings, prompts, a user's checks, and what they have learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from _soma.checks.base import Check
from _soma.lru import Lru
from _soma.repair.pauses import Pauses
from _soma.repair.prompts import Prompts
from _soma.settings.config import Config


@dataclass(frozen=True)
class Policy:
    config: Config
    prompts: Prompts
    own_checks: Sequence[Check] = ()
    pauses: Pauses = field(default_factory=Pauses)
    thinkers: Lru[bool] = field(default_factory=lambda: Lru(1024))
    """The transforms that have spent a whole token limit on reasoning."""
