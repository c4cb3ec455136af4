"""The pipeline, handed scripted models and so run without a socket."""

from copy import deepcopy

import soma
from _soma.completion import Ask, Generation
from _soma.errors import SomaError
from _soma.repair.pauses import Pauses
from _soma.repair.pipeline import Pipeline
from _soma.repair.policy import Policy
from _soma.repair.prompts import Prompts
from _soma.report import Report
from _soma.settings.options import Options
from tests.checks.turns import as_completion
from tests.support.upstream import NO, PASS

PROMPTS = Prompts.load()


class Run:
    """One draft through the pipeline. A stage's script is a reply, a function, or a tuple whose last repeats."""

    owner = "ann"

    def __init__(self, request, draft, settings=None, checks=(), pauses=None, **script):
        config = soma.Config.from_env({"TARGET_URL": "http://127.0.0.1:9", "SOMA_MODE": "checks", **(settings or {})})
        script = {"decline": NO, "classify": PASS, "integrity": PASS, **script}
        self._script = {stage: list(given) if isinstance(given, tuple) else [given] for stage, given in script.items()}
        self.stages, self.sent, self.report = [], {}, Report()
        self.error = self.completion = None
        policy = Policy(config, PROMPTS, checks, pauses or Pauses())
        generation = Generation(as_completion(draft), config.targets[0], Ask(request))
        try:
            self.completion = Pipeline(policy, Options.of(config), self, generation, self.report).run().completion
        except SomaError as error:
            self.error = error

    @property
    def message(self):
        return self.completion["choices"][0]["message"]

    @property
    def verdict(self):
        return self.report.outcome, *self.report.findings

    def elapsed(self):
        return 0.0

    def retry(self, author, ask, seconds):
        return Generation(self._reply("retry", ask.chat), author, ask)

    def escalate(self, stronger, ask, seconds):
        return Generation(self._reply("escalate", ask.chat), stronger, ask)

    def consult(self, transform, stage, request, about, seconds, own_format=True):
        return self._reply(stage, request)

    def _reply(self, stage, request):
        self.stages.append(stage)
        self.sent[stage] = request
        queue = self._script.get(stage) or [SomaError("http_500", "Nothing is scripted.")]
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, SomaError):
            raise reply
        return deepcopy(as_completion(reply))
