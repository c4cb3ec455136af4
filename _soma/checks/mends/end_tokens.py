"""Takes a chat template's end token off the end of the text."""

from _soma.checks.base import Change, Mend
from _soma.checks.subject import Subject
from _soma.completion import is_text
from _soma.markup.tokens import is_only_tokens, without_end_tokens


def apply(subject: Subject) -> Change | None:
    reply = subject.reply
    if not isinstance(reply.message.get("content"), str):
        return None
    # Beside calls, bare tokens are only what their parser left over. Alone, they are all there is to find fault with.
    text = "" if reply.calls and is_only_tokens(reply.text) else without_end_tokens(subject.conversation, reply.text)
    is_mended = text != reply.text and (reply.calls or is_text(text))
    return Change({**reply.message, "content": text}) if is_mended else None


MEND = Mend(
    "end_tokens", 30, apply, "A chat template's end token, such as `<|im_end|>`, is taken off the end of the text."
)
