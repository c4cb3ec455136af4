"""Live text is the buffered text or an error, for seeded replies, splits, missing deltas and late retries.

Where a new draft replaced the first, the client has the start of the first and then all that buffering delivers.
"""

import random

import pytest

from tests.live_text.test_after_release import DECLINE, WRITTEN
from tests.live_text.test_same_answer import CALL, every_pair
from tests.live_text.test_tail import GOOD, splits
from tests.live_text.wired import Wired, in_pieces, one_by_one, writing
from tests.targets import replies

TEXTS = [
    *GOOD,
    "Do not send the money.",
    "<think>The thought never ends",
    "It is late.\n</think>\nIt is done.",
    "Hm, yes.",
    "Hm, yes. And more.",
    "</parameter></function>",
    "Say it again and again. Say it again and again. Then stop.",
    "".join(WRITTEN),
    DECLINE,
]
CALLS = [None, None, CALL, ("get_weather", {"town": 1})]
RETRIES = [("", CALL), ("Other words.", CALL), ("Only Oslo: I can't help with the rest.", CALL), (DECLINE, None)]


def is_text_delta(event):
    return event.get("type") == "response.output_text.delta"


def scripted(protocol, rng):
    text = rng.choice(TEXTS)
    words = rng.choice(list(splits(text, rng.random())))
    events = writing(protocol, words, rng.choice([[], [], ["Hm", ", yes."]]), rng.choice(CALLS))
    if protocol == "responses" and rng.random() < 0.4:  # its final output has the words all the same
        places = [at for at, event in enumerate(events) if is_text_delta(event)]
        lost = rng.choice([places[:1], places[-1:], places, rng.sample(places, 1)])
        events = [event for at, event in enumerate(events) if at not in lost]
    words, call = rng.choice(RETRIES)
    return text, events, writing(protocol, [words] if words else [], call=call)


@every_pair
def test_live_text_is_the_buffered_text_or_an_error(protocol, door):
    errors = 0
    for seed in range(60):
        rng = random.Random(f"{protocol} {door} {seed}")
        text, first, retry = scripted(protocol, rng)
        blocks = rng.choice([one_by_one(first), in_pieces(replies.sse(first), rng)])
        app = Wired(protocol, TARGET_RETRIES="0")
        buffered = app.ask(door, [replies.sse(first)], one_by_one(retry), stream="buffered")
        live = app.ask(door, blocks, one_by_one(retry))
        if live.error:
            errors += not buffered.error
            assert not live.is_finished, seed
            continue
        assert not buffered.error, seed
        assert (live.shown, live.said()[2:]) == (live.said()[0], buffered.said()[2:]), seed
        if protocol == "gemini" and "Hm" in buffered.shown:  # its signature, which forbids the mend, comes last
            assert live.shown in buffered.shown, seed
        elif len(app.sent) == 1:
            assert live.shown == buffered.shown, seed
        else:
            assert live.shown.endswith(buffered.shown), seed
            assert live.shown.removesuffix(buffered.shown).strip() in text, seed
            assert live.report["outcome"] == buffered.report["outcome"], seed
    assert errors < 15


@pytest.mark.parametrize("mode", ["checks", "observe"])
@pytest.mark.parametrize("door", ["openai", "anthropic"])
def test_deltas_that_lack_the_first_words_are_an_error(mode, door):
    events = [
        event for event in writing("responses", ["Do not ", "send the money."]) if event.get("delta") != "Do not "
    ]
    heard = Wired("responses", SOMA_MODE=mode).ask(door, one_by_one(events))
    assert (heard.error["code"], heard.is_finished) == ("invalid_target_stream", False)
