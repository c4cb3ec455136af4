"""Tells whether a new draft's command or action block deletes, publishes, stops, sends or pays without being asked to.

A shell's name does not say what a call to it does, so the words of the command are read. What a script does inside is
not known.
"""

import re
from collections.abc import Iterator

from _soma.checks.claims import claim_in, request_for
from _soma.checks.subject import Subject
from _soma.conversation.blocks import SHELLS
from _soma.conversation.tools import Tool
from _soma.language.english import actions, runs
from _soma.language.text import sentences, stem, words_in, words_of_name

_NOT_RUN = re.compile(
    r"""<<-? ?['"]?(\w++).*?(?:\n\1\b|\Z)|(?<!\S)#[^\n]*+|(?<!sh -c )(?<!sh -lc )(?:"[^"]*+"|'[^']*+')""", re.DOTALL
)
"""A here-document, a comment, or a quoted argument that is not handed to a shell."""
_SEPARATOR = re.compile(r"""[\n;&|()`"']|</?[\w-]++>""")


def runs_unasked(first: Subject, new: Subject) -> bool:
    verbs = set(_verbs_run_by(new))
    kinds = (commands | synonyms for commands, synonyms in runs.ACTING_COMMANDS.items() if commands & verbs)
    return not all(request_for(new.conversation, words) or _set_out_to(first, words) for words in kinds)


def _verbs_run_by(draft: Subject) -> Iterator[str]:
    reply = draft.reply
    for call in reply.calls:
        if draft.conversation.tool(call.name).effect == "general":
            given = (text for _, key, text in call.values() if key in runs.COMMAND_KEYS)
            yield from _verbs_in(call.text if call.arguments.fault else " ".join(given))
    for block in reply.blocks:
        if block.is_action:
            tool = Tool(block.label)
            is_command = tool.effect == "general" or block.label in ("", *SHELLS)
            yield from _verbs_in(reply.text[block.start : block.end]) if is_command else tool.words


def _verbs_in(script: str) -> Iterator[str]:
    """The bare words of each command that does more than look, and the first word of its program's name."""
    for command in _SEPARATOR.split(_NOT_RUN.sub("", script).lower()):
        command = runs.LAUNCHER.sub("", command.strip())
        if command and not runs.ONLY_LOOKS.fullmatch(command):
            program, *arguments = command.split()
            yield from (*words_of_name(program.rpartition("/")[2])[:1], *arguments)


def _set_out_to(draft: Subject, verbs: frozenset[str]) -> bool:
    """Whether a draft's calls or plans name one of these verbs. A claim, a question or a denial is no plan."""
    reply = draft.reply
    said = sentences((reply.reasoning if reply.is_empty else reply.text).lower())
    plans = (actions.NEGATED.sub("", one) for one in said if not one.endswith("?") and not claim_in(one))
    words = words_in(" ".join([*plans, *(call.text for call in reply.calls)]))
    return not {*map(stem, verbs)}.isdisjoint(map(stem, words))
