"""One choice of a reply beside its conversation, as the checks and mends read it. None of them changes it."""

from dataclasses import dataclass, field

from _soma.checks.schema.validate import Schemas
from _soma.completion import Json
from _soma.conversation.demand import NOT_APPLICABLE
from _soma.conversation.reply import Reply
from _soma.conversation.view import Conversation


@dataclass
class Subject:
    conversation: Conversation
    choice: Json
    schemas: Schemas = field(default_factory=lambda: Schemas(1.0))
    intent: str = NOT_APPLICABLE
    """Whether a transform has said that the turn needs a call, or text."""
    usage: Json | None = None

    def __post_init__(self) -> None:
        self.reply = Reply(self.choice, self.conversation)
        self.demand = self.conversation.demand

    @property
    def owes_json(self) -> bool:
        """Whether the reply's text had to be JSON."""
        return self.demand.wants_json and self.reply.is_answer

    @property
    def is_data(self) -> bool:
        """Whether the reply's text is JSON for a program. A bare number or string counts only where JSON was due."""
        return not self.reply.json.fault and (self.owes_json or isinstance(self.reply.json.value, dict | list))

    @property
    def is_extraction(self) -> bool:
        """Whether the reply is one call, to the only tool that the model had to call."""
        is_forced = self.demand.tool_mode == "required" and len(self.reply.function_calls) == 1
        return is_forced and bool(self.demand.tool_names or len(self.conversation.tools) == 1)

    @property
    def is_out_of_sight(self) -> bool:
        """Whether the model may have done or read something that no check can see."""
        return bool(self.reply.server_output) or self.conversation.has_hidden
