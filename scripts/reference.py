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

Only `TARGET_URL` is required, and most people need no more than these. [Recipes](recipes.md) combines them.

| name | set it to |
|---|---|
| `TARGET_URL`, `TARGET_PROTOCOL` | name your model's server, and its API if that is not OpenAI-compatible chat |
| `TARGET_API_KEY` | keep the provider's key in soma, and not in your clients |
| `SOMA_MODE` | choose how much is judged: nothing (`checks`), what looks risky (`auto`), or all (`repair`) |
| `SOMA_STREAM` | show text [as it comes](live.md) |
| `SOMA_ON_UNREPAIRABLE` | get an error in place of a defective reply |
| `TRANSFORM_MODEL` | have a cheaper or a better model judge and repair |
| `SOMA_ESCALATE_MODEL` | hand the turns that stay broken to [a stronger model](escalation.md) |
| `SOMA_API_KEY`, `PROXY_HOST` | serve other machines |

## How they are read

Settings come from the environment, then from `.env` in the working folder; [.env.example](../.env.example) lists them
all. Values are trimmed, and an empty one is unset. Booleans are `true`/`false`, `1`/`0`, `yes`/`no` or `on`/`off`;
these and other fixed words may be in any letter case. A bad value is never clamped: start-up exits with 2 and names
every bad setting. A name that is nearly a setting's gets a "did you mean".

`soma doctor` tries the settings: it reaches each model, probes tools, schemas and the real context length, scores the
transform as a judge and at the decline gate, and recommends changes. With the configured keys it makes about 55 small
calls, and up to two long ones to each model.

`.env` may be UTF-8 or UTF-16, with a BOM, CRLF, `export`, quotes, spaces and comments. `${...}` is not expanded, so a
key may hold a dollar sign. `TRANSFORM_CONFIRM_REWRITES` is an error whenever present: repairs are always verified.

A client's credential goes only to `TARGET_URL` and to routes of the same origin, and a configured key only to its own
URL. Calls honour `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY` and `REQUESTS_CA_BUNDLE`; they never keep cookies or follow
redirects.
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
