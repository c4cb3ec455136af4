"""Real agent clients finish a task through soma, in front of a target whose first answer is a call written as text."""

import importlib.util
import json
import sys

import pytest

from tests.doors.talk import raw
from tests.support.upstream import NO, PASS, call, calls, says
from tests.system.clients import codex, needs, run
from tests.targets import replies

pytestmark = pytest.mark.system
every_protocol = pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini", "responses"])

SECRET = "The lighthouse is green."
DONE = "I have read the note."

AGENT = """
import asyncio, pathlib, sys
from agents import Agent, Runner, function_tool

@function_tool
def read_file(path: str) -> str:
    return pathlib.Path(path).read_text()

async def main():
    agent = Agent(name="reader", instructions="Read files.", model="local", tools=[read_file])
    if sys.argv[1] == "streamed":
        result = Runner.run_streamed(agent, "Read note.txt.", auto_previous_response_id=True)
        async for _ in result.stream_events():
            pass
    else:
        result = await Runner.run(agent, "Read note.txt.")
    print(result.final_output)

asyncio.run(main())
"""


def saying(protocol, words):
    return raw(replies.saying(protocol, words))


def signing(protocol, words):
    """A signed draft is first asked for again without feedback, so the new one keeps its signature."""
    if protocol == "anthropic":
        return raw(replies.anthropic_events(replies.thinking("Hm.", "Zmlyc3Q="), replies.text(words)))
    if protocol == "responses":
        return raw(replies.responses_events(replies.reasoning("Hm.", "Zmlyc3Q="), replies.said(words)))
    if protocol == "gemini":
        return raw(replies.gemini_events({"text": words, "thoughtSignature": "Zmlyc3Q="}))
    return saying(protocol, words)


def calling(protocol, name, arguments):
    if protocol == "anthropic":
        blocks = replies.thinking("I need the tool.", "c2lnbmVk"), replies.tool_use("toolu_1", name, arguments)
        return raw(replies.anthropic_events(*blocks, stop="tool_use"))
    if protocol == "gemini":
        return raw(replies.gemini_events(replies.function_call(name, arguments, "c2lnbmVk")))
    if protocol == "responses":
        items = replies.reasoning("I need the tool.", "c2lnbmVk"), replies.called("call_1", name, arguments)
        return raw(replies.responses_events(*items))
    return calls(call(name, json.dumps(arguments)), reasoning_content="I need the tool.")


@pytest.fixture
def scene(upstream, start_upstream, start_proxy, tmp_path):
    """Starts soma, with a judge, in front of a target that makes this call only when it is asked again."""
    (tmp_path / "note.txt").write_text(SECRET)

    def start(protocol, name, arguments):
        markup = f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"
        drafts = [signing(protocol, markup), saying(protocol, DONE)]
        upstream.script(target=drafts, retry=calling(protocol, name, arguments))
        return start_proxy(
            TARGET_PROTOCOL=protocol,
            TARGET_RETRY_ON_UNREPAIRABLE=True,
            TRANSFORM_URL=start_upstream().script(classify=PASS, decline=NO).url,
            SOMA_STORE_URL=f"sqlite:///{tmp_path}/store.db",
        )

    return start


def assert_finished(result, upstream, protocol):
    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr
    assert upstream.stages == ["target", "retry", "target"]
    sent = json.dumps(upstream.last("target").body)
    assert SECRET in sent
    assert ("I need the tool." if protocol == "openai" else "c2lnbmVk") in sent


@needs("codex")
@every_protocol
def test_codex_runs_a_command(scene, upstream, tmp_path, protocol):
    proxy = scene(protocol, "exec_command", {"cmd": "cat note.txt", "login": False})
    assert_finished(codex(proxy, tmp_path), upstream, protocol)


@needs("codex")
def test_codex_keeps_its_hosted_tools_in_front_of_a_responses_target(upstream, start_proxy, tmp_path):
    (tmp_path / "note.txt").write_text(SECRET)
    search = {
        "type": "web_search_call",
        "id": "ws_1",
        "status": "completed",
        "action": {"type": "search", "query": "a"},
    }
    patch = "*** Begin Patch\n*** Add File: made.txt\n+Made through soma.\n*** End Patch\n"
    made = [
        replies.called("call_1", "exec_command", {"cmd": "cat note.txt", "login": False}),
        {"type": "custom_tool_call", "id": "ctc_1", "call_id": "call_2", "name": "apply_patch", "input": patch},
    ]
    first = replies.responses_events(replies.reasoning("Hm.", "c2lnbmVk"), search, *made)
    upstream.script(target=[raw(first), saying("responses", DONE)])
    proxy = start_proxy(TARGET_PROTOCOL="responses", SOMA_MODE="checks")
    result = codex(proxy, tmp_path, model="gpt-5.5", web_search="live")
    assert (result.returncode, result.stdout.strip(), upstream.stages) == (0, DONE, ["target"] * 2), result.stderr
    sent = upstream.last("target").body
    assert "web_search" in [tool["type"] for tool in sent["tools"]]
    assert [piece for piece in ("c2lnbmVk", "web_search_call", SECRET) if piece not in json.dumps(sent["input"])] == []
    assert (tmp_path / "made.txt").read_text() == "Made through soma.\n"


@needs("codex")
def test_codex_applies_a_patch_with_its_custom_tool(scene, tmp_path):
    patch = "*** Begin Patch\n*** Add File: made.txt\n+Made through soma.\n*** End Patch\n"
    result = codex(scene("openai", "apply_patch", {"input": patch}), tmp_path, model="gpt-5.5")
    assert (result.returncode, (tmp_path / "made.txt").read_text()) == (0, "Made through soma.\n"), result.stderr


@needs("codex")
def test_codex_runs_a_custom_tool_in_a_namespace(scene, upstream, tmp_path):
    script = 'text(await tools.exec_command({cmd: "cat note.txt", login: false}));'
    proxy = scene("openai", "functions__exec", {"input": script})
    assert_finished(codex(proxy, tmp_path, model="gpt-6.3-astra"), upstream, "openai")


@needs("codex")
def test_codex_with_these_settings_shows_a_decline_and_does_not_ask_again(upstream, proxy, tmp_path):
    upstream.script(target=says("No, not that.", finish="content_filter"))
    assert "No, not that." in codex(proxy, tmp_path).stderr
    assert upstream.stages == ["target"]


@pytest.mark.skipif(not importlib.util.find_spec("agents"), reason="openai-agents is not installed")
@every_protocol
@pytest.mark.parametrize("way", ["streamed", "whole"])
def test_the_agents_sdk_calls_its_tool(scene, upstream, tmp_path, protocol, way):
    proxy = scene(protocol, "read_file", {"path": "note.txt"})
    settings = {"OPENAI_BASE_URL": proxy.url, "OPENAI_API_KEY": "unused", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    assert_finished(run([sys.executable, "-c", AGENT, way], tmp_path, **settings), upstream, protocol)


@needs("claude")
@every_protocol
def test_claude_code_reads_a_file(scene, upstream, tmp_path, protocol):
    proxy = scene(protocol, "Read", {"file_path": str(tmp_path / "note.txt")})
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    settings = {"ANTHROPIC_BASE_URL": proxy.origin, "ANTHROPIC_API_KEY": "unused", **dict.fromkeys(quiet, "1")}
    assert_finished(run(["claude", "-p", "Read note.txt."], tmp_path, **settings), upstream, protocol)
