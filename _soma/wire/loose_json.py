"""Read one JSON value written with a model's usual slips, and respell it strictly.

Only slips with a single reading are accepted: trailing and missing commas, single and curly quotes, Python literals,
comments, raw control characters, stray backslashes, unquoted keys and a member said twice. Anything else raises
`Ambiguous`. Whatever was already valid is copied byte for byte, in one forward pass of bounded depth.
"""

import json
import re
from dataclasses import dataclass

from _soma.wire.strict_json import MAX_DEPTH, no_constant, unique_members

_SHORT = 2000
# Numbers mean their digits, as bytes, so that 1 equals neither "1" nor true.
_decoder = json.JSONDecoder(
    parse_int=str.encode, parse_float=str.encode, parse_constant=no_constant, object_pairs_hook=unique_members
)
_plain_decoder = json.JSONDecoder()
_LITERALS = {"true": "true", "false": "false", "null": "null", "True": "true", "False": "false", "None": "null"}
_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_SPACE = re.compile(r"[\s\ufeff\u200b]*+")
_PLAIN_GAP = re.compile(r"[ \t\r\n]*+(?![\s\ufeff\u200b/#])")
_NOT_JSON_SPACE = re.compile(r"[^ \t\r\n]")
# "#" needs a space after it: "#fff" is an unquoted colour, and dropping it would lose data.
_COMMENT = re.compile(r"(?://|#(?=\s))([^\r\n]*+)|/\*(.*?)\*/", re.DOTALL)
_ELISION = re.compile(
    r"\.\.\.|…|省略|\b(?:etc|so on|so forth|more|remaining|remainder|rest|others|omitted|truncated|snip|elided"
    r"|continue[sd]?|brevity|todo|tbd|fill in|same (?:as|for)|similarly|repeat|go(?:es)? here"
    r"|(?:other|additional|further) (?:\d+|\w+s))\b",
    re.IGNORECASE,
)
_NUMBER_OR_WORD = re.compile(r"(?:(-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)|([A-Za-z]++))(?![\w.])")
_BARE_KEY = re.compile(r"(?:[^\W\d]|\$)[\w$-]*+")
# By opening quote. An apostrophe inside a word cannot end a string, since no letter may follow a value.
_CURLY_STRING = re.compile(r'((?:[^"“”\\]++|\\.)*+)[“”]', re.DOTALL)
_STRINGS = {
    '"': re.compile(r'((?:[^"\\]++|\\.)*+)"', re.DOTALL),
    "'": re.compile(r"((?:[^'\\]++|\\.|(?<=\w)'(?=\w))*+)'", re.DOTALL),
    "‘": re.compile(r"((?:[^'‘’\\]++|\\.|(?<=\w)['’](?=\w))*+)’", re.DOTALL),
    "“": _CURLY_STRING,
    "”": _CURLY_STRING,
    "„": _CURLY_STRING,
}
_NEEDS_RESPELLING = re.compile(r'[\\"\x00-\x1f]')
_STRING_PART = re.compile(
    r"""(?P<quote>\\["'])
      | (?P<valid>\\[\\/bfnrt]|\\u[0-9a-fA-F]{4})
      | (?P<foreign>\\(?:x[0-9a-fA-F]{2}|U[0-9a-fA-F]{8}|u(?:[0-9{]|[a-fA-F][0-9a-fA-F])|N\{|0|[\r\n]))
      | (?P<markdown>\\(?=[_*\#$&%!`~]))
      | (?P<stray>\\)
      | (?P<raw>["\x00-\x1f])""",
    re.VERBOSE,
)
_BACKSLASH = re.compile(
    r"""\\["'] | (?P<unlikely>\\[bf][a-z]|(?<=\b[A-Za-z]:)\\[nrt]\w)
      | (?P<escape>\\[\\/bfnrt]|\\u[0-9a-fA-F]{4}) | (?P<stray>\\)""",
    re.VERBOSE,
)


class Ambiguous(ValueError):
    """The text has no reading, or more than one."""


@dataclass(frozen=True)
class Respelling:
    json: str
    meaning: object  # equal for two spellings of one value; numbers compare by their digits
    comments: tuple[str, ...]
    start: int
    end: int


def read_value(text: str, start: int) -> Respelling:
    """The value that begins exactly at `start`."""
    if _never_closes(text, start):
        raise Ambiguous("cut short")
    reader = _Respeller(text, start)
    meaning = reader.value(depth=0)
    _require_one_reading_of_backslashes(text[start : reader.at])
    return Respelling("".join(reader.out), meaning, tuple(reader.comments), start, reader.at)


def _require_one_reading_of_backslashes(source: str) -> None:
    r"""LaTeX and Windows paths read as escapes: `\frac` as a form feed, `C:\new` as a line end."""
    kinds = {part.lastgroup for part in _BACKSLASH.finditer(source)} if "\\" in source else set()
    if "unlikely" in kinds or kinds >= {"stray", "escape"}:
        raise Ambiguous("backslashes are literal in one place, so an escape may not be one in another")


def _never_closes(text: str, start: int) -> bool:
    """Whether a container is still open where it stops being JSON, and its bracket does not come after that."""
    try:
        _plain_decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        return text.startswith(tuple(_CLOSERS), start) and text.find(_CLOSERS[text[start]], error.pos) < 0
    except (ValueError, RecursionError):
        pass
    return False


def _strict_string(body: str) -> str:
    if not _NEEDS_RESPELLING.search(body):
        return f'"{body}"'
    kinds: set[str | None] = set()

    def respell(part: re.Match[str]) -> str:
        kinds.add(part.lastgroup)
        if part.lastgroup in ("quote", "valid"):
            return "'" if part[0] == "\\'" else part[0]
        return json.dumps(part[0])[1:-1]

    strict = _STRING_PART.sub(respell, body)
    if "foreign" in kinds:
        raise Ambiguous("another language's escape, or a literal backslash")
    if "markdown" in kinds and "stray" not in kinds:
        raise Ambiguous("a Markdown escape, or a literal backslash")
    return f'"{strict}"'


class _Respeller:
    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.at = start
        self.out: list[str] = []
        self.comments: list[str] = []

    def value(self, depth: int) -> object:
        first = self._peek()
        if first in _CLOSERS:
            return self._valid_container() or self._container(depth + 1)
        if first in _STRINGS:
            return self._string()
        token = self._take(_NUMBER_OR_WORD)
        strict = token[1] or _LITERALS.get(token[2])
        if strict is None:
            raise Ambiguous("a bare word")
        self.out.append(strict)
        return strict.encode() if token[1] else _decoder.decode(strict)

    def _valid_container(self) -> object:
        """A short one that needs no respelling, as most rows of a long reply do, read at the library's speed."""
        try:
            meaning, length = _decoder.raw_decode(self.text[self.at : self.at + _SHORT])
        except (ValueError, RecursionError):
            return None
        if meaning:
            self.out.append(self.text[self.at : self.at + length])
            self.at += length
        return meaning

    def _container(self, depth: int) -> object:
        if depth > MAX_DEPTH:
            raise Ambiguous("nested too deeply")
        closer = _CLOSERS[self._peek()]
        members: dict[str, object] = {}
        items: list[object] = []
        comments_before = len(self.comments)
        self.at += 1
        self.out.append("{" if closer == "}" else "[")
        self._skip_gap()
        comma_slot = None
        while self._peek() != closer:
            if comma_slot is not None:
                self.out[comma_slot] = ","
            if closer == "}":
                self._member(members, comma_slot, depth)
            else:
                items.append(self.value(depth))
            if closer == ")" and len(items) == 1 and not self.text.startswith((", ", ",\n", ",)"), self.at):
                raise Ambiguous("parentheses that may be no tuple")
            comma_slot = self._separator(closer)
        if comma_slot is None and len(self.comments) > comments_before:
            raise Ambiguous("a comment stands in for the contents")
        self.at += 1
        self.out.append("}" if closer == "}" else "]")
        return members if closer == "}" else items

    def _member(self, members: dict[str, object], comma_slot: int | None, depth: int) -> None:
        key = self._string() if self._peek() in _STRINGS else self._bare_key()
        self._skip_gap()
        if self._peek() != ":":
            raise Ambiguous("a key without a value")
        self.at += 1
        self.out.append(":")
        self._skip_gap()
        meaning = self.value(depth)
        if key not in members:
            members[key] = meaning
        elif members[key] == meaning:
            del self.out[comma_slot:]
        else:
            raise Ambiguous("one key with two values")

    def _separator(self, closer: str) -> int:
        """Pass what follows an entry; return the slot in the output that takes a comma if another entry comes."""
        end = self.at
        self._skip_gap()
        has_comma = self._peek() == ","
        if not has_comma and self._peek() != closer and not self._only_a_comma_fits(end, closer):
            raise Ambiguous("an inner quote, an expression or a missing comma")
        slot = len(self.out) if has_comma else len(self.out) - 1
        self.out.insert(slot, "")
        if has_comma:
            self.at += 1
            self._skip_gap()
        return slot

    def _only_a_comma_fits(self, end: int, closer: str) -> bool:
        gap, last, following = self.text[end : self.at], self.text[end - 1], self._peek()
        if closer == "}":
            return "\n" in gap or (following in _STRINGS and (bool(gap) or last in "]}"))
        if last in "]}" and following in _CLOSERS:
            return bool(gap) or following == "{"  # [1][0] is a subscript
        # On one line, 1 000 may be one number and "a" "b" one string; so may "a " and "b" on two.
        return "\n" in gap and following != "-" and not (following in _STRINGS and self.text[end - 2] == " ")

    def _string(self) -> str:
        pattern = _STRINGS[self._peek()]
        self.at += 1
        strict = _strict_string(self._take(pattern)[1])
        self.out.append(strict)
        return str(json.loads(strict)) if "\\" in strict else strict[1:-1]

    def _bare_key(self) -> str:
        key = self._take(_BARE_KEY)[0]
        if _LITERALS.get(key, key) != key:
            raise Ambiguous("a Python literal as a key")
        self.out.append(f'"{key}"')
        return key

    def _skip_gap(self) -> None:
        """Pass white space and comments, adding exactly one piece to the output."""
        if gap := _PLAIN_GAP.match(self.text, self.at):
            self.at = gap.end()
            self.out.append(gap[0])
            return
        spaces = [self._take(_SPACE)[0]]
        while comment := _COMMENT.match(self.text, self.at):
            words = (comment[1] or comment[2] or "").strip()
            if _ELISION.search(words):
                raise Ambiguous("a comment stands in for missing data")
            self.comments.append(words)
            self.at = comment.end()
            spaces[-1] = spaces[-1].rstrip(" \t")
            spaces.append(self._take(_SPACE)[0])
        self.out.append(_NOT_JSON_SPACE.sub(" ", "".join(spaces)))

    def _peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self.text, self.at)
        if match is None:
            raise Ambiguous("cut short, or not JSON")
        self.at = match.end()
        return match
