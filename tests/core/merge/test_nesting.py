"""What a line belongs to."""

import pytest

from pstack_sync._text.structure import enclosing, headings, labels


@pytest.mark.parametrize(
    ("above", "line", "markdown", "expected"),
    [
        ("# a\n- e\n- f\n\n\t- g\n\t- h\n", "\n\t\t- i\n", True, ["\t- h\n", "- f\n"]),
        ("a:\n- e\n- f\n\n\t- h\n", "\t- i\n", False, ["- f\n"]),
        ("Do:\n\n- a\n\nNever do:\n\n- b\n  c\n", "- d\n", True, ["Never do:\n"]),
        ("**Never**\n1. a\n", "   b\n", True, ["1. a\n", "**Never**\n"]),
        ("Do:\nA sentence.\n\n", "> a\n", True, []),
        ("Do:\n", "A sentence.\n", True, []),
        ("a\n# b:\n", " c\n", True, []),
        ("a\n# b\n", " c\n", False, ["# b\n"]),
        ("a\n\n", " Xb\n", False, ["a\n"]),
    ],
)
def test_a_line_stands_under_lines_indented_less_and_under_its_lists_introduction(above, line, markdown, expected):
    assert list(enclosing(f"{above}below:\n", len(above), line, markdown)) == expected


@pytest.mark.parametrize(
    ("above", "markdown", "expected"),
    [
        ("# a\n## b\n## c\n###### d\n#e\n", True, ["###### d\n", "## c\n", "# a\n"]),
        ("# x\na\n===\n## b\nc\n---\n\n---\n### d\n", True, ["### d\n", "c\n", "a\n"]),
        ("---\n# a\nb: 1\n---\nc\n", True, []),
        ("[a]\n[[b.c]]\n# d\n[ -f e ]\n", False, ["[[b.c]]\n"]),
        ("[a]\n", True, []),
    ],
)
def test_a_line_stands_under_its_headings_or_its_section(above, markdown, expected):
    assert list(headings(f"{above}# below\n", len(above), markdown)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wipe HERE, after a review of all the tables.", {"wipe here"}),
        ("Wipe all the old tables HERE, after a review.", set()),
        ("- On the Staging server, wipe HERE.", {"on the staging server"}),
        ("1. Staging: wipe HERE.", {"staging"}),
        ("> Staging - wipe HERE.", {"staging"}),
        ("Staging\u2014wipe HERE.", {"staging"}),
        ("测试环境\uff1a删除 HERE", {"测试环境"}),
        ("- **Staging.** Go slowly. At night, wipe HERE.", {"staging", "at night"}),
        ("- `staging` is wiped HERE.", {"staging"}),
        ("| the one and only staging server | wipe HERE |", {"the one and only staging server"}),
        ("staging | wipe HERE", {"staging"}),
        ("Servers:\n\n- Staging\n  - Wipe HERE", {"servers", "staging"}),
        ("- Tests: a line with many more words\n  - A line with many more words\n    - Wipe HERE", {"tests"}),
        ("Staging: wipe.\nHERE\nProduction: keep.", set()),
    ],
)
def test_labels(text, expected):
    assert labels(text, text.index("HERE")) == expected
