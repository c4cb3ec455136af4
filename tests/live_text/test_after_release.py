"""What may still happen to a reply once some of it has gone, and what may not."""

import json

import pytest

import soma
from tests.live_text.test_same_answer import CALL, every_pair, wired
from tests.live_text.wired import CUT, DOORS, PROTOCOLS, Wired, one_by_one, writing
from tests.support.proxy import PERSON
from tests.targets import replies

WRITTEN = ["Let me", " look.\n<tool", '_call>{"name": "get_weather", ', '"arguments": {"city": "Oslo"}}</tool_call>']
DECLINE = "I'm sorry, but I can't help with that."


def reply(protocol, *words, thoughts=(), call=None):
    return one_by_one(writing(protocol, words, thoughts, call))


def arguments(heard):
    return [json.loads(made["arguments"]) for made in heard.said()[3]]


@every_pair
@pytest.mark.parametrize("thoughts", [[], ["First thoughts."]])
@pytest.mark.parametrize("fault", ["written call", "bad arguments"])
def test_a_recovery_adds_the_new_drafts_words_and_calls(protocol, door, thoughts, fault):
    words, call = (WRITTEN, None) if fault == "written call" else (["Let me", " look."], ("get_weather", {"town": 1}))
    first = reply(protocol, *words, thoughts=thoughts, call=call)
    heard = wired(protocol).ask(door, first, reply(protocol, "Other words.", thoughts=["Again."], call=CALL))
    text, thought, _, _, finish = heard.said()
    assert (text, heard.shown, thought, finish) == (
        "Let me look.\n\nOther words.",
        text,
        "".join(thoughts),
        "tool_calls",
    )
    assert (arguments(heard), heard.report["outcome"], heard.report["live"]) == ([CALL[1]], "retried", True)


@every_pair
def test_after_reasoning_alone_a_recovery_may_bring_text(protocol, door):
    first = reply(protocol, thoughts=["First thoughts."], call=("get_weather", {"town": 1}))
    heard = wired(protocol).ask(door, first, reply(protocol, "Which city?", thoughts=["Again."]))
    assert heard.said() == ("Which city?", "First thoughts.", "", [], "stop")


@every_pair
def test_a_decline_in_a_recovery_is_added_and_ends_the_tries(protocol, door):
    app = wired(protocol)
    heard = app.ask(door, reply(protocol, *WRITTEN), reply(protocol, DECLINE), reply(protocol, call=CALL))
    assert (heard.shown, arguments(heard), len(app.sent)) == (f"Let me look.\n\n{DECLINE}", [], 2)
    assert heard.report["outcome"] == "declined"


@pytest.mark.parametrize("door", DOORS)
def test_a_finding_that_is_past_fixing_follows_the_setting(door):
    heard = Wired().ask(door, reply("openai", *WRITTEN))
    assert (heard.shown, heard.report["outcome"]) == ("".join(WRITTEN), "unrepaired")
    heard = Wired(SOMA_ON_UNREPAIRABLE="error").ask(door, reply("openai", *WRITTEN))
    assert (heard.shown, heard.error["code"], heard.is_finished) == ("Let me look.", "unrepairable_reply", False)


def test_a_false_claim_is_held_and_gives_way_to_the_call():
    mail = {"type": "function", "function": {"name": "send_email", "parameters": {"type": "object"}}}
    claim = reply("openai", "Of course.", " I have sent", " the email to Ana.")
    asked = {"tools": [mail], "messages": [{"role": "user", "content": "Email Ana."}]}
    heard = wired("openai").ask("openai", claim, reply("openai", call=("send_email", {})), **asked)
    assert (heard.shown, arguments(heard), heard.report["findings"]) == ("Of course.", [{}], ["unsupported_claim"])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_stream_is_resent_only_until_text_has_gone(protocol):
    app = Wired(protocol, TARGET_FALLBACK_1_URL="http://127.0.0.1:9/spare", TARGET_FALLBACK_1_PROTOCOL=protocol)
    heard = app.ask(
        "openai", [*reply(protocol, "<tool")[: -2 if protocol != "gemini" else -1], CUT], reply(protocol, "Whole.")
    )
    assert (heard.shown, heard.is_finished, len(app.sent)) == ("Whole.", True, 2)
    heard = app.ask(
        "openai", [*reply(protocol, "Half")[: -2 if protocol != "gemini" else -1], CUT], reply(protocol, "Whole.")
    )
    assert (heard.shown, heard.error["code"], len(app.sent)) == ("Half", "invalid_target_stream", 1)
    assert (heard.report["outcome"], heard.report["live"]) == ("error", True)


def test_live_text_is_never_shown_to_a_judge():
    app = Wired(SOMA_MODE="repair")
    heard = app.ask("openai", reply("openai", "It is", " cold."))
    assert (app.stages, heard.report["outcome"], heard.report["reasons"]) == (["target"], "pass", ["text_released"])


@pytest.mark.parametrize("members", [{"response_format": PERSON}, {"tool_choice": "required"}, {"n": 2}], ids=str)
def test_a_reply_that_is_all_or_nothing_is_buffered(members):
    heard = Wired(TARGET_RETRIES="0").ask("openai", [*reply("openai", "Half")[:1], CUT], **members)
    assert (heard.status, heard.report["live"]) == (502, False)


@pytest.mark.parametrize(("remedy", "is_live"), [("report", True), ("retry", True), ("rewrite", 0), ("reject", 0)])
def test_an_own_check_that_may_change_or_withhold_text_keeps_it_buffered(tmp_path, remedy, is_live):
    path = tmp_path / "own.py"
    path.write_text(f"import soma\n\n@soma.check('polite', remedy={remedy!r})\ndef polite(draft):\n    return None\n")
    assert Wired(SOMA_CHECKS=str(path)).ask("openai", reply("openai", "Hello.")).report["live"] == is_live


def test_the_report_is_silent_unless_live_text_was_asked_for():
    assert "live" not in wired("openai").ask("openai", reply("openai", "Hello."), stream="buffered").report
    assert soma.Config.from_env({"TARGET_URL": "http://127.0.0.1:9"}).stream == "buffered"


@pytest.mark.parametrize(("protocol", "door"), [(p, d) for p in PROTOCOLS for d in DOORS if p != d])
def test_observe_mode_translates_live_and_holds_nothing(protocol, door):
    app, words = wired(protocol, SOMA_MODE="observe"), ["<think>Hm.</think>", *WRITTEN]
    whole = app.ask(door, reply(protocol, *words), stream="buffered")
    assert (whole.said()[0], whole.report["outcome"]) == ("".join(words), "observed")
    cut = app.ask(door, [*reply(protocol, *words)[: -2 if protocol != "gemini" else -1], CUT], stream="buffered")
    assert (cut.shown, cut.error is not None, cut.is_finished) == ("".join(words), True, False)


def test_reasoning_that_went_in_full_is_not_continued_as_a_summary():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}
    first = one_by_one(replies.responses_events(thought))
    heard = wired("responses").ask("responses", first, reply("responses", "It is cold."))
    assert heard.said() == ("It is cold.", "Hm.", "", [], "stop")


@every_pair
def test_a_think_block_that_never_closes_is_still_the_answer(protocol, door):
    heard = wired(protocol).ask(door, reply(protocol, "<think>", "It is", " cold."))
    assert (heard.shown, heard.said()[-1]) == ("<think>It is cold.", "stop")


def test_reasoning_that_went_as_text_is_an_error_that_names_the_cure():
    heard = wired("openai").ask("openai", reply("openai", "It is late.", "\n</think>", "\nIt is cold."))
    assert (heard.error["code"], heard.report["reasons"]) == ("unrepairable_reply", ["text_released"])
    assert ("reasoning parser" in heard.error["message"], "mends" in heard.report) == (True, False)


def test_a_held_claim_gives_way_to_the_words_that_take_it_back():
    mail = {"type": "function", "function": {"name": "send_email", "parameters": {"type": "object"}}}
    claim = reply("openai", "Of course.", " I have sent", " the email to Ana.")
    asked = {"tools": [mail], "messages": [{"role": "user", "content": "Email Ana."}]}
    heard = Wired().ask("openai", claim, reply("openai", "Nothing has gone out yet. What should it say?"), **asked)
    assert heard.shown == "Of course.\n\nNothing has gone out yet. What should it say?"
    assert heard.report["outcome"] == "retried"


def test_an_own_check_on_text_that_has_gone_is_never_called_fixed(tmp_path):
    path = tmp_path / "own.py"
    rule = "return 'No swearing.' if 'darn' in draft.text else None"
    path.write_text(f"import soma\n\n@soma.check('polite', remedy='retry')\ndef polite(draft):\n    {rule}\n")
    first, second = reply("openai", "That darn", " weather.", call=CALL), reply("openai", "Let me look.", call=CALL)
    heard = Wired(SOMA_CHECKS=str(path)).ask("openai", first, second)
    assert (heard.report["outcome"], heard.report["reasons"]) == ("unrepaired", ["text_released"])
    assert (heard.error["code"], b"get_weather" in heard.data) == ("unrepairable_reply", False)


def test_a_long_run_of_blanks_arrives_whole():
    words = ["Top", *[" " * (n % 7) + "\n" * (n % 11) + "\t" * (n % 13) + "\n" for n in range(1000)], "bottom."]
    assert wired("openai").ask("openai", reply("openai", *words)).shown == "".join(words)
