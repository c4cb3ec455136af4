"""How a draft that has looped is shown to a model, and how it is delivered if no better one comes."""

from dataclasses import replace

from _soma.checks.base import Finding
from _soma.checks.findings import degenerate_text
from _soma.checks.subject import Subject
from _soma.completion import Json, Notes, call_fault, reasoning_fields_with, text_of, with_message
from _soma.errors import SomaError
from _soma.markup.loops.finder import loop_in


def has_looped(findings: list[Finding]) -> bool:
    return any(finding.check is degenerate_text.CHECK for finding in findings)


def said_once(subject: Subject) -> Subject:
    """The draft with one round of each loop. A whole loop may not fit a transform, and would only be continued."""
    reply, message = subject.reply, dict(subject.reply.message)
    if loop := loop_in(subject.conversation, "text", reply.text):
        message["content"] = loop.said_once(reply.text)
    if loop := loop_in(subject.conversation, "reasoning", reply.reasoning):
        message |= dict.fromkeys(reasoning_fields_with(message, reply.reasoning), loop.said_once(reply.reasoning))
    return replace(subject, choice=with_message(subject.choice, message))


def deliverable(choice: Json, notes: Notes) -> Json:
    """A looping choice, less the rounds that soma read only to be sure. Raises if it holds half a call."""
    message = choice["message"]
    if choice["finish_reason"] == "length" and call_fault(message):
        problem = "the model fell into a loop, and left half a tool call"
        error = SomaError("invalid_target_response", f"The target's reply cannot be delivered: {problem}.")
        error.final = True
        raise error
    if notes.worth_keeping is None:
        return choice
    return with_message(choice, {**message, "content": text_of(message.get("content"))[: notes.worth_keeping]})
