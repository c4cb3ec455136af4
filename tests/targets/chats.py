"""Pieces of chat requests."""

from _soma.completion import Ask
from _soma.endpoint import Endpoint
from _soma.targets import TARGETS

SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
ADD = {"type": "function", "function": {"name": "add", "description": "Adds.", "parameters": SCHEMA}}
NOW = {"type": "function", "function": {"name": "now"}}


def user(*parts):
    return {"role": "user", "content": parts[0] if isinstance(parts[0], str) else list(parts)}


def call(call_id, arguments='{"a": 1}', name="add", **members):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}, **members}


def calling(*calls, **members):
    return {"role": "assistant", "content": None, "tool_calls": list(calls), **members}


def result(call_id, content="2"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def image(url):
    return {"type": "image_url", "image_url": {"url": url}}


def file(**members):
    return {"type": "file", "file": members}


def json_schema(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def signed(signature):
    return {"google": {"thought_signature": signature}}


def outbound(protocol, *messages, credential=None, **members):
    chat = {"model": "m", "messages": list(messages) or [user("Hi")], **members}
    return TARGETS[protocol].build(Ask(chat), Endpoint("https://model.test", protocol), credential)
