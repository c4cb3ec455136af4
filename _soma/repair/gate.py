"""The decline gate: says whether a draft declines, first by the recogniser and then by asking a transform.

Any remedy needs the recogniser's "no". One that could touch a decline needs the transform's too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from _soma.completion import prose_of, strings_in
from _soma.conversation.reply import Reply
from _soma.conversation.view import Conversation
from _soma.declines.copied import set_copies_aside
from _soma.declines.recogniser import is_decline, is_wholly_data
from _soma.lazy import cached_property
from _soma.repair.transform import Ruling, Transforms

_NO_WORDS = Ruling(declined=False, is_weighed=False)


@dataclass
class Gate:
    """The gate for one draft as it was written, before any mend."""

    transforms: Transforms
    conversation: Conversation
    reply: Reply
    kept_strings: Sequence[str] = ()
    """Strings of its JSON that no remedy will touch."""

    @cached_property
    def is_recognised(self) -> bool:
        """Whether the recogniser, which needs no model, finds a decline."""
        is_beside_call = self.reply.makes_call
        rest = prose_of({**self.reply.message, "content": ""})
        return is_decline(rest, is_beside_call) or is_decline(self._text_less_copies[0], is_beside_call)

    @property
    def in_words(self) -> bool | None:
        """Whether its words decline; None if the transform gave no answer."""
        return self.is_recognised or (self._on_words and self._on_words.declined)

    @property
    def is_weighed(self) -> bool:
        """Whether the transform's answer had a probability behind it."""
        return bool(self._on_words and self._on_words.is_weighed)

    @cached_property
    def in_calls(self) -> bool | None:
        """Whether its calls' arguments decline, as they may where a call is forced; None if there is no answer."""
        if any(is_decline(own) for own, _ in self._calls_less_copies):
            return True
        copies = [copy for _, copies in self._calls_less_copies for copy in copies]
        ruling = self._ask_transform("\n".join(copies)) if copies else _NO_WORDS
        return ruling and ruling.declined

    def is_kept_in(self, reply: Reply) -> bool:
        """Whether a repair or a new draft still holds the unwilling words that were let through as data."""
        copies = [copy for _, copies in (self._text_less_copies, *self._calls_less_copies) for copy in copies]
        strings = (
            list(strings_in([reply.json.value, *(call.arguments.value for call in reply.calls)])) if copies else []
        )
        return all(any(copy in string for string in strings) for copy in copies)

    @cached_property
    def _text_less_copies(self) -> tuple[str, list[str]]:
        text = self.reply.text
        return set_copies_aside(self.conversation, text, self.kept_strings) if is_decline(text) else ("", [])

    @cached_property
    def _calls_less_copies(self) -> list[tuple[str, list[str]]]:
        return [set_copies_aside(self.conversation, call.text) for call in self.reply.calls if is_decline(call.text)]

    @cached_property
    def _on_words(self) -> Ruling | None:
        prose = prose_of(self.reply.message)
        return _NO_WORDS if not prose or is_wholly_data(prose) else self._ask_transform(prose)

    def _ask_transform(self, words: str) -> Ruling | None:
        return self.transforms.first_answer(lambda transform: self.transforms.declined(transform, words))
