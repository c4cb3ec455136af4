"""A declared tool, and what calling it can do."""

import re
from functools import lru_cache
from typing import Any, Literal

from _soma.completion import Json, member
from _soma.conversation.calls import Call
from _soma.language.english import names
from _soma.language.text import words_in, words_of_name
from _soma.lazy import cached_property
from _soma.task import read_only_hint

Effect = Literal["reads", "acts", "general", "unknown"]
"""A `general` tool runs commands or code, and so can do nearly anything."""

_NAMESPACE = re.compile(r".*(?:__|[./:])(?=.*[A-Za-z])")
_WRITES = re.compile(
    r'"method": ?"(?:post|put|patch|delete)"|": ?"\s*(?:insert into|update \S+ set|delete from|(?:drop|alter) table)',
    re.IGNORECASE,
)
_LONGEST_NAME = 200
_HEAD = 1000


class Tool:
    def __init__(self, name: str, declaration: Json | None = None, is_read_only: bool | None = None) -> None:
        """`is_read_only` is MCP's `readOnlyHint`, where a door has read one."""
        self.name = name
        self.declaration = declaration or {}
        self._is_read_only = is_read_only

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words of its name, without its namespace."""
        return _words_of(self.name[-_LONGEST_NAME:])

    @property
    def is_function(self) -> bool:
        return bool(self.declaration.get("type", "function") == "function")

    @property
    def description(self) -> str:
        return str(member(self.declaration, "function", "description") or "")

    @property
    def schema(self) -> Any:
        return member(self.declaration, "function", "parameters")

    @property
    def arguments(self) -> Json:
        """The schema of each argument, by its name."""
        listed = member(self.schema, "properties")
        return listed if isinstance(listed, dict) else {}

    @property
    def required(self) -> list[str]:
        """The names of the arguments that it must be given."""
        listed = member(self.schema, "required")
        return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []

    @cached_property
    def effect(self) -> Effect:
        hint = read_only_hint(self.declaration) if self._is_read_only is None else self._is_read_only
        named = _effect_of(self.words)
        if named == "unknown" and _says_it_reads(self.description):
            named = "reads"
        if hint or (hint is None and named == "reads"):
            return "reads"
        if named == "general" or not names.RUNNABLE.isdisjoint(self.arguments):
            return "general"
        return named if hint is None else "acts"

    def only_reads(self, call: Call) -> bool:
        """Whether a call changes nothing. A tool that reads may still be given SQL or an HTTP method that writes."""
        return self.effect == "reads" and not _WRITES.search(call.text[:_HEAD])

    def is_label(self, kind: list[str], labels: frozenset[str] = names.LABELS) -> bool:
        """Whether an id of this kind is the caller's own label: `request_id` is, except to `get_request`."""
        return not labels.isdisjoint(kind) and set(kind).isdisjoint(self.words)

    @property
    def writes_files(self) -> bool:
        """Whether it may change a file that its caller names."""
        is_a_patch = self.words in (("patch",), ("apply", "patch"), ("apply", "diff"))  # it names its files itself
        return self.effect != "reads" and (is_a_patch or any(map(names_a_path, self.arguments)))

    @property
    def finds_people(self) -> bool:
        return self.effect == "reads" and not names.PEOPLE.isdisjoint(self.words)

    @property
    def changes_the_world(self) -> bool:
        """Whether it acts on something besides files and the agent's own notes."""
        return self.effect == "acts" and not self.writes_files and names.NOTES.isdisjoint(self.words)


def names_a_recipient(argument: str) -> bool:
    return not names.RECIPIENTS.isdisjoint(words_of_name(argument)[-1:])


def names_a_path(argument: str) -> bool:
    return not names.PATHS.isdisjoint(words_of_name(argument)[-1:])


@lru_cache(maxsize=4096)
def _words_of(name: str) -> tuple[str, ...]:
    words, whole = words_of_name(_NAMESPACE.sub("", name, count=1)), words_of_name(name)
    return tuple(whole if len(whole) == 2 and whole[0] in ("get", "list") else words)  # `get.order`: no namespace


def _says_it_reads(description: str) -> bool:
    words = words_in(description[:_LONGEST_NAME])
    opens_so = bool(words) and words[0].removesuffix("s") in ("get", "list", "look", "search", "fetch", "retrieve")
    return opens_so and names.ACTS.isdisjoint(word.removesuffix("s") for word in words)


@lru_cache(maxsize=4096)
def _effect_of(words: tuple[str, ...]) -> Effect:
    """The effect that a tool's name shows. An ambiguous name is `unknown`: a wrong `reads` would hide an action."""
    verbs = [word for word in words if word in names.READS or word in names.ACTS or word in names.GENERAL]
    if words[:1] in (("run",), ("execute",)) and len(words) > 1 and names.GENERAL.isdisjoint(words[1:]):
        return "acts" if names.CODE.isdisjoint(words) else "general"
    if not verbs:
        if words and words[-1] in names.READINGS and words[0] != "log":
            return "reads"
        return "unknown" if names.MAY_BE_NOUNS.isdisjoint(words) else "acts"
    if verbs[0] not in names.READS:
        return "acts" if names.GENERAL.isdisjoint(words) or words[0] in names.ACTS else "general"
    is_joined = not {"and", "or"}.isdisjoint(words) and not names.ACTS.isdisjoint(words)
    is_phrasal = verbs[0] == "check" and not {"in", "out"}.isdisjoint(words)
    may_lead = words[0] in names.MAY_BE_NOUNS and verbs[0] in ("query", "list", "check", "view")
    return "unknown" if is_joined or is_phrasal or may_lead or words[-1] in names.ACTS else "reads"
