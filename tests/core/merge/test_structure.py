"""What counts as broken in a file, and which of its lines are prose."""

import pytest

from pstack_sync._text.structure import faults, outline, prose_lines, surroundings

UNPARSABLE = "does not parse"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.json", '{"a": {"b": 1}, "b": [{"a": 1}]}', []),
        ("a.JSON", '{"a": 1,}', [UNPARSABLE]),
        ("x.y/a.b.json", '[{"a": 1, "a": 2, "a": 3}]', ["has a twice"] * 2),
        ("a.toml", "a = 1\nb = 1\n", []),
        ("a.toml", "a = 1\na = 2\n", [UNPARSABLE, "has a twice"]),
        ("a.ini", "[s]\na = 1\nb=1\nb=2\n[t]\na = 1\n", ["has b twice"]),
        ("a.json", '{\n // c\n "a": 1, "a": 2} // d', ["has a twice"]),
        ("a.txt", "# 1. a\n# b\n# 2. c\n  // 1. d\n# 2. e\n# 1. f\n", ["has step 2 after step 2"]),
        ("a.md", "1. a\n\nB.\n\n2. c\n\nD.\n\n2. e\n", ["has step 2 after step 2"]),
        ("a.md", "## Step 1\n## Step 1: a\n", ["has step 1 after step 1"]),
        ("a.md", "# a\n## b\n### c\n## d\n### c\n##  b \n## a\n```\n# a\n```\n", ['has the heading "b" twice']),
        ("a.md", "|a|\n|-|\n| b |\n|b|\n\n|a|\n|-|\n|b|\nc\nc\n", ["has the row b twice"]),
        ("a.md", "---\na: b: c\na: d\n---\n", [f"has frontmatter that {it}" for it in (UNPARSABLE, "has a twice")]),
        ("a.yaml", "a: 1\n---\na: 1\n", []),
        ("a.yml", "a:\n- b: 1\n  b: 2\nc: 1\n", ["has b twice"]),
        ("a.yaml", "a: 1\n--- \nb: *c\n", [UNPARSABLE]),
        ("a.yaml", "[" * 40 + "]" * 40, [UNPARSABLE]),
        ("a.py", 'a = {**b, **c, 1: "\\d"}\ndef f():\n    a = 1\n    a = 2\nf()\nf()\n', []),
        ("a.py", "if a:\nb()\n", [UNPARSABLE]),
        ("a.py", "f(a=1, a=2)\n", [UNPARSABLE]),
        ("a.py", "a = {1: 1, 1: 2}\n", ["has 1 twice"]),
        (
            "a.py",
            "class A:\n    def f(): ...\n    def f(): ...\nA = 1\nb: int\nb = 1\n",
            ["has A twice", "has b twice", "has f twice"],
        ),
        ("a.sh", "if a; then\n# c\nb\nelse\nc\nfi\nfor a in b; do c; done\nf() { a=1; }\na=2\n", []),
        ("a.sh", "if a; then\nb\n", [UNPARSABLE]),
        ("a.sh", "a\nfi\n", [UNPARSABLE]),
        ("a.sh", "if a; then\n# b\n# c\nfi\n", [UNPARSABLE]),
        ("a.sh", "if a; then\nb\nelse\nfi\n", [UNPARSABLE]),
        ("a.sh", "f() { a; }\nf() { b; }\n", ["has f twice"]),
        ("bin.d/a", "#!/usr/bin/env bash\nA=1\nA=2\n", ["has A twice"]),
        ("a.txt", "#!/usr/bin/env bash\nfi\n", []),
        ("a", "fi\n", []),
        ("a.ts", "const a = <number>b;\nfunction f() { const a = 1; }\n", []),
        ("a.ts", "const a = 1;\nexport const a = 2;\n", ["has a twice"]),
        ("a.js", "f(<b>c</b>, {a: 1, 'a': 2}, {a: 3});\n", ["has a twice"]),
        ("a.mjs", "f(1;\n", [UNPARSABLE]),
        ("a.md", "---\na: 1\na: 2\n---\n", ["has frontmatter that has a twice"]),
        ("a.md", "```JSON\n{,}\n```\n```\n{,}\n```\n", ["has a JSON block that does not parse"]),
        ("a.md", "```\na\n", ["has a code block with no closing fence"]),
        ("a.md", "> a | b\n> -|-\n> | c | d \\| e |\n\n| f |\n", []),
        ("a.md", "| a |\n|---|\n| b | c |\n", ["has a row of width 2 in a table of width 1"]),
        ("a.md", "[a]: b\n[A]: c\n[d]: e\n```\n[d]: f\n```\n", ["has [a] twice"]),
        ("a.md", "[a][B] c[^d] `e[0][1]` [f][]\n\n[b]: g\n[^d]: h\n", []),
        ("a.md", "[a][b] c[^d] [e][b]\n", [f"uses {it} and does not define it" for it in ("[^d]", "[b]")]),
        ("a.svg", '<a b="1"><c/></a>\n', []),
        ("a.md", "**Two of 5 ways:**\n\n- a\n  - b\n  c\n- d\n\nE.\n\n- f\n", []),
        ("a.md", "1. Do 2 things:\n   - a\n   - b\n2. Step 3:\n   - c\n3. Two more:\n\nTwo ways.\n- d\n", []),
        ("a.md", "In 5 days, two ways: \n- a\n", ["announces 2 items above a list of another length"]),
        ("a.md", "**Twelve ways:**\n1. a\n2. b\n", ["announces 12 items above a list of another length"]),
        ("a.svg", "<a>\n", [UNPARSABLE]),
        ("a.xml", '<a b="1" b="2"/>\n', [UNPARSABLE]),
        ("a.csv", 'a,b\n\n"c,d",e\nf\n', ["has a row of width 1 in a table of width 2"]),
        ("a.tsv", "a,b\nc\td\n", ["has a row of width 2 in a table of width 1"]),
        ("a.md", "1. a\n   1. b\n   1. c\n2. d\n\n# E\n\n5. f\n6. g\n", []),
        ("a.md", " 1. a\n 2. b\n 2. c\n", ["has step 2 after step 2"]),
        ("a.md", "> 1. a\n> 3. b\n", ["has step 3 after step 1"]),
        ("a.md", "> 2. a\n> 2. b\n", ["has step 2 after step 2"]),
        ("a.md", "## Step 1\n### 1. a\n### 2. b\n## Step 2\n### 1. c\n**1.** d\n## E\n**1.** f\n", []),
        ("a.md", "## Step 9\n### a\n## b\n## Step 10\n## Step 10: c\n", ["has step 10 after step 10"]),
        ("a.md", "# Phase A: a\n# Phase B: b\n# Phase B: c\n", ["has step B after step B"]),
        ("a.md", "Step 1: a\n\nStep 3: b\n", ["has step 3 after step 1"]),
    ],
)
def test_faults(path, text, expected):
    assert sorted(faults(path, text).elements()) == expected


def test_prose_is_all_but_frontmatter_code_and_html_and_a_row_knows_its_header():
    text = "---\na: 1\n---\nb\n```\n|-|\n```\nc | d\n| e |\n|-|\n| f |\n\n<p>\n\ng | h\n\n---\n"
    header = "| e |\n"
    assert prose_lines(text) == {3: "", 7: "", 8: header, 9: header, 10: header, 11: "", 13: "", 14: "", 15: "", 16: ""}


def test_an_outline_has_the_marks_of_each_line_and_no_words():
    text = "# a\n\nb\n\nb\n  - 1. c\n| d \\| e |\n| f |\n---\n"
    assert outline(text) == [("# ", 0), ("", 0), ("  - 1. ", 0), ("", 2), ("", 2), ("---", 0)]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "a = 'b'\n'''\nc\n'''\nd\nf'''{e}\n'''\n", "-qqq-qq"),
        ("a.py", "'''\nc\n", "--"),
        ("a.js", "// a\n/*\n*/\nb(\n);\n", "-qq--"),
        ("a.txt", "/*\n*/\n", "--"),
        ("a.md", "a\n```\n```\n", "-qq"),
    ],
)
def test_a_line_is_quoted_in_a_comment_or_a_string_of_several_lines(path, text, expected):
    assert "".join(held[:1] or "-" for held in surroundings(path, text)) == expected
