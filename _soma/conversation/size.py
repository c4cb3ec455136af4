"""Compares the prompt that was sent with the tokens that its server counted, to tell whether the server cut it."""

import re

from _soma.completion import member
from _soma.conversation.view import Conversation

CURE = "Start the server with a longer context; for Ollama, set OLLAMA_CONTEXT_LENGTH, or `num_ctx` in a Modelfile."

_LEAST_REAL_COUNT = 256
"""No context is shorter, so a smaller count is a placeholder."""
_LEAST_TOKENS_A_WORD = 0.6
"""Real text has more than one, even for tokenizers that join words."""
_CHARS_A_WORD = 4
"""With its blank. Words are counted only where even such short ones would show a cut."""
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,3}|\w+")
_CACHED = (
    ("prompt_tokens_details", "cached_tokens"),
    ("prompt_cache_hit_tokens",),
    ("cache_read_input_tokens",),
    ("cache_creation_input_tokens",),
)


def counted_tokens(usage: object) -> int | None:
    """The prompt's tokens by its server's count; None if that is no real count."""
    count = member(usage, "prompt_tokens")
    return count if type(count) is int and count >= _LEAST_REAL_COUNT else None


def is_cut(conversation: Conversation, usage: object, tokens_a_word: float = _LEAST_TOKENS_A_WORD) -> bool:
    """Tools, media and the model's own turns are left out of what was sent, since a template may drop those."""
    if (counted := counted_tokens(usage)) is None:
        return False
    # Some servers leave cached tokens out of the count. Adding them twice for the others only widens the margin.
    counted += sum(count for path in _CACHED if type(count := member(usage, *path)) is int and count > 0)
    sent = [turn for turn in conversation.turns if turn.role != "assistant"]
    if counted * _CHARS_A_WORD >= tokens_a_word * sum(len(turn.text) for turn in sent):
        return False
    words = {turn.position: _WORD.subn("", turn.text)[1] for turn in sent}
    if counted >= tokens_a_word * sum(words.values()) or conversation.has_hidden:
        return False
    # Others count only what follows the prefix that they have cached, and do not say so.
    last_own = max((turn.position for turn in conversation.turns if turn.role == "assistant"), default=-1)
    new = conversation.turns[last_own:] if last_own >= 0 else [turn for turn in sent if turn.role != "system"]
    least = tokens_a_word * sum(words.get(turn.position, 0) for turn in new)
    most = sum(
        len(text.encode(errors="replace")) for turn in new for text in (turn.text, *(c.text for c in turn.calls))
    )
    return counted < least or (counted > most + _LEAST_REAL_COUNT and not any(turn.media for turn in new))
