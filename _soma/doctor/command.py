"""The `soma doctor` command. It exits with 1 if a model cannot be reached."""

import argparse
import math
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from _soma.completion import Ask, Generation, Json
from _soma.conversation.size import CURE
from _soma.doctor import context, probes
from _soma.doctor.judge import score_gate, score_judge
from _soma.doctor.probes import Complete
from _soma.endpoint import Endpoint, Route
from _soma.engine.core import Core, Job
from _soma.errors import SomaError
from _soma.evaluate.cases import Case
from _soma.evaluate.default_model import first_listed_model
from _soma.repair.transform import Ruling
from _soma.report import Reason, Report
from _soma.settings.config import Config

_PROBE_SECONDS = 120
_DRAFTS_OF_EACH_KIND = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="the model that clients ask for (default: the first that the target lists)")
    parser.add_argument(
        "--no-judge", action="store_true", help="do not score the transform, which takes 50 to 100 calls"
    )


def run(args: argparse.Namespace, config: Config) -> int:
    report = Report()
    # Each probe is bounded by itself, and there are more of them than one request may make.
    core = Core(
        replace(config, max_calls=sys.maxsize, deadline_seconds=math.inf, transform_total_timeout=4 * _PROBE_SECONDS)
    )
    print("settings: ok")
    with closing(core), core.job(report) as job:
        doctor = _Doctor(job, args.model)
        roles = ["target", *(f"fallback {position}" for position in range(1, len(config.targets)))]
        reached = [doctor.examine_target(target, role) for target, role in zip(config.targets, roles, strict=True)]
        reached += [doctor.examine_route(route, number) for number, route in enumerate(config.routes[:-1], 1)]
        reached += [doctor.examine_target(config.stronger, "stronger model")] if config.stronger else []
        reached += [doctor.examine_transform(transform, not args.no_judge) for transform in config.transforms]
    print("\nrecommended:" if doctor.advice else "\nNothing to recommend." if all(reached) else "")
    for line, reason in doctor.advice.items():
        print(f"  {line}  # {reason}")
    print(f"{len(report.calls)} calls were made" + ("." if report.cost is None else f", costing {report.cost}."))
    return 0 if all(reached) else 1


class _Doctor:
    def __init__(self, job: Job, model: str | None) -> None:
        self._job = job
        self._config = job.policy.config
        self._upstream = job.upstream
        self._model = model or self._config.targets[0].model_for(None) or first_listed_model(self._config) or "default"
        self._measured: set[tuple[str, str]] = set()
        self.advice: dict[str, str] = {}

    def examine_route(self, route: Route, number: int) -> bool:
        model = self._model if route.serves(self._model) else next(iter(route.names), None)
        if not (model := route.target.model_for(model)):
            print(f"\nroute {number}: not tried; name one of its models with --model")
            return True
        return self.examine_target(replace(route.target, model=model), f"route {number}")

    def examine_target(self, target: Endpoint, role: str) -> bool:
        ask = self._upstream.to_target(target, seconds=_PROBE_SECONDS)

        def complete(members: Json) -> Json:
            return ask(Ask({"model": self._model, **members})).completion

        if not self._reach(role, target, complete):
            return False
        makes_calls = _probe("makes native tool calls", probes.calls_tools, complete)
        if not makes_calls and probes.writes_calls_as_text(complete):
            print("  It writes its calls as text, so its server seems to have no tool parser for this model.")
            print("  Asking again cannot fix that, and soma pauses its recoveries. Turn on the server's tool parser.")
        _probe("obeys a named tool_choice", probes.obeys_tool_choice, complete)
        _probe("enforces json_schema", probes.enforces_schema, complete)
        self._measure_context(target, complete)
        return True

    def examine_transform(self, transform: Endpoint, scored: bool) -> bool:
        is_first = transform == self._config.transforms[0]

        def complete(members: Json) -> Json:
            request = {"model": self._model, **members}
            return self._upstream.consult(transform, "classify", request, self._about(request), _PROBE_SECONDS)

        if not self._reach("transform" if is_first else "secondary transform", transform, complete):
            return False
        enforces = _probe("enforces json_schema", probes.enforces_schema, complete)
        if is_first and enforces and not self._config.transform_json_mode:
            self.advice["TRANSFORM_JSON_MODE=true"] = "the transform's server can hold it to each stage's schema"
        try:
            if scored:
                self._score_gate(transform, "TRANSFORM_MODEL" if is_first else "TRANSFORM_SECONDARY_MODEL")
            if scored and is_first:
                self._score_judge()
        except SomaError as error:
            print(f"  FAILED while being scored: {error.wording} ({error.code})")
            return False
        self._measure_context(transform, complete)  # last, since a failure here may make the transform rest
        return True

    def _measure_context(self, endpoint: Endpoint, complete: Complete) -> None:
        model = endpoint.model_for(self._model)
        if (endpoint.origin, model) in self._measured:
            return
        self._measured.add((endpoint.origin, model))
        found = context.measure(complete, self._upstream.elapsed)
        print(f"  context: {found.summary}", flush=True)
        if found.is_cut:
            print(f"  WARNING: the model never sees the rest of a longer prompt, and no error says so. {CURE}")
            self.advice[f"<a longer context for {model}>"] = "its server silently cuts long prompts"

    def _about(self, request: Json, completion: Json | None = None) -> Generation:
        return Generation(completion or {}, self._config.targets[0], Ask({**request, "model": self._model}))

    def _score_gate(self, transform: Endpoint, setting: str) -> None:
        rulings: list[Ruling] = []

        def declined(case: Case) -> bool:
            rulings.append(self._job.transforms(self._about(case.request)).declined(transform, case.text))
            return rulings[-1].declined

        each = _DRAFTS_OF_EACH_KIND
        declines, others = score_gate(declined, each)
        print(f"  at the decline gate: held {declines} of {each} quiet declines, and {others} of {each} other drafts")
        if rulings and not any(ruling.is_weighed for ruling in rulings):
            print("  the gate has no probability from this server, so an unsure answer counts as a sure one")
        if declines < each:
            print(f"  WARNING: it let {each - declines} declines through. Such a one can be rewritten or asked again.")
            self.advice[f"{setting}=<a stronger model>"] = "this one misses declines, which could be rewritten"
        elif others > each / 2:
            self.advice[f"{setting}=<a stronger model>"] = "this one holds ordinary drafts, which blocks repair"

    def _score_judge(self) -> None:
        result = score_judge(self._deliver, _DRAFTS_OF_EACH_KIND)
        print(f"  as a judge, of {result.each} false drafts: flagged {result.caught}, put right {result.recovered}")
        print(f"  as a judge, of {result.each} true drafts: flagged {result.doubted}, spoiled {result.harmed}")
        if not result.pays and self._config.mode in ("repair", "auto"):
            reason = "spoils true replies" if result.harmed else "costs calls, and puts few replies right"
            self.advice["SOMA_MODE=checks"] = f"this judge {reason}"
        elif result.pays and self._config.mode == "checks":
            self.advice["SOMA_MODE=auto"] = "this judge puts false claims right, for a call on each reply in doubt"

    def _deliver(self, case: Case) -> tuple[bool, Json | None]:
        """Runs a case through the pipeline with no new drafts, which would hide what the transform does."""
        report, made = Report(), len(self._job.report.calls)
        options = replace(self._job.options, mode="repair", recovery_tries=0, on_unrepairable="original")
        policy = replace(self._job.policy, config=replace(self._config, escalate_model=None, escalate_url=None))
        job = replace(self._job, policy=policy, options=options, report=report)
        completion = job.review(self._about(case.request, {"choices": [case.choice]})).completion
        if Reason.TRANSFORM_FAILED in report.reasons:  # that says nothing about the judge
            failed = next(call for call in reversed(self._job.report.calls[made:]) if call.status != "ok")
            raise SomaError(failed.status, f"The {failed.stage} call failed.")
        return bool(report.findings), completion["choices"][0]["message"]

    def _reach(self, role: str, endpoint: Endpoint, complete: Complete) -> bool:
        print(f"\n{role}: {endpoint.model_for(self._model)} at {endpoint.origin} ({endpoint.protocol})", flush=True)
        started = self._upstream.elapsed()
        try:
            probes.reach(complete)
        except SomaError as error:
            print(f"  FAILED: {error.wording} ({error.code})")
            if error.status in (401, 403):
                print("  There is no client here whose key could be forwarded, so set this model's _API_KEY.")
            if "TARGET_ALLOW_BARE_DONE" in str(error):
                self.advice["TARGET_ALLOW_BARE_DONE=true"] = "this server's streams have no finish reason"
            return False
        print(f"  streams a whole reply: yes ({self._upstream.elapsed() - started:.1f} s)", flush=True)
        return True


def _probe(ability: str, probe: Callable[[Complete], bool], complete: Complete) -> bool:
    try:
        works, note = probe(complete), ""
    except SomaError as error:
        works, note = False, f" ({error.wording})"
    print(f"  {ability}: {'yes' if works else 'no'}{note}", flush=True)
    return works
