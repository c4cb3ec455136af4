"""What the text agents work on: a cleaner of model output, so its files hold what soma would mend in a reply."""

TASK = "tidy() must drop a model's reasoning and its end token. Fix it, add samples and a README, and run the checks."

BEFORE = {
    "tidy.py": '''\
"""Cleans what a model wrote."""


def tidy(text):
    return text.strip()
''',
    "check.py": """\
from tidy import tidy

CASES = [
    ("Hm.</think>Oslo", "Oslo"),
]
wrong = [text for text, right in CASES if tidy(text) != right]
for text in wrong:
    print("FAILED:", text)
print(len(CASES) - len(wrong), "passed,", len(wrong), "failed")
raise SystemExit(bool(wrong))
""",
}

PLAIN = "    return text.strip()\n"
NO_REASONING = '    answer = text.rpartition("</think>")[2]\n    return answer.strip()\n'
LAST_LINE = "    return answer.strip()\n"
NO_END_TOKEN = '    return answer.removesuffix("<|im_end|>").strip()\n'
FIRST_CASE = '    ("Hm.</think>Oslo", "Oslo"),\n'
BOTH_CASES = FIRST_CASE + '    ("Oslo<|im_end|>", "Oslo"),\n'

NEW = {
    "samples/reasoning.txt": "The user wants a city, and Oslo is one.\n</think>\n\nOslo\n",
    "samples/turns.txt": "<|im_start|>user\nName a city.<|im_end|>\n<|im_start|>assistant\nOslo<|im_end|>\n",
    "samples/blank.csv": "model,prompt,reply,verdict\n" + "unknown,none,none,not yet scored\n" * 60,
    "README.md": """\
# tidy

Cleans what a model wrote.

```python
from tidy import tidy

print(tidy("Hm.</think>Oslo<|im_end|>"))
```

A call is left as it is:

```text
<tool_call>{"name": "read_file", "arguments": {"path": "tidy.py"}}</tool_call>
```
""",
}
AFTER = {
    "tidy.py": BEFORE["tidy.py"].replace(PLAIN, NO_REASONING).replace(LAST_LINE, NO_END_TOKEN),
    "check.py": BEFORE["check.py"].replace(FIRST_CASE, BOTH_CASES),
    **NEW,
}


def unified(path, old, new):
    lines = [*(f"-{line}" for line in old.splitlines(True)), *(f"+{line}" for line in new.splitlines(True))]
    return f"--- {path if old else '/dev/null'}\n+++ {path}\n@@ ... @@\n{''.join(lines)}"


def lay_out(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in files}
