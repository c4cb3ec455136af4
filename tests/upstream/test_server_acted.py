"""A turn in which the server ran a tool that acts is not sent again, to the same target or to another."""

import pytest

from _soma.hosted import server_acted
from tests.doors.talk import events_in
from tests.support.upstream import Raw, says
from tests.targets import replies

MCP_CALL = {"type": "mcp_call", "id": "mcp_1", "server_label": "mail", "name": "web_search", "arguments": "{}"}
MCP_USE = {"type": "mcp_tool_use", "id": "mcptoolu_1", "server_name": "mail", "name": "send", "input": {}}
CODE = {"executableCode": {"language": "PYTHON", "code": "print(1)"}}
SEARCH_CALL = {"type": "web_search_call", "id": "ws_1", "status": "completed"}
SHELL = {"type": "shell_call", "id": "sh_1", "call_id": "call_1", "action": {"commands": ["ls"]}}
EVENTS = {
    "responses": replies.responses_events,
    "anthropic": replies.anthropic_events,
    "gemini": lambda part: replies.gemini_events(part, {"text": "Done."}),
}


def server_use(name):
    return {"type": "server_tool_use", "id": "srvtoolu_1", "name": name, "input": {}}


@pytest.mark.parametrize(
    ("protocol", "output", "acted"),
    [
        ("responses", MCP_CALL, True),
        ("responses", {"type": "code_interpreter_call", "id": "ci_1"}, True),
        ("responses", {"type": "acme:send_mail", "id": "a_1"}, True),
        ("responses", {**SHELL, "environment": {"type": "container_reference"}}, True),
        ("responses", SHELL, False),
        ("responses", SEARCH_CALL, False),
        ("responses", {"type": "file_search_call", "id": "fs_1"}, False),
        ("responses", {"type": "tool_search_output", "id": "ts_1"}, False),
        ("responses", {"type": "mcp_list_tools", "id": "ml_1"}, False),
        ("responses", {"type": "mcp_approval_request", "id": "ma_1"}, False),
        ("anthropic", MCP_USE, True),
        ("anthropic", server_use("bash_code_execution"), True),
        ("anthropic", {"type": "mcp_tool_result", "tool_use_id": "from_a_paused_turn"}, True),
        ("anthropic", server_use("web_fetch"), False),
        ("anthropic", server_use("tool_search_tool_regex"), False),
        ("anthropic", {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}, False),
        ("anthropic", {"type": "compaction", "content": "So far."}, False),
        ("gemini", CODE, True),
        ("gemini", {"toolCall": {"toolType": "MCP"}}, True),
        ("gemini", {"toolCall": {"toolType": "GOOGLE_SEARCH_WEB"}}, False),
        ("gemini", {"inlineData": {"mimeType": "image/png", "data": "eA=="}}, False),
    ],
)
def test_only_a_tool_that_the_server_ran_and_that_does_more_than_read_counts(protocol, output, acted):
    assert server_acted(replies.assemble(protocol, EVENTS[protocol](output))["choices"][0]["message"]) is acted


@pytest.fixture
def ask(upstream, start_upstream, start_proxy):
    """Returns the answer, and how many calls the target and its fallback got."""

    def asked(protocol, events, stream, end="clean"):
        upstream.script(target=Raw(replies.sse(events), end=end))
        spare = start_upstream().script(target=says("Spare."))
        fallback = {"TARGET_FALLBACK_1_URL": spare.url, "TARGET_FALLBACK_1_PROTOCOL": "openai"}
        proxy = start_proxy(TARGET_PROTOCOL=protocol, SOMA_MODE="checks", SOMA_RECOVERY_TRIES=0, **fallback)
        return proxy.chat(stream=stream), (len(upstream.seen), len(spare.seen))

    return asked


FAILED = {"type": "response.failed", "response": replies.responses_body(replies.said("Hm."), status="failed")}


@pytest.mark.parametrize(
    ("protocol", "events", "end"),
    [
        ("responses", replies.responses_events(MCP_CALL)[:2], "cut"),
        ("responses", [*replies.responses_events(replies.said("Hm."), MCP_CALL)[:-1], FAILED], "clean"),
        ("responses", replies.responses_events(MCP_CALL, replies.called("call_1", "f", '{"a')), "clean"),
        ("anthropic", replies.anthropic_events(MCP_USE)[:-2], "cut"),
        ("anthropic", [*replies.anthropic_events(MCP_USE)[:-2], {"type": "error", "error": {}}], "clean"),
        ("anthropic", replies.anthropic_events(MCP_USE, replies.tool_use("toolu_1", "f", '{"a')), "clean"),
        ("gemini", replies.gemini_events(CODE)[:-1], "cut"),
        ("gemini", replies.gemini_events(CODE, finish="MALFORMED_FUNCTION_CALL"), "clean"),
    ],
)
def test_a_turn_that_failed_after_the_server_acted_is_sent_once(ask, protocol, events, end, stream):
    answer, made = ask(protocol, events, stream, end)
    assert (answer.status, made, answer.headers["x-should-retry"]) == (502, (1, 0), "false")
    assert "server_acted" in answer.report["reasons"]


def test_a_turn_that_broke_after_a_search_is_resent_and_falls_back(ask, stream):
    answer, made = ask("responses", replies.responses_events(SEARCH_CALL)[:-1], stream, "cut")
    assert (answer.content, made, answer.report.get("reasons")) == ("Spare.", (2, 1), None)


def test_codex_is_given_a_code_that_it_does_not_retry(start_proxy, upstream):
    upstream.script(target=Raw([replies.sse(replies.responses_events(MCP_CALL)[:-1]), 0.2], end="cut"))
    proxy = start_proxy(TARGET_PROTOCOL="responses", SOMA_HEARTBEAT_SECONDS=0.02)
    response = proxy.post("/v1/responses", {"model": "m", "input": "Go.", "store": False, "stream": True})
    assert events_in(response.content)[-1]["response"]["error"]["code"] == "invalid_prompt"


@pytest.mark.parametrize(
    ("tool", "sent"),
    [
        ({"type": "mcp", "server_label": "mail"}, 1),
        ({"type": "shell", "environment": {"type": "container_auto"}}, 1),
        ({"type": "web_search"}, 2),
        ({"type": "function", "name": "mcp_send"}, 2),
    ],
)
def test_a_lost_body_is_not_asked_for_again_if_the_server_may_have_acted(start_proxy, upstream, tool, sent):
    upstream.script(target=Raw(b'{"output": [', end="cut"))
    body = {"model": "m", "input": "Go.", "store": False, "tools": [tool]}
    response = start_proxy(TARGET_PROTOCOL="responses").post("/v1/responses", body)
    assert (response.status_code, len(upstream.seen), "x-should-retry" in response.headers) == (502, sent, sent == 1)
