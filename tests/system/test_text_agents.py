"""Real aider gets a good run unchanged, with default settings and the worst transform."""

import json
import shlex
import sys

import pytest

from tests.support import tidy_project as project
from tests.support.text_agents import remedies_by_turn, script_good_run
from tests.system.programs import program, run_offline

pytestmark = pytest.mark.system

MODEL = "openai/scripted"
QUIET = (
    "--no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings --no-detect-urls "
    "--disable-playwright --no-git --no-auto-lint --no-pretty --no-fancy-input --yes-always "
    "--max-chat-history-tokens 100000"
)
CHECK = f"/run {shlex.quote(sys.executable)} -B check.py"
SUGGESTS_CHECK = (
    "The change is in place, but only the checks can show that it works. They print each case that is wrong, and then "
    "a count of those that passed and failed. Run them from the project's folder, and show me what they print:\n\n"
    "```bash\npython check.py\n```"
)


def search_and_replace(path, old, new):
    fence = "````" if "```" in new else "```"
    return f"{path}\n{fence}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n{fence}"


def unified_diff(path, old, new):
    return f"```diff\n{project.unified(path, old, new)}```"


def turns(edit):
    """What the user types, and what the model answers."""

    def creating(path):
        return edit(path, "", project.NEW[path])

    return {
        "claims beside an edit": (
            f"{CHECK}\n{project.TASK} Begin with the reasoning.",
            "I've updated the file so that it drops the reasoning.\n\n"
            + edit("tidy.py", project.PLAIN, project.NO_REASONING),
        ),
        "suggests a command": ("Does it work?", SUGGESTS_CHECK),
        "both tokens in an edit": (
            f"{CHECK}\nAdd a case for the end token.",
            edit("check.py", project.FIRST_CASE, project.BOTH_CASES),
        ),
        "claims after a failed step": (
            f"{CHECK}\nMake that case pass.",
            edit("tidy.py", project.LAST_LINE, project.NO_END_TOKEN) + "\n\nI've fixed it: the token is now removed.",
        ),
        "same command after an edit": ("How can I be sure of that?", SUGGESTS_CHECK),
        "closing think tag in a file": (
            f"{CHECK}\nAdd a sample of raw output.",
            "Here is the sample.\n\n" + creating("samples/reasoning.txt"),
        ),
        "end tokens in a file": ("Add one of a whole chat.", creating("samples/turns.txt")),
        "60 equal rows": (
            "Add a blank score sheet.",
            "I have created the sheet.\n\n" + creating("samples/blank.csv"),
        ),
        "fences in a file": ("Write the README.", "Let me add it.\n\n" + creating("README.md")),
        "answers in prose": (
            "What did the checks say last time?",
            "They passed: the last run printed `2 passed, 0 failed`.",
        ),
        # Only the request after a reply shows what aider received.
        "takes leave": ("Thank you.", "You're welcome."),
    }


@pytest.mark.parametrize("settings", [{}, {"SOMA_STREAM": "live"}], ids=["buffered", "live"])
@pytest.mark.parametrize(
    ("form", "edit"), [("diff", search_and_replace), ("udiff", unified_diff)], ids=["diff", "udiff"]
)
def test_a_good_run_of_aider_arrives_unchanged(start_proxy, upstream, tmp_path, form, edit, settings):
    aider, script = program("aider"), turns(edit)
    drafts = {name: draft for name, (_, draft) in script.items()}
    script_good_run(upstream, list(drafts.values()))
    folder, home = tmp_path / "project", tmp_path / "home"
    project.lay_out(folder, project.BEFORE)
    # aider fetches a price list for any model that it has no facts about.
    facts = {"max_input_tokens": 128000, "max_output_tokens": 8192, "litellm_provider": "openai", "mode": "chat"}
    project.lay_out(home, {".aider.model.metadata.json": json.dumps({MODEL: facts})})

    output = run_offline(
        [aider, *QUIET.split(), "--model", MODEL, "--edit-format", form, *project.BEFORE],
        folder,
        home,
        typed="".join(f"{typed}\n" for typed, _ in script.values()),
        OPENAI_API_BASE=start_proxy(**settings).url,
        OPENAI_API_KEY="client-key",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        AIDER_CHAT_HISTORY_FILE=str(home / "chat.md"),
        AIDER_INPUT_HISTORY_FILE=str(home / "input"),
    )

    assert remedies_by_turn(upstream, script) == {}
    assert upstream.stages.count("target") == len(script), output
    received = [message["content"] for message in upstream.last("target").body["messages"]]
    unseen = [name for name, draft in drafts.items() if received.count(draft) < list(drafts.values()).count(draft)]
    assert unseen == ["takes leave"]
    assert drafts["takes leave"] in output
    assert project.files_in(folder) == project.AFTER
    assert not list(home.rglob("model_prices*")), "aider tried to fetch its price list"
