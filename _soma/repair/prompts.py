"""The prompts: one text file each, which an operator's folder may replace."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from _soma.settings.declare import ConfigError
from _soma.textfile import read_text

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the folder inside the package; a checkout has it at the top.
_SHIPPED = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


@dataclass(frozen=True)
class Prompts:
    """Each field is the text of the file of that name."""

    transform: str
    classification: str
    classification_rules: str
    decline: str
    rewrite: str
    rewrite_fields: str
    rewrite_json: str
    rewrite_afresh: str
    integrity: str
    intent: str
    retry: str
    retry_native_call: str
    retry_text_response: str

    @classmethod
    def load(cls, overrides: Path | None = None) -> Self:
        return cls(**{field.name: _read(field.name, overrides) for field in fields(cls)})


def _read(name: str, overrides: Path | None) -> str:
    path = _SHIPPED / f"{name}.txt"
    # No setting may weaken the decline gate.
    if overrides and name != "decline" and (overrides / path.name).is_file():
        path = overrides / path.name
    try:
        return read_text(path).strip()
    except (OSError, ValueError) as error:
        raise ConfigError([f"SOMA_PROMPTS_DIR holds a prompt that cannot be read: {error}."]) from None
