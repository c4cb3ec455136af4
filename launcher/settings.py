"""Read the user's settings as soma will, and add those that suit a very small model."""

import codecs
import io
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from launcher.errors import LaunchError

TARGET_SETTINGS = ("TARGET_URL", "SOMA_TARGET_URL")
INVISIBLE = str.maketrans("", "", "\ufeff\u200b")
TARGET_DEFAULTS = {"TARGET_RETRY_ON_UNREPAIRABLE": "true"}
# For when the local model is the transform too: it judges no better than chance, and reads 8,192 tokens.
TRANSFORM_DEFAULTS = {
    "SOMA_MODE": "checks",
    "TRANSFORM_REPAIR_AFRESH": "true",
    "TRANSFORM_CONTEXT_MAX_CHARS": "12000",
    "TRANSFORM_FIELD_MAX_CHARS": "4000",
    "TRANSFORM_DECISION_MAX_TOKENS": "256",
    "TRANSFORM_REWRITE_MAX_TOKENS": "1024",
}


class UnreadableEnvFile(Exception):
    """The file may name a target, so the launcher must not assume that there is none."""


def read_settings(environment: Mapping[str, str], env_file: Path) -> dict[str, str]:
    """Return every setting that has a value. The environment wins over the file."""
    pairs = [*_read_env_file(env_file).items(), *environment.items()]
    return {name: value.strip() for name, value in pairs if value and value.strip()}


def names_a_target(settings: Mapping[str, str]) -> bool:
    return any(name in settings for name in TARGET_SETTINGS)


def small_model_defaults(settings: Mapping[str, str]) -> dict[str, str]:
    """Return the launcher's defaults for the settings that the user left unset."""
    defaults = TARGET_DEFAULTS if "TRANSFORM_URL" in settings else TARGET_DEFAULTS | TRANSFORM_DEFAULTS
    return {name: value for name, value in defaults.items() if name not in settings}


def proxy_address(settings: Mapping[str, str]) -> tuple[str, int]:
    """Return the host and port on which soma will listen."""
    port = settings.get("PROXY_PORT", "8765")
    if not is_port(port):
        raise LaunchError(f"PROXY_PORT must be a number from 1 to 65535, not {port!r}.")
    return settings.get("PROXY_HOST", "127.0.0.1"), int(port)


def is_port(text: str) -> bool:
    return text.isdecimal() and len(text) <= 5 and 1 <= int(text) <= 65535


def _read_env_file(path: Path) -> dict[str, str]:
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeError) as error:
        raise UnreadableEnvFile from error
    if "\0" in text or any(line.error for line in parse_stream(io.StringIO(text))):
        raise UnreadableEnvFile
    # The parser takes the comment in `NAME= # note` for a value; soma leaves such a name unset.
    values = dotenv_values(stream=io.StringIO(text.translate(INVISIBLE)), interpolate=False)
    return {name: value for name, value in values.items() if value and not value.startswith("#")}
