"""What must hold for any input. Each property takes a fuzzer's bytes, and raises if it is broken."""

import json
import re
from collections import Counter
from contextlib import suppress
from functools import partial

from _soma.completion import Ask, Generation
from _soma.doors.chat.door import ChatDoor
from _soma.doors.responses.door import ResponsesDoor
from _soma.endpoint import Endpoint
from _soma.errors import SomaError
from _soma.report import Report, Result
from _soma.targets import TARGETS
from _soma.targets.base import join_text
from _soma.upstream.signatures import Signatures, Signer
from _soma.upstream.unsigning import unsigned_reply
from _soma.wire import sse, strict_json
from fuzz.mutate import ODD_BYTES, Dice, damaged, mutated, places, split
from fuzz.seeds import REPLIES, REQUESTS
from tests.targets import replies

_DONORS = {name: list(places(seeds)) for name, seeds in {**REPLIES, "requests": REQUESTS}.items()}
_RANDOM_ID = re.compile(rb"call_[0-9a-f]{24}")


def framer(data):
    """Any split of the same bytes gives the same events, and then the same error."""
    dice = Dice(data)
    stream = b"".join(dice.pick([*ODD_BYTES, bytes([dice.below(256)])]) for _ in range(dice.below(60)))
    whole = _framed([stream])
    assert whole == _framed(split(stream, dice))
    assert whole == _framed([stream[at : at + 1] for at in range(len(stream))])


def assembler(protocol, data):
    """Only `SomaError` is raised, the split changes nothing, and what is accepted can be delivered."""
    dice = Dice(data)
    reply = mutated(dice.pick(REPLIES[protocol]), _DONORS[protocol], dice)
    is_stream = isinstance(reply, list) and dice.below(8) != 7
    stream = (replies.sse(reply) if is_stream else json.dumps(reply).encode()).replace(b"Infinity", b"1e999")
    if dice.below(4) == 3:
        stream = damaged(stream, dice)
    assert _assembled(protocol, [stream]) == _assembled(protocol, split(stream, dice))


def requests(data):
    """A request is translated or refused as `invalid_request`, and is never changed."""
    dice = Dice(data)
    chat = json.loads(json.dumps(mutated(dice.pick(REQUESTS), _DONORS["requests"], dice)).replace("Infinity", "1e9"))
    before = json.dumps(chat)
    signatures = Signatures()
    _remember(signatures, {"choices": [{"message": REQUESTS[0]["messages"][2]}]})
    for protocol in ("anthropic", "gemini", "responses"):
        ask = signatures.restore(Ask(chat), Signer("owner", protocol))
        try:
            strict_json.dumps(TARGETS[protocol].build(ask, Endpoint("http://model.test", protocol), None).body)
        except SomaError as error:
            assert error.code == "invalid_request"
    assert json.dumps(chat) == before


def _framed(pieces):
    reader, events = sse.Framer(), []
    try:
        for piece in pieces:
            events.extend(reader.feed(piece))
        events.extend(reader.close())
    except SomaError as error:
        events.append(str(error))
    return events


def _assembled(protocol, pieces):
    reader, deltas = replies.assembler(protocol), []
    try:
        for piece in pieces:
            deltas += reader.feed(piece)
        completion = reader.finish()
    except SomaError as error:
        reader.partial()
        return error.code, str(error)
    _check_deltas(protocol, completion, deltas + reader.deltas)
    _deliver(completion, reader.notes)
    return _RANDOM_ID.sub(b"", strict_json.dumps(completion))


def _check_deltas(protocol, completion, deltas):
    for choice in completion["choices"]:
        if said := [text for index, channel, text in deltas if (index, channel) == (choice["index"], "content")]:
            # Blocks may be written in turns, so only the characters are certain to be the same.
            streamed, whole = _units(join_text(said)), _units(choice["message"]["content"] or "")
            # A Responses server may send some of its text only in the last event.
            assert streamed <= whole if protocol == "responses" else streamed == whole


def _units(text):
    return Counter("".join(text.split()).encode("utf-16-le", "surrogatepass"))


def _remember(signatures, completion):
    ask = Ask({**REQUESTS[0], "messages": REQUESTS[0]["messages"][:2]})
    signatures.remember(Generation(completion, None, ask), ask, Signer("owner", "anthropic"))


def _deliver(completion, notes):
    _remember(Signatures(), completion)
    unsigned_reply(Generation(completion, None, None, notes))
    native_door = ResponsesDoor(None)
    native_door.read({"input": "Hi", "store": False}, {})
    for door in (ChatDoor(), native_door) if notes.native and notes.native.protocol == "responses" else (ChatDoor(),):
        with suppress(SomaError):
            list(door.events(door.answer(Result(completion, Report(), notes)), 64))


PROPERTIES = {"framer": framer, **{name: partial(assembler, name) for name in REPLIES}, "requests": requests}
