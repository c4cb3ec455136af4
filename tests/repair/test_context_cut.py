"""A prompt that its server cut is noted and logged, and a verdict on one is not used."""

from tests.checks.findings.context_cut import REPORT, counting
from tests.support.upstream import answers

ASKED = [{"role": "user", "content": REPORT[:20_000]}]


def test_a_cut_prompt_is_noted_and_logged_with_its_cure(start_proxy, upstream, caplog):
    upstream.script(target=counting(1024))
    answer = start_proxy(SOMA_MODE="checks").chat(messages=ASKED)
    assert (answer.content, answer.report["outcome"]) == ("It is all there.", "pass")
    assert (answer.report["findings"], upstream.stages) == (["context_cut"], ["target"])
    assert ("OLLAMA_CONTEXT_LENGTH" in caplog.text, "Shelf" in caplog.text) == (True, False)


def test_a_verdict_on_a_cut_prompt_is_no_verdict(start_proxy, upstream):
    verdict = {**answers(decision="pass"), "usage": {"prompt_tokens": 300, "completion_tokens": 3}}
    upstream.script(target=counting(5000), classify=verdict)
    answer = start_proxy(SOMA_MODE="repair").chat(messages=ASKED)
    assert (answer.report["outcome"], "transform_context_cut" in answer.report["reasons"]) == ("unchecked", True)
    upstream.script(target=counting(5000), classify=answers(decision="pass"))
    assert start_proxy(SOMA_MODE="repair").chat(messages=ASKED).report["outcome"] == "pass"
