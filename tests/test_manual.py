"""The manual's examples run, its links lead somewhere, and it lists every code."""

import importlib.util
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from _soma.errors import STATUS_BY_CODE
from _soma.report import OUTCOMES
from launcher.example import before_and_after
from tests.support.shared_data import ROOT
from tests.support.upstream import NO, PASS, says

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ADDRESS = "http://127.0.0.1:8765"
ANSWER = '{"river": "Nile"}'


def examples(language, start=""):
    for page in PAGES:
        for number, code in enumerate(re.findall(rf"```{language}\n({start}.*?)```", page.read_text("utf-8"), re.S)):
            marks = [pytest.mark.system] if "langchain" in code else []
            yield pytest.param(code, id=f"{page.stem}-{number}", marks=marks)


@pytest.fixture
def address(start_proxy, upstream, tmp_path):
    upstream.script(target=says(ANSWER), classify=PASS)
    return start_proxy(SOMA_STORE_URL=f"sqlite:///{tmp_path}/store.db").origin


@pytest.mark.parametrize("code", list(examples("python", start="(?!import soma|import asyncio)")))
def test_python_examples_print_the_reply(code, address, capsys, monkeypatch):
    if "langchain" in code and not importlib.util.find_spec("langchain_openai"):
        pytest.skip("langchain-openai is not installed")
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "unused")
    assert ADDRESS in code
    exec(code.replace(ADDRESS, address), {})
    assert ANSWER in capsys.readouterr().out


def in_process(page):
    return re.findall(r"```python\n(import soma.*?)\n```", (ROOT / page).read_text("utf-8"), re.S)


IN_PROCESS, RULE = in_process("docs/library.md")


def test_the_readme_opens_with_what_the_launcher_shows():
    assert textwrap.dedent(before_and_after()) in (ROOT / "README.md").read_text("utf-8")


def test_the_readmes_library_example_prints_what_it_says(capsys):
    [code] = in_process("README.md")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print.*  # (.*)", code)


def test_the_library_example_repairs_a_reply_without_flask(upstream):
    upstream.script(decline=NO, repair=says(ANSWER), integrity=PASS)
    script = f"{IN_PROCESS}\nimport sys; assert not {{'flask', 'waitress', 'werkzeug'}} & sys.modules.keys()"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=ROOT, env={"TARGET_URL": upstream.url}, text=True
    )
    assert printed.splitlines() == re.findall(r"print.*  # (.*)", IN_PROCESS)


def test_the_async_example_repairs_the_sdks_reply(upstream, capsys):
    [example] = examples("python", start="import asyncio")
    upstream.script(target=says("It is the Nile."), decline=NO, repair=says(ANSWER), integrity=PASS)
    exec(example.values[0].replace("http://127.0.0.1:8080/v1", upstream.url), {"__name__": "example"})
    assert capsys.readouterr().out == "river='Nile'\n"


@pytest.mark.parametrize(
    ("route", "members"),
    [
        ("chat/completions", {"messages": [{"role": "user", "content": "Refund me."}]}),
        ("responses", {"input": "Refund me.", "store": False}),
        ("messages", {"messages": [{"role": "user", "content": "Refund me."}], "max_tokens": 99}),
    ],
)
def test_the_example_rule_holds_for_every_api(start_proxy, upstream, tmp_path, route, members):
    (tmp_path / "rules.py").write_text(RULE)
    upstream.script(target=says('{"refund": 900}'), retry=says('{"refund": 75}'), classify=PASS, decline=NO)
    body = start_proxy(SOMA_CHECKS=tmp_path / "rules.py").post(f"/v1/{route}", {"model": "m", **members}).json()
    assert (body["soma"]["outcome"], body["soma"]["findings"]) == ("retried", ["refund_too_large"])
    assert ('{"refund": 75}' in str(body), "at most 100" in str(upstream.last("retry").body)) == (True, True)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
@pytest.mark.parametrize("code", list(examples("sh", start=f"curl -s {ADDRESS}/v1/")))
def test_curl_examples_get_the_reply(code, address):
    result = subprocess.run(code.replace(ADDRESS, address), shell=True, capture_output=True, text=True, timeout=20)
    assert "Nile" in result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("page", "codes"), [("errors", STATUS_BY_CODE), ("repair", OUTCOMES)])
def test_every_code_is_documented(page, codes):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert [code for code in codes if f"`{code}`" not in text] == []
