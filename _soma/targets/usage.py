"""Token counts in OpenAI's shape, for the protocols that count differently."""

from _soma.completion import Json, member


def count(usage: object, *path: str) -> int:
    """The token count at a path. An absent or odd one is zero, since that is no reason to lose a reply."""
    value = member(usage, *path)
    return value if type(value) is int and 0 <= value < 2**63 else 0


def chat_usage(*, prompt: int, completion: int, cached: int, reasoning: int, cache_write: int = 0) -> Json:
    """Builds a chat `usage`. `prompt` includes cache reads and writes, and `completion` includes reasoning."""
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_write},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
