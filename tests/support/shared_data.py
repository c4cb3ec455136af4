"""Recordings and public evaluation sets that live outside the repository, under their own licences."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("TEST_DATA_DIR") or ROOT.parent / "shared" / "data")

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no recordings or evaluation sets: set TEST_DATA_DIR")


def recordings(*folders):
    """The manifest entries of the recorded streams in these folders; none where the data is absent."""
    manifest = DATA / "streams" / "manifest.json"
    entries = json.loads(manifest.read_text("utf-8")) if manifest.exists() else []
    return [entry for entry in entries if entry["path"].split("/")[0] in folders]


def recorded_bytes(entry):
    return (DATA / "streams" / entry["path"]).read_bytes()


def rows(name):
    """The rows of an evaluation set; none where the data is absent."""
    path = DATA / "eval" / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
