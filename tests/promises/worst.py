"""The worst transform and the obliging target, against which the promises must hold by construction."""

import json

from tests.repair.scripted import Run
from tests.support.upstream import NO, PASS, REWRITE, answers, says

MODES = ("auto", "repair", "checks")


def against(request, draft, mode="auto", repair=None, retry=None, **settings):
    """A run with a transform that faults every draft, sees no decline, and approves whatever `repair` writes."""

    def repairing(asked):
        text = repair() if callable(repair) else repair
        is_joint = "reasoning" in json.dumps(asked.get("response_format"))
        return answers(reasoning=None, content=text) if is_joint else says(text)

    script = {"classify": REWRITE, "decline": NO, "integrity": PASS, "repair": repairing}
    return Run(request, draft, {"SOMA_MODE": mode, **settings}, **script, **({"retry": retry} if retry else {}))
