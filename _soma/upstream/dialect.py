"""Finds the richest question that a transform's server accepts, and remembers for a while what it does not.

Features are dropped one rejection at a time. Once an answer comes, a feature is known to be rejected if dropping it is
what brought the answer, or if an error named it and then stopped. After an hour that is only a suspicion. Each question
tries one suspect again, so checking what is known costs at most one rejected call.
"""

import time
from dataclasses import dataclass, replace

from _soma.completion import Ask, Generation, Send
from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.lru import Lru
from _soma.targets import TARGETS
from _soma.upstream.blame import Blame, blame, requires_parameters, room_left
from _soma.upstream.features import LOGPROBS, STANDS_IN_FOR, features_of, simplified, with_plain_types

LESSON_SECONDS = 3600
_LEAST_ROOM = 16

Lessons = dict[str, float]
"""The rejected features, each with the moment from which it is only a suspect."""


@dataclass(frozen=True)
class _Rejection:
    wording: str
    blame: Blame


class Dialects:
    def __init__(self) -> None:
        self._lessons: Lru[Lessons] = Lru(1024)

    def simplifying(self, send: Send, owner: str, transform: Endpoint, own_format: bool) -> Send:
        """Wraps the calls to one transform. Without `own_format`, the request holds a client's schema."""
        protocol, mode = TARGETS[transform.protocol], transform.reasoning_mode
        inexpressible = frozenset() if protocol.has_logprobs else frozenset({LOGPROBS})
        switches = {} if mode == "default" else protocol.reasoning_switches(mode == "on")
        # What becomes of a client's schema says nothing about the next one.
        never_learnt = frozenset() if own_format else frozenset({"json_schema"})

        def asked(ask: Ask) -> Generation:
            request = with_plain_types(ask.chat) if own_format else ask.chat
            key = owner, transform, transform.name_for(request.get("model")), requires_parameters(request)
            lessons = self._lessons.get(key) or {}
            known = inexpressible.union(lessons)
            suspects = (
                name for name, until in lessons.items() if until <= time.monotonic() and name not in never_learnt
            )
            suspect = next((name for name in suspects if name in features_of(request, switches, known - {name})), None)
            dropped, rejections = known - {suspect}, list[_Rejection]()
            while True:
                sent = simplified(request, switches, dropped)
                try:
                    generation = send(replace(ask, chat=sent))
                    break
                except SomaError as error:
                    limit = request.get("max_tokens", 0)
                    if (room := room_left(error, limit)) is not None and room < limit:
                        if room < _LEAST_ROOM:
                            raise
                        request = {**request, "max_tokens": room}
                        continue
                    blamed = blame(error, sent, features_of(request, switches, dropped), suspect)
                    if not blamed.features:
                        raise
                    dropped |= blamed.features
                    rejections.append(_Rejection(error.wording, blamed))
            if rejections or suspect:
                # Read again, since other questions may have been answered meanwhile.
                latest = {name: until for name, until in (self._lessons.get(key) or {}).items() if name != suspect}
                learnt = _learnt(rejections, suspect, dropped)
                self._lessons.put(key, latest | {name: learnt[name] for name in learnt.keys() - never_learnt})
            return generation

        return asked


def _learnt(rejections: list[_Rejection], suspect: str | None, dropped: frozenset[str]) -> Lessons:
    """The lessons of these rejections, given that an answer followed the last of them."""
    now = time.monotonic()
    lessons = {suspect: now + LESSON_SECONDS} if suspect in dropped else {}
    for rejection, following in zip(rejections, [*rejections[1:], None], strict=False):
        blamed = rejection.blame
        if not blamed.is_lasting or (following and (blamed.is_guess or following.wording == rejection.wording)):
            continue
        # One error that names nothing may have been the moment's, so it must come again to count.
        is_sure = not blamed.is_guess or len(rejections) > 1 or suspect in blamed.features
        names = {*blamed.features, *(STANDS_IN_FOR[name] for name in blamed.features & STANDS_IN_FOR.keys())}
        lessons |= dict.fromkeys(names, now + LESSON_SECONDS if is_sure else now)
    return lessons
