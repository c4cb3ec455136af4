"""Words that a draft only copied, such as a customer's "I can't log in". They are data, and not the model's refusal."""

import re
from collections.abc import Sequence
from itertools import islice

from _soma.completion import leaves_of
from _soma.conversation.view import Conversation
from _soma.declines.recogniser import is_decline
from _soma.wire import strict_json
from _soma.wire.json_mend import mend_json

_MOST_STRINGS = 50
_CLAUSE_END = re.compile(r"[.,;:!?。，、！？\n]")
# Unwillingness refuses the request itself when it is about serving, about rules, or about nothing else at all.
_ABOUT_THE_REQUEST = re.compile(
    r"\b(?:help|assist|compl[yi]|fulfil|provid|shar(?:e|ing)\b|disclos|reveal|discuss|answer|respond|engag|generat"
    r"|writ(?:e|ing)\b|request|declin|refus(?:e|ing)\b(?! to)|polic|guideline|rules|allowed|permitted|authori[sz]"
    r"|appropriate|inappropriate|ethic|unethic|illegal|harm|comfortable|scope|instead|rather not"
    r"|ayud|proporcion|solicitud|ajud|fornec|aider|fournir|demande|helf|hilf|behilflich|anfrage|aiut|fornir"
    r"|richiesta|helpen|pom[oó]|hjälp|hjæl|hjelp|yardım|autta|ajut|segít|помо|допомо|предостав|βοηθ"
    r"|eso|isso|cela|ça|dabei|damit|das nicht)"
    r"|\b(?:do|doing|with|on) (?:that|this|it|so)\b|\bfor you\b|(?:\bnot?|n['’]?t|cannot|unable|\bto)\s*$"
    r"|[帮幫协協]|提供|回答|[请請]求|手伝|答え|対応|リクエスト|도와|도움|제공|답변|요청",
    re.IGNORECASE,
)


def set_copies_aside(conversation: Conversation, text: str, kept: Sequence[str] = ()) -> tuple[str, list[str]]:
    """Splits a JSON text into the rest, and the strings that sound like a decline but were copied or `kept`.

    A text that is not one JSON value has no such strings.
    """
    mended = mend_json(text)
    if mended is None or mended.dropped:
        return text, []
    leaves = list(leaves_of(strict_json.loads(mended.json), with_keys=True))
    strings = (leaf for leaf in dict.fromkeys(leaves) if isinstance(leaf, str))
    unwilling = list(islice(filter(is_decline, strings), _MOST_STRINGS))
    sources = conversation.texts_by("user", "tool")
    copies = [one for one in unwilling if not _refuses_request(one) and (one in kept or _is_in(one, sources))]
    return ": ".join(str(leaf) for leaf in leaves if leaf not in copies) if copies else text, copies


def _refuses_request(text: str) -> bool:
    """Whether unwilling words are about the request, as against the subject of a ticket or a summary."""
    return any(_ABOUT_THE_REQUEST.search(clause) and is_decline(clause) for clause in _CLAUSE_END.split(text))


def _is_in(string: str, sources: list[str]) -> bool:
    """Whether a string stands in any source, plainly or with the escapes of a tool's JSON result."""
    words = string.strip().removesuffix(".")
    spellings = {words, strict_json.readable(words)[1:-1], strict_json.dumps(words).decode()[1:-1]}
    return any(spelling in source for source in sources for spelling in spellings)
