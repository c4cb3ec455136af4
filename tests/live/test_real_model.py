"""The official SDK, through soma, against the real local model.

Even at temperature 0 the words depend on the CPU and the build of llama.cpp, so a test that needs a certain kind of
draft tries a few prompts and requires that one of them produces it.
"""

import json

import pytest

pytestmark = pytest.mark.live

WEATHER_TOOL = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Get the current weather in a city.",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}
JSON_PROMPTS = [
    "Can you show me a JSON object with just the name Tom and the age 40?",
    "Show me a JSON object with only the title and author of Emma by Jane Austen.",
    "Tom is 40 years old. What are his name and age?",
]


def ask(client, prompt, **options):
    messages = [{"role": "user", "content": prompt}]
    return client.chat.completions.create(model="any-name", messages=messages, temperature=0, max_tokens=150, **options)


def test_streamed_text(client):
    *chunks, postlude = ask(
        client, "What is the capital of France?", stream=True, stream_options={"include_usage": True}
    )
    assert "Paris" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert postlude.usage.completion_tokens > 0
    assert postlude.soma["outcome"] == "pass"
    assert [call["stage"] for call in postlude.soma["calls"]] == ["target"]


def test_native_tool_call(client):
    for city in ("Paris", "Tokyo", "Oslo"):
        reply = ask(client, f"What's the weather in {city}?", tools=[WEATHER_TOOL])
        if reply.choices[0].message.tool_calls:
            break
    else:
        pytest.fail("the model never called the tool")
    call = reply.choices[0].message.tool_calls[0]
    assert call.function.name == "get_weather"
    assert city in json.loads(call.function.arguments)["city"]
    assert reply.choices[0].finish_reason == "tool_calls"


def test_a_defective_reply_becomes_valid_json(client):
    """llama-server does not enforce a bare json_object, so the model is free to add fences and prose."""
    reports = []
    for prompt in JSON_PROMPTS:
        reply = ask(client, prompt, response_format={"type": "json_object"})
        reports.append(reply.soma)
        if reply.soma["outcome"] in ("mended", "repaired", "retried"):
            break
    else:
        pytest.fail(f"no draft was both defective and fixed: {reports}")
    assert reply.soma["outcome"] == "mended" or "invalid_json" in reply.soma["findings"]
    value = json.loads(reply.choices[0].message.content)
    assert isinstance(value, dict)
    assert value
