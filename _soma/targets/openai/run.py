"""A run of events that differ only in their text, which is most of a stream.

Reading a member for a second time changes nothing, unless it is one that adds up: a choice's lists and `logprobs`, and
a delta's lists and objects. So an event that equals the last, apart from its text, needs only that comparison. One
that has the same bytes round a text without escapes need not even be parsed.
"""

import re
from dataclasses import dataclass
from typing import Self

from _soma.completion import Json

_UNESCAPED = re.compile(rb'"([^"\\\x00-\x1f]++)"')
_NESTED = frozenset({list, dict})


@dataclass(slots=True)
class Run:
    index: int
    field: str
    _event: Json
    _delta: Json
    _before: bytes = b""
    _after: bytes = b""

    @classmethod
    def start(cls, event: Json, index: int, field: str) -> Self | None:
        """Starts a run from an event whose only new text is in `field`; None if another member of it adds up."""
        choice = event["choices"][0]
        delta = choice.get("delta")
        if len(event["choices"]) > 1 or not delta or not _NESTED.isdisjoint(map(type, delta.values())):
            return None
        if choice.get("logprobs") or list in map(type, choice.values()):
            return None
        return cls(index, field, event, delta)

    def learn_spelling(self, payload: bytes) -> None:
        """Learns the bytes on either side of the text, from an event without escapes that continued the run."""
        if not self._before and b"\\" not in payload:
            text = f'"{self._delta[self.field]}"'.encode(errors="surrogatepass")
            if payload.find(text) == payload.rfind(text) >= 0:
                self._before, _, self._after = payload.partition(text)

    def text_in(self, payload: bytes) -> str:
        """The text of an unparsed event that has those bytes round it; empty for any other."""
        if self._before and payload.startswith(self._before) and payload.endswith(self._after):
            found = _UNESCAPED.fullmatch(payload, len(self._before), len(payload) - len(self._after))
            try:
                return found[1].decode() if found else ""
            except UnicodeDecodeError:  # the parser says what is wrong with it
                pass
        return ""

    def next_text(self, event: Json) -> str:
        """The text of a parsed event that continues the run; empty for any other."""
        if "obfuscation" in event:  # random padding
            self._event["obfuscation"] = event["obfuscation"]
        try:
            text = self._delta[self.field] = event["choices"][0]["delta"][self.field]
            return text if type(text) is str and event == self._event else ""
        except (LookupError, TypeError, RecursionError):
            return ""
