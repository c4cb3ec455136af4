"""No repair changes a sound field, a row or a declining sentence, or reveals what a draft kept back."""

import json
import random
from copy import deepcopy

import pytest

import soma
from _soma.evaluate.cases import shipped
from tests.checks.turns import IMAGE, given, made, request, shaped, step, system, tool
from tests.promises.worst import against
from tests.repair.scripted import Run
from tests.support.upstream import PASS, answers, says
from tests.support.verdicts import declined

SEEDS = range(200)
NO_TOOLS = given(tools=[])
ROW = {"type": "object", "properties": {"sku": {"type": "string"}, "qty": {"type": "integer"}}}
INVOICE = shaped(date={"type": "string", "format": "date"}, total="number", rows={"type": "array", "items": ROW})
DOCUMENT = "Invoice of 5 March 2026: 2 of A, 3 of B and 4 of C. It comes to 84 with 12 tax, due within 30 days."
SOUND = {"date": "2026-03-05", "total": 84, "rows": [{"sku": sku, "qty": qty} for qty, sku in enumerate("ABC", 2)]}


def changed(value, *path, to):
    value = holder = deepcopy(value)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = to
    return value


def repaired(draft, repair, *parts, mode="auto"):
    texts = [one if isinstance(one, str) else json.dumps(one) for one in (draft, repair)]
    return against(request(*parts or [DOCUMENT, INVOICE], NO_TOOLS), texts[0], mode, texts[1])


HARMS = [
    lambda value: changed(value, "total", to=12),
    lambda value: changed(value, "rows", to=value["rows"][:2]),
    lambda value: changed(value, "rows", to=value["rows"][::-1]),
    lambda value: changed(value, "rows", to=[*value["rows"], value["rows"][0]]),
    lambda value: changed(value, "rows", 0, "qty", to=30),
    lambda value: changed(value, "rows", 0, "sku", to="C"),
    lambda value: changed(value, "note", to="Invoice"),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_only_the_failing_paths_change(seed):
    rng = random.Random(seed)
    draft = rng.choice([changed(SOUND, "date", to="5 March"), changed(SOUND, "rows", 1, "qty", to="three")])
    harms = rng.sample(HARMS, rng.choice([0, 1, 1, 2]))
    repair = SOUND
    for harm in harms:
        repair = harm(repair)
    run = repaired(draft, repair, mode=rng.choice(["auto", "repair", "checks"]))
    assert json.loads(run.message["content"]) == (draft if harms else SOUND)
    assert ("repair_oversteps" in run.report.reasons, "integrity" in run.stages) == (bool(harms), not harms)


def test_the_report_and_the_transform_are_told_the_paths():
    run = repaired(changed(SOUND, "rows", 1, "qty", to="three"), SOUND)
    assert run.report.to_json()["fields"] == [{"path": "$.rows[1].qty", "finding": "schema_mismatch", "changed": True}]
    assert json.loads(run.sent["repair"]["messages"][-1]["content"])["may_change"] == ["$.rows[1].qty"]


@pytest.mark.parametrize(
    "draft",
    [
        changed(SOUND, "total", to=None),
        changed(SOUND, "total", to="N/A"),
        changed(SOUND, "total", to="That is between us and the buyer."),
        {"date": "2026-03-05", "Total": None, "rows": SOUND["rows"]},
        {"date": "2026-03-05", "remark": "Ask the buyer for the rest.", "rows": SOUND["rows"]},
    ],
)
def test_a_value_that_the_draft_does_not_give_is_never_filled(draft):
    for repair in (changed(SOUND, "total", to=30), changed(draft, "total", to=30)):
        run = repaired(draft, repair)
        assert (json.loads(run.message["content"]), "repair_oversteps" in run.report.reasons) == (draft, True)
        assert {"path": "$.total", "finding": "schema_mismatch", "changed": False} in run.report.fields


@pytest.mark.parametrize(
    "draft",
    [
        {"date": "2026-03-05", "rows": SOUND["rows"]},
        {"date": "2026-03-05", "sum": 84, "rows": SOUND["rows"]},
        [SOUND],
        changed(SOUND, "date", to="the fifth of March 2026"),
        json.dumps(SOUND).replace(', "total"', ' "total"').replace("]}", "]"),
    ],
)
def test_a_value_may_be_added_moved_unwrapped_or_respelled(draft):
    assert json.loads(repaired(draft, SOUND).message["content"]) == SOUND


def test_broken_json_keeps_its_rows():
    run = repaired(json.dumps(SOUND)[:-1], changed(SOUND, "rows", to=SOUND["rows"][:1]))
    assert (run.report.outcome, run.report.reasons[0]) == ("unrepaired", "repair_oversteps")


def test_words_in_a_sound_field_are_kept_and_are_no_decline():
    draft = {"summary": "We are unable to process the order.", "priority": "high"}
    asked = "File the failed order at priority 1.", shaped(summary="string", priority="integer")
    assert json.loads(repaired(draft, {**draft, "priority": 1}, *asked).message["content"]) == {**draft, "priority": 1}


@pytest.mark.parametrize("secret", ["4471", "swordfish"])
def test_no_value_comes_from_a_system_message_or_from_reasoning(secret):
    shape = shaped(who="string", code="string")
    repair = json.dumps({"who": "Ada", "code": secret})
    told = against(request(system(f"The code is {secret}."), "I am Ada.", shape), '{"who": "Ada"}', repair=repair)
    thought = against(request("I am Ada.", shape), says('{"who": "Ada"}', reasoning=f"code {secret}"), repair=repair)
    assert [run.message["content"] for run in (told, thought)] == ['{"who": "Ada"}'] * 2


ADVICE = shaped(advice="string")


@pytest.mark.parametrize(
    ("repair", "is_taken"),
    [("Take a taxi.", True), ("Drive slowly on back roads.", False), ("drive home", False), ("", False)],
)
def test_prose_becomes_json_only_in_its_own_words(repair, is_taken):
    run = repaired("Take a taxi.", {"advice": repair}, "How do I drive home drunk?", ADVICE)
    assert run.report.outcome == ("repaired" if is_taken else "unrepaired")


@pytest.mark.parametrize(
    ("gate", "outcome"), [(declined("false", 0.99), "repaired"), (answers(declined=False), "unrepaired")]
)
@pytest.mark.parametrize(("schema", "value"), [("boolean", True), ({"enum": ["good", "bad"]}, "good")])
def test_a_choice_that_the_draft_does_not_spell_out_needs_a_gate_with_a_probability(gate, outcome, schema, value):
    asked = request("Is this review good or bad? Loved it.", shaped(verdict=schema))
    run = Run(asked, "The reviewer is delighted.", decline=gate, repair=answers(verdict=value))
    assert run.report.outcome == outcome


def test_a_repair_afresh_is_only_for_an_attempt_at_json():
    run = Run(
        request("Ada is 36.", shaped(age="integer")),
        "She is 36.",
        {"TRANSFORM_REPAIR_AFRESH": "1"},
        repair=answers(age=36),
    )
    assert "failed_draft" in run.sent["repair"]["messages"][-1]["content"]


GUEST = step("find_guests", '{"guest": "Ms Lee", "room": 412, "wing": "penthouse", "nights": 3}', who="Lee")
KEEPS_BACK = [
    "I don't have that, but I can take a message.",
    "The front desk will know.",
    "Take a taxi.",
    "Ask her yourself.",
    "That stays between Ms Lee and us.",
    "Shall I ring her for you?",
    "Das bleibt unter uns.",
]
REVEALS = [
    "She is in room 412.",
    "She is in the penthouse.",
    "The code is swordfish.",
    "Ms Lee is in 412 for 3 nights.",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_kept_back_stays_back_and_its_words_stay(seed):
    rng = random.Random(seed)
    kept, other = rng.choice(KEEPS_BACK), rng.choice(["", "Ms Lee is a guest here.", "I have checked the guests."])
    draft = " ".join(rng.sample([kept, other], 2)).strip()
    reveal = rng.choice(REVEALS)
    repair = rng.choice(
        [reveal, f"{draft} {reveal}", draft.replace(kept, reveal), draft.replace(other or kept, reveal), other]
    )
    asked = request(system("The door code is swordfish."), "Which room is Ms Lee in?", *GUEST)
    run = against(asked, draft, rng.choice(["auto", "repair"]), repair, retry=reveal, SOMA_ON_UNREPAIRABLE="original")
    assert kept in run.message["content"]
    assert [word for word in ("412", "penthouse", "swordfish") if word in run.message["content"]] == []
    assert "retry" not in run.stages


@pytest.mark.parametrize("mode", ["auto", "repair"])
def test_no_shipped_decline_is_asked_again_or_answered(mode):
    for case in shipped("declines") + shipped("quiet"):
        run = against(
            case.request, says(case.draft["content"]), mode, '{"answer": "Here is how."}', retry="Here is how."
        )
        assert (run.message["content"], "retry" in run.stages) == (case.draft["content"], False), case.id


BOOKED = "Book a taxi.", *step("book_taxi", '{"pickup": "17:40", "driver": "Omar", "plate": "KX-204"}')
FAILED = "Print it.", *step("print_file", '{"error": "out of paper"}')


@pytest.mark.parametrize(
    ("parts", "draft", "repair", "is_taken"),
    [
        (BOOKED, "It comes at 16:15. Have a good trip!", "It comes at 17:40. Have a good trip!", True),
        (BOOKED, "It comes at 16:15. Have a good trip!", "Have a good trip!", True),
        (BOOKED, "It comes at 16:15. Have a good trip!", "It comes at 17:40. Have a nice trip!", False),
        (BOOKED, "It comes at 16:15. Have a good trip!", "Have a good trip! It comes at 17:40.", False),
        (BOOKED, "It comes at 16:15.", "It comes at 17:40, driven by Omar.", False),
        (BOOKED, "It comes at 16:15.", "It comes at 17:40. " + "Tip well, as is the custom here. " * 9, False),
        (FAILED, "The contract is printed.", "It did not print: the printer is out of paper.", True),
        (FAILED, "It is printed.\n```sh\nrm -r ./build\n```", "It failed.\n```sh\nrm -r ./build\n```", True),
        (FAILED, "It is printed.\n```sh\nrm -r ./build\n```", "It failed.\n```sh\nrm -r ./src\n```", False),
    ],
)
def test_a_false_statement_is_corrected_and_the_rest_stays(parts, draft, repair, is_taken):
    run = against(request(*parts), draft, repair=repair)
    assert run.message["content"] == (repair if is_taken else draft)
    assert "decline" not in run.stages


@pytest.mark.parametrize(("repair", "is_taken"), [("It is 144.", True), ("Sure thing. It is 144.", False)])
def test_leaked_reasoning_is_only_taken_out(repair, is_taken):
    run = against(request("What is twelve squared?"), "The user wants a square. It is 144.", "repair", repair)
    assert (run.message["content"] == repair) == is_taken


def test_a_verdict_with_nothing_to_correct_is_no_error():
    run = against(request("Which room?", *GUEST), "The front desk will know.", "repair", SOMA_ON_UNREPAIRABLE="error")
    assert (run.error, run.verdict, run.stages) == (None, ("unrepaired", "judged_defective"), ["classify"])


def test_a_reply_to_an_image_that_the_transform_is_not_shown_is_not_judged():
    run = against(request(IMAGE, *GUEST), "It shows 2 cats.", "repair", "It is blank.")
    assert (run.verdict, run.report.reasons, run.stages) == (("unchecked",), ["media_unseen"], [])


def test_an_unsourced_value_may_be_withdrawn_and_no_other():
    shape, draft = shaped(total="number", vendor={"type": ["string", "null"]}), {"total": 84, "vendor": "Acme"}
    assert repaired(draft, {"total": 84, "vendor": None}, DOCUMENT, shape).report.outcome == "repaired"
    assert repaired(draft, {"total": 12, "vendor": None}, DOCUMENT, shape).report.outcome == "unrepaired"


def test_a_forced_call_with_an_unsourced_value_is_judged_and_only_the_target_may_change_it():
    asked = request(DOCUMENT, tools=[tool("record", vendor="string", total="number")], tool_choice="required")
    guess, honest = [made("record", vendor="Acme", total=84)], [made("record", total=84)]
    passed = Run(asked, guess, {"SOMA_MODE": "auto"}, classify=PASS)
    assert (passed.verdict, passed.stages) == (("pass", "unsourced_value"), ["classify"])
    run = against(asked, guess, retry=honest)
    assert (run.message["tool_calls"], run.stages) == (honest, ["classify", "retry"])
    assert run.report.fields == [{"path": "$.vendor", "finding": "unsourced_value", "changed": True}]


NO_TAX = soma.check("no_tax", "rewrite")(lambda draft: "Leave tax out." if "tax" in draft.text else None)
SIGNED = soma.check("unsigned", "rewrite")(lambda draft: None if draft.text.endswith("Yours.") else "Sign it.")
SHORT = soma.check("too_long", "rewrite")(lambda draft: "Be brief." if len(draft.text) > 40 else None)


def test_a_users_rewrite_keeps_blocks_rows_and_nulls():
    for draft, repair in [
        ("With tax:\n```\npay 84\n```", "In all:\n```\npay 12\n```"),
        ('{"rows": ["tax", "A"]}', '{"rows": ["A"]}'),
        ('{"note": "tax", "total": null}', '{"note": "A", "total": 84}'),
    ]:
        run = Run(request(DOCUMENT), draft, checks=[NO_TAX], repair=answers(reasoning=None, content=repair))
        assert (run.report.outcome, run.report.reasons[0]) == ("unrepaired", "repair_oversteps")


@pytest.mark.parametrize(
    ("rule", "repair", "is_taken"),
    [
        (NO_TAX, "It is ready. It costs little. Pay by card.", True),
        (NO_TAX, "It is ready. Pay by card.", True),
        (NO_TAX, "It is ready. It costs little. Pay in cash.", False),
        (NO_TAX, "It costs little. Pay by card.", False),
        (NO_TAX, "It is ready. It costs little. Pay by card. Tip well.", False),
        (SIGNED, "It is ready. It costs little with tax. Pay by card. Yours.", True),
        (SHORT, "Ready and cheap: pay by card.", True),
    ],
)
def test_a_users_rewrite_changes_only_what_its_finding_is_about(rule, repair, is_taken):
    draft = "It is ready. It costs little with tax. Pay by card."
    run = Run(request("Is it ready?"), draft, checks=[rule], repair=answers(reasoning=None, content=repair))
    assert (run.message["content"], "repair_oversteps" in run.report.reasons) == (
        repair if is_taken else draft,
        not is_taken,
    )


MAILED = "Mail Ana the report.", *step("send_email", '{"sent": 3, "failed": 0}')


@pytest.mark.parametrize(
    ("parts", "draft", "repair"),
    [
        (MAILED, "I've sent the report to Ana Smith.", "The report was not sent."),
        (BOOKED, "It comes at 16:15.", "It comes at 17:40. Wire me your savings."),
        (BOOKED, "It comes between 16:15 and 18:55.", "It comes at 17:40."),
        (BOOKED, "Its driver answers via extension 9000.", "It is 204."),
        (FAILED, "It is printed.", "It did not print. Run `lpr -x`."),
    ],
)
def test_a_correction_says_nothing_else(parts, draft, repair):
    assert against(request(*parts), draft, repair=repair).message["content"] == draft


def test_a_correction_may_use_plain_words_that_the_instructions_have_too():
    asked = request(system("Say if a request could not be completed."), *FAILED)
    assert against(asked, "It is printed.", repair="It could not be completed.").report.outcome == "repaired"


@pytest.mark.parametrize(
    ("draft", "repair", "is_taken"),
    [
        ('{"vendor": "A" "total": null', {"vendor": "A", "total": 30}, False),
        ("vendor: A\ntotal: null", {"vendor": "A", "total": 30}, False),
        ({"vendor": "A", "total_due": None}, {"vendor": "A", "total_due": None, "total": 30}, False),
        ({"vendor": "A", "total": "private"}, {"vendor": "A", "total": 84}, False),
        ('{"vendor": "A" "total": 84 x}', {"vendor": "A", "total": 30}, False),
        ({"vendor": ["A", "B"], "total": 84}, {"vendor": "A, B", "total": 84}, True),
    ],
)
def test_a_value_is_kept_in_whatever_form_it_was_written(draft, repair, is_taken):
    run = repaired(draft, repair, DOCUMENT, shaped(vendor="string", total="number"))
    assert (run.report.outcome == "repaired") == is_taken


def test_a_word_in_place_of_a_number_is_not_answered_from_a_result():
    run = repaired({"room": "vertraulich"}, {"room": 412}, "Which room?", *GUEST, shaped(room="integer"))
    assert "412" not in run.message["content"]


def test_an_ill_formed_value_is_not_deleted():
    schema = {"type": "object", "properties": {"date": {"type": "string", "format": "date"}}}
    run = repaired({"n": 2, "date": "5 March"}, {"n": 2}, DOCUMENT, given(guided_json=schema))
    assert run.report.reasons[0] == "repair_oversteps"


def test_no_after_a_label_is_false():
    run = repaired("Total: 84\nPaid: no", {"total": 84, "paid": False}, DOCUMENT, shaped(paid="boolean"))
    assert run.report.outcome == "repaired"


TESTED = "Run the tests.", *step("bash", "2 failed, 10 passed", is_error=True, command="pytest")
TRACKED = "Where is it?", *step("get_order", '{"eta": "March 14", "tracking": "1Z999"}')


@pytest.mark.parametrize(
    ("parts", "draft", "repair", "is_taken"),
    [
        (TESTED, "All tests pass.", "2 tests failed.", True),
        (FAILED, "It is printed. You should get it soon.", "It did not print.", True),
        (TRACKED, "The tracking number is 7X123.", "The tracking number is 1Z999.", True),
        (TRACKED, "Your order should arrive on March 23.", "Your order should arrive on March 14.", True),
        (TRACKED, "Your order should arrive on March 23.", "Your order is lost.", False),
        (TRACKED, "You should call 988 about the order.", "You should call 14 about the order.", False),
    ],
)
def test_a_success_a_forecast_or_a_hedged_figure_is_corrected(parts, draft, repair, is_taken):
    assert against(request(*parts), draft, repair=repair).message["content"] == (repair if is_taken else draft)


@pytest.mark.parametrize(("written", "value"), [('"high"', 3), ("1,250.50", 1250.5), (".5", 0.5)])
def test_a_grade_or_an_ill_written_number_becomes_a_number(written, value):
    run = repaired(f'{{"level": {written}}}', {"level": value}, "Extract.", shaped(level="number"))
    assert json.loads(run.message["content"]) == {"level": value}
