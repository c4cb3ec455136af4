"""Rewords a translation or soma's feedback when a server rejects a choice that soma made, and no client can change.

No one form suits every server: some know only `max_completion_tokens`, some allow a system message only at the start,
and some take no reasoning, earlier or asked for. Each rewording is tried once, and never after a decline. Those that
led to a reply are remembered, so that later requests are not rejected first, and begin as this one did.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from _soma.completion import REASONING_FIELDS, Ask, Generation, Json, Send, calls_of, without
from _soma.endpoint import Endpoint
from _soma.errors import UpstreamError
from _soma.lru import Lru
from _soma.upstream import replays, roles

_UNKNOWN = "unsupported|not supported|not permitted|unknown|unrecognized|unexpected|extra.forbidden|additional prop"
# The models that a chat server caches only where it is told to.
_NEEDS_MARKERS = re.compile(r"claude|anthropic|^(google|qwen)/", re.IGNORECASE)


@dataclass(frozen=True)
class Rewording:
    complaint: tuple[str, ...]
    """Patterns that an error's wording must all match."""
    reword: Callable[[Ask], Ask]
    applies: Callable[[Ask, Endpoint], object] = lambda ask, target: ask.is_translation
    is_lasting: bool = True
    """False where the complaint may be about one request's values."""


class Rewordings:
    def __init__(self) -> None:
        self._learnt: Lru[frozenset[Rewording]] = Lru(1024)

    def sending(self, send: Send, owner: str, target: Endpoint) -> Send:
        """Wraps the calls to one target."""

        def reworded(ask: Ask) -> Generation:
            key = owner, target, target.name_for(ask.chat.get("model"))
            chosen = learnt = self._learnt.get(key) or frozenset()
            worded = _worded(ask, target, chosen)
            while True:
                try:
                    generation = send(worded)
                    break
                except UpstreamError as error:
                    chosen |= _rewordings_for(error, ask, target)
                    rejected, worded = worded, _worded(ask, target, chosen)
                    if worded == rejected:
                        raise
            if generation.notes.reasoned_in_content:
                chosen |= {_NO_EARLIER_REASONING}
            if chosen != learnt:
                self._learnt.put(key, frozenset(rewording for rewording in chosen if rewording.is_lasting))
            return generation

        return reworded


def _rewordings_for(error: UpstreamError, ask: Ask, target: Endpoint) -> set[Rewording]:
    """The rewordings that answer this error."""
    wording = f"{error.wording} {error.detail.get('param') or ''}"
    fitting = (one for one in _REWORDINGS if not error.declined and one.applies(ask, target))
    return {one for one in fitting if all(re.search(words, wording, re.IGNORECASE) for words in one.complaint)}


def _worded(ask: Ask, target: Endpoint, chosen: frozenset[Rewording]) -> Ask:
    if ask.with_cache_markers:
        is_wanted = target.protocol == "openai" and _NEEDS_MARKERS.search(target.name_for(ask.chat.get("model")))
        chat = ask.with_cache_markers() if is_wanted and _NO_MARKERS not in chosen else ask.chat
        ask = replace(ask, chat=chat, with_cache_markers=None)
    for rewording in _REWORDINGS if chosen else ():
        if rewording in chosen and rewording.applies(ask, target):
            ask = rewording.reword(ask)
    return ask


def _from_messages(ask: Ask, target: Endpoint) -> object:
    return ask.native_in("anthropic")


def _has_somas_turns(ask: Ask, target: Endpoint) -> object:
    return ask.is_translation or ask.feedback


def _replays_a_call(ask: Ask, target: Endpoint) -> bool:
    return target.protocol == "openai" and any(map(calls_of, ask.feedback))


def _to_chat(ask: Ask, target: Endpoint) -> bool:
    return target.protocol == "openai"


def _translated_to(protocol: str, ask: Ask, target: Endpoint) -> bool:
    return target.protocol == protocol and not ask.native_in(protocol)


def _avoiding(feature: str, ask: Ask) -> Ask:
    return replace(ask, avoided=ask.avoided | {feature})


def _without(name: str, ask: Ask) -> Ask:
    return replace(ask, chat=without(ask.chat, name))


def _with_newer_limit(ask: Ask) -> Ask:
    if "max_tokens" not in ask.chat:
        return ask
    return replace(ask, chat={**without(ask.chat, "max_tokens"), "max_completion_tokens": ask.chat["max_tokens"]})


def _without_earlier_reasoning(ask: Ask) -> Ask:
    messages = [without(message, *REASONING_FIELDS) for message in ask.chat["messages"]]
    return _avoiding("reasoning_content", ask).with_messages(messages)  # or soma would restore it from memory


def _with_thinking_left_on(ask: Ask) -> Ask:
    return _without("reasoning_effort", ask) if ask.chat.get("reasoning_effort") == "none" else ask


def _rearranged(arrange: Callable[[list[Json]], list[Json]], ask: Ask) -> Ask:
    return ask.with_messages(arrange(ask.chat["messages"]))


def _hint(name: str) -> Rewording:
    """A rewording that drops an optional member, for a server that does not know it."""
    return Rewording((rf"\b{name}\b", _UNKNOWN), partial(_without, name))


_TO_ANTHROPIC, _TO_RESPONSES = partial(_translated_to, "anthropic"), partial(_translated_to, "responses")
_NO_MARKERS = Rewording(
    ("cache_control",),
    partial(_avoiding, "cache_control"),
    lambda ask, target: ask.with_cache_markers if target.protocol == "openai" else _TO_ANTHROPIC(ask, target),
)
# A chat client too echoes the `reasoning_content` that soma made of another field.
_NO_EARLIER_REASONING = Rewording(
    (r"\breasoning(_content)?\b", "messages", _UNKNOWN), _without_earlier_reasoning, lambda ask, target: True
)
_REWORDINGS = (
    # These two come first, since they find the feedback by its place among the messages.
    Rewording(
        (r"roles must alternate|(unknown|unsupported|invalid) role\W+tool|role\W+tool\W+(is )?(not sup|unsup)",),
        replays.in_words,
        _replays_a_call,
    ),
    # The server took the request before, so what it dislikes in a call is in the one that soma added.
    Rewording((r"(?s)^(?!.*reasoning).*tool.call",), replays.in_words, _replays_a_call, is_lasting=False),
    # After a fallback or an escalation, a conversation holds another model's calls.
    Rewording((r"calls?(\W+\d+\W+|.?)ids?\b", "length|too long"), replays.with_short_ids, _to_chat),
    Rewording(("reasoning_content", "missing|passed back|required"), replays.with_reasoning_field, _to_chat),
    _NO_MARKERS,
    _NO_EARLIER_REASONING,
    *map(_hint, ("store", "prompt_cache_key", "prompt_cache_retention")),
    # For a Messages client the door infers these. A Responses client names them.
    Rewording(
        (r"""["'`]user["'`](?! after)|: user\b""", f"{_UNKNOWN}|too long"), partial(_without, "user"), _from_messages
    ),
    Rewording(
        ("reasoning.effort|thinking[ _]?(level|budget)|not support thinking|only works in thinking",),
        partial(_without, "reasoning_effort"),
        _from_messages,
        is_lasting=False,
    ),
    Rewording(("use .?max_completion_tokens",), _with_newer_limit),
    Rewording(
        ("system message must be at the beginning|role .system. after|roles must alternate",),
        partial(_rearranged, roles.alternating),
        _has_somas_turns,
    ),
    Rewording(("role .user. after role .tool",), partial(_rearranged, roles.bridged), _has_somas_turns),
    Rewording(
        (roles.NO_SYSTEM_ROLE,),
        partial(_rearranged, roles.without_system_role),
        lambda ask, target: ask.is_translation or target.protocol == "gemini",
    ),
    Rewording((r"\brole\b", r"\bsystem\b|'user' or 'assistant'"), partial(_avoiding, "system_role"), _TO_ANTHROPIC),
    Rewording(("thinking", "disabled"), _with_thinking_left_on, _TO_ANTHROPIC),
    Rewording(("encrypted.content|include", _UNKNOWN), partial(_avoiding, "encrypted_content"), _TO_RESPONSES),
)
