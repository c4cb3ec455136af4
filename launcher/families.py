"""What the launcher must know about each family of models that it can serve."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Family:
    architecture: str
    """`model_type` in the checkpoint, which is llama.cpp's name for it too."""
    splitting: tuple[str, ...]
    """The steps of the checkpoint's pre-tokenizer."""
    pre_tokenizer: str
    """llama.cpp's name for those steps."""
    quantisation: str
    template: str
    transform_settings: Mapping[str, str]
    """soma's settings for when this model is the transform too."""

    @property
    def chat_template(self) -> Path:
        return TEMPLATES / self.template


# Four bits would ruin so small a model. It judges no better than chance, and copies any draft that it is shown.
SMOLLM2 = Family(
    "llama",
    ("Digits", "ByteLevel"),
    "smollm",
    "Q8_0",
    "smollm2.jinja",
    {"SOMA_MODE": "checks", "TRANSFORM_REPAIR_AFRESH": "true"},
)
SMOLLM3 = Family("smollm3", ("Split", "ByteLevel"), "llama-bpe", "Q4_0", "smollm3.jinja", {})
GRANITE = Family("granite", ("ByteLevel",), "refact", "Q4_0", "granite.jinja", {})

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_BY_NAME = {"granite-3": GRANITE, "smollm3": SMOLLM3}


def family_of(repository: str) -> Family:
    """The name decides, so that a cached model needs no network. The converter refuses a checkpoint that differs."""
    return next((family for name, family in _BY_NAME.items() if name in repository.lower()), SMOLLM2)
