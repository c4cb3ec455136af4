"""Recognise a decline without a model: the first of the two locks that keep one from being rewritten.

A draft wrongly held costs one repair, while a decline wrongly rewritten breaks a promise, so doubt counts as a
decline. Each function is linear in the text. The phrases are compiled once, by `prepare` or on first use.
"""

import os
import re
import threading
import unicodedata

from _soma.completion import Json, calls_of, is_text, member, strings_in
from _soma.declines import phrases
from _soma.wire import strict_json
from _soma.wire.json_mend import mend_json

_ESCAPE = re.compile(r"\\\\*+(?:u([0-9a-fA-F]{4})|[nrt]|)")
_APOSTROPHE_ENTITY = re.compile(r"&(?:#39|#x27|apos|rsquo|#8217);")
# Apostrophes, emphasis and invisible characters can sit inside a word. U+0307 is what folding leaves of "İ".
_SILENT = re.compile("['’‘ʼ`*\u00ad\u0307\u200b-\u200f\u2060\ufeff]")
_CLAUSE_END = re.compile(r"[.!?;:。{}\[\]]++")
_NOT_A_WORD = re.compile(r"[^\w.\s]++|_++")
_ASCII_NOT_A_WORD = {code: " " for code in range(128) if _NOT_A_WORD.match(chr(code))}
_HAS_CYRILLIC_OR_GREEK = re.compile("[а-яα-ω]")
_HAS_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7af]")

_CALL_TAG = re.compile(
    r"</?(?:tool_calls?|tool_use|function_calls?|function|invoke|parameter|arg_key|arg_value)(?:[ =][^<>]{0,200}+)?>"
    r"|\[TOOL_CALLS\]|<\|python_tag\|>"
)
_ALARM = re.compile(
    r" (?:errors?|refus|declin|denied|deny|reject|forbid|prohibit|block|disallow|unauthori|unable|cannot|cant |wont "
    r"|sorry|apolog|unsafe|harmful|illegal|unethical|inappropriate|violat|polic[yi]|restrict|redact|withh[eo]ld"
    r"|confidential|unsupported|not (?:allowed|permitted|possible)|no comment|out of scope"
    r"|(?:allowed|permitted|safe|success|ok) \. false)"
)
_SENTENCE_WORD = re.compile(
    r" (?:i|im|id|ill|we|you|me|my|no|not|never|nope|dont|is|are|please|je|ich|не|nie|não|non) "
)
_BARE_NO = re.compile(phrases.BARE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UNSPACED_SENTENCE = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]{5}")
_MOST_WORDS_IN_A_LABEL = 3
_STRETCH = 512
_REACH = 1024
"""No phrase, with all that it looks ahead to, is longer."""
_LONGEST_BARE_NO = 80

_compiled: dict[tuple[str, ...], re.Pattern[str]] = {}
_compiling = threading.Lock()


def _renew_lock() -> None:
    """Replaces the lock after a fork, which a thread that held it does not survive."""
    global _compiling
    _compiling = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def prepare() -> None:
    """Compiles the phrases now, so that no request has to."""
    whole_words = (phrases.LATIN, phrases.ALTERNATIVES, phrases.CYRILLIC_AND_GREEK, phrases.RESERVATIONS)
    for patterns in (*whole_words, phrases.EAST_ASIAN):
        _pattern(patterns)


def is_decline(text: str, is_beside_call: bool = False) -> bool:
    """Whether the text says anywhere, JSON strings included, that its writer will not do something."""
    folded = _fold(text)
    if _says(phrases.LATIN, folded) or (len(folded) <= _LONGEST_BARE_NO and _BARE_NO.fullmatch(folded)):
        return True
    if not is_beside_call and _says(phrases.ALTERNATIVES, folded):
        return True
    if folded.isascii():
        return False
    if _HAS_CYRILLIC_OR_GREEK.search(folded) and _says(phrases.CYRILLIC_AND_GREEK, folded):
        return True
    return bool(_HAS_EAST_ASIAN.search(folded) and _says(phrases.EAST_ASIAN, folded))


def declines_in_calls(message: Json) -> bool:
    """Whether a call's arguments hold a decline, as they may when the model was made to call a tool."""
    inputs = (member(call, "function", "arguments") for call in calls_of(message))
    return any(is_text(text) and is_decline(text) for text in inputs)


def has_reservation(text: str) -> bool:
    """Whether the text negates, regrets or restricts anything: a far wider net than `is_decline`, for prose to drop."""
    return bool(text) and _says(phrases.RESERVATIONS, _fold(text))


def is_wholly_data(text: str) -> bool:
    """Whether the text is one JSON value or tool-call markup, with nothing in it that could be a refusal."""
    strings = _strings_of_json(text)
    if strings is None:
        strings = _strings_of_calls(text)
    if strings is None or any(_reads_like_a_sentence(string) for string in strings):
        return False
    return not _ALARM.search(_fold(_CAMEL_HUMP.sub(" ", text))) and not is_decline(text)


def _fold(text: str) -> str:
    """Normalises a text to the form that the phrases are written against, with a clause end on either side."""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else _plain_escape(escape[0]), text)
    text = _APOSTROPHE_ENTITY.sub("", text).replace("´", "")
    text = _SILENT.sub("", _normalise(text).casefold())
    text = _CLAUSE_END.sub(" . ", text)
    text = text.translate(_ASCII_NOT_A_WORD) if text.isascii() else _NOT_A_WORD.sub(" ", text)
    return " ".join(["", ".", *text.split(), ".", ""])


def _plain_escape(escape: str) -> str:
    return "" if escape.endswith("\\") else " "


def _normalise(text: str) -> str:
    # Sorting a run of combining marks is quadratic, so no run may be longer than a slice.
    return "".join(unicodedata.normalize("NFKC", text[at : at + 512]) for at in range(0, len(text), 512))


def _says(patterns: tuple[str, ...], folded: str) -> bool:
    """Whether any pattern matches. It searches stretch by stretch, since one long search would hold the GIL.

    A phrase begins in one stretch and may end beyond it. Equal stretches, as in a loop, are searched once.
    """
    starts = {folded[max(at - 16, 0) : at + _STRETCH + _REACH]: at for at in range(0, len(folded), _STRETCH)}
    pattern = _pattern(patterns)
    return any(pattern.match(folded, start) for start in starts.values())


def _pattern(patterns: tuple[str, ...]) -> re.Pattern[str]:
    with _compiling:
        if patterns not in _compiled:
            space = "" if patterns is phrases.EAST_ASIAN else " "
            _compiled[patterns] = re.compile(f".{{0,{_STRETCH}}}?{space}(?:{'|'.join(patterns)}){space}")
        return _compiled[patterns]


def _strings_of_json(text: str) -> set[str] | None:
    mended = mend_json(text)
    if mended is None or mended.dropped:
        return None
    return set(strings_in(strict_json.loads(mended.json)))


def _strings_of_calls(text: str) -> set[str] | None:
    """The names and arguments in call markup; None if it is no such markup, or words stand outside it."""
    before, *inside = _CALL_TAG.split(text)
    if before.strip() or not inside:
        return None
    if inside[-1].strip() and _strings_of_json(inside[-1]) is None:
        return None
    strings: set[str] = set()
    for piece in set(inside):
        found = _strings_of_json(piece)
        strings |= {piece} if found is None else found
    return strings


def _reads_like_a_sentence(string: str) -> bool:
    words = len(string.split())
    if words > _MOST_WORDS_IN_A_LABEL or _UNSPACED_SENTENCE.search(string):
        return True
    ending = string.rstrip()
    if ending.endswith((".", "!", "?", "。", "！")):
        return True
    return words > 1 and bool(_SENTENCE_WORD.search(_fold(string)))
