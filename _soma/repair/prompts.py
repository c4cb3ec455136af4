"""The prompts: one text file each, which an operator's folder may replace."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from _soma.settings.declare import ConfigError
from _soma.textfile import read_text

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the folder inside the package; a checkout has it at the top.
_SHIPPED = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
_FIXED = ("decline", "decline_question")
"""No setting may weaken the decline gate."""
_SUMS_UP = {
    "classification_question": ("classification", "classification_rules"),
    "integrity_question": ("integrity", "classification_rules"),
}
"""A shipped closing question sums up the shipped prompts. Beside an operator's own, it would contradict them."""


@dataclass(frozen=True)
class Prompts:
    """Each field is the text of the file of that name."""

    transform: str
    classification: str
    classification_rules: str
    classification_question: str
    decline: str
    decline_question: str
    rewrite: str
    rewrite_context: str
    rewrite_fields: str
    rewrite_json: str
    rewrite_afresh: str
    integrity: str
    integrity_question: str
    intent: str
    put_off: str
    retry: str
    retry_native_call: str
    retry_text_response: str

    @classmethod
    def load(cls, overrides: Path | None = None) -> Self:
        shipped = {field.name: _read(_SHIPPED / f"{field.name}.txt") for field in fields(cls)}
        paths = {name: overrides / f"{name}.txt" for name in shipped if name not in _FIXED} if overrides else {}
        own = {name: _read(path) for name, path in paths.items() if path.is_file()}
        changed = {name for name, text in own.items() if text != shipped[name]}
        dropped = {question: "" for question, prompts in _SUMS_UP.items() if changed.intersection(prompts)}
        return cls(**shipped | dropped | own)


def _read(path: Path) -> str:
    try:
        return read_text(path).strip()
    except (OSError, ValueError) as error:
        raise ConfigError([f"SOMA_PROMPTS_DIR holds a prompt that cannot be read: {error}."]) from None
