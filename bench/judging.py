"""What the judge adds to the input of good traffic, in the default mode and with every draft judged.

It needs no model: each question is counted in characters, and answered with a pass.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from _soma.completion import Ask, Generation, Json
from _soma.errors import SomaError
from _soma.evaluate.cases import shipped
from _soma.evaluate.turns import read_turns
from _soma.repair.pipeline import Pipeline
from _soma.repair.policy import Policy
from _soma.repair.prompts import Prompts
from _soma.report import Report
from _soma.settings.config import Config
from _soma.settings.options import Options
from _soma.wire.strict_json import readable
from bench import table

_DATA = Path(os.environ.get("TEST_DATA_DIR") or Path(__file__).resolve().parents[2] / "shared" / "data")

Turn = tuple[Json, Json]
"""A request, and the message that answers it."""


class _Counter:
    """Stands for the models, and counts what they are sent. A try of the target's is counted, and gets no answer."""

    owner = ""

    def __init__(self) -> None:
        self.chars = 0

    def consult(self, transform: object, stage: str, request: Json, *_: object) -> Json:
        self.chars += len(readable(request["messages"]))
        answer = {"declined": False} if stage == "decline" else {"decision": "pass"}
        return {"choices": [{"message": {"content": readable(answer)}, "finish_reason": "stop"}]}

    def retry(self, author: object, ask: Ask, seconds: float) -> NoReturn:
        self.chars += len(readable(ask.chat))
        raise SomaError("counted", "No model is asked.")

    def escalate(self, stronger: object, ask: Ask, seconds: float) -> NoReturn:
        self.retry(stronger, ask, seconds)

    def elapsed(self) -> float:
        return 0.0


def run() -> bool:
    extractions = [(case.request, {"content": readable(case.expect["json"])}) for case in shipped("extraction")]
    traffic = {"sound extractions": extractions}
    for name in ("coding", "agents"):
        if (path := _DATA / name / "turns.jsonl.gz").exists():
            good = (turn for turn in read_turns(path, dict) if turn["label"] == "ok")
            traffic[f"good turns in `{name}`"] = [(turn["request"], turn["draft"]) for turn in good]
        else:
            print(f"The turns of `{name}` are left out: set TEST_DATA_DIR.")
    # Judging every draft is slow to count, so it is counted on every tenth.
    rows = [(name, len(turns), _share(turns, "auto"), _share(turns[::10], "repair")) for name, turns in traffic.items()]
    table.show("Input that soma adds, as a share of the clients' own", ("traffic", "turns", "auto %", "repair %"), rows)
    return True


def _share(turns: Iterable[Turn], mode: str) -> float:
    config = Config.from_env({"TARGET_URL": "http://127.0.0.1:9", "SOMA_MODE": mode})
    policy, counter, own = Policy(config, Prompts.load()), _Counter(), 0
    for request, message in turns:
        own += len(readable(request))
        draft = Generation(
            {"choices": [{"message": message, "finish_reason": "stop"}]}, config.targets[0], Ask(request)
        )
        Pipeline(policy, Options.of(config), counter, draft, Report()).run()
    return 100 * counter.chars / own
