"""The two arms of a paired run: the model alone, and the model behind a real soma server. Both end at the relay."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

from evals.pairing import ALONE
from evals.relay import Relay
from evals.rows import PATIENT, Bench
from launcher.services import LOOPBACK, free_port, running
from launcher.settings import TRANSFORM_DEFAULTS

ROOT = Path(__file__).resolve().parent.parent
# Part of each answer's key in the journal: a change here costs a whole new run.
REQUEST = {"model": "local", "temperature": 0, "max_tokens": 300}


@dataclass(frozen=True)
class PairedBench(Bench):
    arms: Sequence[str]
    scenarios: Sequence[int]
    limit: int | None
    settings: Mapping[str, str]
    """Settings to try in place of soma's defaults."""
    transcripts: Path | None

    @contextmanager
    def serving(self, arm: str) -> Iterator[str]:
        """Gives the base URL of an arm."""
        if arm == ALONE:
            yield self.relay.url
            return
        port = free_port()
        settings = {**TRANSFORM_DEFAULTS, **PATIENT, **self.settings}
        settings |= {"TARGET_URL": self.relay.url, "PROXY_PORT": str(port)}
        command = [sys.executable, str(ROOT / "soma.py")]
        with ExitStack() as stack:
            # Neither the caller's environment nor a .env in the caller's folder may change the defaults.
            with chdir(self.scratch):
                soma = stack.enter_context(running("soma", command, settings, self.scratch / "soma.log"))
            soma.wait_until_healthy(LOOPBACK, port, "/healthz")
            yield f"http://{LOOPBACK}:{port}/v1"

    def keep(self, name: str, transcript: str) -> None:
        """Writes a transcript, if a folder was named for them."""
        if self.transcripts:
            path = self.transcripts / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(transcript, encoding="utf-8")


@contextmanager
def metered(relay: Relay, label: str) -> Iterator[dict[str, int]]:
    """Gives a dict that holds the block's calls and tokens once it ends, and logs the progress."""
    before, started, costs = Counter(relay.spent), time.monotonic(), {}
    yield costs
    spent = relay.spent - before
    costs.update(calls=spent["calls"], tokens=spent["tokens"])
    seconds = time.monotonic() - started
    print(f"{label}: {spent['calls']} calls, {spent['uncached']} uncached, {seconds:.0f} s", file=sys.stderr)
