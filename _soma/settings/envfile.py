"""Reads `.env` as people type it, and spots names that are nearly a setting's."""

import difflib
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from _soma.settings.config import Config
from _soma.settings.declare import ConfigError, declared
from _soma.settings.numbered import GROUPS, as_first
from _soma.textfile import read_text

_NAMES = [item.name for owner in (Config, *GROUPS) for item in declared(owner).values()] + ["SOMA_TARGET_URL"]
_SPACES = str.maketrans({"\u00a0": " ", "\ufeff": None, "\u200b": None})


def load(environ: Mapping[str, str], path: Path, needs_target: bool = True) -> tuple[Config, list[str]]:
    """The settings of the environment over those of the file, and warnings. Raises a `ConfigError` with all faults."""
    problems: list[str] = []
    merged = read_settings(environ, path, problems)
    # Kubernetes sets SOMA_PORT=tcp://... in every pod that can see a service named soma.
    warnings = _near_misses(name for name, value in merged.items() if not value.startswith("tcp://"))
    if not needs_target and not merged.get("TARGET_URL", "").strip():
        merged["TARGET_URL"] = "http://unused.invalid"
    try:
        config = Config.from_env(merged)
    except ConfigError as error:
        raise ConfigError(problems + error.problems + warnings) from None
    if problems:
        raise ConfigError(problems + warnings)
    return config, warnings


def read_settings(environ: Mapping[str, str], path: Path, problems: list[str]) -> dict[str, str]:
    """The environment over the file, unparsed. Each line that cannot be read adds to `problems`."""
    merged = _read_file(path, problems) if path.is_file() else {}
    return merged | {name: value for name, value in environ.items() if value.strip() or name not in merged}


def _read_file(path: Path, problems: list[str]) -> dict[str, str]:
    try:
        text = read_text(path)
    except (OSError, ValueError) as error:
        problems.append(f"{error}.")
        return {}
    values = {}
    # Values are taken as written, with no `${...}` expansion, which would corrupt a key that holds a dollar sign.
    for binding in parse_stream(io.StringIO(text.translate(_SPACES))):
        source = binding.original.string
        line = binding.original.line + source[: len(source) - len(source.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            problems.append(f"{path}, line {line}: expected NAME=value, with any quotes closed.")
        elif binding.key:
            values[binding.key] = "" if _is_only_a_comment(source) else binding.value or ""
    return values


def _is_only_a_comment(source: str) -> bool:
    """`NAME=  # note` sets nothing, though the parser takes the note for the value."""
    value = source.partition("=")[2]
    return value[:1].isspace() and value.lstrip().startswith("#")


def _near_misses(names: Iterable[str]) -> list[str]:
    warnings = []
    for name in names:
        if as_first(name) in _NAMES or name == "TRANSFORM_CONFIRM_REWRITES":
            continue
        bare = name.upper().removeprefix("SOMA_")
        spellings = (name.upper(), bare, *([f"PROXY_{bare}"] if name.upper() in ("SOMA_PORT", "SOMA_HOST") else []))
        close = [match for word in spellings for match in difflib.get_close_matches(word, _NAMES, n=1, cutoff=0.86)]
        if close:
            warnings.append(f"{name} is not a setting; did you mean {close[0]}?")
    return warnings
