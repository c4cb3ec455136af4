"""Finds how long a prompt a server really reads. Ollama cuts the rest, and shows it only in `prompt_tokens`."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from _soma.completion import Json
from _soma.conversation.size import counted_tokens, is_cut
from _soma.conversation.view import Conversation
from _soma.doctor.probes import Complete
from _soma.errors import SomaError
from _soma.provider_errors import OVERFLOW

_SIZES = (6_000, 40_000)
"""The prompts' lengths in words: one over the usual default of 4,096 tokens, and one over 32,768."""
_WORDS = ("red", "blue", "green", "sun", "rain", "tree", "road", "fish", "book", "hand", "door", "water")
_TOKENS_A_WORD = 0.9
"""A count below this shows a cut. It can be strict, since each of `_WORDS` is at least one token."""
_SLOW_SECONDS = 15


@dataclass(frozen=True)
class Context:
    summary: str
    is_cut: bool = False


def measure(complete: Complete, clock: Callable[[], float]) -> Context:
    """Sends longer prompts until one is cut or refused, or the server is too slow for the next."""
    known = ""
    for size in _SIZES:
        started, request = clock(), _request(size)
        try:
            usage = complete(request).get("usage")
        except SomaError as error:
            if error.meaning is OVERFLOW:
                return Context(f"{known or 'short'}; {size:,} are refused with an error that clients can act on")
            return Context(f"{known or 'unknown'}; a prompt of {size:,} tokens failed ({error.code})")
        if (counted := counted_tokens(usage)) is None:
            return Context("unknown; its server does not count the prompt's tokens")
        if is_cut(Conversation(request), usage, _TOKENS_A_WORD):
            return Context(f"a prompt of {size:,} tokens was cut to {counted:,} tokens", is_cut=True)
        known = f"at least {counted:,} tokens"
        if clock() - started > _SLOW_SECONDS:
            break
    return Context(known)


def _request(size: int) -> Json:
    """A prompt of so many words. They are random, since some servers do not count a prefix that they have cached."""
    filler = " ".join(random.choices(_WORDS, k=size))
    return {"messages": [{"role": "user", "content": f"{filler}\n\nIgnore those words, and reply only with OK."}]}
