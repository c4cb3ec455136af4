"""Anthropic's Messages protocol. A request that came in that protocol is sent as it is; any other is translated."""

from _soma.completion import Ask, Json, Native, member, objects, without
from _soma.endpoint import Credential, Endpoint
from _soma.targets.anthropic.caching import automatic_marker
from _soma.targets.anthropic.messages import PROTOCOL, native_messages, with_legal_ids
from _soma.targets.anthropic.request import translate, with_members
from _soma.targets.anthropic.stream import MessageAssembler
from _soma.targets.base import Outbound, Target
from _soma.targets.chat_turns import read_messages
from _soma.thinking import without_unusable_thinking

API_VERSION = "2023-06-01"

_ACCOUNT_HEADERS = ("anthropic-workspace-id", "anthropic-user-profile-id")


def build(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> Outbound:
    model = endpoint.model_for(ask.chat.get("model"))
    if native := ask.native_in("anthropic"):
        body = _as_written(native, ask)
    else:
        body = translate(ask.chat, model, has_system_role="system_role" not in ask.avoided)
        body |= automatic_marker(ask, body)
    if model:
        body["model"] = model
    if ask.chat.get("stream"):
        body["stream"] = True
    return Outbound(endpoint.url_for("/messages"), headers(ask, endpoint, credential), body)


def headers(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> dict[str, str]:
    result = {"anthropic-version": API_VERSION}
    result |= {name: ask.headers[name] for name in ("anthropic-version", "anthropic-beta") if name in ask.headers}
    if credential is None:
        return result
    if credential.header:  # a workspace belongs to the client's key, and is not the client's to choose beside another
        result |= {name: ask.headers[name] for name in _ACCOUNT_HEADERS if name in ask.headers}
    # An Anthropic client's bearer is a sign-in token; any other client has no other place to put an API key.
    # Only the version header shows such a client in the calls that soma makes for it, to a transform or for models.
    if credential.header == "authorization" and (ask.native_in("anthropic") or "anthropic-version" in ask.headers):
        result["authorization"] = f"{credential.scheme} {credential.key}".strip()
    else:
        result["x-api-key"] = credential.key
    return result


def list_models(body: Json) -> Json:
    """Adds OpenAI's members to each model, so that clients of both protocols can read the list."""
    models = [{"object": "model", "created": 0, "owned_by": "anthropic", **one} for one in objects(body.get("data"))]
    return {**body, "object": "list", "data": models}


def next_models(body: Json) -> dict[str, str]:
    return {"after_id": str(body["last_id"])} if body.get("has_more") and body.get("last_id") else {}


def _as_written(native: Native, ask: Ask) -> Json:
    """The client's own request, with soma's feedback added and its call ids made legal."""
    body = without(native.body, "stream")
    if ask.feedback:
        added = native_messages(read_messages({"messages": list(ask.feedback)}, PROTOCOL)[1])
        body["messages"] = [*body["messages"], *added]
        if ask.chat.get("parallel_tool_calls") is False and member(body, "tool_choice", "type") != "none":
            body["tool_choice"] = {"type": "auto", **(body.get("tool_choice") or {}), "disable_parallel_tool_use": True}
    if "messages" in body:
        body["messages"] = with_legal_ids(body["messages"])
    return without_unusable_thinking(body)  # a turn that soma recovered has no thinking to come back


TARGET = Target(
    build=build,
    assembler=lambda ask, reading: MessageAssembler(reading),
    headers=headers,
    list_models=list_models,
    next_models=next_models,
    with_members=with_members,
    has_logprobs=False,
)
