"""Keeps media out of the transform's JSON. The scrubber works by allow-list, so an unknown shape leaks nothing."""

from typing import Any

from _soma.completion import Json, server_output
from _soma.conversation.turns import TEXT_PARTS
from _soma.errors import SomaError

MEDIA_OMITTED = "[media omitted]"

_DESCRIPTIVE = frozenset(
    {"type", "detail", "format", "metadata", "transcript"}
    | {"filename", "file_name", "name", "mime_type", "mimeType", "media_type", "content_type"}
)
_PART_LISTS = ("content", "content_parts", "images", "videos", "audios")


def media_rejected() -> SomaError:
    return SomaError("transform_media_rejected", "The conversation holds media, and the media mode is `reject`.")


def placeholder(value: Any) -> Any:
    """One media value with its shape and descriptions kept, and everything else replaced."""
    if not isinstance(value, dict):
        return MEDIA_OMITTED
    return {key: _scrub_member(str(key), item) for key, item in value.items()}


def _scrub_member(key: str, value: Any) -> Any:
    if key in ("data", "bytes") or key.endswith("_data"):
        return MEDIA_OMITTED
    is_scalar = value is None or isinstance(value, str | int | float)
    if key in _DESCRIPTIVE and is_scalar and not (isinstance(value, str) and value.startswith("data:")):
        return value
    return placeholder(value)


def _marked(part: Json) -> Json:
    return {**placeholder(part), "soma_media_omitted": True}


def is_marked(part: Json) -> bool:
    return part.get("soma_media_omitted") is True


class Scrubber:
    """Scrubs the messages of one context, numbering the parts that it forwards."""

    def __init__(self, mode: str) -> None:
        self._mode = mode
        self.forwarded: list[Json] = []

    def message(self, message: Json) -> Json:
        scrubbed = dict(message)
        for key in _PART_LISTS:
            value = message.get(key)
            if isinstance(value, list):
                scrubbed[key] = [self._part(part, bare_text=key == "content") for part in value]
            elif isinstance(value, dict):
                scrubbed[key] = self._part(value, bare_text=False)
        if message.get("audio") is not None:
            self._admit(fails_forward=True)
            scrubbed["audio"] = {"soma_media_omitted": True, "metadata": placeholder(message["audio"])}
        if blocks := server_output(message):
            # No other server can read these, so they are never forwarded. The mark tells a judge that there was more.
            self._admit(fails_forward=False)
            del scrubbed["extra_content"]
            scrubbed["server_output"] = [_marked(block) for block in blocks]
        return scrubbed

    def _part(self, part: Any, bare_text: bool) -> Any:
        if not isinstance(part, dict):
            if bare_text and isinstance(part, str):
                return part
            self._admit(fails_forward=True)
            return MEDIA_OMITTED
        if part.get("type") in TEXT_PARTS or part.keys() == {"text"}:
            return part
        self._admit(fails_forward=False)
        scrubbed = _marked(part)
        if self._mode == "forward":
            self.forwarded.append(part)
            scrubbed["soma_media_ref"] = f"media-{len(self.forwarded)}"
        return scrubbed

    def _admit(self, fails_forward: bool) -> None:
        if self._mode == "reject":
            raise media_rejected()
        if self._mode == "forward" and fails_forward:
            raise SomaError("transform_media_forward_unsupported", "Media outside a content part cannot be forwarded.")


def references(message: Json) -> list[str]:
    """The `soma_media_ref` of each part of a scrubbed message."""
    values = (message.get(key) for key in _PART_LISTS)
    parts = [part for value in values for part in (value if isinstance(value, list) else [value])]
    return [part["soma_media_ref"] for part in parts if isinstance(part, dict) and "soma_media_ref" in part]
