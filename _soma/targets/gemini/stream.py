"""Reads a Gemini reply, and decides whether it is whole.

The protocol has no end marker: a stream is whole when it ends after every candidate's `finishReason`, or with a
`blockReason`, which is a decline. A JSON body is read as one event, or as a list of them.
"""

from typing import Any

from _soma.completion import Json, member, without
from _soma.errors import StreamError
from _soma.targets.base import Assembler, Reading
from _soma.targets.gemini.candidate import CandidateBuilder
from _soma.targets.usage import chat_usage, count

_FIRST_WINS = {"responseId": "id", "modelVersion": "model"}
_PROMPT_COUNTS = ("promptTokenCount", "toolUsePromptTokenCount")
_OUTPUT_COUNTS = ("candidatesTokenCount", "thoughtsTokenCount")


class ContentAssembler(Assembler):
    def __init__(self, reading: Reading, candidates: int) -> None:
        super().__init__(reading)
        self._asked_candidates = candidates
        self._members: Json = {}
        self._usage: Json = {}
        self._candidates: dict[int, CandidateBuilder] = {}
        self._block_reason = ""
        self._has_finish = False

    def on_event(self, name: str, event: Json) -> None:
        if self.ended:
            raise self.fault("data came after [DONE]")
        deltas_before, steps_before = len(self.deltas), self.steps
        self._merge_members(event)
        if reason := member(event, "promptFeedback", "blockReason"):
            self._block_reason = self.typed(reason, str, "`blockReason`")
        for position, candidate in enumerate(self.typed(event.get("candidates"), list, "`candidates`")):
            index = self.typed(candidate, dict, "a candidate").get("index")
            self._candidate(index if type(index) is int else position).add(candidate or {})
            self._has_finish = self._has_finish or "finishReason" in (candidate or ())
        if self._has_finish or self._block_reason:
            self.track_finish(self._is_finished(), len(self.deltas) > deltas_before or self.steps > steps_before)

    def on_done(self) -> None:
        """Accepts the `[DONE]` that some gateways add, but only after a finish reason."""
        self._require_end()
        self.ended = True

    def on_error(self, event: Json) -> None:
        self._merge_members({"usageMetadata": event.get("usageMetadata")})

    def on_end(self) -> Json:
        self._require_end()
        return self._sealed()

    def on_body(self, body: Any) -> Json:
        if type(body) is list:
            for event in body:
                if member(event, "error") is not None:
                    raise StreamError(event)
                self.on_event("", self.typed(event, dict, "an item"))
            return self.on_end()
        self.on_event("", self.typed(body, dict, "the body"))
        if not (self._candidates or self._block_reason):
            raise self.fault("it has no candidates")
        return self._sealed()

    def cut_short(self) -> Json:
        for candidate in self._candidates.values():
            candidate.end(is_cut=True)
        return super().cut_short()

    def partial(self) -> Json:
        if self._block_reason:
            self._candidate(0)
        choices = [self._candidates[index].build() for index in sorted(self._candidates)]
        if self._block_reason:
            choices = [choice | self._blocked() for choice in choices]
        usage = {"usage": _usage(self._usage)} if self._usage else {}
        return {**self._members, **usage, "object": "chat.completion", "choices": choices}

    def _candidate(self, index: int) -> CandidateBuilder:
        if index not in self._candidates:
            self._candidates[index] = CandidateBuilder(self, index)
        return self._candidates[index]

    def _merge_members(self, event: Json) -> None:
        self._usage |= self.typed(event.get("usageMetadata"), dict, "`usageMetadata`")
        for name, value in without(event, "candidates", "usageMetadata", "usage").items():
            if name in _FIRST_WINS and value:
                self._members.setdefault(_FIRST_WINS[name], value)
            elif name not in _FIRST_WINS and value is not None:
                self._members[name] = value

    def _is_finished(self) -> bool:
        candidates = self._candidates.values()
        is_over = len(candidates) >= self._asked_candidates and all(one.is_over() for one in candidates)
        return is_over or bool(self._block_reason)

    def _require_end(self) -> None:
        finished = [bool(candidate.finish) for candidate in self._candidates.values()]
        if not self._block_reason and not (finished and all(finished) and len(finished) >= self._asked_candidates):
            raise self.fault("it ended without a finishReason")

    def _blocked(self) -> Json:
        return {"finish_reason": "content_filter", "native_finish_reason": self._block_reason}

    def _sealed(self) -> Json:
        for candidate in self._candidates.values():
            candidate.end(is_cut=bool(self._block_reason))
        completion = self.partial()
        for position, choice in enumerate(completion["choices"]):
            word = "content_filter" if self._block_reason else self._candidates[choice["index"]].finish or "STOP"
            self.sealed(position, choice, word)
        return completion


def _usage(usage: Json) -> Json:
    counts = chat_usage(
        prompt=sum(count(usage, name) for name in _PROMPT_COUNTS),
        completion=sum(count(usage, name) for name in _OUTPUT_COUNTS),
        cached=count(usage, "cachedContentTokenCount"),
        reasoning=count(usage, "thoughtsTokenCount"),
    )
    return without(usage, *_PROMPT_COUNTS, *_OUTPUT_COUNTS, "cachedContentTokenCount", "totalTokenCount") | counts
