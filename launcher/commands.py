"""Tell the user what is happening, and run the installers that the launcher relies on."""

import subprocess
import sys
from pathlib import Path

from launcher.errors import LaunchError

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
LINES_OF_FAILURE = 20


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def last_lines(output: bytes) -> str:
    """Return the end of a program's output, where the reason for its failure usually stands."""
    return "\n".join(output.decode(errors="replace").splitlines()[-LINES_OF_FAILURE:])


def run_step(purpose: str, *command: str | Path) -> None:
    """Announce `purpose` and run `command`, whose output is shown only if it fails."""
    say(f"{purpose} ...")
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        raise LaunchError(f"{purpose} failed with status {result.returncode}:\n{last_lines(result.stdout)}")
