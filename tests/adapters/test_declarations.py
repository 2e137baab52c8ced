"""Delta files as people really save and mistype them."""

import json

import jsonschema
import pytest
import yaml

from pstack_sync._values import limits
from tests.world import BREW, PROJECT, SAMPLE, cli, delta

CLEAN = f"""\
deltas:
  - id: steep
    kind: replace
    files: kit/{BREW}
    find: |
      Boil the water.
      Steep
    with: |
      Heat the water.
      Let it stand
    reason: Gentler.
""".replace("|\n", "|-\n")
EXPECTED = SAMPLE[f"kit/{BREW}"].replace("Boil the water.\nSteep", "Heat the water.\nLet it stand")
SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "comments": f"# A comment\n---\n{CLEAN}# Another\n".replace("kind: replace", "kind: replace  # why").encode(),
    "json": json.dumps(yaml.safe_load(CLEAN)).encode(),
    "quoted": yaml.safe_dump(yaml.safe_load(CLEAN), default_style='"').encode(),
    "anchors": CLEAN.replace("id: steep", "<<: {id: &name steep}").replace("Gentler.", "*name").encode(),
    "no last newline": CLEAN.strip().encode(),
}


@pytest.mark.parametrize("name", ["a.yaml", "ä b.yml"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_saved_gives_the_same_port(port, way, name):
    port.write("deltas/clean.yaml", CLEAN)
    port.sync()
    (port.root / "deltas/clean.yaml").unlink()
    port.write(f"deltas/{name}", SAVED_AS[way])
    port.write("deltas/empty.yaml", "")
    settings = port.root / "deltas/port.yaml"
    settings.write_bytes(settings.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert port.sync("--locked").json["changes"] == []
    assert port.out(BREW).read_text() == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("find:", "fnd:", "a.yaml:5: unknown key fnd. Did you mean find?"),
        ("reason:", "reasn:", "a.yaml:11: unknown key reasn. Did you mean reason?"),
        ("kind: replace", "kind: replce", "a.yaml:3: kind cannot be replce. Did you mean replace?"),
        ("kind: replace", "knd: replace", "a.yaml:3: unknown key knd. Did you mean kind?"),
        ("deltas:", "delta:", "a.yaml:1: unknown key delta. Did you mean deltas?"),
        ("    reason: Gentler.\n", "", "a.yaml:2: steep needs reason."),
        ("Gentler.", "A\n    reason: B", "a.yaml:12: duplicate key reason."),
        ("Gentler.", "A\n    count: two", "a.yaml:12: count must be a whole number."),
        ("Gentler.", "A\n    count: 0", "a.yaml:12: count must be at least 1."),
        (f"kit/{BREW}", "**/*.md", "quote it"),
        (f"kit/{BREW}", "!kit", "quote it"),
        ("Gentler.", "{{ x }}", "quote it"),
        ("deltas:\n", "<<<<<<< ours\ndeltas:\n", "Resolve the merge conflict."),
        ("deltas:\n", CLEAN, "a.yaml:12: the id steep is already used at deltas/a.yaml:2."),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_line(port, old, new, message):
    port.write("deltas/a.yaml", CLEAN.replace(old, new))
    assert message in port.refuses(2, "sync-upstream").err


def test_a_mistake_is_reported_even_when_upstream_is_unreachable(port):
    port.write("deltas/a.yaml", CLEAN.replace("find:", "fnd:"))
    assert "unknown key fnd" in port.refuses(2, "sync-upstream", "--upstream", "nowhere").err


def test_a_file_in_latin_1_is_refused_by_name(port):
    port.write("deltas/a.yaml", CLEAN.replace("Gentler", "Légère").encode("latin-1"))
    assert "save the file as UTF-8" in port.refuses(2, "sync-upstream").err


@pytest.mark.parametrize("typed", ["no", "1.10", "010", "1e3", "null", "~", "2024-01-01", "1:30", "True"])
def test_a_value_stays_the_text_that_was_typed(port, typed):
    port.advance({"kit/skills/a.txt": f"<{typed}> old"})
    entry = "- {{id: {0}, kind: replace, files: kit/skills/a.txt, find: {1}, with: {2}, reason: r}}\n"
    port.write("deltas/a.yaml", "deltas:\n" + entry.format("a", typed, "x") + entry.format("b", "old", typed))
    port.sync()
    assert port.out("skills/a.txt").read_text() == f"<x> {typed}"


def test_a_rev_of_digits_only_is_taken_as_typed(port):
    rev = "0123456701" * 4
    port.write("deltas/port.yaml", (port.root / "deltas/port.yaml").read_text().replace(port.upstream.head, rev))
    assert f"has no commit {rev}" in port.refuses(2, "sync-upstream").err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"find": ""}, "find is empty"),
        ({"regex": "x*"}, "matches the empty string everywhere"),
        ({"regex": "tea|"}, "matches the empty string everywhere"),
        ({"regex": "(tea"}, "the regex is invalid"),
        ({"regex": "((a{999}){999}){999}"}, "counted repeats"),
    ],
)
def test_an_anchor_that_means_nothing_is_refused(port, keys, message):
    port.declare(delta("replace", "**", with_="x", **keys))
    assert message in port.refuses(2, "sync-upstream").err


def test_the_textbook_backtracking_regex_ends(port):
    port.advance({"kit/skills/a.md": "a" * 40 + "b"})
    port.declare(delta("replace", "kit/skills/a.md", regex="(a+)+$", with_="x"))
    assert port.refuses(1, "sync-upstream").found == [("stale-delta", "skills/a.md")]


def test_a_regex_that_times_out_names_its_delta(port, monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.2)
    port.advance({"kit/skills/a.md": "a" * 60 + "b"})
    port.declare(delta("replace", "**", id="slow", regex="(a|aa)+$", with_="x"))
    assert "slow: the regex timed out" in port.refuses(2, "sync-upstream").err


def test_a_literal_replacement_stays_text(port):
    port.declare(delta("replace", f"kit/{BREW}", find="milk", with_=r"$1 \1 \g<0> {{ rev }} \n"))
    port.sync()
    assert r"Add $1 \1 \g<0> {{ rev }} \n last." in port.out(BREW).read_text()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "with aliases expanded"),
        ("a: &a " + "x" * 10**6 + "\nb: [" + "*a, " * 50 + "]", "with aliases expanded"),
        ("a: &a [*a]", "inside its own anchor"),
        ("[" * 40 + "]" * 40, "levels of nesting"),
        ("[" * 100_000, "nesting"),
        ("#" * (limits.YAML_BYTES + 1), "bytes of YAML"),
    ],
    ids=["bomb", "long aliases", "loop", "deep", "deeper", "large"],
)
def test_yaml_past_a_limit_is_refused(port, text, message):
    port.write("deltas/a.yaml", text)
    assert message in port.refuses(2, "sync-upstream").err


def test_a_file_over_the_size_limit_is_refused_unread(synced):
    with synced.out(BREW).open("wb") as stream:
        stream.truncate(limits.FILE_BYTES * 100)
    assert f"out/{BREW} is over the limit" in synced.run("verify-sync").err
    synced.out(BREW).unlink()


@pytest.mark.parametrize(("name", "pattern"), [("port", "port.yaml"), ("deltas", "[0-9]*.yaml")])
def test_the_printed_schemas_accept_our_port_in_another_validator(name, pattern):
    schema = cli("schema", name).json
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    documents = [yaml.safe_load(path.read_text()) for path in (PROJECT / "deltas").glob(pattern)]
    assert {validator.is_valid(document) for document in documents} == {True}
    assert not validator.is_valid(documents[0] | {"unknown": 1})
