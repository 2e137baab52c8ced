"""`record` gives the edited bytes whatever the style of the delta files, and whatever the line endings."""

import json

import pytest
import yaml

from tests.commands.test_record import record
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, delta, tree_of

UP_BREW, UP_RINSE = f"kit/{BREW}", f"kit/{RINSE}"
DELTAS = [
    delta("replace", UP_RINSE, "first", find="hot", with_="cold 🫖"),
    delta("replace", [UP_BREW, UP_RINSE], "both", find="water", with_="rain", count=2),
    delta("insert", UP_RINSE, "middle", after="Rinse with", text="Dry it.\n\n"),
    delta("replace", UP_BREW, "stays", find="milk", with_="lemon"),
    delta("insert", UP_RINSE, "last", before="Rinse with", text="Wait.\n"),
]


class NoAliases(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def block(document, **options):
    return yaml.dump(document, Dumper=NoAliases, sort_keys=False, allow_unicode=True, **options)


STYLES = {
    "block": block,
    "json": lambda it: json.dumps(it, indent=1, ensure_ascii=False),
    "json on one line": lambda it: json.dumps(it, ensure_ascii=False),
    "flow with a last comma": lambda it: json.dumps(it, ensure_ascii=False).replace("}]}", "},]}"),
    "mixed": lambda it: block(it, default_flow_style=None, width=60),
    "wide": lambda it: block(it, indent=4, explicit_start=True, explicit_end=True),
    "quoted": lambda it: block(it, default_style="'").replace("!!int ", ""),
    "block text": lambda it: block(it, default_style="|").replace("!!int ", ""),
    "lone dashes": lambda it: block(it).replace("\n- ", "\n-  # Next.\n  "),
    "crlf and bom": lambda it: "\ufeff" + block(it).replace("\n", "\r\n"),
    "no last newline": lambda it: block(it).rstrip("\n"),
    "a line separator": lambda it: f"# One\u2028# two\n{block(it)}",
    "utf-16": lambda it: block(it).encode("utf-16"),
}


@pytest.mark.parametrize("name", ["10-test", "99-recorded"])
@pytest.mark.parametrize("style", STYLES)
def test_deltas_are_changed_deleted_and_added_and_a_mount_too(port, style, name):
    settings = yaml.safe_load((port.root / "deltas/port.yaml").read_text())
    port.write("deltas/port.yaml", STYLES[style](settings))
    port.write(f"deltas/{name}.yaml", STYLES[style]({"deltas": DELTAS}))
    port.sync()
    port.out(RINSE).unlink()
    port.out(SCRIPT).rename(port.out("run.sh"))
    port.append(BREW)
    wanted = tree_of(port.out())
    port.ok("record", "--reason", "Mine.")
    port.sync("--locked")
    assert tree_of(port.out()) == wanted
    assert [(it["path"], it["deltas"]) for it in port.ok("verify-sync").json["files"]] == [
        (UP_RINSE, ["without-rinse"]),
        ("run.sh", []),
        (BREW, ["both", "stays", "brew"]),
    ]


def test_only_the_aliases_in_the_way_are_written_out_and_comments_stay(port):
    port.write(
        "deltas/a.yaml",
        f"""\
deltas:
  - &base {{id: one, kind: replace, files: {UP_RINSE}, find: hot, with: cold, reason: 'No, thanks.'}}
  # Both.
  - id: two
    <<: *base
    files: [{UP_BREW}, {UP_RINSE}]
    find: water
    reason: &why Ours.
  - {{id: three, kind: replace, files: {UP_BREW}, find: &word milk, with: lemon, reason: r}}
  - {{id: four, kind: insert, files: {UP_BREW}, after: lemon, text: *word, reason: r}}
""",
    )
    port.sync()
    port.out(RINSE).unlink()
    record(port)
    assert (port.root / "deltas/a.yaml").read_text() == (
        f"""\
deltas:
  # Both.
  - id: two
    <<: {{id: one, kind: replace, files: {UP_RINSE}, find: hot, with: cold, reason: "No, thanks."}}
    files: [{UP_BREW}]
    find: water
    reason: &why Ours.
  - {{id: three, kind: replace, files: {UP_BREW}, find: &word milk, with: lemon, reason: r}}
  - {{id: four, kind: insert, files: {UP_BREW}, after: lemon, text: *word, reason: r}}
"""
    )


MIXED = SAMPLE[UP_BREW].replace("water.\n", "water.\r\n")


@pytest.mark.parametrize("text", [SAMPLE[UP_BREW], MIXED, SAMPLE[UP_BREW].replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("old", "new"), [("Pour", "One.\r\nTwo.\nPour"), ("\r\n", "\n"), ("Serve\n", "Serve\r\n"), (".", "\r")]
)
def test_mixed_line_endings_under_a_rule_are_kept_exactly(port, text, old, new):
    port.advance({UP_BREW: text})
    port.declare(
        delta("replace", "**", find="water", with_="rain\nor snow", count=2),
        delta("frontmatter", "**/*.md", set={"a": "b"}),
    )
    port.sync()
    port.edit(BREW, old, new)
    port.append(BREW)
    record(port)
    port.edit(BREW, "rain", "water")
    record(port)


def test_a_long_insertion_never_makes_a_delta_file_too_large_to_read(port):
    port.declare(delta("replace", UP_BREW, find="milk", with_="lemon"))
    port.sync()
    port.append(BREW, "A long line of ours.\n" * 250_000)
    assert [entry["kind"] for entry in record(port)] == ["override"]
