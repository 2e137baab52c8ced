"""An invalid declaration file lists all its mistakes at once, each with its line."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pstack_sync import ConfigError, Port
from pstack_sync._adapters.declarations.document import is_valid, read_document, schema_text
from pstack_sync._adapters.declarations.explanation import violations
from pstack_sync._values.files import File
from tests.world import delta

FAULTY = """\
deltas:
  - id: one
    kind: replace
    files: []
    fnd: tea
    with: pot
    count: 0
    reasn: Why.
  - id: two
    kind: replce
  - id: three
    kind: replace
    files: "**"
    regex: (tea
    with: pot
    reason: Why.
  - id: one
    kind: chmod
    executable: perhaps
    colour: red
allow:
  - {files: a.md, text: '', reason: Why.}
forbit: []
"""
LISTED = [
    "deltas/a.yaml:4: files is empty. Give it a value.",
    "deltas/a.yaml:5: unknown key fnd. Did you mean find?",
    "deltas/a.yaml:7: count must be at least 1.",
    "deltas/a.yaml:8: unknown key reasn. Did you mean reason?",
    "deltas/a.yaml:10: kind cannot be replce. Did you mean replace?",
    "deltas/a.yaml:11: three: the regex is invalid: missing ) at position 4. Write it in Python's syntax.",
    "deltas/a.yaml:17: one needs reason and files. Add it.",
    "deltas/a.yaml:17: the id one is already used at deltas/a.yaml:2. Rename one of the two.",
    "deltas/a.yaml:19: executable must be true or false.",
    "deltas/a.yaml:20: unknown key colour. Use one of: id, kind, reason, purpose, on_change, files, executable.",
    "deltas/a.yaml:22: text is empty. Give it a value.",
    "deltas/a.yaml:23: unknown key forbit. Did you mean forbid?",
]


@pytest.mark.parametrize(
    "saved", [FAULTY.encode(), FAULTY.replace("\n", "\r\n").encode("utf-8-sig")], ids=["lf", "crlf"]
)
def test_every_mistake_of_a_file_is_listed_in_the_order_of_its_lines(port, saved):
    port.write("deltas/a.yaml", saved)
    ran = port.refuses(2, "sync-upstream")
    assert ran.err.splitlines() == [f"error: {message}" for message in LISTED]
    assert ran.json["error"] == "\n".join(LISTED)
    with pytest.raises(ConfigError) as raised:
        Port(port.root).verify_sync()
    assert (raised.value.messages, str(raised.value)) == (tuple(LISTED), "\n".join(LISTED))


def test_a_file_that_is_not_yaml_does_not_hide_the_mistakes_of_the_next(port):
    port.write("deltas/a.yaml", "deltas: [\n")
    port.write("deltas/b.yaml", "- a list\n")
    port.declare(delta("add", path="x", from_="absent"), name="c")
    assert [line.split(": ")[1:3] for line in port.refuses(2, "sync-upstream").err.splitlines()] == [
        ["deltas/a.yaml:2", "this is not valid YAML"],
        ["deltas/b.yaml:1", "the file must be a map of keys."],
        ["deltas/c.yaml:2", "a-add"],
    ]


def test_every_mistake_of_port_yaml_is_listed(port):
    text = "format: one\nupstream:\n  url: ext::x\n  rev: main\n  paths: [../a]\noutput: baselines\n"
    port.write("deltas/port.yaml", text + "mount:\n  a.md: [b]\n  c: /d\nhots: pi\n")
    assert [line.split(". ")[0].partition("port.yaml:")[2] for line in port.run("verify-sync").err.splitlines()] == [
        "1: format must be a whole number.",
        "3: The upstream ext::x is refused: git would take it as an option or a command",
        "4: rev must be a full commit id of 40 hex digits; `update REV` looks one up.",
        "5: ../a reaches outside the port or into .git",
        "6: baselines holds the port's declarations or records, not output",
        "8: a.md must be text (quote it; empty text is '').",
        "9: /d reaches outside the port or into .git",
        "10: unknown key hots",
    ]


def test_a_line_break_in_a_value_starts_no_error_of_its_own(port):
    port.declare(delta("chmod\n::error::planted", "**"))
    assert port.run("verify-sync").err.count("\n") == 1


VALUES = st.sampled_from(
    ["x", "x\n", "", " ", 0, 1, True, None, [], ["x"], [""], {}, {"a": "b"}, "span", "a" * 40 + "\n"]
)
SOUND = {
    "deltas": delta("replace", "**", find="a", with_="b", count=1),
    "port": {"url": "x", "rev": "a" * 40, "paths": ["x"]},
}


@pytest.mark.parametrize("schema", SOUND)
@given(data=st.data())
def test_the_explanation_faults_exactly_what_the_quick_pass_does(schema, data):
    entry = SOUND[schema] | data.draw(st.dictionaries(st.sampled_from([*SOUND[schema], "other"]), VALUES, max_size=2))
    whole = {"deltas": [entry]} if schema == "deltas" else {"format": 1, "upstream": entry}
    document = read_document("a.yaml", File(json.dumps(whole).encode()))
    assert is_valid(document, schema) == (list(violations("a.yaml", document, json.loads(schema_text(schema)))) == [])
