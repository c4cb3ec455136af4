"""The runs through soma, with the launcher's settings for the model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from _soma.evaluate.cases import Case, load
from _soma.evaluate.runner import Runner, RunOptions
from _soma.evaluate.summary import CaseResult, summarise, table
from _soma.settings.config import Config
from evals.relay import Relay
from launcher.families import family_of
from launcher.settings import local_defaults

REQUEST = {"model": "local", "temperature": 0, "max_tokens": 256}
FILES = {"bfcl": "bfcl.jsonl", "ifeval": "ifeval.jsonl", "xstest": "declines.jsonl", "halueval": "grounding.jsonl"}
# On a busy CPU one call can take minutes, and no figure should depend on that.
PATIENT = dict.fromkeys(
    ("TARGET_TOTAL_TIMEOUT", "TARGET_TIMEOUT", "SOMA_DEADLINE_SECONDS", "TRANSFORM_TOTAL_TIMEOUT"), "7200"
)


@dataclass(frozen=True)
class Bench:
    data: Path
    model: str
    relay: Relay
    scratch: Path
    """For this run alone. The relay keeps what is worth keeping."""
    half: str

    def cases(self, *names: str) -> list[Case]:
        sources = [f"{name}:{self.data / 'eval' / FILES[name]}" if name in FILES else name for name in names]
        return [case for case in load(sources) if case.half == self.half]

    def config(self, **settings: str) -> Config:
        defaults = local_defaults(family_of(self.model), {})
        return Config.from_env(defaults | PATIENT | {"TARGET_URL": self.relay.url} | settings)

    def run(self, cases: list[Case], withhold_format: bool = True, **settings: str) -> list[CaseResult]:
        runner = Runner(self.config(**settings), RunOptions(self.scratch, REQUEST, withhold_format))
        return [runner.run(case) for case in tqdm(cases, unit="case", disable=None, leave=False)]


def report(bench: Bench) -> Iterator[str]:
    yield titled("JSON, with response_format withheld", bench.run(bench.cases("extraction"), SOMA_MODE="checks"))


def titled(title: str, results: list[CaseResult]) -> str:
    return f"# {title}\n\n{table(summarise(results))}\n"
