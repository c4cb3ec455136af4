"""A request's tries, and its place in a conversation, as the inspector's data gives them."""

import json
import sqlite3
from contextlib import closing

import pytest
import requests

from tests.support.insight import converse, recorded, snapshot
from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, REWRITE, call, calls, http_error, says

KEY, OTHER_KEY = ({"Authorization": f"Bearer sk-client-{number}"} for number in (1, 2))


def detail(proxy, row=None):
    number = (row or recorded(proxy)[0])["number"]
    return requests.get(f"{proxy.origin}/inspect/requests/{number}", timeout=10).json()


def linked(proxy, row):
    return [turn["number"] for turn in detail(proxy, row)["conversation"]]


def numbers(rows):
    return [row["number"] for row in rows]


@pytest.fixture
def store(tmp_path):
    return {"SOMA_MODE": "checks", "SOMA_STORE_URL": f"sqlite:///{tmp_path}/s.db", "SOMA_HISTORY_DAYS": 7}


@pytest.mark.parametrize("capture", [False, True])
def test_each_try_is_told_in_order_and_its_words_only_with_capture(
    start_proxy, upstream, store, tmp_path, caplog, capture
):
    proxy = start_proxy(**store, SOMA_CAPTURE=capture)
    list(converse(proxy, upstream, turns=7))
    tries = detail(proxy)["tries"]
    assert [(one["stage"], one["had_note"], one["reasons"], one["taken"]) for one in tries] == [
        ("target", False, [], False),
        ("retry", True, ["retry_repeated"], False),
        ("retry", True, [], True),
    ]
    assert ["invalid_tool_arguments" in one["findings"] for one in tries] == [True, True, False]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("s.db*"))
    assert [word in stored for word in (b"Lima", b"Make the call again")] == [capture] * 2
    assert "Lima" not in caplog.text
    if capture:
        sent = [seen.body["messages"][-1]["content"] for seen in upstream.seen if seen.stage == "retry"]
        assert [one["note"] for one in tries] == ["", *sent]
        assert [one["text"].partition("(")[2] for one in tries] == [
            '{"town": "Lima"})',
            '{"city": 7})',
            '{"city": "City 7"})',
        ]


def test_a_draft_that_may_not_be_used_is_shown_here_and_not_to_the_client(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks", SOMA_CAPTURE=True)
    upstream.script(target=calls(call(arguments="{}")), retry=says("A second dra", finish="length"))
    assert "second" not in proxy.chat(tools=[WEATHER]).response.text
    first, second = detail(proxy)["tries"]
    assert (first["taken"], second["text"], second["reasons"]) == (True, "A second dra", ["retry_defective"])


def test_each_rejected_repair_is_shown_with_its_own_reason(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks", SOMA_CAPTURE=True, TRANSFORM_REPAIR_AFRESH=True)
    repairs = ['{"name": "Ada", "age": 77}', '{"name": "Ada", "age": 36}']
    upstream.script(target=says('{"name": "Ada"}'), decline=NO, repair=list(map(says, repairs)), integrity=REWRITE)
    proxy.chat({"X-Soma-Recovery-Tries": "0"}, response_format=PERSON)
    shown = [(one["text"], *one["reasons"]) for one in detail(proxy)["tries"] if one["stage"] == "repair"]
    assert shown == list(zip(repairs, ["repair_invents", "integrity_rejected"], strict=True))


def test_a_retry_that_failed_keeps_its_note_and_the_servers_words(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks", SOMA_CAPTURE=True)
    upstream.script(target=calls(call(arguments="{}")), retry=http_error(500, "Out of memory."))
    assert "Out of memory" not in proxy.chat(tools=[WEATHER]).response.text
    seen = detail(proxy)
    retry = seen["tries"][1]
    assert (retry["came"], retry["reasons"], "city" in retry["note"]) == (False, ["retry_failed"], True)
    assert seen["calls"][-1]["said"] == "Out of memory."


@pytest.mark.parametrize("mode", ["checks", "observe"])
@pytest.mark.parametrize("capture", [False, True])
def test_a_failure_has_the_targets_words_only_with_capture(start_proxy, upstream, mode, capture):
    proxy = start_proxy(SOMA_MODE=mode, SOMA_CAPTURE=capture)
    upstream.script(target=http_error(402, "No credit for sk-client-1."))
    proxy.chat(KEY)
    seen = json.dumps(detail(proxy))
    assert ("No credit for [redacted]." in seen, "No credit" in seen, "sk-client" in seen) == (capture, capture, False)


def test_interleaved_conversations_are_linked_apart_without_capture(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks")
    runs = [
        converse(proxy, upstream, 4, KEY),
        converse(proxy, upstream, 4, OTHER_KEY),
        converse(proxy, upstream, 4, KEY, task="And in winter?"),
    ]
    list(zip(*runs, strict=True))
    rows = recorded(proxy, 12)[::-1]
    assert [row["turn"] for row in rows[::3]] == [1, 2, 3, 4]
    assert [linked(proxy, row) for row in rows] == [numbers(rows[place % 3 :: 3]) for place in range(12)]
    assert numbers(snapshot(proxy, search="get_time")["requests"]) == numbers(rows[8:5:-1])
    assert "links" not in rows[0] | detail(proxy)


def test_conversations_that_open_alike_part_where_they_differ(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks")
    upstream.script(target=says("Fine."))

    def say(*texts):
        roles = ["user", "assistant"] * len(texts)
        proxy.chat(messages=[{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)])

    say("Hi")
    for more in ([], ["Fine.", "Why?"]):
        for topic in ("Cats?", "Dogs?"):
            say("Hi", "Fine.", topic, *more)
    first, cats, dogs, more_cats, more_dogs = rows = recorded(proxy, 5)[::-1]
    assert [row["turn"] for row in rows] == [1, 2, 2, 3, 3]
    assert linked(proxy, cats) == linked(proxy, more_cats) == numbers([first, cats, more_cats])
    assert linked(proxy, first) == numbers([first, dogs, more_dogs])


def test_a_turn_that_has_gone_is_stepped_over(start_proxy, upstream, store, tmp_path):
    proxy = start_proxy(**store)
    list(converse(proxy, upstream, 3))
    last, gone, first = recorded(proxy, 3)
    with closing(sqlite3.connect(tmp_path / "s.db")) as connection, connection:
        connection.execute("DELETE FROM history WHERE number = ?", (gone["number"],))
    assert linked(proxy, first) == numbers([first, last])


@pytest.mark.parametrize(("headers", "count"), [(KEY, 2), ({"Authorization": "Bearer unused"}, 1), (None, 1)])
def test_another_server_makes_the_same_digest_only_from_a_real_key(start_proxy, upstream, store, headers, count):
    upstream.script(target=says("Fine."))
    for messages in (QUESTION, [*QUESTION, {"role": "assistant", "content": "Fine."}, *QUESTION]):
        proxy = start_proxy(**store)
        proxy.chat(headers, messages=messages)
        snapshot(proxy)
    assert len(detail(proxy)["conversation"]) == count


def test_a_name_that_is_no_tools_is_content(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks")
    upstream.script(target=calls(call("ada_is_36")), retry=calls())
    proxy.chat(tools=[WEATHER])
    assert "ada_is_36" not in json.dumps(detail(proxy))


def test_a_model_whose_failure_went_to_a_fallback_shows_it(start_proxy, upstream):
    proxy = start_proxy(SOMA_MODE="checks", TARGET_FALLBACK_1_MODEL="spare", TARGET_RETRIES=0)
    upstream.script(target=[http_error(500), says("Hi")])
    proxy.chat()
    own, every = snapshot(proxy, model="m", result="fell_back", finding="http_500"), snapshot(proxy)
    assert (len(own["requests"]), own["totals"]["matching"], own["totals"]["failed"]) == (1, {"fell_back": 1}, 1)
    assert (every["results"], every["totals"]["matching"], every["totals"]["calls"]) == ({"pass": 1}, {"pass": 1}, 2)
    assert [(one["code"], one["requests"]) for one in every["totals"]["findings"]] == [("http_500", 1)]


def test_a_request_that_soma_refuses_is_in_no_share(proxy, upstream):
    upstream.script(target=says("Hi"), classify=PASS)
    assert (proxy.chat(messages="Hi").status, proxy.chat().status) == (400, 200)
    seen = snapshot(proxy)
    assert (seen["results"], seen["totals"]["requests"]) == ({"turned_away": 1, "pass": 1}, 1)


def test_turns_are_linked_through_the_other_doors(start_proxy, upstream, store):
    proxy = start_proxy(**store)
    upstream.script(target=says("Fine."))
    first = proxy.openai().responses.create(model="m", input="Hi")
    proxy.openai().responses.create(model="m", input="Why?", previous_response_id=first.id)
    cached = [{"type": "text", "text": "Hello", "cache_control": {"type": "ephemeral"}}]
    later = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Fine."}, *QUESTION]
    for messages in ([{"role": "user", "content": cached}], later):
        proxy.post("/v1/messages", {"model": "m", "max_tokens": 9, "messages": messages})
    rows = recorded(proxy, 4)[::-1]
    assert [linked(proxy, row) for row in rows[::2]] == [numbers(rows[:2]), numbers(rows[2:])]
