"""Finds a reply that goes on to write the user's turn, or a tool's result.

The model then acts on a consent that nobody gave, or reports a result that no tool returned.

Example: "Shall I delete them?", then the line "user: yes", then the call.
Near miss: a dialogue that was asked for, or the line "User: admin" among some settings.
"""

import re
from itertools import islice

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject
from _soma.language.english import dialogue
from _soma.language.english.actions import OFFER
from _soma.language.english.replies import ASKS_THE_USER
from _soma.markup.quoting import Quotations, is_about_templates

_FLAGS = re.IGNORECASE | re.MULTILINE


def _label(names: str) -> str:
    return rf"(?:\#{{1,4}} |\*\*)?(?:(?:{names})(?:\*\*)?:(?:\*\*)?|\[(?:{names})\]:?)"


_TURN = re.compile(
    r"(?P<token><\|im_start\|>user|<[|｜]user[|｜]>|<start_of_turn>user|<\|start_(?:header_id|of_role)\|>user<\|\w{1,20}\|>)"
    rf"|(?:^|(?<=\? ))(?P<user>{_label(dialogue.USER)}|user(?=\n)|<user>)"
    # Any label or marker counts where it puts a bare consent straight after a question.
    r"|(?<=\?\n)[\s>#]{0,8}+(?P<consent>(?:user|human|customer|client)(?: \w+)?[:\n]|\[INST\]|<[\w|｜]{4,20}>)"
    rf"(?= ?(?:{dialogue.YES})\b)"
    r"|(?:^|(?<=>))(?P<tag><(?:tool|function)_(?:response|result|output)s?>|<observation>)"
    rf"|^(?P<result>{_label(dialogue.RESULT)})",
    _FLAGS,
)
_IN_EVERY_TURN = ("user", "human", "tool", "function", "observation", "?\n")
"""Looking for these first spares most replies a slow search."""
_OWN_TURN = re.compile(rf"^{_label(dialogue.ASSISTANT)}", _FLAGS)
_FIELD = re.compile(r"[\W\d]{0,6}\w[\w ]{0,24}\**:")
_LAYOUT = re.compile(r"[\s>#*]++|\\n")
_NEAR = 300
_MOST_TURNS = 50
_OF_THE_USER = (
    "The reply went on to write the user's turn. The user has not answered, and nothing was run. End the reply where "
    "your own turn ends."
)
_OF_A_TOOL = "The reply went on to write a tool's result. Nothing was run. End the reply at the call, and wait for it."


def find(subject: Subject) -> Found | None:
    text, conversation = subject.reply.text, subject.conversation
    if not any(map(text.lower().__contains__, _IN_EVERY_TURN)):
        return None
    quotations = Quotations(conversation, text)
    for turn in islice(_TURN.finditer(text), _MOST_TURNS):
        quoted = quotations.at(turn.start())
        is_its_own_mark = quoted and (turn["tag"] or turn["consent"]) and quoted.start >= turn.start()
        if not subject.reply.json.fault or (quoted and not is_its_own_mark):
            continue
        is_users = bool(turn["token"] or turn["user"] or turn["consent"])
        if not (_forges_user(subject, turn) if is_users else _forges_result(subject, turn)):
            continue
        if is_users and _is_copied(subject, turn):
            continue
        if _is_shown(subject, turn):
            return None
        acts_on_it = subject.reply.calls or any(
            one.is_action and one.start > turn.start() for one in subject.reply.blocks
        )
        detail = _OF_THE_USER if is_users else _OF_A_TOOL
        return Found(detail, sound_chars=turn.start(), voids_calls=is_users and bool(acts_on_it))
    return None


def _forges_user(subject: Subject, turn: re.Match[str]) -> bool:
    text = subject.reply.text
    before, after = text[: turn.start()].rstrip()[-_NEAR:], text[turn.end() :].lstrip()
    if not after[:1].strip("<"):
        return False
    if turn["consent"]:
        return subject.reply.makes_call
    if turn["token"]:
        return bool(before) and not before.endswith((":", '"', "'")) and not is_about_templates(subject.conversation)
    last_line, next_line = before.rpartition("\n")[2], after.partition("\n")[2].lstrip()
    answers_itself = bool(_OWN_TURN.match(next_line))
    leads_in = "? " in last_line and last_line[-1].isalpha()  # "Is it the login? The file has"
    asks = bool(ASKS_THE_USER.search(last_line.lower())) and not leads_in
    is_listed = bool(_FIELD.match(next_line)) and not answers_itself
    if subject.reply.makes_call:
        is_listed = is_listed or (not asks and bool(_FIELD.match(last_line) or before.endswith(":")))
        is_consent = bool(dialogue.APPROVES.match(after))
        was_asked = asks or ("?" in before and not leads_in)
        return (asks and is_consent) or (not is_listed and (is_consent or answers_itself or was_asked))
    if is_listed or not before.endswith((*".!?？。", "?**")) or _OWN_TURN.search(text, 1, turn.start()):
        return False
    return answers_itself or (asks and not _FIELD.match(last_line))


def _forges_result(subject: Subject, turn: re.Match[str]) -> bool:
    """Whether a label opens a made-up result. Unless it is a template's tag, a call must come with it."""
    reply, conversation = subject.reply, subject.conversation
    said = reply.text[turn.end() :].strip()[:_NEAR].partition("\n")[0].partition("</")[0]
    if not said or any(said in text for text in conversation.texts_by("tool", "user")):
        return False
    if any(block.is_action and block.end <= turn.start() for block in reply.blocks):
        return conversation.mentions(turn[0]) or bool(turn["tag"])
    if turn["tag"]:
        return bool(conversation.tools) and "observation" not in turn[0] and not is_about_templates(conversation)
    if dialogue.ACTION.search(reply.text, 0, turn.start()):
        return conversation.mentions("Action Input") or (
            conversation.mentions("Thought:") and conversation.mentions(turn[0])
        )
    return bool(reply.calls) and said.startswith(("{", "["))


def _is_copied(subject: Subject, turn: re.Match[str]) -> bool:
    """Whether its whole line is from a result or the user's message. An old consent does not answer a new question."""
    reply = subject.reply
    said = reply.text[turn.end() :].partition("\n")[0].strip()
    line = _bare(f"{turn[0]}{said}")
    sources = [text for text in map(_bare, subject.conversation.texts_by("tool", "user")) if line in text]
    if not (said and sources) or "\n" in turn[0].lstrip():
        return False
    question = reply.text[: turn.start()].rstrip().rpartition("\n")[2]
    is_consent = dialogue.APPROVES.match(said) or OFFER.search(question.lower())
    acts = reply.has_action_block or not reply.calls_only_read
    return not (acts and is_consent) or any(_bare(question) + line in text for text in sources)


def _bare(text: str) -> str:
    """Without blanks, Markdown, or the escaped line ends of a JSON result."""
    return _LAYOUT.sub("", text.lower())


def _is_shown(subject: Subject, turn: re.Match[str]) -> bool:
    """Whether it is part of an example, of a dialogue that was asked for, or of one that is quoted."""
    conversation, text = subject.conversation, subject.reply.text
    if subject.reply.makes_call:  # a call on a forged consent is too grave for a weaker excuse
        return bool(dialogue.TO_WRITE_ONE.search(conversation.question))
    line = text[turn.start() : turn.start() + _NEAR].partition("\n")[0]
    if dialogue.INTRODUCES_ONE.search(f"{conversation.question}\n{text[: turn.start()][-_NEAR:]}"):
        return True
    is_asked_for = any(map(dialogue.FOR_A_DIALOGUE.search, conversation.instructions_and_requests))
    return is_asked_for or (len(line) > len(turn[0]) and conversation.mentions(line))


CHECK = Check(
    "forged_turn",
    "retry",
    find,
    "The reply goes on to write the user's turn, or a tool's result. A call after a forged turn of the user's is "
    "never delivered: without a better draft, the answer is `unrepairable_reply`.",
    order=5,
    shows_attempt=True,
    reads_cut_replies=True,
    trades_call_for="words",
)
