"""OpenAI-compatible servers. A request is already in their shape, so it passes through, unknown fields and all."""

from _soma.completion import Ask, Json, without
from _soma.endpoint import Credential, Endpoint
from _soma.targets.base import Outbound, Target
from _soma.targets.openai.stream import ChatAssembler

_APP_HEADERS = ("http-referer", "x-title", "openai-beta")
_ACCOUNT_HEADERS = ("openai-organization", "openai-project")


def build(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> Outbound:
    body = without(ask.chat, "stream_options")
    if model := endpoint.model_for(body.get("model")):
        body["model"] = model
    if body.get("stream"):
        body["stream_options"] = {**(ask.chat.get("stream_options") or {}), "include_usage": True}
    return Outbound(endpoint.url_for("/chat/completions"), headers(ask, endpoint, credential), body)


def headers(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> dict[str, str]:
    # An organisation or project belongs to the client's key, and means nothing beside another.
    names = _APP_HEADERS + _ACCOUNT_HEADERS if credential and credential.header else _APP_HEADERS
    result = {name: ask.headers[name] for name in names if name in ask.headers}
    if credential is None:
        return result
    # Routes with a dated `api-version` read a configured key from `api-key`; their bearer is a sign-in token.
    if credential.header == "api-key" or (credential.header is None and "api-version=" in endpoint.url):
        result["api-key"] = credential.key
    else:
        result["authorization"] = f"{credential.scheme} {credential.key}".strip()
    return result


def reasoning_switches(on: bool) -> Json:
    """The reasoning switch in its four spellings. Servers mostly ignore those that they do not know."""
    effort = "medium" if on else "none"
    return {
        "reasoning_effort": effort,
        "chat_template_kwargs": {"enable_thinking": on},
        "thinking": {"type": "enabled" if on else "disabled"},
        "reasoning": {"effort": effort},
    }


TARGET = Target(
    build=build,
    assembler=lambda ask, reading: ChatAssembler(reading, choices=ask.chat.get("n") or 1),
    headers=headers,
    reasoning_switches=reasoning_switches,
)
