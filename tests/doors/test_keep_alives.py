"""The official SDKs see keep-alives as events, and build the same reply with them as without."""

import pytest

from tests.doors.talk import HELLO, RESPONSES_WEATHER, events_in
from tests.live_text.test_on_sockets import through_chat, through_messages, through_responses
from tests.live_text.test_same_answer import CALL
from tests.live_text.wired import one_by_one, writing
from tests.support.upstream import Raw


@pytest.fixture(params=["buffered", "live"])
def slow(request, start_proxy, upstream):
    """A soma that sends keep-alives before every event of a reply with reasoning, text and a call."""
    events = one_by_one(writing("openai", ["Let me", " look."], ["Hm."], call=CALL))
    upstream.script(target=Raw([piece for event in events for piece in (0.15, event)]))
    return start_proxy(SOMA_STREAM=request.param, SOMA_MODE="checks", SOMA_HEARTBEAT_SECONDS=0.02)


@pytest.mark.parametrize("through", [through_chat, through_responses, through_messages])
def test_an_sdks_accumulator_builds_the_same_reply(slow, through):
    assert (through(slow, shown := []), "".join(shown)) == (("Let me look.", [CALL[1]]), "Let me look.")


def test_chat_gets_empty_chunks_under_the_id_of_its_reply(slow):
    chunks = list(slow.openai().chat.completions.create(model="m", messages=[HELLO], stream=True))
    deltas = [one.choices[0].delta.to_dict() for one in chunks]
    assert (deltas[:2], sum("role" in delta for delta in deltas)) == ([{}, {}], 1)
    assert len({(one.id, one.created) for one in chunks}) == 1
    assert (chunks[-1].model, chunks[-1].native_id) == ("chat-test", "c1")


def test_a_responses_keep_alive_does_not_erase_the_items_that_have_gone(slow):
    body = {"model": "m", "input": "Hello", "tools": [RESPONSES_WEATHER], "store": False, "stream": True}
    events = events_in(slow.post("/v1/responses", body).content)
    kinds = [event["type"] for event in events]
    assert "response.in_progress" not in kinds[kinds.index("response.output_item.added") :]
    assert any(event.get("delta") == "" for event in events) is (slow.config.stream == "live")
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
