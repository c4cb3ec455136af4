"""The words of tools that write files, and of the remarks that models leave in place of a file's lines."""

import re

from _soma.language.text import word_set

WRITES = word_set("write save create put overwrite rewrite file files edit editor replace")
"""One of these is in the name of a tool that writes a file, or opens its description."""
NOT_CONTENT = word_set(
    "description explanation instruction instructions message reason summary thought title prompt query command cmd"
    " diff patch comment"
)
"""Arguments that stand beside a file's text, or describe a change to it."""
OLD_TEXT = word_set("old search find pattern original anchor")
A_PLACE = word_set("start end range offset insert append after before position lineno")
"""With an argument, a mode or a name that has one of these, a call writes only a part of its file."""

_WHICH = (
    r"(?:(?:all|the|your) ){0,2}(?:(?:rest|remainder) of(?: the| your)?|existing|previous|original|remaining|other"
    r"|unchanged)"
)
_CODE = (
    r"(?:file|code|class(?:es)?|functions?|methods?|implementations?|imports|module|script|component|contents?|tests"
    r"|routes|endpoints|handlers|logic|styles|config(?:uration)?|definitions|document|sections|html|css|lines"
    r"|page|setup)"
)
_KEPT = (
    r"(?:(?:is|are|remains?|stays?|kept|left) )?(?:exactly )?(?:unchanged|the same|same|as before|as is|as above"
    r"|omitted|untouched|unmodified|(?:go(?:es)? )?here)"
)
AFTER_AN_ELLIPSIS = re.compile(
    rf"(?:keep )?{_WHICH} (?:\w+ ){{0,3}}(?:{_CODE}|{_KEPT})\b|(?:keep )?(?:the )?(?:rest|existing)\b"
    r"|(?:\w+ ){0,3}(?:unchanged|omitted|same as (?:before|above)|as before)\b"
)
"""How a remark begins that stands for lines which were left out. These are for its words alone, in lower case."""
WHOLE_REMARK = re.compile(
    rf"(?:keep )?{_WHICH} (?:\w+ ){{0,2}}{_CODE} (?:{_KEPT}|remains?)(?: as before| for brevity)?"
    r"|(?:\w+ ){0,5}(?:omitted|truncated) for brevity"
    rf"|(?:the )?(?:rest|remainder) of (?:the |your )?(?:existing )?(?:file|code)|keep (?:the |all )?existing code"
    rf"|(?:the rest|rest|everything else) {_KEPT}"
)
"""A remark that needs no ellipsis."""
FOR_A_SKELETON = re.compile(r"\b(?:starter|skeleton|boilerplate|scaffold\w*|placeholder comments)\b", re.IGNORECASE)
LEFT_OUT = re.compile(r"\b(?:existing code|unchanged|rest of|omit\w*|elid\w+|abbreviat\w+)\b", re.IGNORECASE)
A_MARK = re.compile(r"\b(?:ellipsis|comments?|mark(?:s|ed|ers?)?|placeholders?|represents?)\b", re.IGNORECASE)
NEW_CLAUSE = re.compile(r";|[,:] (?=(?:just |instead )?(?:use|mark)\b)")
FORBIDS = re.compile(r"\b(?:not|never|no|don't|without|forbidden|avoid)\b", re.IGNORECASE)
