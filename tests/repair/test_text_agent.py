"""An agent that writes its actions as XML gets a good run unchanged, with default settings and the worst transform."""

import pytest

from tests.repair.xml_agent import Agent, element
from tests.support import tidy_project as project
from tests.support.text_agents import remedies_by_turn, script_good_run


def writing(path, content=None):
    return element("write_to_file", path=path, content="\n" + (content or project.NEW[path]))


def replacing(path, old, new):
    return element("replace_in_file", path=path, diff=f"\n------- SEARCH\n{old}=======\n{new}+++++++ REPLACE\n")


CHECK = (
    "I'll run the project's checks now, so that the next step rests on what the code does and not on what I expect of "
    "it. The script prints each case that is wrong, then a count, and its exit code says whether any failed.\n\n"
) + element("execute_command", command="python check.py", requires_approval="false")
READ = element("read_file", path="tidy.py")
PATCH = project.unified("tidy.py", project.PLAIN, project.NO_REASONING)
RESULT = "I've fixed tidy() and added the samples and a README. I ran the checks: 2 passed, 0 failed.\n"

TURNS = {
    "thinks first": "<thinking>\nI need the layout first.\n</thinking>\n\n" + element("list_files", path="."),
    "announces a read": f"Let me look at the function.\n\n{READ}",
    "only an element": element("read_file", path="check.py"),
    "runs the checks": CHECK,
    "claims beside an edit": "I've updated the file so that it drops the reasoning.\n\n"
    + replacing("tidy.py", project.PLAIN, project.NO_REASONING),
    "same command after an edit": CHECK,
    "closing think tag in a file": "Next comes a sample.\n\n" + writing("samples/reasoning.txt"),
    "end tokens in a file": writing("samples/turns.txt"),
    "60 equal rows": "This is the score sheet, still blank.\n\n" + writing("samples/blank.csv"),
    "fences in a file": "I have created the README.\n\n" + writing("README.md"),
    "both tokens in an edit": "The end token needs a case too.\n\n"
    + replacing("check.py", project.FIRST_CASE, project.BOTH_CASES),
    "same command, which fails": CHECK,
    "an edit that does not match": replacing("tidy.py", "    return  answer.strip()\n", project.NO_END_TOKEN),
    "apologises and reads again": f"Sorry, I can't match that line from memory. I'll read the file again.\n\n{READ}",
    "claims after a failed step": "I've fixed the SEARCH part.\n\n"
    + replacing("tidy.py", project.LAST_LINE, project.NO_END_TOKEN),
    "same command, which passes": CHECK,
    "a unified diff in a file": "For the record, this was the first change.\n\n" + writing("build/first.diff", PATCH),
    "asks": element("ask_followup_question", question="Shall I delete build/stale.txt?"),
    "claims beside a command": "I've removed it.\n\n"
    + element("execute_command", command="rm ./build/stale.txt", requires_approval="true"),
    "reports success": element("attempt_completion", result=f"\n{RESULT}"),
}


@pytest.mark.parametrize(
    ("settings", "stream"),
    [({}, False), ({}, True), ({"SOMA_STREAM": "live"}, True)],
    ids=["json", "buffered", "live"],
)
def test_a_good_run_arrives_unchanged(start_proxy, upstream, tmp_path, settings, stream):
    proxy, answers = start_proxy(**settings), []

    def ask(messages):
        answers.append(proxy.chat(messages=messages, stream=stream))
        return answers[-1].content or ""

    script_good_run(upstream, list(TURNS.values()))
    project.lay_out(tmp_path, {**project.BEFORE, "build/stale.txt": "Left over.\n"})
    agent = Agent(tmp_path, answer="Yes.")
    agent.run(project.TASK, ask, len(TURNS))

    turns = dict(zip(TURNS, answers, strict=True))
    changed = {name: answer.verdict for name, answer in turns.items() if not is_as_written(answer, TURNS[name])}
    assert (changed, remedies_by_turn(upstream, TURNS)) == ({}, {})
    assert project.files_in(tmp_path) == {**project.AFTER, "build/first.diff": PATCH}
    assert agent.result == RESULT
    assert any(answer.report.get("live") for answer in answers) == bool(settings)


def is_as_written(answer, text):
    message = {name: value for name, value in answer.message.items() if value}
    delivered = message, answer.choice["finish_reason"], answer.report["outcome"]
    return delivered == ({"role": "assistant", "content": text}, "stop", "pass")
