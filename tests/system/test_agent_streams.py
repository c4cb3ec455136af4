"""Real agents compact after an overflow inside a 200, and wait through a call that outlasts their idle time-outs."""

import json

import pytest

from tests.support.upstream import Raw, call, chunk, says, sse
from tests.system.clients import codex, needs, opencode

pytestmark = pytest.mark.system
every_door = pytest.mark.parametrize("door", ["chat", "responses", "messages"])
early_and_late = pytest.mark.parametrize("delay", [0, 1], ids=["before a keep-alive", "after one"])

SUMMARY, DONE = "So far the lighthouse was painted.", "The work is over."
IDLE_SECONDS = 2


def overflow(delay):
    error = {"code": 400, "type": "exceed_context_size_error", "message": "The request does not fit."}
    return Raw([sse(chunk({"role": "assistant"})), delay, sse({"error": error})])


@pytest.fixture
def start(start_proxy, tmp_path):
    store = f"sqlite:///{tmp_path}/store.db"
    return lambda **more: start_proxy(SOMA_MODE="checks", SOMA_HEARTBEAT_SECONDS=0.4, SOMA_STORE_URL=store, **more)


def assert_compacted(result, upstream):
    assert DONE in result.stdout, result.stderr
    _, asked_to_sum_up, went_on = (json.dumps(seen.body["messages"]) for seen in upstream.seen)
    assert ("summary" in asked_to_sum_up, SUMMARY in went_on) == (True, True)


@needs("opencode")
@every_door
@early_and_late
def test_opencode_compacts_after_an_overflow(start, upstream, tmp_path, door, delay):
    upstream.script(target=[overflow(delay), says(SUMMARY), says(DONE)])
    assert_compacted(opencode(start(), tmp_path, door=door), upstream)


@needs("codex")
@early_and_late
def test_codex_compacts_after_an_overflow(start, upstream, tmp_path, delay):
    """It ends the turn that overflowed, and compacts before the next."""
    upstream.script(target=[overflow(delay), says(SUMMARY), says(DONE)])
    proxy = start()
    assert "context window" in codex(proxy, tmp_path, model="gpt-5.5", retries=2).stderr
    assert_compacted(codex(proxy, tmp_path, model="gpt-5.5", resume=True), upstream)


def slow_call(name, **arguments):
    """Some text, and then a call that takes more than twice the client's idle time-out to write."""
    written = json.dumps(arguments)
    opening = chunk({"content": "Writing it. "}), chunk({"tool_calls": [{"index": 0, **call(name, "")}]})
    pause = 2.5 * IDLE_SECONDS / len(written)
    letters = (chunk({"tool_calls": [{"index": 0, "function": {"arguments": letter}}]}) for letter in written)
    pieces = [piece for letter in letters for piece in (pause, sse(letter))]
    return Raw([sse(*opening), *pieces, sse(chunk(finish="tool_calls"), "[DONE]")])


def assert_waited(result, upstream, folder):
    assert (result.returncode, DONE in result.stdout, len(upstream.seen)) == (0, True, 2), result.stderr
    assert (folder / "made.txt").read_text() == "Made.\n"


@needs("opencode")
@pytest.mark.parametrize(("door", "way"), [("chat", "buffered"), ("responses", "live"), ("messages", "buffered")])
def test_opencode_waits_through_a_long_call(start, upstream, tmp_path, door, way):
    upstream.script(target=[slow_call("bash", command="echo Made. > made.txt"), says(DONE)])
    result = opencode(start(SOMA_STREAM=way), tmp_path, door=door, idle_seconds=IDLE_SECONDS)
    assert_waited(result, upstream, tmp_path)


@needs("codex")
@pytest.mark.parametrize("way", ["buffered", "live"])
def test_codex_waits_through_a_long_call(start, upstream, tmp_path, way):
    upstream.script(target=[slow_call("exec_command", cmd="echo Made. > made.txt", login=False), says(DONE)])
    assert_waited(codex(start(SOMA_STREAM=way), tmp_path, idle_seconds=IDLE_SECONDS), upstream, tmp_path)
