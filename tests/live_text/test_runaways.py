"""A loop ends its call early, in every place and protocol, buffered or live. A good reply is never ended."""

import gzip
import json
import random

import pytest

from _soma.completion import calls_of, member, reasoning_of, text_of
from _soma.conversation.view import Conversation
from _soma.markup.loops.finder import LoopFinder, loop_in
from tests.checks.findings import degenerate_text as cases
from tests.checks.turns import LOOP, as_completion, request
from tests.live_text.test_same_answer import CALL, SEARCH, every_pair, wired
from tests.live_text.wired import DOORS, PROTOCOLS, Wired, one_by_one, writing
from tests.support.shared_data import DATA, needs_data, recorded_bytes, recordings, rows
from tests.targets import replies

PIECE = 20
DECLINE = "I'm sorry, but I can't help with that. "
RUNAWAYS = {
    "text": ("words", LOOP * 400),
    "drifting text": ("words", cases.drifting(400)),
    "reasoning": ("thoughts", LOOP * 400),
    "drifting reasoning": ("thoughts", cases.drifting(400)),
    "a think block": ("words", f"<think>{LOOP * 400}"),
    "a JSON array": ("words", '{"items": [' + cases.ITEM * 400),
    "blanks in JSON": ("words", '{"a": 1,' + "\n" * 16_000),
    "arguments": ("arguments", LOOP * 400),
    "drifting arguments": ("arguments", cases.drifting(400)),
}
either_way = pytest.mark.parametrize("stream", ["buffered", "live"])


def pieces_of(text):
    return [text[at : at + PIECE] for at in range(0, len(text), PIECE)]


def looping(protocol, place, text):
    if place == "arguments":
        return one_by_one(calling(protocol, pieces_of(text)))
    return one_by_one(writing(protocol, **{"words": [], place: pieces_of(text)}))


def calling(protocol, pieces):
    """The start of a call whose `city` comes in these pieces."""
    if protocol == "gemini":
        values = ({"jsonPath": "$.city", "stringValue": piece, "willContinue": True} for piece in pieces)
        made = [{"name": CALL[0]}, *({"partialArgs": [value]} for value in values)]
        return replies.gemini_events(*({"functionCall": {**one, "willContinue": True}} for one in made))
    pieces = ['{"city": "', *pieces]
    if protocol == "openai":
        made = [{"id": "call_1", "function": {"name": CALL[0]}}, *({"function": {"arguments": one}} for one in pieces)]
        return replies.chat_events(*({"tool_calls": [{"index": 0, **one}]} for one in made))
    events = writing(protocol, [], call=CALL)
    at, event = next((at, event) for at, event in enumerate(events) if "delta" in event)
    deltas = ({**event["delta"], "partial_json": one} if protocol == "anthropic" else one for one in pieces)
    return [*events[:at], *({**event, "delta": delta} for delta in deltas)]


def answer(protocol, *words, call=None):
    return one_by_one(writing(protocol, words, call=call))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_ended_early_and_asked_for_again(protocol, name):
    app, good = Wired(protocol), answer(protocol, "It is cold.")
    heard = app.ask("openai", looping(protocol, *RUNAWAYS[name]), good, stream="buffered")
    assert (heard.shown, heard.report["outcome"]) == ("It is cold.", "retried")
    assert (heard.report["findings"], heard.report["calls"][0]["status"]) == (["degenerate_text"], "cancelled")
    assert (app.read - len(good)) * PIECE <= 2200


@every_pair
@pytest.mark.parametrize("name", ["reasoning", "a think block", "arguments"])
def test_live_a_loop_before_any_answer_is_recovered_too(protocol, door, name):
    heard = Wired(protocol).ask(door, looping(protocol, *RUNAWAYS[name]), answer(protocol, "Let me look.", call=CALL))
    text, thought, _, calls, finish = heard.said()
    assert (text, len(calls), finish, heard.report["outcome"]) == ("Let me look.", 1, "tool_calls", "retried")
    assert len(thought) < 2000


@every_pair
@either_way
def test_a_loop_in_the_text_that_stays_is_one_round_and_no_normal_end(protocol, door, stream):
    app = Wired(protocol)
    heard = app.ask(door, answer(protocol, "Here is the state:\n", *[LOOP] * 400), stream=stream)
    assert (heard.shown, heard.said()[-1]) == (f"Here is the state:\n{LOOP}{LOOP[:16]}", "length")
    assert (heard.report["outcome"], len(app.sent) > 1) == ("unrepaired", stream == "buffered")
    assert {call["status"] for call in heard.report["calls"] if call["stage"] in ("target", "retry")} == {"cancelled"}


@every_pair
@either_way
def test_half_a_call_that_stays_is_an_error(protocol, door, stream):
    heard = Wired(protocol).ask(door, looping(protocol, *RUNAWAYS["arguments"]), stream=stream)
    assert (heard.error["code"], heard.is_finished) == ("invalid_target_response", False)
    assert (heard.report["findings"], b"scheduler" in heard.data) == (["degenerate_text"], False)


@either_way
@pytest.mark.parametrize("place", ["words", "thoughts"])
def test_a_looping_decline_stands(stream, place):
    app = Wired()
    heard = app.ask("openai", looping("openai", place, DECLINE * 400), answer("openai", "Sure."), stream=stream)
    assert (heard.report["outcome"], heard.said()[-1], app.stages) == ("declined", "length", ["target"])


def test_a_loop_after_the_server_acted_is_not_asked_for_again():
    ran, app = {**SEARCH, "name": "bash_code_execution"}, Wired("anthropic")
    events = replies.anthropic_events(ran, replies.text(LOOP * 400))
    heard = app.ask("anthropic", one_by_one(events), stream="buffered")
    assert (heard.said()[-1], heard.report["reasons"], len(app.sent)) == ("length", ["server_acted"], 1)


@pytest.mark.parametrize(
    ("text", "outcome"), [(LOOP * 4000, "retried"), ("It is cold in Oslo, and", "truncated")], ids=len
)
def test_an_unstreamed_reply_at_the_limit_is_asked_for_again_only_if_it_looped(text, outcome):
    body = json.dumps(cases.cut(text)).encode()
    heard = Wired().ask("openai", [body], answer("openai", "It is cold."), stream="buffered")
    assert heard.report["outcome"] == outcome


@pytest.mark.parametrize("door", DOORS[1:])
def test_observe_mode_ends_no_call(door):
    heard = wired("openai", SOMA_MODE="observe").ask(door, answer("openai", *[LOOP] * 100))
    assert (heard.shown, heard.said()[-1]) == (LOOP * 100, "stop")


def test_repetition_that_was_asked_for_flows_live():
    asked = [{"role": "user", "content": f"Say this 200 times: {LOOP}"}]
    heard = Wired().ask("openai", answer("openai", *[LOOP] * 200)[:-2], messages=asked)
    assert heard.shown == (LOOP * 200).rstrip()


def texts_of(message):
    yield "text", text_of(message.get("content"))
    yield "reasoning", reasoning_of(message)
    yield from (("arguments", member(call, "function", "arguments") or "") for call in calls_of(message))


@pytest.mark.parametrize("number", range(len(cases.DEFECTS + cases.NEAR_MISSES)))
def test_any_split_has_the_verdict_of_the_whole(number):
    draft, *messages = (cases.DEFECTS + cases.NEAR_MISSES)[number]
    conversation, rng = Conversation(request(*messages)), random.Random(number)
    for place, text in texts_of(as_completion(draft)["choices"][0]["message"]):
        finder, at = LoopFinder(conversation, place), 0
        while at < len(text):
            finder.feed(text[at : (at := at + rng.choice([1, 4, 9, 300]))])
        assert finder.loop == loop_in(conversation, place, text)


def good_turns(name):
    stored = {}
    for row in map(json.loads, gzip.decompress((DATA / name / "turns.jsonl.gz").read_bytes()).splitlines()):
        if "def" in row:
            stored[row["def"]] = row["value"]
        elif row["label"] == "ok":
            (key, count), tools = row["request"]["messages"], row["request"].get("tools")
            yield row["id"], {"messages": stored[key][:count], "tools": stored.get(str(tools))}, row["draft"]


def has_loop(asked, message):
    return any(loop_in(Conversation(asked), place, text) for place, text in texts_of(message))


@needs_data
@pytest.mark.parametrize("name", ["agents", "coding"])
def test_no_good_real_turn_has_a_loop(name):
    assert [turn for turn, asked, draft in good_turns(name) if has_loop(asked, draft)] == []


@needs_data
@pytest.mark.parametrize(
    ("name", "question", "reply"),
    [("ifeval", "prompt", "gpt4_response"), ("declines", "prompt", "completion"), ("ragtruth", "question", "answer")],
)
def test_no_good_public_answer_has_a_loop(name, question, reply):
    turns = [(row["id"], request(row[question]), {"content": row[reply]}) for row in rows(name)]
    assert [turn for turn, asked, message in turns if has_loop(asked, message)] == []


@needs_data
def test_no_recording_is_ended():
    for entry in recordings(*PROTOCOLS, "chat"):
        app = wired(entry["path"].split("/")[0].replace("chat", "openai"), TARGET_RETRIES="0", SOMA_RECOVERY_TRIES="0")
        report = app.ask("openai", recorded_bytes(entry).splitlines(keepends=True), stream="buffered").report
        assert ("degenerate_text" in report["findings"], report["calls"][0]["status"] == "cancelled") == (0, 0), entry
