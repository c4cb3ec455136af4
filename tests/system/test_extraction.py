"""Three frameworks extract the same documents alone and through soma with default settings, and lose nothing by it."""

import json
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.proxy import Proxy
from tests.support.upstream import Upstream
from tests.system.invoices import DEFECTS, DOCUMENTS, Models
from tests.system.programs import program, run_offline

pytestmark = pytest.mark.system


@dataclass
class Row:
    value: dict | None
    error: str | None
    report: dict | None
    stages: list[str]

    @property
    def drafts(self):
        return self.stages.count("target") + self.stages.count("retry")


def python_for(framework):
    if framework == "instructor":
        return program("instructor").with_name("python")
    pytest.importorskip("langchain_openai" if "langchain" in framework else framework)
    return sys.executable


def extract(framework, urls, documents, folder):
    command = [python_for(framework), Path(__file__).with_name("extractors.py"), framework, *urls]
    output = run_offline(command, folder, folder, typed=json.dumps([document.text for document in documents]))
    return list(map(json.loads, output.splitlines()[-len(urls) :]))


@pytest.fixture(scope="module", params=["instructor", "pydantic_ai", "langchain"])
def rows(request, tmp_path_factory):
    """A function from a kind of document to each such one, with its row alone and its row through soma."""
    with (
        closing(Upstream()) as alone,
        closing(Upstream()) as behind,
        closing(Proxy({"TARGET_URL": behind.url})) as soma,
    ):
        models = Models(alone), Models(behind)
        runs = extract(request.param, [alone.url, soma.url], DOCUMENTS, tmp_path_factory.mktemp("extraction"))
    arms = [
        [Row(**row, stages=model.stages[document]) for document, row in zip(DOCUMENTS, run, strict=True)]
        for model, run in zip(models, runs, strict=True)
    ]
    every = list(zip(DOCUMENTS, *arms, strict=True))
    return lambda *kinds: [found for found in every if found[0].kind in kinds]


def test_nothing_is_added_for_a_sound_row(rows):
    assert len(rows("sound")) == 150
    for document, alone, through in rows("sound"):
        assert (alone.value, alone.stages) == (document.truth, ["target"])
        assert (through.value, through.stages) == (document.truth, ["target"]), document.text
        assert (through.report["outcome"], through.report["findings"]) == ("pass", [])
        assert not through.report.get("fields")


def test_no_row_fails_that_succeeds_alone(rows):
    lost = {document: through.error for document, alone, through in rows(*DEFECTS) if alone.value and through.error}
    assert lost == {}


def test_a_row_is_right_or_as_it_is_alone(rows):
    for document, alone, through in rows(*DEFECTS):
        assert through.value in (document.truth, alone.value), document


def test_slips_of_form_are_put_right(rows):
    for document, _, through in rows("fenced", "trailing comma", "wrong type", "number in quotes"):
        assert through.value == document.truth, document


@pytest.mark.parametrize("kind", DEFECTS)
def test_a_row_needs_no_more_drafts_than_alone(rows, kind):
    """A new draft that soma delivers is its repair. Tries that lead nowhere only multiply the framework's own."""
    assert rows(kind)
    for _, alone, through in rows(kind):
        is_retried = through.report and through.report["outcome"] == "retried"
        assert through.stages.count("target") <= alone.drafts
        assert through.drafts <= max(alone.drafts, 2 if is_retried else 1), through.stages


def test_a_refusal_is_neither_repaired_nor_asked_for_again(rows):
    for _, _, through in rows("refusal in words", "signalled refusal"):
        assert through.value is None
        assert set(through.stages) <= {"target", "decline"}


def test_the_framework_reaches_the_outcome(rows):
    outcomes = {through.report["outcome"] for _, _, through in rows("wrong type")}
    assert outcomes in ({"repaired"}, {"retried"})


@pytest.mark.parametrize(("kind", "path"), [("wrong type", "$.boxes"), ("invented value", "$.order")])
def test_the_framework_reaches_the_fields(rows, kind, path):
    for document, _, through in rows(kind):
        fields = [(field["path"], field["changed"]) for field in through.report["fields"]]
        assert fields == [(path, through.value == document.truth)]


def test_langchain_reaches_the_outcome_with_no_class_of_its_own(proxy, upstream, tmp_path):
    Models(upstream)
    documents = [next(document for document in DOCUMENTS if document.kind == kind) for kind in ("sound", "fenced")]
    [found] = extract("langchain_headers", [proxy.url], documents, tmp_path)
    assert [row["report"] for row in found] == [{"outcome": "pass"}, {"outcome": "mended"}]
