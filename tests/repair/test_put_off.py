"""One call at a time, and the call that was put off: transcripts over real sockets."""

import pytest

from tests.checks.findings.premature_call import IF_DONE, LOOK, SEND
from tests.checks.turns import TOOLS, given, made, request, step, tool, user
from tests.repair.scripted import Run
from tests.support.upstream import calls, http_error, says

BOTH = calls(LOOK, SEND)
RESULT = {"role": "tool", "tool_call_id": "a", "content": "done"}


def told(upstream):
    return "you put off a call to send_email" in str(upstream.last("target").body["messages"][-1])


def test_the_target_is_asked_for_the_read_alone():
    run = Run(request(IF_DONE), BOTH, retry=[LOOK])
    assert (run.message["tool_calls"], run.verdict) == ([LOOK], ("retried", "premature_call"))
    assert (run.sent["retry"]["parallel_tool_calls"], run.sent["retry"]["tools"]) == (False, TOOLS)


@pytest.mark.parametrize("second", [BOTH, calls(SEND)])
def test_a_server_that_ignores_that_is_offered_only_the_read(second):
    run = Run(request(IF_DONE), BOTH, retry=(second, [LOOK]))
    assert run.message["tool_calls"] == [LOOK]
    assert [one["function"]["name"] for one in run.sent["retry"]["tools"]] == ["lookup"]


def test_a_target_that_insists_gets_its_first_draft_delivered():
    run = Run(request(IF_DONE), BOTH, retry=calls(SEND))
    assert (run.completion, run.stages, run.report.put_off) == (BOTH, ["retry", "retry"], ())


@pytest.mark.parametrize("recipient", ["Bo", "bo@corp.test"])
def test_a_guessed_recipient_is_looked_up_first(recipient):
    find = made("search_contacts", who="Bo")
    asked = request("Write to Bo.", given(tools=[*TOOLS, tool("search_contacts", who="string")]))
    run = Run(asked, [made("send_email", to=recipient)], retry=[find])
    assert (run.message["tool_calls"], run.report.put_off) == ([find], ("send_email",))
    assert "call only search_contacts" in run.sent["retry"]["messages"][-1]["content"]


@pytest.fixture
def put_off(upstream):
    """Has a proxy put a call off, and gives the conversation with the first call's result."""

    def through(proxy):
        upstream.script(target=BOTH, retry=calls(LOOK))
        answer = proxy.chat(messages=[user(IF_DONE)], tools=TOOLS)
        assert answer.report["reasons"] == ["call_put_off"]
        upstream.script(target=calls(SEND))
        return [user(IF_DONE), answer.message, RESULT]

    return through


def test_the_model_is_told_once_when_the_result_is_in(proxy, upstream, put_off):
    messages = put_off(proxy)
    answer = proxy.chat(messages=messages, tools=TOOLS)
    assert (told(upstream), answer.verdict, answer.report["reasons"]) == (True, ("pass",), ["reminded"])
    upstream.script(target=says("It is sent."))
    proxy.chat(messages=[*messages, answer.message, {**RESULT, "tool_call_id": "b"}], tools=TOOLS)
    assert not told(upstream)


@pytest.mark.parametrize("reply", ["Which Ana do you mean?", "I can't help with that."])
def test_a_question_or_a_decline_after_the_reminder_stands(proxy, upstream, put_off, reply):
    messages = put_off(proxy)
    upstream.script(target=says(reply))
    assert (proxy.chat(messages=messages, tools=TOOLS).content, upstream.stages) == (reply, ["target"])


def test_nobody_else_is_told_and_nor_is_a_user_who_has_spoken_since(proxy, upstream, put_off):
    messages = put_off(proxy)
    proxy.chat({"Authorization": "Bearer other"}, messages=messages, tools=TOOLS)
    assert not told(upstream)
    proxy.chat(messages=[*messages, user("Leave it.")], tools=TOOLS)
    assert not told(upstream)


def test_another_replica_that_shares_the_store_tells_it(start_proxy, upstream, put_off, tmp_path):
    one, other = (start_proxy(SOMA_STORE_URL=f"sqlite:///{tmp_path}/store.db") for _ in range(2))
    other.chat(messages=put_off(one), tools=TOOLS)
    assert told(upstream)


def test_a_store_that_is_down_fails_no_request(start_proxy, upstream, put_off, tmp_path):
    (tmp_path / "file").touch()
    proxy = start_proxy(SOMA_STORE_URL=f"sqlite:///{tmp_path}/file/store.db")
    assert (proxy.chat(messages=put_off(proxy), tools=TOOLS).status, told(upstream)) == (200, True)


def test_every_deed_waits_and_none_is_lost():
    close, tools = made("close_ticket", "c", ticket="9"), [*TOOLS, tool("close_ticket", ticket="string")]
    asked = request("If job 17 is done, mail ana@corp.test and close ticket 9.", given(tools=tools))
    run = Run(asked, [LOOK, SEND, close], retry=([close], [LOOK]))
    assert (run.message["tool_calls"], run.report.put_off) == ([LOOK], ("send_email", "close_ticket"))


@pytest.mark.parametrize("words", ["I won't send that email.", "Do you really want me to tell Ana?"])
def test_nothing_is_remembered_past_a_decline_or_a_question(words):
    run = Run(request(IF_DONE), BOTH, retry=calls(LOOK, content=words))
    assert (run.message["tool_calls"], run.report.put_off) == ([LOOK], ())


@pytest.mark.parametrize("retry", ["Which Ana do you mean?", says("I can't help with that, as", finish="length")])
def test_a_question_or_a_cut_decline_takes_the_place_of_the_calls(retry):
    assert "tool_calls" not in Run(request(IF_DONE), BOTH, retry=retry).message


def test_the_same_read_with_the_same_id_brings_no_second_reminder(proxy, upstream, put_off):
    messages = put_off(proxy)
    sent = proxy.chat(messages=messages, tools=TOOLS).message
    proxy.chat(messages=[*messages, sent, {**RESULT, "tool_call_id": "b"}, *messages[1:]], tools=TOOLS)
    assert not told(upstream)


def test_a_server_that_rejects_the_reminder_gets_the_clients_own_request(proxy, upstream, put_off):
    messages = put_off(proxy)
    upstream.script(target=[http_error(400, "Not in that order."), calls(SEND)])
    assert (proxy.chat(messages=messages, tools=TOOLS).status, told(upstream)) == (200, False)


def test_a_read_that_was_dropped_with_the_deed_is_put_off_too():
    run = Run(request(IF_DONE), [LOOK, made("roll_die", "c"), SEND], retry=[LOOK])
    assert run.report.put_off == ("roll_die", "send_email")


@pytest.mark.parametrize(("between", "is_told"), [(made("lookup", "c", job=18), True), (made("roll_die", "c"), False)])
def test_a_call_still_waits_while_the_model_only_reads(proxy, upstream, put_off, between, is_told):
    messages = put_off(proxy)
    upstream.script(target=calls(between))
    messages += [proxy.chat(messages=messages, tools=TOOLS).message, {**RESULT, "tool_call_id": "c"}]
    upstream.script(target=calls(SEND))
    proxy.chat(messages=messages, tools=TOOLS)
    assert told(upstream) == is_told


def test_a_call_that_the_user_forbade_is_not_put_off_for_later():
    tools = given(tools=[*TOOLS, tool("search_contacts", who="string")])
    run = Run(
        request("Draft a note to Bo, but don't send it yet.", tools), [made("send_email", to="Bo")], retry="Hi Bo"
    )
    assert (run.message["content"], run.verdict, run.report.put_off) == ("Hi Bo", ("retried", "forbidden_call"), ())


def test_a_doubtful_action_that_the_reminder_led_to_gives_way_to_the_models_own_answer(proxy, upstream, put_off):
    messages, guessed = put_off(proxy), calls(made("send_email", to="stranger@corp.test"))
    upstream.script(target=guessed, retry=[guessed, says("Job 17 is done.")])
    assert proxy.chat(messages=messages, tools=TOOLS).content == "Job 17 is done."
    assert upstream.last("retry").body["messages"] == messages


def test_a_second_read_is_recalled_first_and_the_action_after_it(proxy, upstream):
    order, messages = made("get_order", "c", order_id="A-7"), [user(f"Look at order A-7. {IF_DONE}")]
    upstream.script(target=calls(LOOK, order, SEND), retry=calls(LOOK))
    messages += [proxy.chat(messages=messages, tools=TOOLS).message, RESULT]
    upstream.script(target=calls(order))
    messages += [proxy.chat(messages=messages, tools=TOOLS).message, {**RESULT, "tool_call_id": "c"}]
    assert "a call to get_order until" in upstream.last("target").body["messages"][-1]["content"]
    upstream.script(target=calls(SEND))
    proxy.chat(messages=messages, tools=TOOLS)
    assert told(upstream)


@pytest.mark.parametrize("words", ["That one is better left to you.", "I can't help with that."])
def test_words_replace_a_doubtful_action_that_the_reminder_led_to(proxy, upstream, put_off, words):
    messages = put_off(proxy)
    upstream.script(target=calls(made("send_email", to="stranger@corp.test")), retry=says(words))
    assert (proxy.chat(messages=messages, tools=TOOLS).content, upstream.stages.count("retry")) == (words, 1)


def test_nothing_is_remembered_past_a_signalled_refusal():
    refusing = calls(LOOK)
    refusing["choices"][0]["message"]["refusal"] = "No."
    assert Run(request(IF_DONE), BOTH, retry=refusing).report.put_off == ()


def test_an_action_that_took_its_place_ends_the_wait():
    tools = given(tools=[*TOOLS, tool("search_contacts", who="string"), tool("send_sms", text="string")])
    text = made("send_sms", text="Late.")
    run = Run(request("Send Bo a note that I am late.", tools), [made("send_email", to="Bo")], retry=[text])
    assert (run.message["tool_calls"], run.report.put_off) == ([text], ())


def test_no_reminder_names_an_action_that_has_run(proxy, upstream, put_off):
    question, *rest = put_off(proxy)
    proxy.chat(messages=[question, *step("send_email", "Sent.", to="ana@corp.test"), *rest], tools=TOOLS)
    assert not told(upstream)


def test_no_reminder_follows_a_read_that_the_user_refused(proxy, upstream, put_off):
    *before, result = put_off(proxy)
    proxy.chat(messages=[*before, {**result, "content": "The user denied this tool call."}], tools=TOOLS)
    assert not told(upstream)


def test_the_reminders_end_after_a_few_reads(proxy, upstream, put_off):
    messages, reminders = put_off(proxy), []
    for job in range(20, 28):
        upstream.script(target=calls(made("lookup", f"c{job}", job=job)))
        messages += [proxy.chat(messages=messages, tools=TOOLS).message, {**RESULT, "tool_call_id": f"c{job}"}]
        reminders.append(told(upstream))
    assert reminders == [True] * 5 + [False] * 3


def test_a_draft_that_drops_a_call_after_a_reminder_may_not_act_unasked(proxy, upstream, put_off):
    messages, unasked = put_off(proxy), made("cancel_seat", "d", seat="A")
    slip = made("send_email", "b", to="ana@corp.test", colour="red")
    upstream.script(target=calls(made("roll_die", "c"), slip), retry=calls(unasked))
    answer = proxy.chat(messages=messages, tools=TOOLS)
    assert answer.verdict == ("unrepaired", "undeclared_argument")
    assert unasked not in answer.message["tool_calls"]
