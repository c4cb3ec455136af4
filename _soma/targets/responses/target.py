"""OpenAI's Responses protocol. A request that came in that protocol is sent as it is; any other is translated."""

from _soma import task
from _soma.completion import Ask, without
from _soma.endpoint import Credential, Endpoint
from _soma.targets.base import Outbound, Target
from _soma.targets.openai.target import headers
from _soma.targets.responses.input import input_items
from _soma.targets.responses.request import translate, with_members
from _soma.targets.responses.stream import ResponseAssembler


def build(ask: Ask, endpoint: Endpoint, credential: Credential | None) -> Outbound:
    if native := ask.native_in("responses"):
        body = without(native.body, "stream")
        if ask.feedback:
            body["input"] = [*body["input"], *input_items({"messages": list(ask.feedback)})]
            if ask.chat.get("parallel_tool_calls") is False:
                body["parallel_tool_calls"] = False
    else:
        body = translate(ask.chat, "encrypted_content" not in ask.avoided)
    if model := endpoint.model_for(ask.chat.get("model")):
        body["model"] = model
    if ask.chat.get("stream"):
        body["stream"] = True
    return Outbound(endpoint.url_for("/responses"), headers(ask, endpoint, credential), body)


TARGET = Target(
    build=build,
    assembler=lambda ask, reading: ResponseAssembler(reading, task.wants_json(ask.chat)),
    headers=headers,
    with_members=with_members,
)
