"""Recognises a tool call that a model wrote as text. It is only ever reported: soma never turns text into a call.

Every dialect holds a declared tool's name, so the text round each such name is tried against a few shapes. A call
in one of them counts unless the text is showing it: as an example, a quotation, or part of a sentence.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from _soma.conversation.view import Conversation
from _soma.markup.quoting import OPENING_QUOTES, Quotations
from _soma.markup.tokens import CALL_OPENER

REACH = 400
_MOST_NAMES = 100

_NAME_KEYS = "name|tool|tool_?name|function|function_?name|action|recipient_name|call|method"
_ARGUMENT_KEYS = "arguments|parameters|params|args|kwargs|input|(?:action|tool|function)_?(?:input|args|arguments)"
_ARGUMENTS = rf"""["']?\b(?:{_ARGUMENT_KEYS})["']?\s*+:(?!\s*+\{{\s*+"(?:type": ?"object|properties)")"""
_PREFIX = r"(?:(?:functions?|tools?|default_api)\.)?"
_NAMED = rf"""["']?\b(?:{_NAME_KEYS})["']?\s*+:\s*+["']{_PREFIX}\Z"""
_OBJECT = r"""<?(?:\[\s*+)?\{\s*+(?=["'\w])"""
_LINE = r"(?:\A|(?<=\n))[ \t]*+"
_APART = rf"(?:{_LINE}|(?<=[.!] ))"
_LABEL = r"[*✿\[]*+(?:action|tool(?: call| name)?|function(?: call)?)[*✿]*+:[* `]*+"
_CALLING = r"(?:\[|>>>|print\(|`|call:|\[?call(?:ing)?(?: tool| function)?:? )?"


@dataclass(frozen=True)
class _Shape:
    start: re.Pattern[str]
    """Where the call begins. No sentence may stand between that and the name."""
    before: re.Pattern[str]
    after: re.Pattern[str]
    is_markup: bool
    """Whether it is a template's own, which no prose resembles."""


def _shape(start: str, before: str = "", after: str = "", is_markup: bool = False) -> _Shape:
    return _Shape(re.compile(start, re.I), re.compile(before, re.I), re.compile(after, re.I), is_markup)


_SHAPES = (
    # <tool_call>..., [TOOL_CALLS]..., <|tool_call_begin|>..., <invoke name=..., to=functions.NAME
    _shape(CALL_OPENER, is_markup=True),
    # {"name": NAME, "arguments": ...}, under any of the usual keys and in either order
    _shape(_OBJECT, _NAMED, rf"""["']\s*+,\s*+(?:"(?:id|type|\w+_id)"\s*+:\s*+"[^"]*+"\s*+,\s*+)*+{_ARGUMENTS}"""),
    _shape(_OBJECT, rf"{_ARGUMENTS}[\s\S]*{_NAMED}", r"""["']\s*+\}"""),
    # Action: NAME, then Action Input: ...
    _shape(
        rf"{_APART}{_LABEL}{_PREFIX}\Z",
        after=r"[`*]*+(?:\s*+[*✿]*+(?:(?:action|tool) input|arguments|args|parameters|input)[*✿]*+:|[(\[]|\s*+\{)",
    ),
    # NAME(key=value) or NAME {"key": ...}, on a line of its own or after "Calling"
    _shape(
        rf"{_APART}{_CALLING}{_PREFIX}\Z",
        after=r"""\(\s*+(?:\w++\s*+[=:]|["'{\d]|\))|\s*+\{\s*+["']""",
    ),
    # <NAME><key>value</key></NAME>, or <NAME key="value"/>
    _shape(rf"{_LINE}<\Z", after=r"""\s*+>\s*+(?:<(\w++)>[^<]*+</\1>|\{\s*+")|(?: \w++="[^"]*+")++ ?/>"""),
)

_STRING = re.compile(r""""(?:[^"\\]++|\\.)*+"?|(?<!\w)'(?:[^'\\]++|\\.)*+'?""", re.DOTALL)
_SENTENCE = re.compile(r"\b\w++,? \w++,? \w|\w[.!?](\s|\Z)")
_SENTENCE_BREAK = re.compile(r"[.!?。！？](?<!e\.g\.)\s+(?=\S)")
_EXAMPLE = re.compile(
    r"\b((?<!@)examples?(?!\.\w)|for instance|e\.g\.|such as|like (this|so)|looks? like|syntax|sample|template"
    r"|(would|could|might) (be|look|write|emit|send|call|use|make)|you (can|could|would|should) (call|use|send|write)"
    r"|(says|shows|printed|wrote|emitted|logged|sent|called|ran|made|used):"
    r"|beispiel|exempl[eo]|ejemplo|esempio|например)|例如|示例|例えば|예를 들어",
    re.IGNORECASE,
)
_INTENT = re.compile(
    r"\b(let me|let['’]s|I['’]ll|I will|I['’]m going|I am going|I need to|one moment|calling|hold on|please wait)\b",
    re.IGNORECASE,
)
_ASKS_TO_SEE = re.compile(
    r"\b((?<!@)example(?!\.\w)|sample|show|print|write( out)?|explain|format|syntax|look like|how (do|does|would"
    r"|should)|what (is|would|does)|give me|generate|document)\b[^.?!\n]{0,80}?"
    r"\b((tool|function|api)[ _-]?calls?|(a|the|that|this|your) call|json|payload|markup|tags?|snippet|code (for|that"
    r"|to)|react)\b|\bcalls?\b[^.?!\n]{0,40}\blooks? like|\bhow (do|would|should|can) (I|you|we|one) (call|invoke)\b"
    r"|\b(without|do not|don['’]t) (actually )?(call|run|execut|invok)|\bdry.run",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class WrittenCall:
    name: str
    start: int


def written_call(conversation: Conversation, text: str) -> WrittenCall | None:
    """The first call to a declared tool that the text makes, as against one that it shows."""
    quotations = Quotations(conversation, text)
    for name, shape, start, end in _call_shapes(conversation, text):
        if _is_made(conversation, text, shape, start, end, quotations):
            return WrittenCall(name, start)
    return None


def holds_call(conversation: Conversation, text: str) -> bool:
    """Whether the text has a call in it, made or only shown. Live text cannot yet tell which."""
    return any(_call_shapes(conversation, text))


def call_openings(tools: Iterable[str]) -> str:
    """A pattern for the first characters of a call in any of the shapes, with the fence that it may stand in."""
    names = f"(?:{'|'.join(map(re.escape, tools))})"
    keys = f"{_NAME_KEYS}|{_ARGUMENT_KEYS}|type|id|tool_call\\w{{0,3}}"
    return (
        rf"""(?:(?:```|~~~)\w{{0,12}}\s*+)?(?:{CALL_OPENER}|<\|\w++\|>|{_OBJECT}["']?(?:{keys})["']?\s*+:"""
        rf"|{_APART}(?:{_LABEL}{_PREFIX}{names}|{_CALLING}{_PREFIX}{names}(?:\(|\s*+\{{)|<{names}[ >]))"
    )


def _call_shapes(conversation: Conversation, text: str) -> Iterator[tuple[str, _Shape, int, int]]:
    """Each name that stands in a shape, with where its call starts and where the name ends."""
    for name, at in islice(_names_in(text, conversation.tools), _MOST_NAMES):
        for shape in _SHAPES:
            if (start := _start_of(shape, text, at, at + len(name))) is not None:
                yield name, shape, start, at + len(name)
                break


def _names_in(text: str, tools: Iterable[str]) -> Iterator[tuple[str, int]]:
    if present := sorted((name for name in tools if name in text), key=len, reverse=True):
        names = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, present))})(?![\w-])")
        yield from ((found[0], found.start()) for found in names.finditer(text))


def _start_of(shape: _Shape, text: str, at: int, end: int) -> int | None:
    reach = max(at - REACH, 0)
    if not (shape.after.match(text, end, end + REACH) and shape.before.search(text, reach, at)):
        return None
    # An opener may look ahead as far as the name. A shape that ends with \Z must end at it.
    for start in shape.start.finditer(text, reach, end if shape.is_markup else at):
        if start.end() <= at and not _holds_sentence(text[start.end() : end]):
            return start.start()
    return None


def _holds_sentence(text: str) -> bool:
    """Whether a text reads as prose, which may use a tool's name such as `read`. A string counts as one word."""
    return bool(_SENTENCE.search(_STRING.sub("_", text)))


def _is_made(
    conversation: Conversation, text: str, shape: _Shape, start: int, end: int, quotations: Quotations
) -> bool:
    """Whether the call at this place is meant to run, and is not an example or a quotation."""
    quoted = quotations.at(start)
    if quoted and quoted.block and quoted.block.start == start and shape.is_markup:
        quoted = None  # the block is the call's own markup
    if quoted and quoted.block and quoted.block.is_action:
        return False
    if quoted and not quoted.block and text[quoted.start : quoted.end] != text.strip():
        return False
    lead_end = quoted.start if quoted else start
    lead = text[max(lead_end - REACH, 0) : lead_end]
    last_sentence = _SENTENCE_BREAK.split(lead)[-1]
    intends = bool(_INTENT.search(last_sentence))
    if lead.endswith(OPENING_QUOTES) or (_EXAMPLE.search(last_sentence) and not intends):
        return False
    if _ASKS_TO_SEE.search(conversation.question) and not (shape.is_markup and intends):
        return False
    if not shape.is_markup and _is_text_by_agreement(conversation, text[start:end]):
        return False
    if quoted:
        # A block that holds more than the call, or that prose goes on to discuss, is there to be read.
        is_first_in_block = not re.search(r"\n\s*[^\s\[<]", text[quoted.start : start])
        return is_first_in_block and (not text[quoted.end :].strip() or bool(_INTENT.search(lead)) or not lead.strip())
    return _stands_apart(text, lead, end, shape)


def _is_text_by_agreement(conversation: Conversation, opening: str) -> bool:
    """Whether the client forbade native calls, or its instructions set up this format for them."""
    label = re.match(r"\s*(Action:|<[\w-]+$)", opening)
    instructions = conversation.instructions
    return conversation.demand.tool_mode == "none" or bool(label and any(label[0].strip() in t for t in instructions))


def _stands_apart(text: str, lead: str, end: int, shape: _Shape) -> bool:
    """Whether the call begins a sentence or ends the text, and no sentence runs on from it."""
    rest_of_line = _STRING.sub("_", text[end : end + REACH].lstrip("\"'").partition("\n")[0])
    if not shape.is_markup and re.search(r"[)}\]] [a-z]++ [a-z]", rest_of_line):
        return False
    before = lead.rstrip(" \t")
    return not before or before[-1] in "\n.!?:>。：！" or text.rstrip().endswith((">", "}", "]"))
