"""Gemini's generateContent protocol. The model and the choice of streaming are in the URL, not the body."""

from urllib.parse import quote

from _soma.completion import Ask, Json, objects
from _soma.endpoint import Credential, Endpoint
from _soma.errors import invalid_request
from _soma.targets.base import Outbound, Target
from _soma.targets.gemini.request import translate
from _soma.targets.gemini.stream import ContentAssembler


def build(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> Outbound:
    model = endpoint.model_for(ask.chat.get("model"))
    path = f"/{resource_name(model)}"
    if ask.chat.get("stream"):
        url = endpoint.url_for(f"{path}:streamGenerateContent", "alt=sse")
    else:
        url = endpoint.url_for(f"{path}:generateContent")
    return Outbound(url, headers(ask, endpoint, credential), translate(ask.chat, model))


def resource_name(model: str) -> str:
    if not (name := model.removeprefix("models/")):
        raise invalid_request("model", "is required")
    # Quoted whole, so that a client's model name cannot steer the request, and its key, to another route.
    return f"models/{quote(name, safe='@', errors='replace')}"


def headers(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> dict[str, str]:
    return {"x-goog-api-key": credential.key} if credential else {}


def list_models(body: Json) -> Json:
    names = (str(model["name"]).removeprefix("models/") for model in objects(body.get("models")) if "name" in model)
    models = [{"id": name, "object": "model", "created": 0, "owned_by": "google"} for name in names]
    return {"object": "list", "data": models}


TARGET = Target(
    build=build,
    assembler=lambda ask, reading: ContentAssembler(reading, candidates=ask.chat.get("n") or 1),
    headers=headers,
    list_models=list_models,
    next_models=lambda body: {"pageToken": str(body["nextPageToken"])} if body.get("nextPageToken") else {},
)
