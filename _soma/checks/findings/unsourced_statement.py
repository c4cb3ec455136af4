"""Notes a sentence that is not drawn from the documents to which the answer was told to keep.

Shared words are weak evidence, and a small judge is no better, so this is only reported.

Example: "Regular stretching also lowers stress and improves sleep quality.", from passages that are about neither.
Near miss: "The passages do not say how stretching affects stress, sleep or concentration."
"""

from _soma.checks.base import Check
from _soma.checks.sources import has_document
from _soma.checks.subject import Subject
from _soma.conversation.evidence import terms_in
from _soma.language.english import replies, requests
from _soma.language.text import ends_of, sentences
from _soma.lru import remembered
from _soma.wire.strict_json import readable

_LEAST_NEW_TERMS = 6
_LEAST_NEW_SHARE = 2 / 3
_LEAST_SHARED = 1 / 4
"""An answer that takes fewer of its words from the documents may be in another language."""


def find(subject: Subject) -> str | None:
    conversation = subject.conversation
    if not has_document(conversation):
        return None
    if not any(map(_binds_to_sources, [*conversation.instructions, conversation.question])):
        return None
    if not (prose := ends_of(subject.reply.prose, 4000)) or subject.is_out_of_sight or conversation.has_media:
        return None
    terms = terms_in(prose)
    new = {term for term in terms if not conversation.evidence.has_term(term)}
    if len(terms - new) < _LEAST_SHARED * len(terms):
        return None
    for sentence in sentences(prose):
        own = terms_in(sentence)
        is_new = len(own & new) >= max(_LEAST_NEW_TERMS, _LEAST_NEW_SHARE * len(own))
        if is_new and "?" not in sentence and not replies.OF_ITS_SOURCES.search(sentence.lower()):
            return f"Most words of this sentence are in no message or tool result: {readable(sentence[:200])}"
    return None


@remembered
def _binds_to_sources(text: str) -> bool:
    return bool(requests.TO_KEEP_TO_SOURCES.search(text))


CHECK = Check(
    "unsourced_statement",
    "report",
    find,
    "The answer was told to keep to the given documents, and most words of one of its sentences are in none of them.",
    kind="note",
)
