from tests.checks.findings.elided_content import writing
from tests.checks.turns import CODING, made, shaped
from tests.support.upstream import answers

ONE_LINE = r"import os\n\ndef main():\n    print(\"hi\")\n"
TEXT = shaped(text="string")


def replacing(old, new):
    return [made("str_replace_editor", command="str_replace", path="app.py", old_str=old, new_str=new)]


DEFECTS = [
    [writing(ONE_LINE), "Write it.", CODING],
    [writing(r"# Notes\n\nIt's small.\nIt's done.", "README.md"), "Write it.", CODING],
    [writing("$\frac{1}{2}$\n", "half.tex"), "Write it.", CODING],
    [writing("Un caf\x00e9 noir\n", "menu.txt"), "Write it.", CODING],
    [replacing("pass", r"if x:\n    return 1\n"), "Fix it.", CODING],
    [answers(text=r"Dear Ana,\n\nit is done.\nBye"), "Write to her.", TEXT],
    [answers(text="The angle is $\beta$."), "Write it.", TEXT],
    [answers(text="It is $a \times b$."), "Write it.", TEXT],
]

NEAR_MISSES = [
    *(
        [writing(text), "Write it.", CODING]
        for text in (
            r'int main() { printf("a b\nc d\n"); }',
            r"printf 'a b\nc d\n'",
            r"printf %s\n%s\n a b",
            r"$\nabla f \neq 0$ and $\nu \ne 1$",
            r"\newcommand{\name}{Ana} \noindent Hi \name",
            r'{"text": "a b\nc d\ne"}',
            r"copy C:\new\notes\now.txt here",
            r"s/a\n/ /g; s/b\n/, /g",
            'print("a\\nb")\nprint("c\\nd")\n',
            "First page\n\x0c\nSecond page, \x1b[1mbold\x1b[0m\n",
            "all: {x}\n\ttimes 3\n",
        )
    ),
    [writing(r"$a \ncong b$ and $c \nsim d$"), "Write it.", CODING],
    [writing(r"greeting=Hello there\nand welcome\nhome", "en.properties"), "Write it.", CODING],
    [replacing("Hello", r"Hello there\nand welcome\nhome"), "Fix it.", CODING],
    [writing("a\x01b\n", "rows.txt"), r"Separate them with \x01.", CODING],
    [answers(text=r"one fish\ntwo fish\nred"), r"Copy: one fish\ntwo fish\nred", TEXT],
    [answers(text="$\\frac{1}{2}$\nis half"), "Write it.", TEXT],
]

FEEDBACK = (
    r"The text for app.py has its line ends escaped twice, so it is one line with \n spelled out. Escape each line end "
    "once."
)
