"""What the judge, the decline gate and the integrity stage are shown.

Each has its fixed instructions, then the data, then one narrow question: a small model answers what it read last.
"""

from dataclasses import dataclass

from _soma.completion import Json, text_of
from _soma.conversation.view import Conversation
from _soma.repair.context import TaskContext
from _soma.repair.prompts import Prompts
from _soma.repair.transcript import log_of, quoted, reply_of, shown

_ASKED_TAIL = 2000
"""How much of the user's latest message the decline stage sees."""


@dataclass(frozen=True)
class Question:
    instructions: list[str]
    data: str | list[Json]
    shows_answers: bool = False
    """The instructions end with the answers themselves, and a schema after them would only make a model less sure."""


def on_draft(prompts: Prompts, context: TaskContext) -> Question:
    value = context.value
    reply = reply_of(value["failed_draft"]["message"], value["immutable_tool_calls"])
    instructions = [prompts.transform, prompts.classification_rules, prompts.classification]
    return Question(instructions, with_media(_joined(log_of(value), reply, prompts.classification_question), context))


def on_candidate(prompts: Prompts, context: TaskContext, brief: Json, is_correction: bool) -> Question:
    """The integrity question. A correction is shown without its false draft, which would sway a small model."""
    value, candidate = context.value, brief["candidate"]
    message = {"content": candidate.get("content"), "reasoning": candidate.get("reasoning")}
    notes = (
        [] if is_correction else [f"Earlier draft: {shown(text_of(value['failed_draft']['message'].get('content')))}"]
    )
    if brief["allow_clarification"]:
        notes.append("(The reply may be a question to the user.)")
    reply = reply_of(message, value["immutable_tool_calls"])
    instructions = [prompts.transform, prompts.classification_rules, prompts.integrity, prompts.classification]
    text = _joined("\n".join([log_of(value), *notes]), reply, prompts.integrity_question)
    return Question(instructions, with_media(text, context))


def on_decline(prompts: Prompts, conversation: Conversation, reply: str) -> Question:
    asked = conversation.question[-_ASKED_TAIL:]
    data = _joined(f"Request: {quoted(asked)}\nReply: {quoted(reply)}", prompts.decline_question)
    return Question([prompts.decline], data, shows_answers=True)


def with_media(text: str, context: TaskContext) -> str | list[Json]:
    """A user message's content: the text, then any forwarded media, each after its reference."""
    media = context.shown_media()
    if not media:
        return text
    labelled = (part for reference, media_part in media for part in ({"type": "text", "text": reference}, media_part))
    return [{"type": "text", "text": text}, *labelled]


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
