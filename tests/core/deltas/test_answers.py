"""What each kind tells the guards and an update about itself."""

import pytest
import yaml

from pstack_sync._text.yaml_writer import to_yaml
from tests.core.memory import A, Memory, script
from tests.world import delta

DECLARED = {
    "replace": delta("replace", A, find="a", with_="b"),
    "regex": delta("replace", A, regex="a", with_="b"),
    "insert": delta("insert", A, before="a", text="b"),
    "span": delta("span", A, heading="a", with_="b"),
    "frontmatter": delta("frontmatter", A, set={"z": [1], "a": "no"}),
    "chmod": delta("chmod", A, executable=True),
    "exclude": delta("exclude", A),
    "override": delta("override", A, from_="o"),
    "add": delta("add", path="n", from_="o"),
    "kept": delta("add", path="k/*"),
}


def parsed(entry):
    return Memory({A: ""}, entry, sources={"o": ""}).spec().deltas[0]


@pytest.mark.parametrize(
    ("name", "anchor", "count", "result"),
    [
        ("replace", {"find": "X"}, {"count": 7}, {"with": "X b"}),
        ("regex", {"regex": "X"}, {"count": 7}, {"with": "X b"}),
        ("insert", {"before": "X"}, None, {"text": "X b"}),
        ("span", {"heading": "X"}, None, {"with": "X b"}),
        ("frontmatter", {"files": "X"}, None, {"set": {"X": "X: x\n"}}),
        ("chmod", {"files": "X"}, None, {"executable": False}),
        ("exclude", {"files": "X"}, None, None),
        ("override", {"files": "X"}, None, None),
        ("add", None, None, None),
        ("kept", {"path": "X"}, None, None),
    ],
)
def test_the_keys_that_break_it(name, anchor, count, result):
    found = parsed(DECLARED[name])
    assert (found.with_anchor("X"), found.with_count(7), found.with_other_result("X")) == (anchor, count, result)


@pytest.mark.parametrize("entry", [DECLARED["replace"], DECLARED["frontmatter"], delta("frontmatter", A, remove=["a"])])
def test_it_gives_its_declaration_back_as_it_was_written(entry):
    assert yaml.safe_load(to_yaml(parsed(entry).declaration())) == entry | {"files": [A]}


def test_the_order_of_new_keys_is_part_of_a_frontmatter_deltas_digest():
    other = delta("frontmatter", A, set={"a": "no", "z": [1]})
    assert parsed(other).digest != parsed(DECLARED["frontmatter"]).digest


HEADER = "---\na: 1\nb: 2\n---\n"


@pytest.mark.parametrize(
    ("keys", "anchored", "by_shape", "found"),
    [
        (delta("replace", A, find="a+", with_="x"), True, False, [(2, 4)]),
        (delta("replace", A, regex=r"\ba\+", with_="x"), True, False, [(2, 4)]),
        (delta("replace", A, regex="[ab]", with_="x"), True, True, [(2, 3), (5, 6), (7, 8)]),
        (delta("insert", A, after="b", text="x"), True, False, [(5, 6), (7, 8)]),
        (delta("insert", A, after="b", match="first-regex", text="x"), True, True, [(5, 6)]),
        (delta("span", A, from_="a", to="b", with_="x"), True, False, [(2, 6)]),
        (delta("span", A, heading="a+", with_="x"), True, True, [(0, 9)]),
        (DECLARED["chmod"], False, False, []),
    ],
)
def test_how_and_where_it_finds_its_text(keys, anchored, by_shape, found):
    it = parsed(keys)
    assert (it.anchored, it.by_shape, it.found("# a+\nb b\n")) == (anchored, by_shape, found)


def test_it_is_a_rule_if_its_files_have_a_wildcard():
    assert [parsed(delta("exclude", files)).is_rule for files in (A, "kit/*", [A, "!*"])] == [False, True, False]


@pytest.mark.parametrize(
    ("name", "text", "wanted", "keys"),
    [
        ("replace", "1 a 2 a", "1 x\\y 2 x\\y", {"with": "x\\y"}),
        ("replace", "1 a", "1 ", {"with": ""}),
        ("regex", "1 a 2", "1 x\\y 2", {"with": "x\\\\y"}),
        ("insert", "1\na\n", "1\nx\na\n", {"text": "x\n"}),
        ("span", "1\n# a\n2\n", "1\nx\n", {"with": "x\n"}),
        ("span", "1\n# a\n", "1\n", {"with": ""}),
        ("replace", "1", "2", None),
        ("replace", "1 a", "1", None),
        ("insert", "a\n", "a\n", None),
        ("span", "1", "2", None),
        ("chmod", "1", "2", None),
    ],
)
def test_with_the_same_anchors_it_gives_other_words(name, text, wanted, keys):
    given = parsed(DECLARED[name]).giving(text, wanted)
    assert (given and given.declaration()) == (keys and DECLARED[name] | {"files": (A,)} | keys)


@pytest.mark.parametrize(
    ("keys", "wanted", "expected"),
    [
        ({"set": {"a": 5}}, "---\na: 1.10\nb: 2\n---\n", "set:\n  a: 1.10\n"),
        ({"set": {"a": 5}}, "---\nb: 2\n---\n", "remove:\n  - a\n"),
        ({"remove": ["a", "c"]}, "---\na: 3\nb: 9\n---\n", "set:\n  a: 3\n"),
        ({"set": {"a": 5}, "rename": {"b": "c"}}, HEADER, "rename:\n  b: c\n"),
        ({"set": {"a": 5}, "to_metadata": ["b"]}, HEADER, "to_metadata:\n  - b\n"),
        ({"set": {"a": 5}, "remove": ["c"]}, HEADER, None),
    ],
)
def test_a_frontmatter_delta_gives_other_values_to_the_keys_that_it_names(keys, wanted, expected):
    given = parsed(delta("frontmatter", A, **keys)).giving(HEADER, wanted)
    named = given and {key: it for key, it in given.declaration().items() if key not in DECLARED["exclude"]}
    assert (named and to_yaml(named)) == expected


def test_an_override_gives_other_words_through_its_source_in_that_files_endings():
    old = Memory({A: ""}, DECLARED["override"], sources={"o": script("a\r\nb\r\n")}).spec().deltas[0]
    new = old.giving("ignored", "a\nc\n")
    assert (new.copied, new.place, new.id) == ({"deltas/o": script("a\r\nc\r\n")}, old.place, old.id)


@pytest.mark.parametrize(
    ("entry", "new", "follows"),
    [
        (DECLARED["replace"], HEADER, False),
        (DECLARED["chmod"], "", True),
        (delta("frontmatter", A, set={"a": 5}), "---\na: 1\nb: 3\n---\n", True),
        (delta("frontmatter", A, set={"a": 5}), "---\na: 3\nb: 2\n---\n", False),
        (delta("frontmatter", A, remove=["b"]), "---\na: 1\nb: 3\n---\n", False),
        (delta("frontmatter", A, rename={"a": "c"}), "---\na: 3\n---\n", True),
        (delta("frontmatter", A, rename={"a": "c"}), "---\na: 1\nc: 1\n---\n", False),
        (delta("frontmatter", A, set={"a": 5}), "---\n[\n---\n", False),
        (delta("frontmatter", A, set={"z": 5}), "a: [", True),
    ],
)
def test_it_needs_no_merge_if_it_has_no_anchor_and_hides_what_it_did(entry, new, follows):
    assert parsed(entry).follows(HEADER, new) == follows


def test_a_changed_delta_keeps_its_place_and_its_sources():
    old = parsed(DECLARED["override"] | {"purpose": "policy"})
    new = old.changed({"id": "other", "purpose": None})
    assert (new.id, new.purpose, new.place, new.copied) == ("other", "host", old.place, old.copied)
