"""The special tokens of chat templates, and the tags of their call formats."""

import re

from _soma.conversation.view import Conversation
from _soma.markup.quoting import OPENING_QUOTES, Quotations, is_about_templates

_CALL_WORDS = r"(?:tool|function)[_▁ -]?(?:calls?|use|code|request)|invoke"
CALL_OPENER = (
    rf"<[|｜]?(?:[\w-]{{1,20}}[:_|｜]){{0,2}}(?:{_CALL_WORDS}|python_tag|action_start|start_action|tools_prefix)"
    r"(?=[\w▁]{0,24}(?:[|｜]?>|\s))|<function[= ](?!\w+ at 0x)|<function>|\[TOOL_(?:CALLS?|REQUEST)\]"
    r"|\bto=(?=functions\.)|```tool_(?:code|call)|\bfunctools(?=\[)"
)
"""How any family begins a call: a tag or token with one of a few words in its name."""

SPECIAL = (
    r"<[|｜][\w▁\"]{1,40}[|｜]?>|<\w{1,40}\|>|</?[|｜]DSML[|｜][^<>\n]{0,200}>|<(?:start|end)_of_\w{1,20}>"
    r"|<(?:eos|bos|pad|unk|unused\d{1,4}|seed:[be]os)>|\[/?INST\]|\[(?:TOOL_CALLS|ARGS|CALL_ID)\]|\[e~\["
)
TOKEN = re.compile(
    rf"{SPECIAL}|</?(?:\w{{1,20}}[:_])?(?:{_CALL_WORDS}|tool_response|think|arg_key|arg_value)>|</(?:s|function|parameter)>"
    r"|<(?:function|parameter)=[\w.-]{1,64}>|<(?:invoke|parameter) name=\"[\w.-]{1,64}\">"
)
"""Any one token or tag."""

END = re.compile(
    r"<[|｜](?:im_end|eo[tms](?:_id)?|end|return|call|endoftext|user|observation|\w{1,20}_end|end[_▁][\w▁]{1,30})[|｜]>"
    r"|</s>|<(?:eos|seed:eos|end_of_turn|turn\|)>|\[e~\[|</tool_call>",
    re.IGNORECASE,
)
_LONGEST_END = 48
_MOST_ENDS = 64
_PARTNERS = {"</s>": "<s>", "</tool_call>": "<tool_call>", "<end_of_turn>": "<start_of_turn>"}
_SENTENCE_ENDS = tuple(".!?。！？)]}")
_ROLE_OR_CHANNEL = re.compile(r"assistant|user|system|model|analysis|commentary|final|thought|json")
_WORD = re.compile(r"[^\W_]")


def is_only_tokens(text: str) -> bool:
    if ">" not in text and "[" not in text:
        return False
    rest, count = TOKEN.subn(" ", text)
    return count > 0 and not _WORD.search(_ROLE_OR_CHANNEL.sub("", rest))


def without_end_tokens(conversation: Conversation, text: str) -> str:
    """The text less the tokens that end a turn, if it ends with some and is not about them."""
    end, token = len(text.rstrip()), ""
    for _ in range(_MOST_ENDS):
        found = [*END.finditer(text, max(end - _LONGEST_END, 0), end)]
        if not found or found[-1].end() != end:
            break
        token, end = found[-1][0], len(text[: found[-1].start()].rstrip())
    kept = text[:end]
    if not token or conversation.mentions(token) or _is_shown(conversation, text, kept, token):
        return text
    is_glued = text.startswith(token, end)
    if (is_glued and kept.endswith(_SENTENCE_ENDS)) or not is_about_templates(conversation):
        return kept if is_glued or kept.endswith(_SENTENCE_ENDS) or text[end] == "\n" else text
    return text


def _is_shown(conversation: Conversation, text: str, kept: str, token: str) -> bool:
    """Whether a token is part of what the text says: it closes something there, or the text leads up to it."""
    if _PARTNERS.get(token, token) in kept or re.search(SPECIAL, kept) or kept.endswith((":", "：")):
        return True
    is_quoted = kept.endswith(OPENING_QUOTES) and kept[-2:-1].isspace()
    inside = Quotations(conversation, text).at(text.index(token, len(kept)))
    return is_quoted or bool(inside and inside.block)
