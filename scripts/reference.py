"""Writes `.env.example`, `docs/settings.md` and `docs/findings.md` from what the code declares: `make docs`."""

import textwrap
from pathlib import Path

from _soma.settings.config import Config
from _soma.settings.declare import Setting, declared
from _soma.settings.numbered import GROUPS
from scripts.codes import codes_page

ROOT = Path(__file__).resolve().parent.parent

_SECTIONS = (
    ("TARGET_FALLBACK_", "Fallbacks"),
    ("TRANSFORM_", "The transform"),
    ("SOMA_ROUTE_", "Routes"),
    ("SOMA_ESCALATE_", "Escalation"),
    ("SOMA_", "soma"),
    ("PROXY_", "Listening"),
    ("", "The target"),
)
_ORDER = ("The target", "Fallbacks", "Routes", "Escalation", "The transform", "soma", "Listening")

_INTRODUCTION = """\
# Settings

<!-- Generated from _soma/settings/ by `make docs`. -->

Only `TARGET_URL` is required, and [Recipes](recipes.md) shows the few others that most people need.

Settings come from the environment, then from `.env` in the working folder; see [.env.example](../.env.example). An
empty value is unset, and `${...}` is not expanded. A bad value stops start-up, with a message that names it.

`soma doctor` tries the settings. It probes each model's tools, schemas and real context length, scores the transform,
and recommends changes. The context probe sends each model about 46,000 words. The scoring takes up to 100 small calls,
which `--no-judge` saves.

A client's credential goes only to `TARGET_URL` and to routes of the same origin, and a configured key only to its own
URL. Calls honour `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY` and `REQUESTS_CA_BUNDLE`, and never follow redirects.
"""


def settings_page() -> str:
    parts = [_INTRODUCTION]
    for title, settings in _sections().items():
        rows = (
            f"| `{item.name}` | {f'`{_default(item)}`' if _default(item) else ''} | {item.meaning} |"
            for item in settings
        )
        parts.append("\n".join([f"## {title}\n", "| name | default | meaning |", "|---|---|---|", *rows, ""]))
    return "\n".join(parts)


def env_example() -> str:
    parts = ["# Copy to .env. A line that is commented out shows the default.\n"]
    for title, settings in _sections().items():
        parts.append(f"# --- {title} ---\n")
        for item in settings:
            comment = textwrap.wrap(item.meaning.replace("`", ""), 110, initial_indent="# ", subsequent_indent="# ")
            line = f"{item.name}={item.example}" if item.example else f"# {item.name}={_default(item)}"
            parts.append("\n".join([*comment, line, ""]))
    return "\n".join(parts)


FILES = {".env.example": env_example, "docs/settings.md": settings_page, "docs/findings.md": codes_page}


def _sections() -> dict[str, list[Setting]]:
    sections: dict[str, list[Setting]] = {title: [] for title in _ORDER}
    for item in (item for owner in (Config, *GROUPS) for item in declared(owner).values()):
        sections[next(title for prefix, title in _SECTIONS if item.name.startswith(prefix))].append(item)
    return sections


def _default(item: Setting) -> str:
    if item.default in (None, "", ()):
        return ""
    return str(item.default).lower().removesuffix(".0")


if __name__ == "__main__":
    for name, render in FILES.items():
        (ROOT / name).write_text(render(), encoding="utf-8")
