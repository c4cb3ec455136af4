"""Reads a chat request's messages for a target of another protocol: checked, with media decoded and turns merged.

Anything malformed is `invalid_request`, naming its place.
"""

import base64
import mimetypes
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote_to_bytes

from _soma.completion import Json, is_text, member
from _soma.errors import SomaError, invalid_request
from _soma.wire import strict_json
from _soma.wire.fields import expect

_AUDIO_TYPES = {"mp3": "audio/mp3", "pcm16": "audio/pcm"}


@dataclass(frozen=True)
class Text:
    text: str
    given: Json = field(default_factory=dict)
    """The part as the client wrote it, for members such as `cache_control`."""


@dataclass(frozen=True)
class Media:
    """An image, audio, video or file, with exactly one of `data` (base64), `url` and `file_id`."""

    kind: str
    where: str
    given: Json
    mime_type: str = ""
    data: str = ""
    url: str = ""
    file_id: str = ""
    filename: str = ""


Part = Text | Media


@dataclass(frozen=True)
class EarlierCall:
    id: str
    name: str
    arguments: Json
    given: Json


@dataclass(frozen=True)
class Turn:
    role: str
    """`user`, `assistant`, `tool` or `system`."""
    where: str
    parts: list[Part]
    calls: list[EarlierCall]
    given: Json

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def call_id(self) -> str:
        return required_text(self.given.get("tool_call_id"), f"{self.where}.tool_call_id")

    def orphaned(self) -> SomaError:
        return invalid_request(f"{self.where}.tool_call_id", "does not match an earlier tool call")


def required_text(value: Any, where: str) -> str:
    if not is_text(value):
        raise invalid_request(where, "must be a string that is not empty")
    return str(value)


def inexpressible(where: str, protocol: str, what: str = "") -> SomaError:
    return invalid_request(where, f"{f'({what}) ' if what else ''}has no equivalent in the {protocol} protocol")


def read_messages(chat: Json, protocol: str) -> tuple[list[Text], list[Turn]]:
    """The system and developer texts that open the conversation, and all its other turns."""
    system: list[Text] = []
    turns: list[Turn] = []
    for position, given in enumerate(expect(chat.get("messages"), list, "messages")):
        where = f"messages[{position}]"
        message = expect(given, dict, where)
        parts = _parts(message.get("content"), f"{where}.content", protocol)
        if message.get("role") not in ("system", "developer"):
            turns.append(_turn(message, parts, where, protocol))
        elif turns:
            turns.append(Turn("system", where, [*_only_text(parts, protocol)], [], message))
        else:
            system += _only_text(parts, protocol)
    # Both protocols need a turn to answer, and chat servers answer a lone system message.
    if system and not turns:
        turns.append(Turn("user", "messages", [Text("Begin.")], [], {}))
    return system, turns


def append_turn(turns: list[Json], role: str, key: str, items: list[Json]) -> None:
    """Adds items to a native conversation, joining neighbours of one role and leaving out empty turns."""
    if items and turns and turns[-1]["role"] == role:
        turns[-1][key].extend(items)
    elif items:
        turns.append({"role": role, key: list(items)})


def _turn(message: Json, parts: list[Part], where: str, protocol: str) -> Turn:
    role = message.get("role")
    if role not in ("user", "assistant", "tool"):
        raise invalid_request(f"{where}.role", "must be system, developer, user, assistant or tool for this target")
    for name in ("function_call", "audio"):
        if message.get(name):
            raise inexpressible(f"{where}.{name}", protocol)
    if role == "user" and is_text(message.get("name")):
        parts = [Text(f"{message['name']}:"), *parts]
    if role != "assistant":
        return Turn(role, where, parts, [], message)
    if not parts and is_text(message.get("refusal")):
        parts = [Text(message["refusal"])]
    given = expect(message.get("tool_calls"), list, f"{where}.tool_calls")
    calls = [_call(call, f"{where}.tool_calls[{position}]", protocol) for position, call in enumerate(given)]
    return Turn(role, where, parts, calls, message)


def _only_text(parts: list[Part], protocol: str) -> list[Text]:
    for part in parts:
        if isinstance(part, Media):
            raise inexpressible(part.where, protocol, "media in a system message")
    return [part for part in parts if isinstance(part, Text) and is_text(part.text)]


def _call(given: Any, where: str, protocol: str) -> EarlierCall:
    call = expect(given, dict, where)
    if call.get("type") not in (None, "function"):
        raise inexpressible(where, protocol, "a call that is not to a function")
    name = required_text(member(call, "function", "name"), f"{where}.function.name")
    arguments = _arguments(call["function"].get("arguments"), f"{where}.function.arguments")
    return EarlierCall(required_text(call.get("id"), f"{where}.id"), name, arguments, call)


def _arguments(given: Any, where: str) -> Json:
    try:
        value = strict_json.loads(given.strip() or "{}") if isinstance(given, str) else given
    except ValueError as error:
        raise invalid_request(where, f"must be a JSON object for this target ({error})") from None
    return dict(expect(value, dict, where))


def _parts(content: Any, where: str, protocol: str) -> list[Part]:
    if content is None or isinstance(content, str):
        return [Text(content)] if content else []
    if not isinstance(content, list):
        raise invalid_request(where, "must be a string or a list of parts")
    return [_part(part, f"{where}[{position}]", protocol) for position, part in enumerate(content)]


def _part(given: Any, where: str, protocol: str) -> Part:
    part = {"type": "text", "text": given} if isinstance(given, str) else expect(given, dict, where)
    kind = required_text(part.get("type"), f"{where}.type")
    value, inner = part.get(kind), f"{where}.{kind}"
    if kind in ("text", "refusal"):
        return Text(expect(value, str, inner), part)
    if kind in ("image_url", "video_url"):
        url = required_text(value if isinstance(value, str) else member(value, "url"), f"{inner}.url")
        return Media(kind.removesuffix("_url"), where, part, **_located(url, inner))
    if kind == "input_audio":
        encoding = required_text(member(value, "format"), f"{inner}.format")
        data = required_text(value.get("data"), f"{inner}.data") if isinstance(value, dict) else ""
        return Media("audio", where, part, _AUDIO_TYPES.get(encoding, f"audio/{encoding}"), data)
    if kind == "file":
        return Media("file", where, part, **_file(expect(value, dict, inner), inner))
    raise inexpressible(where, protocol, "a part of this type")


def _file(file: Json, where: str) -> dict[str, str]:
    filename = expect(file.get("filename"), str, f"{where}.filename")
    source = file.get("file_data") or file.get("file_url")
    if source is None:
        file_id = required_text(file.get("file_id"), f"{where}.file_id")
        found = _located(file_id, where) if "://" in file_id else {"file_id": file_id}
    elif ":" in required_text(source, f"{where}.file_data"):
        found = _located(source, where)
    else:
        found = {"data": source}
    return {**found, "filename": filename, "mime_type": found.get("mime_type") or _type_by_name(filename)}


def _located(url: str, where: str) -> dict[str, str]:
    """The `Media` members for a URL. A data URL gives its content; soma never fetches any other."""
    if url[:5].lower() != "data:":
        return {"url": url, "mime_type": _type_by_name(url.partition("#")[0].partition("?")[0])}
    header, _, payload = url[5:].partition(",")
    if not payload:
        raise invalid_request(where, "holds a data URL with no data")
    mime_type, *parameters = header.lower().split(";")
    if "base64" not in parameters:
        payload = base64.b64encode(unquote_to_bytes(payload.encode("utf-8", "replace"))).decode()
    return {"data": payload, "mime_type": "image/jpeg" if mime_type == "image/jpg" else mime_type}


def _type_by_name(name: str) -> str:
    suffix = "." + name.rpartition(".")[2].lower()
    return {".webp": "image/webp", ".md": "text/markdown"}.get(suffix) or mimetypes.types_map.get(suffix, "")
