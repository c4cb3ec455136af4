"""Notes a reply whose server counted far fewer prompt tokens than were sent.

Some servers, Ollama among them, drop what does not fit their context and answer as if all were well. The model then
never saw its instructions, or the document that it was asked about.

Example: 33,000 tokens sent, and `prompt_tokens` is 2,050.
Near miss: the same count beside 31,000 cached tokens.
"""

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.conversation.size import CURE, is_cut


def find(subject: Subject) -> str | None:
    return "The server read only a part of the prompt." if is_cut(subject.conversation, subject.usage) else None


CHECK = Check(
    "context_cut",
    "report",
    find,
    "The server counted far fewer prompt tokens than were sent, so it has cut the prompt to fit its context.",
    kind="note",
    reads_cut_replies=True,
    warning=f"The server cut the prompt to fit its context. {CURE}",
)
