"""Parts a reply's reasoning from its answer, where a server left both in the text."""

import re
from dataclasses import dataclass

from _soma.conversation.view import Conversation
from _soma.markup.quoting import OPENING_QUOTES, Quotations

TEMPLATE_BLOCKS = {
    "<think>": "</think>",
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",
    "◁think▷": "◁/think▷",
    "[THINK]": "[/THINK]",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
    "<|channel>thought": "<channel|>",
}
"""Tags round reasoning whose opening a template may write itself, so that the reply holds only the close."""

BLOCKS = {**TEMPLATE_BLOCKS, "<thinking>": "</thinking>", "<thought>": "</thought>"}
ANSWER_BLOCKS = {
    "<|START_RESPONSE|>": "<|END_RESPONSE|>",
    "<|begin_of_solution|>": "<|end_of_solution|>",
    "<response>": "</response>",
    "<answer>": "</answer>",
}

FINAL_HEADER = "<|end|><|start|>assistant<|channel|>final<|message|>"

_GAP = re.compile(r"\A(\s*\n|[ \t]*)")  # not the indentation of a line, which code needs
_HEADER = re.compile(
    r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>(\w{1,20})([^<]{0,200}|.{0,200}?)<\|message\|>"
)
_BARE_CHANNELS = re.compile(r"(?:analysis(?!\s)(.*?))?assistantfinal(.*)", re.DOTALL)
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,40})>(?![^<]{0,200}</\1>)")
_MOST_TAGS = 20
_TURN_END = re.compile(r"<\|(?:end|return)\|>\s*\Z")


@dataclass(frozen=True)
class Parted:
    thought: str
    answer: str


def parted(conversation: Conversation, text: str, has_reasoning: bool = False) -> Parted | None:
    """Splits a text into reasoning and answer; None if it holds no reasoning, or is about such markup.

    A server that `has_reasoning` in a field of its own has read the template's tags, so a stray close is only text.
    """
    found = _opened_block(conversation, text) or _named_channels(conversation, text)
    found = found or (None if has_reasoning else _unopened_block(conversation, text))
    return found and Parted(found.thought.strip(), _unwrapped(conversation, without_gap(found.answer)))


def opening_of(conversation: Conversation, text: str) -> str | None:
    """The tag that opens a text's reasoning. One that the prompt names is the client's own, except `<think>`."""
    opening = next((opening for opening in BLOCKS if text.startswith(opening)), None)
    return opening if opening == "<think>" or (opening and not conversation.mentions(opening)) else None


def close_of(text: str, closing: str, start: int = 0) -> int:
    """Where a block closes, or -1. Reasoning may quote its own tag."""
    at = text.find(closing, start)
    while at > 0 and text[at - 1] in OPENING_QUOTES and text[at - 1] == text[at + len(closing) : at + len(closing) + 1]:
        at = text.find(closing, at + 1)
    return at


def without_gap(answer: str) -> str:
    return _GAP.sub("", answer)


def _opened_block(conversation: Conversation, text: str) -> Parted | None:
    text = text.lstrip()
    if (opening := opening_of(conversation, text)) is None or (end := close_of(text, BLOCKS[opening])) < 0:
        return None
    return Parted(text[len(opening) : end], text[end + len(BLOCKS[opening]) :])


def _unopened_block(conversation: Conversation, text: str) -> Parted | None:
    for opening, closing in TEMPLATE_BLOCKS.items():
        if (at := text.find(closing)) < 0 or opening in text[:at]:
            continue
        before, after = text[:at], text[at + len(closing) :]
        is_in_a_sentence = before.endswith(OPENING_QUOTES) or (before[-1:] == " " and not after.startswith("\n"))
        is_led_up_to = before.rstrip().endswith(":")
        quotations = Quotations(conversation, text)
        if quotations.at(at) or any(block.is_action and block.start < at for block in quotations.blocks):
            continue
        is_in_an_element = any(f"</{tag}>" in after for tag in _OPENING_TAG.findall(before)[:_MOST_TAGS])
        if not (is_in_an_element or is_in_a_sentence or is_led_up_to or conversation.mentions(closing)):
            return Parted(before, after)
    return None


def _named_channels(conversation: Conversation, text: str) -> Parted | None:
    """Splits OpenAI's harmony format, with its tokens or as it reads once a server has dropped them."""
    if "<|channel|>" not in text:
        bare = _BARE_CHANNELS.match(text) if "assistantfinal" in text else None
        is_leak = bare and "to=functions." not in text and not conversation.mentions("assistantfinal")
        return Parted(bare[1] or "", bare[2]) if bare and is_leak else None
    lead, *pieces = _HEADER.split(text)
    if not pieces or conversation.mentions("<|channel|>") or any("to=" in address for address in pieces[1::3]):
        return None
    if lead.strip() and not _is_opening_thought(conversation, text, lead):
        return None
    bodies = [(name, _TURN_END.sub("", body)) for name, body in zip(pieces[::3], pieces[2::3], strict=True)]
    thoughts = [lead, *(body for name, body in bodies if name == "analysis")]
    return Parted("\n\n".join(thoughts), "\n\n".join(body for name, body in bodies if name != "analysis"))


def _is_opening_thought(conversation: Conversation, text: str, lead: str) -> bool:
    """Whether the text before the first header is reasoning, whose own header the template wrote."""
    if any(block.is_action for block in Quotations(conversation, lead).blocks):
        return False
    return text.startswith("<|end|>", len(lead)) and not Quotations(conversation, text).at(len(lead))


def _unwrapped(conversation: Conversation, answer: str) -> str:
    for opening, closing in ANSWER_BLOCKS.items():
        if answer.startswith(opening) and answer.rstrip().endswith(closing) and not conversation.mentions(opening):
            return answer.rstrip()[len(opening) : -len(closing)].strip("\n")
    return answer
