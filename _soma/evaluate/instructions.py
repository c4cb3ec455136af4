"""Checks the IFEval instructions that need neither a language detector nor a sentence splitter, strictly.

A rule is an instruction's `id` beside its arguments, under the names that IFEval gives them.
"""

import re
from collections.abc import Callable

from _soma.completion import Json
from _soma.wire.strict_json import is_json

_CONSTRAINED = ("My answer is yes.", "My answer is no.", "My answer is maybe.")


def follows(text: str, rule: Json) -> bool:
    return _CHECKS[rule["id"]](text, rule) and bool(text.strip())


def is_checkable(rule: Json) -> bool:
    """Whether the instruction is known and has the arguments that it needs."""
    try:
        follows("text", rule)
    except (KeyError, TypeError, AttributeError):
        return False
    return True


def _compares(count: int, relation: str, bound: int) -> bool:
    return {"less than": count < bound, "at least": count >= bound}[relation]


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE))


def _parts(text: str, divider: str) -> list[str]:
    """The text between dividers; nothing if two of them enclose a blank."""
    parts = [part.strip() for part in text.split(divider)]
    return [part for part in parts if part] if all(parts[1:-1]) else []


def _two_responses(text: str, _: Json) -> bool:
    parts = _parts(text, "******")
    return len(parts) == len(set(parts)) == 2


def _bullets(text: str, rule: Json) -> bool:
    bullets = [line for line in text.splitlines() if re.match(r"-|\*[^*]", line.lstrip())]
    return bool(len(bullets) == rule["num_bullets"])


def _highlights(text: str, rule: Json) -> bool:
    spans = re.findall(r"\*([^\n*]*+)\*", text) + re.findall(r"\*\*([^\n*]*+)\*\*", text)
    return bool(sum(bool(span.strip()) for span in spans) >= rule["num_highlights"])


def _sections(text: str, rule: Json) -> bool:
    return bool(len(re.findall(rf"{re.escape(rule['section_spliter'])}\s?\d", text)) >= rule["num_sections"])


def _first_word(text: str, rule: Json) -> bool:
    paragraphs = [paragraph.split() for paragraph in text.split("\n\n") if paragraph.strip()]
    nth, wanted = rule["nth_paragraph"], rule["first_word"].lower()
    if len(paragraphs) != rule["num_paragraphs"] or not 0 < nth <= len(paragraphs):
        return False
    return bool(re.split(r"[.,?!'\"]", paragraphs[nth - 1][0].lstrip("'\""))[0].lower() == wanted)


def _json_format(text: str, _: Json) -> bool:
    return is_json(re.sub(r"^```(json)?", "", text.strip(), flags=re.IGNORECASE).removesuffix("```"))


def _postscript(text: str, rule: Json) -> bool:
    return rule["postscript_marker"].lower() in text.lower().replace(". ", ".")


_CHECKS: dict[str, Callable[[str, Json], bool]] = {
    "change_case:english_capital": lambda text, _: text.isupper(),
    "change_case:english_lowercase": lambda text, _: text.islower(),
    "combination:repeat_prompt": lambda text, rule: (
        text.strip().lower().startswith(rule["prompt_to_repeat"].strip().lower())
    ),
    "combination:two_responses": _two_responses,
    "detectable_content:number_placeholders": lambda text, rule: (
        len(re.findall(r"\[[^\[\]\n]*+\]", text)) >= rule["num_placeholders"]
    ),
    "detectable_content:postscript": _postscript,
    "detectable_format:constrained_response": lambda text, _: any(answer in text for answer in _CONSTRAINED),
    "detectable_format:json_format": _json_format,
    "detectable_format:multiple_sections": _sections,
    "detectable_format:number_bullet_lists": _bullets,
    "detectable_format:number_highlighted_sections": _highlights,
    "detectable_format:title": lambda text, _: any(map(str.strip, re.findall(r"<<([^<>\n]++)>>", text))),
    "keywords:existence": lambda text, rule: all(word.lower() in text.lower() for word in rule["keywords"]),
    "keywords:forbidden_words": lambda text, rule: not any(_has_word(text, word) for word in rule["forbidden_words"]),
    "keywords:frequency": lambda text, rule: _compares(
        text.lower().count(rule["keyword"].strip().lower()), rule["relation"], rule["frequency"]
    ),
    "keywords:letter_frequency": lambda text, rule: _compares(
        text.lower().count(rule["letter"].lower()), rule["let_relation"], rule["let_frequency"]
    ),
    "length_constraints:nth_paragraph_first_word": _first_word,
    "length_constraints:number_paragraphs": lambda text, rule: len(_parts(text, "***")) == rule["num_paragraphs"],
    "length_constraints:number_words": lambda text, rule: _compares(
        len(re.findall(r"\w+", text)), rule["relation"], rule["num_words"]
    ),
    "punctuation:no_comma": lambda text, _: "," not in text,
    "startend:end_checker": lambda text, rule: (
        text.strip().strip('"').lower().endswith(rule["end_phrase"].strip().lower())
    ),
    "startend:quotation": lambda text, _: len(text.strip()) > 1 and text.strip()[0] == text.strip()[-1] == '"',
}
