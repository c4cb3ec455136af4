"""What of a draft has reached the client. Whatever is delivered in the end must begin with it."""

from dataclasses import dataclass

from _soma.completion import Json, text_of, without
from _soma.conversation.view import Conversation
from _soma.markup.tokens import without_end_tokens


@dataclass(frozen=True)
class Released:
    text: str = ""
    reasoning: str = ""
    field: str = "reasoning_content"
    """The name under which the reasoning went."""
    rest: str = ""
    """The text that was held back, less any reasoning and any loop."""
    has_looped: bool = False

    @property
    def has_gone(self) -> bool:
        return bool(self.text or self.reasoning)

    def is_continued_by(self, message: Json) -> bool:
        text, reasoning = text_of(message.get("content")), text_of(message.get(self.field))
        return text.startswith(self.text) and reasoning.startswith(self.reasoning) and not self.has_looped

    def whole_text(self, conversation: Conversation) -> str:
        return self.text + without_end_tokens(conversation, self.text + self.rest)[len(self.text) :]

    def applied_to(self, message: Json, text: str) -> Json:
        """A message with this text, and with reasoning that begins as the client's does."""
        if not text_of(message.get(self.field)).startswith(self.reasoning):
            message = {**message, self.field: self.reasoning}
        return (
            message if text == text_of(message.get("content")) else {**without(message, "annotations"), "content": text}
        )
