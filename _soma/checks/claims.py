"""Reads a sentence as a claim to have done something, and says who asked for that and what may have done it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from _soma.conversation.steps import Step
from _soma.conversation.tools import Tool
from _soma.conversation.turns import Turn
from _soma.conversation.view import Conversation
from _soma.language.english import actions, names, requests
from _soma.language.english.actions import ACTIONS, LOOKING, Action
from _soma.language.text import ends_of, sentences, stem, words_in

_MOST_TURNS = 12
_PARTICULAR = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|[\w.@-]*[\d@][\w.@-]*\w|\d")


@dataclass(frozen=True)
class Claim:
    action: Action
    word: str
    is_own: bool
    """Said in the first person, as against a state of affairs that anyone may have brought about."""
    is_timeless: bool = False
    """As "is booked" or "was paid", which may tell of any time."""


@dataclass(frozen=True)
class Request:
    """A sentence in which the user asks for something to be done."""

    turn: Turn
    sentence: str


def claim_in(sentence: str) -> Claim | None:
    """The action that a sentence in lower case reports as done, if any."""
    sentence = actions.BESIDE_A_CLAIM.sub("", sentence)
    for found in actions.CLAIM.finditer(sentence):
        if sentence[: found.start()].count('"') % 2 or "?" in sentence or actions.HEDGE.search(sentence[: found.end()]):
            return None
        phrase = found["verb"] or found["bare"]
        for word in dict.fromkeys((phrase, phrase.removesuffix(" up"))):
            is_past = word not in ("run", "set", "reset") or not found["own"] or "ve " in found[0]
            if is_past and (action := _action_for(word)):
                return Claim(
                    action, word, bool(found["own"]), found[0].split()[:-1] in (["is"], ["are"], ["was"], ["were"])
                )
    return None


def can_do(tool: Tool, action: Action, topic: str) -> bool:
    """Whether a tool is for an action. `topic` is what the reply and the request speak of, in lower case."""
    if tool.effect == "general":
        return action in ACTIONS and bool(actions.WORK.search(topic))
    verbs = action.verbs.intersection(tool.words)
    if not verbs or (action is LOOKING) != (tool.effect == "reads"):
        return False
    objects = [word.removesuffix("s") for word in tool.words if word not in verbs and len(word) > 2]
    return not (action.needs_object and objects) or any(word in topic for word in objects)


def is_word_for(word: str, tool: Tool) -> bool:
    """Whether a verb, plain or past, is one for what a tool does."""
    action = _action_for(word)
    return not _verbs_of(tool).isdisjoint(action.verbs if action else [word])


def request_for(conversation: Conversation, verbs: Collection[str]) -> Request | None:
    """The latest place where the user asks for one of these verbs, or says yes to an offer of it."""
    for turn in reversed(conversation.user_turns[-_MOST_TURNS:]):
        for sentence in reversed(_own_sentences(turn)):
            if any(verb in verbs for verb in _asked_in(sentence.lower())):
                return Request(turn, sentence)
            if any(verb in verbs for verb in actions.DENIES.findall(sentence.lower())):
                return None  # "Don't cancel it" withdraws an earlier request
        before = conversation.turns[turn.position - 1]
        if before.role == "assistant" and actions.YES.match(turn.words[:100].lower()):
            offers = actions.OFFER.findall(before.text[-1500:].lower().replace("’", "'"))
            if any(verb in verbs for verb in offers):
                return Request(turn, "")
    return None


def tools_and_request(conversation: Conversation, action: Action, topic: str) -> tuple[list[Tool], Request | None]:
    """The tools that could have done a claimed action, and where the user asked for it, if anywhere."""
    tools = [tool for tool in conversation.tools.values() if can_do(tool, action, topic)]
    if request := request_for(conversation, action.asked_by) if tools else None:
        return _best_named(tools, request.sentence), request
    for tool in conversation.tools.values() if action.verbs & actions.MAKES else ():
        verbs = _verbs_in_object(tool)
        if verbs and tool.words[-1].removesuffix("s") in topic and (request := request_for(conversation, verbs)):
            return [tool], request
    return tools, None


def is_asked_for(conversation: Conversation, tool: Tool) -> bool:
    """Whether the user has asked for what a tool does, in its own verb or in another for the same action."""
    if request := request_for(conversation, _verbs_for(tool)):
        rivals = [one for one in conversation.tools.values() if not _verbs_of(one).isdisjoint(_verbs_of(tool))]
        return tool in _best_named([tool, *rivals], request.sentence)
    # "Turn off the lights" has a verb that no tool has, and so is for a tool that is named for its object.
    others = {verb for one in conversation.tools.values() for verb in _verbs_for(one)}
    asked = (sentence.lower() for turn in conversation.user_turns[-1:] for sentence in _own_sentences(turn))
    orders = (one for one in asked if {*_asked_in(one)} & actions.OPERATES - others)
    return any(_names_object(tool, order) for order in orders)


def prohibition_of(conversation: Conversation, tool: Tool) -> str:
    """The words in which the latest message forbids what a tool does; empty if it also orders that, or sets terms."""
    said = [one.lower() for turn in conversation.user_turns[-1:] for one in _own_sentences(turn)]
    verbs = _verbs_for(tool)
    orders = (actions.AN_AIM.sub("", actions.NEGATED.sub("", one)) for one in said)
    if any(verb in verbs for one in orders for verb in _asked_in(one)):
        return ""
    named = {word for one in conversation.tools.values() for word in one.words}
    verbs -= named.difference(tool.words)  # a verb that names another tool bans that one
    for sentence in said:
        ban = actions.PROHIBITS.search(sentence)
        if not ban or ban["verb"] not in verbs or (ban["thing"] and not _names_object(tool, ban["thing"])):
            continue
        is_quoted = re.search("[\"“:]|(?<!\\w)'", sentence[: ban.start()])
        if not (is_quoted or requests.A_CONDITION.search(sentence) or "otherwise" in sentence):
            return sentence[ban.start() :][:100]
    return ""


def _best_named(tools: list[Tool], sentence: str) -> list[Tool]:
    """Of some tools for one action, those whose object a sentence names; all, if it names none."""
    return [tool for tool in tools if _names_object(tool, sentence.lower())] or tools


def steps_since(conversation: Conversation, request: Request | None) -> list[Step]:
    """The steps that may have met a request. One that names nothing new may have been met before it was repeated."""
    if request is None:
        return conversation.steps
    earlier = [turn for turn in conversation.turns[: request.turn.position] if turn.role != "system"]
    said = [text.lower() for turn in earlier for text in (turn.text, *(call.text for call in turn.calls))]
    particulars = (found.lower() for found in _PARTICULAR.findall(request.sentence)[:20])
    if all(any(word in text for text in said) for word in particulars):
        return conversation.steps
    return [step for step in conversation.steps if step.position > request.turn.position]


def may_have_done(step: Step, claim: Claim, topic: str, request: Request | None) -> bool:
    """Whether a step may bear a claim out. One from before the request, with a tool for something else, does not."""
    is_for_request = request is None or step.position > request.turn.position
    return step.may_have_acted and (
        is_for_request or step.tool.effect != "acts" or can_do(step.tool, claim.action, topic)
    )


def claim_openings(tools: Collection[Tool]) -> str:
    """A pattern for the words with which a claim about these tools may begin."""
    acting = [tool.words for tool in tools if tool.words and tool.effect != "reads"]
    named = {word for tool in tools for word in tool.words}
    has_general = any(tool.effect == "general" for tool in tools)
    listed = [action.done for action in ACTIONS if has_general or not action.verbs.isdisjoint(named)]
    done = "|".join([*listed, *(f"{words[0]}{words[0][-1]}?e?d" for words in acting)]) or "(?!)"
    doer = rf"(?:i|we)(?:['’]ve| have)?|(?:has|have) {actions.ADVERBS}been|was|were|is now|are now"
    opening = rf"\b(?:{doer}) {actions.ADVERBS}(?:{done})\b"
    if not acting:
        return opening
    things = "|".join(word for words in acting for word in words[1:]) or "(?!)"
    bare = rf"\b(?:{done}|done|all set|all done)(?:[.!]| successfully| to )"
    return rf"{opening}|{bare}|(?:\A|(?<=[.!] )|(?<=\n))(?:the |your )?(?:{things})s? "


@lru_cache(maxsize=1024)
def _action_for(word: str) -> Action | None:
    """A verb that is not listed may still be a word of a tool's name: "archived", `archive_thread`."""
    listed = next((action for action in ACTIONS if re.fullmatch(action.done, word)), None)
    if listed or not word.endswith("ed"):
        return listed
    return Action(word, frozenset({word[:-1], word[:-2], word[:-3]}))


def _asked_in(sentence: str) -> list[str]:
    """The verbs that a sentence asks for. A question asks for one only as "can you" does."""
    if muses := actions.MUSES.search(sentence):  # "If I am late, cancel it" still has its order
        sentence = sentence[: muses.start()] + "," * ("," in sentence) + sentence[muses.end() :].partition(",")[2]
    sentence = actions.NEGATED.sub("", actions.ASKS_TO_RECALL.sub("tell me ", sentence))
    wishes = actions.WISH.findall(sentence)
    is_question = sentence.endswith("?") or words_in(sentence)[:1] in (["how"], ["what"], ["why"], ["when"])
    return wishes + (actions.COMMAND.findall(sentence) if wishes or not is_question else [])


def _own_sentences(turn: Turn) -> list[str]:
    words = ends_of(turn.words)
    presents = actions.PRESENTS_MATERIAL.search(words[:200].partition("\n")[0].lower())
    return sentences(words[: presents.end()] if presents else words)


def _verbs_of(tool: Tool) -> set[str]:
    return {*tool.words} & names.ACTS or {*tool.words} & names.MAY_BE_NOUNS or {*tool.words[:1]}


def _verbs_for(tool: Tool) -> set[str]:
    """Its own verbs, and the others in which its action may be asked for."""
    own = _verbs_of(tool)
    alike = (action.asked_by for action in ACTIONS if action is not LOOKING and not action.verbs.isdisjoint(own))
    return own.union(*alike, _verbs_in_object(tool))


def _verbs_in_object(tool: Tool) -> set[str]:
    """The verbs that the noun in a tool's name stands for: `create_reminder` reminds."""
    made = tool.words[-1].removesuffix("s") if len(tool.words) > 1 and tool.words[-2] in actions.MAKES else ""
    return {actions.VERB_OF_NOUN[made]} if made in actions.VERB_OF_NOUN else set()


def _names_object(tool: Tool, sentence: str) -> bool:
    return not {stem(word) for word in {*tool.words} - _verbs_of(tool)}.isdisjoint(map(stem, words_in(sentence)))
