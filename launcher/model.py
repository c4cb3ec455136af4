"""Provide a model from the Hugging Face hub as a GGUF file. Once cached, it needs no network and no extra package."""

import importlib
import re
from pathlib import Path

from launcher.cache import cache_folder, staged
from launcher.commands import PIP, run_step, say
from launcher.errors import LaunchError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CHECKPOINT_FILES = ("config.json", "tokenizer.json", "model.safetensors")
REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def find_model(repository: str) -> Path:
    """Return the model's GGUF file, downloading and converting it if it is not in the cache."""
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise LaunchError(f"{repository!r} is not a Hugging Face model name such as {DEFAULT_MODEL}.")
    cached = cache_folder() / f"{repository.replace('/', '--')}.Q8_0.gguf"
    if not cached.exists():
        _fetch(repository, cached)
    return cached


def _fetch(repository: str, destination: Path) -> None:
    run_step("Installing the model tools", *PIP, "install", "--requirement", REQUIREMENTS)
    # The imports below and in _download name packages that may have arrived only now.
    importlib.invalidate_caches()
    from launcher.convert import convert

    checkpoint = _download(repository)
    with staged(destination) as partial:
        convert(checkpoint, partial)


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    say(f"Downloading {repository} from the Hugging Face hub ...")
    try:
        files = [hf_hub_download(repository, name) for name in CHECKPOINT_FILES]
    except Exception as error:  # The hub's client lets through the errors of whichever transport it uses.
        raise LaunchError(
            f"could not download {repository}: {error}\nTry again, or set TARGET_URL to use another model."
        ) from error
    return Path(files[0]).parent
