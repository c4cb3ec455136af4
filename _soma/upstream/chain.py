"""Resends and fallbacks: which failures earn one, and the wrappers that make them."""

import random
from collections.abc import Callable, Sequence

from _soma.completion import Ask, Generation, Send, calls_of, member
from _soma.declines.reply import shows_decline
from _soma.endpoint import Endpoint
from _soma.errors import SomaError, UpstreamError
from _soma.hosted import server_acted_in
from _soma.upstream.cooldowns import Cooldowns
from _soma.wire.strict_json import is_json

_RESENT = ("invalid_target_stream", "invalid_target_response", "target_unreachable")

Outcome = Generation | SomaError
HasGoneLive = Callable[[], bool]
"""Whether the client has seen some of a reply, so that no other can take its place."""


def resending(
    send: Send, times: int, sleep: Callable[[float], None], recovers: bool, has_gone_live: HasGoneLive
) -> Send:
    """Wraps `send` to repeat a request after a failure that may pass. The last outcome stands.

    If the pipeline `recovers`, a model's own mistake is left to it, since it can say what was wrong.
    """

    def resent(ask: Ask) -> Generation:
        outcome, fault = _attempt(send, ask)
        for resend in range(1, times + 1):
            if fault is None or fault.declined or fault.server_acted or fault.code not in _RESENT:
                break
            if has_gone_live() or (recovers and _is_models_mistake(outcome)):
                break
            sleep(back_off(resend))
            again, fault = _attempt(send, ask)
            outcome = outcome if fault and fault.code == "call_limit" else again
        return _unwrapped(outcome)

    return resent


def falling_back(
    targets: Sequence[Endpoint],
    send_to: Callable[[Endpoint], Send],
    rests: Cooldowns,
    owner: str,
    has_gone_live: HasGoneLive,
) -> Send:
    """Tries the targets in turn until one gives a whole reply. A resting one is tried last."""

    def chained(ask: Ask) -> Generation:
        key = owner, str(ask.chat.get("model"))[:200]
        outcomes: list[Outcome] = []
        for target in sorted(targets, key=lambda target: rests.is_resting(target, key)):
            outcome, fault = _attempt(send_to(target), ask)
            if fault and fault.code in ("invalid_request", "not_found") and target is not targets[0]:
                continue  # a fallback whose protocol cannot express the request is no fallback for it
            if fault and fault.code == "call_limit" and outcomes:
                break
            outcomes.append(outcome)
            if fault is None:
                rests.succeeded(target, key)
            if fault is None or not may_fall_back(fault):
                break
            rests.failed(target, key, fault)
            if has_gone_live():
                break
        return _unwrapped(outcomes[-1])

    return chained


def may_fall_back(error: SomaError) -> bool:
    if error.declined or error.server_acted:
        return False
    if error.meaning or isinstance(error, UpstreamError):
        return error.status in (408, 429) or error.status >= 500
    return error.code in (*_RESENT, "target_stream_error", "target_timeout")


def back_off(resend: int) -> float:
    """Seconds before the nth resend, jittered so that requests that failed together do not return together."""
    return random.uniform(0.5, 1) * min(0.1 * 2.0**resend, 5)


def _attempt(send: Send, ask: Ask) -> tuple[Outcome, SomaError | None]:
    """Sends once, and returns the outcome and its fault. An undeliverable reply is kept, for recovery."""
    try:
        generation = send(ask)
    except SomaError as error:
        return error, error
    if fault := generation.fault():
        fault.server_acted = server_acted_in(generation.completion)
    return generation, fault.as_decline() if fault and shows_decline(ask.chat, generation.completion) else fault


def _is_models_mistake(outcome: Outcome) -> bool:
    """Whether arguments are bad JSON although written to their end, so that nothing was lost on the way."""
    if isinstance(outcome, SomaError):
        return False
    calls = [call for choice in outcome.completion["choices"] for call in calls_of(choice["message"])]
    texts = [member(call, "function", "arguments") or "{}" for call in calls]
    broken = [text for text in texts if not is_json(text)]
    return bool(broken) and all(text.rstrip().endswith("}") for text in broken)


def _unwrapped(outcome: Outcome) -> Generation:
    if isinstance(outcome, SomaError):
        raise outcome
    return outcome
