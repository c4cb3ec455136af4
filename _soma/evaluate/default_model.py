"""The model for requests that name none."""

from contextlib import closing, suppress

from _soma.completion import Ask, Json, is_text, objects
from _soma.engine.core import Core
from _soma.errors import SomaError
from _soma.settings.config import Config
from _soma.targets import TARGETS


def first_listed_model(config: Config) -> str | None:
    """None if the target has no list, or cannot be reached."""
    listing: Json = {}
    with closing(Core(config)) as core, suppress(SomaError), core.job() as job:
        listing = TARGETS[config.target_protocol].list_models(job.upstream.calls.fetch("/models", Ask({})))
    return next((model["id"] for model in objects(listing.get("data")) if is_text(model.get("id"))), None)
