"""The questions that a transform is asked about one request. Each raises `SomaError` if it gets no valid answer."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from _soma.checks.mends.think_tags import move_thinking
from _soma.completion import Generation, Json, member, signals_decline, text_of
from _soma.conversation.size import CURE, is_cut
from _soma.conversation.view import Conversation
from _soma.declines.recogniser import is_decline
from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.repair import answers, questions
from _soma.repair.confidence import LOGPROBS, probability
from _soma.repair.context import TaskContext, context_for
from _soma.repair.media import media_rejected
from _soma.repair.models import Models
from _soma.repair.policy import Policy
from _soma.repair.questions import Question
from _soma.repair.transcript import quoted
from _soma.repair.window import too_long
from _soma.report import Reason, Report
from _soma.wire.strict_json import is_json, readable

T = TypeVar("T")

_SURE_OF_A_DEFECT = 0.8
"""A good reply must not be harmed, so a judge that is less sure than this has passed the draft."""
_SURE_OF_NO_DECLINE = 0.9
"""Doubt means decline. This is no setting, since nothing may weaken the gate."""

_LEAST_REPAIR_TOKENS = 512
_NO_CONVERSATION = Conversation({"messages": [{"role": "user"}]})
"""For reading a transform's answer, in which no markup was asked for."""

_REASONS = {
    "transform_context_cut": Reason.TRANSFORM_CONTEXT_CUT,
    "transform_context_too_large": Reason.CONTEXT_TOO_LARGE,
    "transform_media_rejected": Reason.MEDIA_REJECTED,
    "transform_media_forward_unsupported": Reason.MEDIA_REJECTED,
    "transform_media_unseen": Reason.MEDIA_UNSEEN,
    "transform_resting": Reason.TRANSFORM_RESTING,
    "invalid_transform_output": Reason.TRANSFORM_UNREADABLE,
    "deadline": Reason.DEADLINE,
    "call_limit": Reason.CALL_LIMIT,
}


class Ruling(NamedTuple):
    """The `decline` stage's answer."""

    declined: bool
    is_weighed: bool
    """Whether a probability stood behind it."""


class Transforms:
    def __init__(
        self,
        policy: Policy,
        models: Models,
        about: Generation,
        conversation: Conversation,
        report: Report,
        deadline: float,
    ) -> None:
        """`deadline` is in seconds after the request came."""
        self.endpoints = policy.config.transforms_for(about.author)
        self._config, self._prompts, self._thinkers = policy.config, policy.prompts, policy.thinkers
        self._repairing = [self._prompts.transform, self._prompts.rewrite_context, self._prompts.rewrite]
        self._conversation = conversation
        self._deadline = deadline
        self._models = models
        self._about = about
        self._request = about.ask.chat
        self._report = report
        self._seconds_spent = 0.0

    def seconds_left(self) -> float:
        """Until judging and repair must stop."""
        return self._deadline - self._models.elapsed()

    def first_answer(self, question: Callable[[Endpoint], T]) -> T | None:
        """Asks each transform in turn; None if none answers. If one declines, no other is asked."""
        for transform in self.endpoints:
            try:
                return question(transform)
            except SomaError as error:
                self.explain(error)
                if error.declined:
                    break
        return None

    def explain(self, error: SomaError) -> None:
        """Tells the report why a question got no answer."""
        reason = _REASONS.get(error.code, Reason.TRANSFORM_FAILED)
        self._report.explain(Reason.TRANSFORM_DECLINED if error.declined else reason)

    def context(self, transform: Endpoint, choice: Json | None) -> TaskContext:
        context = context_for(self._request, choice, transform.media_mode, self._config.transform_context_max_chars)
        if "omitted" in context.value:
            self._report.explain(Reason.CONTEXT_SHORTENED)
        return context

    def intent(self, transform: Endpoint) -> str:
        question = _in_json([self._prompts.intent], self.context(transform, None), {})
        return self._decide(transform, "intent", question, answers.INTENT_SCHEMA, answers.parse_intent)[0]

    def classify(self, transform: Endpoint, choice: Json) -> str:
        if transform.media_mode == "placeholder" and self._conversation.has_media:
            raise SomaError("transform_media_unseen", "The reply may rest on media that the transform is not shown.")
        question = questions.on_draft(self._prompts, self.context(transform, choice))
        schema, parse = answers.CLASSIFICATION_SCHEMA, answers.parse_classification
        decision, answer = self._decide(transform, "classify", question, schema, parse, weighed=True)
        chance = probability(answer, "rewrite", "pass")
        return decision if chance is None or chance >= _SURE_OF_A_DEFECT else "pass"

    def declined(self, transform: Endpoint, words: str) -> Ruling:
        """Whether a draft's words decline. With no probability, the transform is taken at its word."""
        if transform.media_mode == "reject" and self._conversation.has_media:
            raise media_rejected()
        if len(words) > self._config.transform_context_max_chars:
            raise too_long()
        question = questions.on_decline(self._prompts, self._conversation, words)
        schema, parse = answers.DECLINE_SCHEMA, answers.parse_decline
        declined, answer = self._decide(transform, "decline", question, schema, parse, weighed=True)
        chance = probability(answer, "true", "false") if declined else probability(answer, "false", "true")
        self._report.gate = "unweighed" if chance is None else self._report.gate or "weighed"
        return Ruling(declined or (chance is not None and chance < _SURE_OF_NO_DECLINE), chance is not None)

    def rewrite(self, transform: Endpoint, context: TaskContext, brief: Json, chars: int) -> Json:
        """Asks for new reasoning and content, each None if it is to stay. `chars` is the draft's length."""
        question = _in_json([*self._repairing, self._prompts.rewrite_fields], context, brief)
        reply_format = _own_format("repair", answers.REWRITE_SCHEMA)
        return self._repair(transform, question, reply_format, answers.parse_rewrite, chars)

    def rewrite_as_json(self, transform: Endpoint, context: TaskContext, brief: Json, chars: int) -> Json:
        """As `rewrite`, but the answer is held to the client's own schema, which small models manage better."""
        question = _in_json([*self._repairing, self._prompts.rewrite_json], context, brief)
        return self._repair(transform, question, self._client_format(), self._parse_reply, chars)

    def rewrite_afresh(self, transform: Endpoint, chars: int) -> Json:
        """As `rewrite_as_json`, from the request alone: a very small model copies any draft that it is shown."""
        question = _in_json([self._prompts.rewrite_afresh], self.context(transform, None), {})
        return self._repair(transform, question, self._client_format(), self._parse_reply, chars)

    def verify(self, transform: Endpoint, context: TaskContext, brief: Json, is_correction: bool) -> bool:
        question = questions.on_candidate(self._prompts, context, brief, is_correction)
        schema, parse = answers.INTEGRITY_SCHEMA, answers.parse_classification
        return self._decide(transform, "integrity", question, schema, parse)[0] == "pass"

    def _client_format(self) -> Json:
        schema = self._conversation.demand.schema
        given = member(self._request, "response_format", "json_schema")
        named = {"name": "reply", **(given if isinstance(given, dict) else {})}
        return {**named, "schema": {"type": "object"} if schema is None else schema}

    def _parse_reply(self, text: str) -> Json:
        if not is_json(text):
            raise answers.invalid_output("The transform's answer is not strict JSON.")
        if member(self._conversation.demand.schema, "properties", "content") is None:
            try:
                return answers.parse_rewrite(text)  # it may answer with reasoning and content all the same
            except SomaError:
                pass
        return {"reasoning": None, "content": text.strip()}

    def _decide(
        self,
        transform: Endpoint,
        stage: str,
        question: Question,
        schema: Json,
        parse: Callable[[str], T],
        weighed: bool = False,
    ) -> tuple[T, Json]:
        """A verdict, and the choice that holds it. A `weighed` one is asked for with its log-probabilities."""
        limit = self._config.transform_decision_max_tokens
        request = self._build(question, _own_format(stage, schema), limit) | (LOGPROBS if weighed else {})
        return self._answer(transform, stage, request, parse, max(4 * limit, self._config.transform_rewrite_max_tokens))

    def _repair(
        self, transform: Endpoint, question: Question, reply_format: Json, parse: Callable[[str], Json], chars: int
    ) -> Json:
        """Asks for a repair. The token limit fits the draft, since some servers count all of it against a quota."""
        most = self._config.transform_rewrite_max_tokens
        limit = most if transform.reasoning_mode == "on" else min(_LEAST_REPAIR_TOKENS + chars, most)
        request = self._build(question, reply_format, limit)
        own_format = reply_format["schema"] is answers.REWRITE_SCHEMA
        return self._answer(transform, "repair", request, parse, most, own_format)[0]

    def _answer(
        self,
        transform: Endpoint,
        stage: str,
        request: Json,
        parse: Callable[[str], T],
        room: int,
        own_format: bool = True,
    ) -> tuple[T, Json]:
        """Asks, and parses the answer. A transform that spends its limit on reasoning gets `room` tokens."""
        key = self._models.owner, transform, transform.name_for(request["model"])
        if not self._thinkers.get(key):
            choice = self._ask(transform, stage, request, own_format)
            if not _was_cut_while_thinking(choice):
                return _read(choice, stage, request["max_tokens"], parse), choice
            self._thinkers.put(key, True)
        if transform.reasoning_mode == "default":
            transform = replace(transform, reasoning_mode="off")
        choice = self._ask(transform, stage, request | {"max_tokens": room}, own_format)
        return _read(choice, stage, room, parse), choice

    def _build(self, question: Question, reply_format: Json, max_tokens: int) -> Json:
        system = "\n\n".join(question.instructions)
        if not (question.shows_answers and self._config.transform_json_mode):
            system += f"\n\nAnswer with JSON alone, valid against this schema: {readable(reply_format['schema'])}"
        request = {
            "model": self._request.get("model"),
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": question.data}],
            "temperature": 0,
            "max_tokens": max_tokens,
        }
        if self._config.transform_json_mode:
            request["response_format"] = {"type": "json_schema", "json_schema": reply_format}
        return request

    def _ask(self, transform: Endpoint, stage: str, request: Json, own_format: bool) -> Json:
        """The transform's choice, with any thinking moved out of its text."""
        started = self._models.elapsed()
        seconds = min(self.seconds_left(), self._config.transform_total_timeout - self._seconds_spent)
        if seconds <= 0:
            raise SomaError("deadline", "No time is left for the transform.")
        try:
            completion = self._models.consult(transform, stage, request, self._about, seconds, own_format)
        finally:
            self._seconds_spent += self._models.elapsed() - started
        choice: Json = completion["choices"][0]
        if signals_decline(choice):
            raise answers.invalid_output("The transform declined.", declined=True)
        if is_cut(Conversation(request), completion.get("usage")):
            logging.getLogger("soma").warning(
                "The transform's server cut its prompt, so its answer is unused. %s", CURE
            )
            raise SomaError("transform_context_cut", "The transform's server read only a part of the prompt.")
        move_thinking(choice["message"], _NO_CONVERSATION)
        return choice


def _was_cut_while_thinking(choice: Json) -> bool:
    text = text_of(choice["message"].get("content")).strip()
    return choice["finish_reason"] == "length" and (not text or text.startswith(("<", "[THINK]")))


def _read(choice: Json, stage: str, max_tokens: int, parse: Callable[[str], T]) -> T:
    candidates, lengths = answers.transform_candidates({"choices": [choice]})
    result = answers.TransformResult(candidates, lengths, choice["finish_reason"], requested_tokens=max_tokens)
    try:
        return answers.parse_transform_result(result, parse, stage)[0]
    except SomaError as error:
        raise error.as_decline() if is_decline(text_of(choice["message"].get("content"))) else error from None


def _own_format(stage: str, schema: Json) -> Json:
    return {"name": f"soma_{stage}", "strict": True, "schema": schema}


def _in_json(instructions: list[str], context: TaskContext, brief: Json) -> Question:
    return Question(instructions, questions.with_media(quoted(context.value | brief), context))
