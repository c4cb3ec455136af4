"""The record of what has reached the client. Whatever is delivered in the end must begin with it."""

from _soma.completion import Json, text_of, without


class Released:
    def __init__(self) -> None:
        self.field = "reasoning_content"
        """The name under which the reasoning went."""
        self.lengths: dict[str, int] = {}
        """How many characters have gone, by field."""
        self.is_parted = False
        """Whether a think block that opens the text has been read as reasoning."""
        self._pieces: dict[str, list[str]] = {}

    def add(self, field: str, text: str) -> None:
        if field != "content":
            self.field = field
        self._pieces.setdefault(field, []).append(text)
        self.lengths[field] = self.lengths.get(field, 0) + len(text)

    @property
    def has_gone(self) -> bool:
        return bool(self.lengths)

    @property
    def text(self) -> str:
        return "".join(self._pieces.get("content", ()))

    @property
    def reasoning(self) -> str:
        return "".join(self._pieces.get(self.field, ()))

    def continued_by(self, message: Json) -> Json | None:
        """The message as the client will have it; None if its text does not begin with the text that has gone.

        Blanks at the ends do not count, since some servers trim their final copy. Reasoning that has gone stands.
        """
        gone, text = self.text, text_of(message.get("content"))
        if not text.startswith(gone):
            if not text.lstrip().startswith(gone.strip()):
                return None
            message = {**without(message, "annotations"), "content": gone + text.lstrip()[len(gone.lstrip()) :]}
        if not text_of(message.get(self.field)).startswith(self.reasoning):
            message = {**message, self.field: self.reasoning}
        return message
