"""What is left of a transform's request once its server has rejected parts of it."""

from types import SimpleNamespace

import pytest

from _soma.completion import Ask, Generation
from _soma.endpoint import Endpoint
from _soma.errors import UpstreamError
from _soma.targets import TARGETS
from _soma.upstream import dialect
from _soma.upstream.dialect import Dialects
from tests.support.proxy import PERSON, QUESTION

PLAIN = {"model": "m", "messages": QUESTION, "response_format": PERSON, "temperature": 0}
WEIGHED = {**PLAIN, "logprobs": True, "top_logprobs": 5}


def sent_by(dialects, protocol="openai", rejection=None):
    """The requests of one question, to a server that answers log probabilities with `rejection`."""
    transform, sent = Endpoint("http://model.test", protocol), []

    def send(ask):
        TARGETS[protocol].build(ask, transform, None)
        sent.append(ask.chat)
        if rejection and "logprobs" in ask.chat:
            raise rejection
        return Generation({}, transform, ask)

    dialects.simplifying(send, "ann", transform, own_format=True)(Ask(WEIGHED))
    return sent


@pytest.mark.parametrize(
    ("status", "wording"),
    [
        (400, "Logprobs is not enabled for this model"),
        (422, "top_logprobs: extra inputs are not permitted"),
        (403, "You are not allowed to request logprobs from this model"),
    ],
)
def test_log_probabilities_go_first_and_together_and_stay_out(status, wording):
    dialects, rejection = Dialects(), UpstreamError(status, {"message": wording})
    assert sent_by(dialects, rejection=rejection) == [WEIGHED, PLAIN]
    assert sent_by(dialects, rejection=rejection) == [PLAIN]


def test_another_refusal_is_not_blamed_on_them():
    with pytest.raises(UpstreamError):
        sent_by(Dialects(), rejection=UpstreamError(403, {"message": "This key is blocked."}))


@pytest.mark.parametrize(("protocol", "request_"), [("anthropic", PLAIN), ("gemini", WEIGHED), ("openai", WEIGHED)])
def test_a_protocol_without_them_is_never_asked_for_them(protocol, request_):
    assert sent_by(Dialects(), protocol) == [request_]


BAD = UpstreamError(400, {"message": "Bad request."})


def asked_of(server, dialects, request=WEIGHED, own_format=True):
    """The requests of one question. `server` returns a request's rejection, if it has one."""
    transform, sent = Endpoint("http://model.test"), []

    def send(ask):
        sent.append(ask.chat)
        if rejection := server(ask.chat):
            raise rejection
        return Generation({}, transform, ask)

    dialects.simplifying(send, "ann", transform, own_format)(Ask(request))
    return sent


def test_one_rejection_that_names_nothing_must_come_again_to_count():
    dialects = Dialects()
    assert [sent_by(dialects, rejection=BAD), sent_by(dialects)] == [[WEIGHED, PLAIN], [WEIGHED]]
    assert [sent_by(dialects, rejection=BAD) for _ in range(3)] == [[WEIGHED, PLAIN], [WEIGHED, PLAIN], [PLAIN]]


def test_what_was_dropped_on_the_way_to_the_cure_comes_back():
    def server(body):
        return "temperature" in body and BAD

    dialects = Dialects()
    assert "logprobs" not in asked_of(server, dialects)[-1]
    assert asked_of(server, dialects) == [{name: WEIGHED[name] for name in WEIGHED if name != "temperature"}]


def test_nothing_is_learnt_without_an_answer():
    dialects = Dialects()
    with pytest.raises(UpstreamError):
        asked_of(lambda body: UpstreamError(400, {"message": "logprobs are not supported"}), dialects)
    assert sent_by(dialects) == [WEIGHED]


def test_lessons_expire_and_are_checked_one_at_a_time(monkeypatch):
    def server(body):
        name = next((name for name in ("logprobs", "temperature") if name in body), None)
        return name and UpstreamError(400, {"message": f"{name} is not supported"})

    def calls_in_an_hour(server):
        clock.now += dialect.LESSON_SECONDS
        return [len(asked_of(server, dialects)) for _ in range(3)]

    dialects, clock = Dialects(), SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(dialect, "time", clock)
    assert [calls_in_an_hour(server) for _ in range(2)] == [[3, 1, 1], [2, 2, 1]]
    assert (calls_in_an_hour(lambda body: None), sent_by(dialects)) == ([1, 1, 1], [WEIGHED])


@pytest.mark.parametrize(
    ("status", "wording", "limit"),
    [
        (413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 9000.", 5000),
        (400, "The maximum context length is 4096 tokens. However, you requested 9000 tokens.", 3096),
        (400, "It exceeds the maximum context length of 4096 tokens. You requested a total of 9000 tokens.", 3096),
        (400, "The maximum context length is 4096 tokens and your request has 1000 input tokens.", 3096),
        (400, "The context length is exceeded by the tokens for the completion.", None),
        (413, "Too large.", None),
    ],
)
def test_a_limit_that_does_not_fit_is_lowered_for_that_question_alone(status, wording, limit):
    def server(body):
        return body.get("max_tokens") == 8000 and UpstreamError(status, {"message": wording})

    dialects, request = Dialects(), {**WEIGHED, "max_tokens": 8000}
    lowered = {**WEIGHED, "max_tokens": limit} if limit else WEIGHED
    assert [asked_of(server, dialects, request) for _ in range(2)] == [[request, lowered]] * 2


def test_a_prompt_that_leaves_no_room_is_sent_once():
    rejections = [UpstreamError(413, {"message": "Request too large: Limit 6000, Requested 15000."})]
    with pytest.raises(UpstreamError):
        asked_of(lambda body: rejections.pop(), Dialects(), {**WEIGHED, "max_tokens": 8000})


def test_one_answer_that_broke_its_format_teaches_nothing():
    slip = UpstreamError(400, {"message": "Failed to generate JSON.", "failed_generation": "{"})
    dialects = Dialects()
    sent = asked_of(lambda body: body["response_format"] == PERSON and slip, dialects)
    assert (len(sent), "logprobs" in sent[1], sent_by(dialects)) == (2, True, [WEIGHED])
    assert sent[1]["messages"][0]["content"].endswith("Answer in JSON.")
