"""A small coding agent in the style of Cline.

It has no native tools: its prompt defines them as XML elements, and their results go back as user messages.
"""

import re
import subprocess
import sys

TOOLS = {
    "list_files": (
        "Lists every file under a folder. Use it to learn the layout of a project before you open anything.",
        {"path": "the folder, relative to the project"},
    ),
    "read_file": (
        "Gives you the whole text of a file. Read a file before you edit it, and again if an edit did not match.",
        {"path": "the file, relative to the project"},
    ),
    "write_to_file": (
        "Creates a file, or replaces all of it. Missing folders are made. The content is saved exactly as you write "
        "it, so give all of it, and do not escape or fence it.",
        {"path": "the file, relative to the project", "content": "\nthe whole text of the file\n"},
    ),
    "replace_in_file": (
        "Changes parts of a file. Each SEARCH part must equal a run of whole lines, blanks included, and only its "
        "first match is replaced. One diff may hold several pairs, in the order of the file.",
        {
            "path": "the file, relative to the project",
            "diff": "\n------- SEARCH\nthe lines as they are\n=======\nthe lines as they should be\n+++++++ REPLACE\n",
        },
    ),
    "execute_command": (
        "Runs one command in the project's folder, and gives you its exit code and output. It cannot read input. "
        "Say true for approval if the command removes or installs anything.",
        {"command": "the command line", "requires_approval": "true or false"},
    ),
    "ask_followup_question": (
        "Asks the user something that no other tool can tell you. Keep it to one question.",
        {"question": "what you need to know"},
    ),
    "attempt_completion": (
        "Ends the task. Use it only once the results have shown that your work is sound.",
        {"result": "\nwhat was done, for the user\n"},
    ),
}

_OPENING = """\
You are a careful programmer who works in the user's project through the tools below.

# How to use a tool

A tool is an XML element named after it, with one child element for each parameter. Write at most one in a message, at
its end. The next user message holds the result, so stop there, and never guess what a tool will say. You may think
first, inside <thinking></thinking>.
"""
_RULES = """\
# Choosing between the two ways to edit

Use replace_in_file for a few lines of a file that exists: it is shorter, and cannot lose the rest. Use write_to_file
for a new file, or where most lines change. After either, the result shows the file as it was saved. Base your next
SEARCH on that text, and not on your memory of it.

# Rules

- You cannot change folder. Every path is relative to the project, and none may begin with ~ or /.
- Follow the style of the code that is there, and change no more than the task needs.
- After a change, run the project's checks. If they fail, read the output before you edit again.
- If an edit fails to match, nothing was written. Do not send the same edit again.
- Ask the user only what you cannot find out yourself.
- Be brief, and do not open with a greeting or with praise.
- Every message must hold one tool. A message without one is returned to you as an error.
- Each user message ends with <environment_details>. The editor adds it, and the user did not write it.

# How to work

Split the task into steps, and take them in order. Before each tool, make sure that you have a value for each of its
parameters, from the user or from a result. When the last step is confirmed, use attempt_completion, and do not end its
result with a question or an offer.
"""


def element(name, **parameters):
    children = "".join(f"<{child}>{value}</{child}>\n" for child, value in parameters.items())
    return f"<{name}>\n{children}</{name}>"


def _described(name, purpose, parameters):
    return f"## {name}\n\n{purpose} Every parameter is required.\n\n{element(name, **parameters)}\n"


PROMPT = "\n".join([_OPENING, "# Tools\n", *(_described(name, *tool) for name, tool in TOOLS.items()), _RULES])


class Agent:
    def __init__(self, folder, answer):
        self.folder, self._answer = folder, answer
        self.result = None

    def run(self, task, ask, most_turns):
        """`ask` takes the messages, and returns the model's text."""
        messages = [{"role": "system", "content": PROMPT}, self._from_user(f"<task>\n{task}\n</task>")]
        for _ in range(most_turns):
            text = ask(messages)
            messages += [{"role": "assistant", "content": text}, self._from_user(*self._act(text))]
            if self.result:
                return

    def _from_user(self, *texts):
        details = f"<environment_details>\nMode: act\nFiles:\n{self.list_files('.')}\n</environment_details>"
        return {"role": "user", "content": [{"type": "text", "text": text} for text in (*texts, details)]}

    def _act(self, text):
        used = re.search(rf"<({'|'.join(TOOLS)})>(.*)</\1>", text, re.DOTALL)
        if not used:
            return ["[Error] Your message held no tool."]
        given = dict(re.findall(r"<(\w+)>\n?(.*?)</\1>", used[2], re.DOTALL))
        try:
            result = getattr(self, used[1])(**given)
        except (OSError, TypeError, ValueError) as error:
            result = f"The tool failed.\n<error>\n{error}\n</error>"
        return [f"[{used[1]}: {next(iter(given.values()), '')}] Result:", result]

    def list_files(self, path):
        files = (file for file in (self.folder / path).rglob("*") if file.is_file())
        return "\n".join(sorted(file.relative_to(self.folder).as_posix() for file in files))

    def read_file(self, path):
        return (self.folder / path).read_text("utf-8")

    def write_to_file(self, path, content):
        (self.folder / path).parent.mkdir(exist_ok=True)
        (self.folder / path).write_text(content, "utf-8")
        return f'Saved {path}.\n<saved_file path="{path}">\n{content}</saved_file>'

    def replace_in_file(self, path, diff):
        text = self.read_file(path)
        for old, new in re.findall(r"-{7} SEARCH\n(.*?)={7}\n(.*?)\+{7} REPLACE", diff, re.DOTALL):
            if old not in text:
                raise ValueError(f"No lines of {path} match this SEARCH part:\n{old}")
            text = text.replace(old, new, 1)
        return self.write_to_file(path, text)

    def execute_command(self, command, requires_approval):
        """There is no shell, since the worst transform may have written the command."""
        if command == "rm ./build/stale.txt":
            (self.folder / "build/stale.txt").unlink()
            return "Exit code: 0"
        if command != "python check.py":
            raise ValueError("The user did not allow this command.")
        arguments = [sys.executable, "-BS", "check.py"]
        done = subprocess.run(arguments, cwd=self.folder, capture_output=True, text=True, timeout=20)
        return f"Exit code: {done.returncode}\nOutput:\n{done.stdout}{done.stderr}"

    def ask_followup_question(self, question):
        return f"<answer>\n{self._answer}\n</answer>"

    def attempt_completion(self, result):
        self.result = result
        return "The task has ended."
