"""Notes a reply that looks cut, though its finish reason says that it is whole.

Some servers report a normal stop for a reply that the limit cut, and a model may end its turn by mistake.

Example: 100 completion tokens under `max_tokens: 100`; a fence that never closes; "It failed because the".
Near miss: 99 tokens; a short answer with no full stop; a block that the client's stop sequence ended.
"""

import re

from _soma.checks.base import Check
from _soma.checks.subject import Subject
from _soma.completion import member
from _soma.conversation.reply import Reply
from _soma.language.english.runs import DANGLING

_TAIL = 400
_LAST_WORD = re.compile(r" ([a-z]++)(,?)\Z")
_SENTENCE_END = re.compile(r"[a-z][.!?] [A-Z]")


def find(subject: Subject) -> str | None:
    limit, used = subject.demand.token_limit, member(subject.usage, "completion_tokens")
    if limit and type(used) is int and used >= limit > 0:
        return "The output reached the token limit, so it may have been cut."
    reply = subject.reply
    if not reply.is_answer or subject.demand.has_stop or subject.demand.prefill or subject.demand.wants_json:
        return None
    if reply.blocks and not reply.text[reply.blocks[-1].end :].strip():
        return "The reply stops inside a block, so it may have been cut." if _is_left_open(reply) else None
    return "The reply stops in mid-sentence, so it may have been cut." if _breaks_off(reply.text) else None


def _is_left_open(reply: Reply) -> bool:
    """Whether the last block never closes. A tag in the middle of a line may be a mere mention."""
    block = reply.blocks[-1]
    has_body = "\n" in reply.text[block.start :].strip()
    return not block.is_closed and has_body and reply.text[block.start - 1 : block.start] in ("", "\n")


def _breaks_off(text: str) -> bool:
    """Whether its last word cannot end a sentence, or its paragraph ends each sentence but the last."""
    line = text.rstrip()[-_TAIL:].rpartition("\n")[2]
    last = _LAST_WORD.search(line)
    if last is None or len(line.split()) < 4:
        return False
    return last[1] in DANGLING or bool(last[2]) or len(_SENTENCE_END.findall(line)) >= 2


CHECK = Check(
    "possibly_truncated",
    "report",
    find,
    "Despite a normal finish, the output reached the token limit, or the text stops in mid-sentence or in a block.",
    kind="note",
)
