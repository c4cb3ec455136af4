"""How one request's calls are put together. A draft goes through, from the outside in:

    fallbacks -> the move to /responses -> rewordings -> resends -> signatures -> one call

A retry or an escalation has no fallbacks or resends. A transform's question has the move and simpler dialects round
one call.
"""

from collections.abc import Callable
from functools import partial

from _soma.completion import Ask, Generation, Json, Send
from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.report import Report
from _soma.targets.anthropic.caching import with_marked_instructions
from _soma.transport.watch import Watch
from _soma.upstream.blame import is_about_every_question
from _soma.upstream.caller import Caller
from _soma.upstream.calls import Calls
from _soma.upstream.chain import falling_back, may_fall_back, resending
from _soma.upstream.shared import Shared
from _soma.upstream.terms import terms_for

_FOR_A_NEXT_TURN = frozenset({"cache_control", "encrypted_content"})
"""What a translation adds for the sake of a conversation, which a transform's question is not."""


class Upstream:
    def __init__(self, shared: Shared, caller: Caller, watch: Watch, report: Report) -> None:
        self.calls = Calls(shared, caller, watch, report)
        self.owner = caller.owner
        self._shared = shared
        self._config = shared.config
        self._watch = watch

    def elapsed(self) -> float:
        return self._watch.elapsed()

    def draft(self, ask: Ask, recovers: bool) -> Generation:
        """Gets the first whole reply along the fallback chain.

        If none is whole, the last one tried may be returned with an undeliverable call.
        """

        def has_gone_live() -> bool:
            return self.calls.watcher.released.has_gone

        def send_to(target: Endpoint) -> Send:
            times = self._config.target_retries
            return resending(self.to_target(target), times, self._watch.sleep, recovers, has_gone_live)

        targets, adapted = self._config.route_for(ask.chat.get("model")).targets, partial(self._adapting, send_to)
        return falling_back(targets, adapted, self._shared.cooldowns, self.owner, has_gone_live)(ask)

    def once(self, ask: Ask) -> Generation:
        """The first target's reply, with no resend and no fallback."""
        return self._adapting(self.to_target, self._config.route_for(ask.chat.get("model")).target)(ask)

    def retry(self, author: Endpoint, ask: Ask, seconds: float) -> Generation:
        return self._adapting(lambda target: self.to_target(target, "retry", seconds), author)(ask)

    def escalate(self, stronger: Endpoint, ask: Ask, seconds: float) -> Generation:
        return self._adapting(lambda target: self.to_target(target, "escalate", seconds), stronger)(ask)

    def to_target(self, target: Endpoint, stage: str = "target", seconds: float = float("inf")) -> Send:
        call = partial(self.calls.send, target, stage, seconds=min(seconds, self._config.target_total_timeout))
        return self._shared.signatures.sending(call, self.owner, target)

    def consult(
        self, transform: Endpoint, stage: str, request: Json, about: Generation, seconds: float, own_format: bool = True
    ) -> Json:
        """Asks a transform one question. A resting one is not asked: unlike a target, it can be done without."""
        rests, key = self._shared.cooldowns, ("transform", self.owner, str(request.get("model"))[:200])
        if rests.is_resting(transform, key):
            raise SomaError("transform_resting", "The transform is resting after a failure.")
        until = self.elapsed() + seconds

        def send_to(endpoint: Endpoint) -> Send:
            def call(ask: Ask) -> Generation:
                return self.calls.send(endpoint, stage, ask, max(until - self.elapsed(), 0.001))

            return self._shared.dialects.simplifying(call, self.owner, endpoint, own_format)

        if transform.protocol == "anthropic":
            request = with_marked_instructions(request)
        ask = Ask(request | terms_for(transform, about), about.ask.headers, avoided=_FOR_A_NEXT_TURN)
        try:
            answer = self._shared.moves.following(send_to, self.owner, transform)(ask)
        except SomaError as error:
            if error.code == "target_timeout" and self.elapsed() >= until:  # this request's hurry is not its fault
                raise SomaError("deadline", "No time is left for the transform.") from None
            if may_fall_back(error):
                rests.failed(transform, key, error)
            elif is_about_every_question(error, ask.chat):
                rests.rest(transform, key)
            raise
        rests.succeeded(transform, key)
        return answer.completion

    def _adapting(self, send_to: Callable[[Endpoint], Send], target: Endpoint) -> Send:
        """Asks in the protocol and the wording that the target's server accepts."""

        def reworded(endpoint: Endpoint) -> Send:
            return self._shared.rewordings.sending(send_to(endpoint), self.owner, endpoint)

        return self._shared.moves.following(reworded, self.owner, target)
