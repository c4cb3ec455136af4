"""Compares the prompt that was sent with the tokens that its server counted, to tell whether the server cut it."""

import re
from collections.abc import Iterable

from _soma.completion import member
from _soma.conversation.turns import Turn
from _soma.conversation.view import Conversation

CURE = "Start the server with a longer context; for Ollama, set OLLAMA_CONTEXT_LENGTH, or `num_ctx` in a Modelfile."

_LEAST_REAL_COUNT = 256
"""No context is shorter, so a smaller count is a placeholder."""
_LEAST_TOKENS_A_WORD = 0.6
"""Real text has more than one, even for tokenizers that join words."""
_CHARS_A_WORD = 4
"""With its blank. Words are counted only where even such short ones would show a cut."""
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,3}|\w+")
_SHORT_TOKEN = re.compile(rb" ?[A-Z]?[a-z]{1,3}|.", re.DOTALL)
"""A piece smaller than most real tokens, so that their number is an upper estimate."""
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
    """Whether the server cut the prompt. Tools, media and the model's turns, which it may drop, are not counted."""
    if (counted := counted_tokens(usage)) is None:
        return False
    # Some servers leave cached tokens out of the count. Adding them twice for the others only widens the margin.
    counted += sum(count for path in _CACHED if type(count := member(usage, *path)) is int and count > 0)
    sent = [turn for turn in conversation.turns if turn.role != "assistant"]
    if counted * _CHARS_A_WORD >= tokens_a_word * sum(len(turn.text) for turn in sent):
        return False
    if counted >= tokens_a_word * _words_in(sent) or conversation.has_hidden:
        return False
    return _is_a_context_size(counted) or not _counts_only_the_end(conversation, counted, tokens_a_word)


def _is_a_context_size(counted: int) -> bool:
    """Whether a count is a power of two, give or take the few tokens that a server keeps from a prompt's start."""
    return any(abs(counted - 2**power) <= 4 for power in range(11, 21))


def _counts_only_the_end(conversation: Conversation, counted: int, tokens_a_word: float) -> bool:
    """Whether a count fits the newest turns. Some servers leave out the prefix that they cached, and do not say so."""
    turns = conversation.turns
    last_own = max((turn.position for turn in turns if turn.role == "assistant"), default=-1)
    new = turns[last_own:] if last_own >= 0 else [turn for turn in turns if turn.role != "system"]
    if counted < tokens_a_word * _words_in(turn for turn in new if turn.role != "assistant"):
        return False
    text = "".join(text for turn in new for text in (turn.text, *(call.text for call in turn.calls)))
    most = _SHORT_TOKEN.subn(b"", text.encode(errors="replace"))[1]
    return counted <= most + _LEAST_REAL_COUNT or any(turn.media for turn in new)


def _words_in(turns: Iterable[Turn]) -> int:
    return sum(_WORD.subn("", turn.text)[1] for turn in turns)
