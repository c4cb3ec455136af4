"""The launcher's folder in the user's cache. A file appears there whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """Return the folder, which is created on first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "soma"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a path in an empty scratch folder, and move it to `destination` only if the block succeeds."""
    with tempfile.TemporaryDirectory(prefix="partial-", dir=destination.parent) as scratch:
        partial = Path(scratch) / destination.name
        yield partial
        partial.replace(destination)
