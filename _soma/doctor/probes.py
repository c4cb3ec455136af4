"""Small requests that show what a model server can do. Each raises `SomaError` if the server does not answer it."""

from collections.abc import Callable

from _soma.checks.run import check
from _soma.checks.schema.validate import check_value
from _soma.checks.subject import Subject
from _soma.completion import Json, calls_of, text_of
from _soma.conversation.view import Conversation
from _soma.errors import SomaError
from _soma.task import tool_name
from _soma.wire import strict_json

Complete = Callable[[Json], Json]
"""Sends a chat request that lacks only its model, and returns the completion."""

_SCHEMA = {
    "type": "object",
    "properties": {"zone": {"type": "string", "enum": ["north", "south"]}},
    "required": ["zone"],
    "additionalProperties": False,
}
_WEATHER = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Get the current weather in a city.",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}


def reach(complete: Complete) -> None:
    complete(_asking("Say hello.", stream=True))


def calls_tools(complete: Complete) -> bool:
    return _called(complete(_asking("What is the weather in Oslo?", tools=[_WEATHER])))


def writes_calls_as_text(complete: Complete) -> bool:
    request = _asking("What is the weather in Oslo?", tools=[_WEATHER])
    try:
        choice = complete(request)["choices"][0]
    except SomaError:
        return False
    return any(finding.code == "tool_call_in_text" for finding in check(Subject(Conversation(request), choice)))


def obeys_tool_choice(complete: Complete) -> bool:
    """Whether a named `tool_choice` brings a call, for a question that needs no tool."""
    named = {"type": "function", "function": {"name": "get_weather"}}
    return _called(complete(_asking("Say hello.", tools=[_WEATHER], tool_choice=named)))


def enforces_schema(complete: Complete) -> bool:
    """Whether the server makes a reply fit a schema that the prompt does not mention."""
    reply_format = {"type": "json_schema", "json_schema": {"name": "probe", "strict": True, "schema": _SCHEMA}}
    completion = complete(_asking("Say hello.", response_format=reply_format))
    text = text_of(completion["choices"][0]["message"].get("content"))
    return strict_json.is_json(text) and not check_value(strict_json.loads(text), _SCHEMA).problems


def _asking(question: str, **members: object) -> Json:
    return {"messages": [{"role": "user", "content": question}], **members}


def _called(completion: Json) -> bool:
    return [tool_name(call) for call in calls_of(completion["choices"][0]["message"])][:1] == ["get_weather"]
