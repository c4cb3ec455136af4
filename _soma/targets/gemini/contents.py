"""Chat turns as Gemini's contents. A signature returns on the part that it came on."""

from itertools import groupby

from _soma.completion import Json, member, objects
from _soma.targets.chat_turns import EarlierCall, Media, Part, Text, Turn, append_turn, inexpressible
from _soma.targets.envelope import is_supplied_id

PROTOCOL = "Gemini"

# Google's documented stand-in for the signature of a call that Gemini did not make, without which the request is a 400.
NO_SIGNATURE = "skip_thought_signature_validator"

_USUAL_TYPES = {"image": "image/jpeg", "video": "video/mp4", "file": "application/pdf"}


def native_contents(turns: list[Turn], needs_signatures: bool) -> list[Json]:
    contents: list[Json] = []
    called: dict[str, tuple[int, Json]] = {}
    for role, run in groupby(turns, key=lambda turn: turn.role):
        group = list(run)
        if role == "assistant":
            append_turn(contents, "model", "parts", _model_parts(group, called, needs_signatures))
            continue
        # Results stand in a content of their own, which must match the calls one for one; their media follows it.
        if role == "tool":
            contents.append({"role": "user", "parts": _responses(group, called)})
        shown = [part for turn in group for part in turn.parts if role == "user" or isinstance(part, Media)]
        if parts := _parts(shown):
            contents.append({"role": "user", "parts": parts})
    return contents


def _model_parts(group: list[Turn], called: dict[str, tuple[int, Json]], needs_signatures: bool) -> list[Json]:
    """Translates a run of assistant turns, and notes each call's position and label in `called`."""
    parts: list[Json] = []
    for turn in group:
        parts += _spoken_parts(turn)
        is_own = any(_signature(call.given) for call in turn.calls)
        for call in turn.calls:
            label = _label(call, is_own)
            called[call.id] = len(parts), label
            parts.append({"functionCall": {**label, "args": call.arguments}, **_signature(call.given)})
    first_call = next((part for part in parts if "functionCall" in part), None)
    if first_call and needs_signatures:
        first_call.setdefault("thoughtSignature", NO_SIGNATURE)
    return parts


def _spoken_parts(turn: Turn) -> list[Json]:
    parts = _parts(turn.parts)
    if signature := _signature(turn.given):
        parts = [*parts[:-1], (parts[-1] if parts else {"text": ""}) | signature]
    return [dict(part) for part in objects(member(turn.given, "extra_content", "google", "parts"))] + parts


def _label(call: EarlierCall, is_own: bool) -> Json:
    """A call's name, and its id if Gemini gave that. Servers that give no ids reject the member."""
    return {"id": call.id, "name": call.name} if is_own and not is_supplied_id(call.id) else {"name": call.name}


def _signature(holder: Json) -> Json:
    signature = member(holder, "extra_content", "google", "thought_signature")
    return {"thoughtSignature": signature} if signature else {}


def _responses(group: list[Turn], called: dict[str, tuple[int, Json]]) -> list[Json]:
    """Translates tool results, in the order of their calls, which is all that pairs them when there are no ids."""
    for turn in group:
        if turn.call_id not in called:
            raise turn.orphaned()
    responses = []
    for turn in sorted(group, key=lambda turn: called[turn.call_id][0]):
        text = "\n".join(part.text for part in turn.parts if isinstance(part, Text))
        response = {"error" if turn.given.get("is_error") is True else "output": text}
        responses.append({"functionResponse": {**called[turn.call_id][1], "response": response}})
    return responses


def _parts(parts: list[Part]) -> list[Json]:
    kept = (part for part in parts if isinstance(part, Media) or part.text)
    return [{"text": part.text} if isinstance(part, Text) else _media_part(part) for part in kept]


def _media_part(media: Media) -> Json:
    if media.file_id:
        raise inexpressible(media.where, PROTOCOL, "a file_id that is not a URI")
    mime_type = media.mime_type or _USUAL_TYPES[media.kind]
    if media.url:
        return {"fileData": {"mimeType": mime_type, "fileUri": media.url}}
    return {"inlineData": {"mimeType": mime_type, "data": media.data}}
