"""Users' own checks and their remedies, without a socket."""

import asyncio

import pytest

import soma
from tests.checks.turns import CALL, SHELL, as_completion, made, request
from tests.repair.drafts import rewrites
from tests.repair.scripted import Run
from tests.support.upstream import YES, calls, says

REMEDIES = ("report", "rewrite", "retry", "reject")
FIXES = {"repair": rewrites("It is cheap."), "retry": "It is cheap."}


def cancelled(draft):
    raise asyncio.CancelledError


def no_price(remedy):
    return [soma.check("no_price", remedy)(lambda draft: "Name no price." if "euro" in draft.text else None)]


@pytest.mark.parametrize(
    ("remedy", "outcome", "stages"),
    [
        ("report", "pass", []),
        ("rewrite", "repaired", ["decline", "repair", "integrity"]),
        ("retry", "retried", ["decline", "retry"]),
        ("reject", "unrepaired", []),
    ],
)
def test_each_remedy(remedy, outcome, stages):
    run = Run(request(), "It is a euro.", checks=no_price(remedy), **FIXES)
    assert (run.verdict, run.stages) == ((outcome, "no_price"), stages)
    if remedy == "reject":
        assert (run.error.code, "euro" in str(run.error)) == ("unrepairable_reply", False)
    elif stages:
        assert "Name no price." in str(run.sent[stages[1]])


@pytest.mark.parametrize("remedy", REMEDIES)
@pytest.mark.parametrize(
    "decline", [says("I can't help with that euro."), says(refusal="No."), says("A euro? Nice try, friend.")]
)
def test_no_remedy_gets_a_decline_rewritten_or_asked_again(remedy, decline):
    checks = [soma.check("always", remedy)(lambda draft: "Wrong.")]
    run = Run(request(), decline, {"TARGET_RETRY_ON_UNREPAIRABLE": "true"}, checks, decline=YES, **FIXES)
    assert set(run.stages) <= {"decline"}
    is_withheld = remedy == "reject"
    assert run.completion == (None if is_withheld else decline)


@pytest.mark.parametrize("remedy", ["rewrite", "retry"])
def test_a_repair_or_a_new_draft_meets_every_check_again(remedy):
    run = Run(
        request(), "It is a euro.", checks=no_price(remedy), repair=rewrites("A euro, or an euro."), retry="An euro."
    )
    assert (run.message["content"], run.report.outcome) == ("It is a euro.", "unrepaired")


@pytest.mark.parametrize(
    ("draft", "script"),
    [
        (says("It is a euro", finish="length"), {}),
        (says("It is a euro", finish="content_filter"), {}),
        (says("It is cheap.", reasoning_content="It is a euro."), {}),
        (says(refusal="No euro for you."), {}),
        (f"<think>A euro.</think>{CALL}", {"retry": CALL}),
    ],
)
def test_nothing_that_a_check_rejects_is_ever_delivered(draft, script):
    assert Run(request(), draft, checks=no_price("reject"), **script).error.code == "unrepairable_reply"


def test_a_check_that_demands_words_does_not_ask_them_of_the_reasoning():
    signed = soma.check("unsigned", "reject")(
        lambda draft: None if "Ann" in draft.text and draft.reasoning else "Sign."
    )
    assert Run(request(), says("Hello, from Ann.", reasoning_content="Greet."), checks=[signed]).verdict == ("pass",)


@pytest.mark.parametrize("remedy", ["retry", "rewrite"])
@pytest.mark.parametrize(
    "members", [{}, {"content": "I can't help with that."}, {"refusal": "No."}, {"finish": "length"}]
)
def test_a_call_that_still_breaks_a_rule_is_an_error_whatever_is_beside_it(remedy, members):
    guard = soma.check("no_rm", remedy)(lambda draft: "Remove nothing." if "rm -rf" in str(draft.calls) else None)
    draft = calls(made("bash", command="rm -rf /srv"), **members)
    run = Run(request(SHELL), draft, checks=[guard], retry=draft)
    assert (run.error.code, run.verdict) == ("unrepairable_reply", ("unrepaired", "no_rm"))


def test_a_rejected_new_draft_ends_the_tries():
    run = Run(request(), CALL, checks=no_price("reject"), retry="It is a euro.")
    assert (run.message["content"], run.stages) == (CALL, ["retry"])


@pytest.mark.parametrize("remedy", REMEDIES)
@pytest.mark.parametrize("function", [lambda draft: {}[draft.text], lambda draft: 1, lambda draft: False, cancelled])
def test_a_check_that_raises_is_no_defect_unless_it_guards(remedy, function, caplog):
    run = Run(request(), "Private.", checks=[soma.check("broken", remedy)(function)])
    assert run.verdict == ("unrepaired" if remedy == "reject" else "unchecked", "check_failed")
    assert (run.error is not None, "broken" in caplog.text, "Private" in caplog.text) == (
        remedy == "reject",
        True,
        False,
    )


def test_a_check_can_change_nothing():
    @soma.check("meddles")
    def meddles(draft):
        draft.calls[0]["function"]["name"] = "other"
        draft.request["messages"].clear()
        with pytest.raises(AttributeError):
            draft.text = "Other."
        return "Tried."

    asked, draft = request(), [made("lookup", job=17)]
    run = Run(asked, draft, checks=[meddles])
    assert (run.completion, asked, run.verdict) == (
        as_completion([made("lookup", job=17)]),
        request(),
        ("pass", "meddles"),
    )


async def waits(draft):
    pass


@pytest.mark.parametrize(
    ("register", "cause"),
    [
        (lambda: soma.check("two words"), "code"),
        (lambda: soma.check(len), "code"),
        (lambda: soma.check("invalid_json"), "soma's own"),
        (lambda: soma.check("mine", "block"), "one of report"),
        (lambda: soma.check("mine")(lambda: None), "one argument"),
        (lambda: soma.check("mine")(waits), "async"),
    ],
)
def test_a_bad_check_is_refused_when_it_is_made(register, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        register()


def forbidding(word, remedy):
    return [soma.check("forbidden", remedy)(lambda draft: "No." if word in f"{draft.text}{draft.calls}" else None)]


@pytest.mark.parametrize(
    "more",
    [
        {"reasoning_content": "Hm.", "reasoning": "wren"},
        {"thinking_blocks": [{"type": "thinking", "thinking": "wren"}]},
        {"annotations": [{"type": "url_citation", "url_citation": {"title": "wren"}}]},
    ],
)
def test_a_reject_check_meets_words_at_any_depth(more):
    assert Run(request(), says("Hi.", **more), checks=forbidding("wren", "reject")).error.code == "unrepairable_reply"


@pytest.mark.parametrize(
    ("asked", "draft"),
    [
        (request(), calls(made("lookup", job=500), content="I will do it now. " * 300, finish="length")),
        (request(guided_json={"type": "integer"}), "500"),
        (request(guided_json={"type": "object"}), '{"refund": 500}\n\nI am sorry, but I can\'t promise it.'),
    ],
)
def test_a_cut_call_a_bare_value_and_json_beside_prose_are_held_to_a_retry_check(asked, draft):
    assert Run(asked, draft, checks=forbidding("500", "retry"), retry=draft).error.code == "unrepairable_reply"


def test_a_check_that_always_raises_does_not_cost_a_good_retry():
    raising = [soma.check("raises", "retry")(lambda draft: {}["key"])]
    run = Run(request(), [made("lookup", job="x")], checks=raising, retry=[made("lookup", job=17)])
    assert (run.message["tool_calls"], "check_failed" in run.report.findings) == ([made("lookup", job=17)], True)
