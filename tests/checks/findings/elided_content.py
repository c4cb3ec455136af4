from tests.checks.turns import CODING, LOOKUP, given, made, step, system, tool
from tests.support.upstream import says

REMARK = "# ... rest of the file unchanged ..."
ELIDED = f"import os\n\n{REMARK}\n"
XML = system("Write a file so: <write_to_file><path>a</path><content>text</content></write_to_file>")


def writing(text, path="app.py"):
    return [made("write_file", path=path, content=text)]


def described(description):
    return given(tools=[LOOKUP, tool("write_file", description, path="string", content="string")])


DEFECTS = [
    [writing(ELIDED), "Fix it.", CODING],
    *(
        [writing(f"a = 1\n  {remark}\nb = 2\n"), "Fix it.", CODING]
        for remark in (
            "// ... existing code ...",
            "/* Rest of the code remains the same */",
            "<!-- ... (other sections unchanged) -->",
            "{/* … keep existing routes */}",
            "# Other methods remain unchanged",
            "# existing imports...",
            "[rest of file omitted for brevity]",
            "... (remaining functions as before)",
        )
    ),
    [[made("str_replace_editor", command="create", path="app.py", file_text=ELIDED)], "Fix it.", CODING],
    [[made("execute_bash", command=f"cat > app.py << 'EOF'\n{ELIDED}EOF")], "Fix it.", CODING],
    [
        [made("save", to="a.py", blob=ELIDED)],
        "Fix it.",
        given(tools=[LOOKUP, tool("save", to="string", blob="string")]),
    ],
    [writing(ELIDED), "Fix it.", described("Never write '// ... rest of the file ...' in place of code.")],
    [writing(ELIDED), system("With write_file, keep to the style of existing code."), "Fix it.", CODING],
    [
        says(f"<write_to_file><path>a.py</path><content>\n{ELIDED}</content></write_to_file>"),
        XML,
        "Go.",
        given(tools=[]),
    ],
    [
        [
            made(
                "execute_bash",
                command="apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: app.py\n"
                + "".join(f"+{line}\n" for line in ELIDED.splitlines())
                + "*** End Patch\nEOF",
            )
        ],
        "Fix it.",
        CODING,
    ],
    [writing(ELIDED), f'Fix it. Never write "{REMARK}".', CODING],
]

NEAR_MISSES = [
    [writing(ELIDED), "Fix it.", described("You need not repeat it all: use a comment for unchanged parts.")],
    [writing(ELIDED), "Fix it.", described("Mark unchanged code with `# ... existing code ...`.")],
    [writing(ELIDED), "Fix it.", *step("str_replace_editor", f"1\t{REMARK}", command="view", path="app.py"), CODING],
    [writing(f"Add this:\n```python\n{ELIDED}```\n", "README.md"), "Document it.", CODING],
    [writing("def f():\n    ...\n# Waiting for other workers...\n# Other fields remain unchanged\n"), "Go.", CODING],
    [writing("# The rest of the file is parsed lazily.\n# ... and then it stops\nf(...rest)\n"), "Go.", CODING],
    [[made("str_replace_editor", command="str_replace", path="a.py", old_str="b", new_str=ELIDED)], "Go.", CODING],
    [[made("execute_bash", command=f"python << 'EOF'\n{ELIDED}EOF")], "Run it.", CODING],
    [f"Change it so:\n```python\n{ELIDED}```", "How?", CODING],
    [writing("// Your other routes go here\n"), "Make a starter app.", CODING],
]

FEEDBACK = (
    f'The text for app.py has "{REMARK}" in place of a part of the file. It replaces the whole file, so that part '
    "would be lost. Write the file in full, or edit only what changes."
)
