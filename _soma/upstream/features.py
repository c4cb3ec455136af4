"""The optional features of a question to a transform, and how the question is written without each of them."""

from collections.abc import Set

from _soma.completion import Json, member, text_of, without
from _soma.doors.chat_messages import content_of
from _soma.targets.chat_options import merged
from _soma.upstream.roles import parts_of, without_system_role

LIMITS = ("max_tokens", "max_completion_tokens")
FORMATS = ("json_schema", "json_object")
LOGPROBS = "logprobs"
SYSTEM_ROLE = "system_role"

STANDS_IN_FOR = {"json_object": "json_schema", "max_completion_tokens": "max_tokens"}
"""Each feature that is sent only in place of another, with that other."""


def simplified(request: Json, switches: Json, dropped: Set[str]) -> Json:
    """The request with the reasoning switches, less the dropped features."""
    simpler = merged(without(request, *dropped & {"temperature", *LIMITS}), without(switches, *dropped))
    if LOGPROBS in dropped:
        simpler = without(simpler, "logprobs", "top_logprobs")
    if "max_tokens" in request and dropped & set(LIMITS) == {"max_tokens"}:
        simpler["max_completion_tokens"] = request["max_tokens"]
    if "json_schema" in dropped and "response_format" in request:
        simpler = without(simpler, "response_format") if "json_object" in dropped else _in_json_mode(simpler)
    if SYSTEM_ROLE in dropped:
        simpler["messages"] = without_system_role(simpler["messages"])
    return simpler


def features_of(request: Json, switches: Json, dropped: Set[str]) -> list[str]:
    """What can still be dropped, the least missed first."""
    sent = simplified(request, switches, dropped)
    found = [
        LOGPROBS if "logprobs" in sent else None,
        *(name for name in switches if name not in dropped),
        member(sent, "response_format", "type"),
        *(name for name in ("temperature", *LIMITS) if name in sent),
        SYSTEM_ROLE if sent["messages"][0]["role"] == "system" else None,
    ]
    return [name for name in found if name]


def with_plain_types(request: Json) -> Json:
    """Writes each list of types in one of soma's own flat schemas as `anyOf`, which simple grammar engines take."""
    properties = member(request, "response_format", "json_schema", "schema", "properties") or {}
    plain = {
        name: {**without(field, "type"), "anyOf": [{"type": kind} for kind in field["type"]]}
        for name, field in properties.items()
        if isinstance(member(field, "type"), list)
    }
    if not plain:
        return request
    wrapper = request["response_format"]["json_schema"]
    schema = {**wrapper["schema"], "properties": properties | plain}
    return {**request, "response_format": {"type": "json_schema", "json_schema": {**wrapper, "schema": schema}}}


def _in_json_mode(request: Json) -> Json:
    """Asks for `json_object`, and adds the word "JSON" if the prompt lacks it, since servers require it."""
    first, *rest = messages = request["messages"]
    if not any("json" in text_of(message["content"]).lower() for message in messages):
        first = {**first, "content": content_of([*parts_of(first), {"type": "text", "text": "Answer in JSON."}])}
    return {**request, "messages": [first, *rest], "response_format": {"type": "json_object"}}
