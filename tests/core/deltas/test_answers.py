"""What each kind tells the guards and an update about itself."""

import pytest
import yaml

from pstack_sync._text.yaml_values import to_yaml
from tests.core.memory import A, Memory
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
        ("frontmatter", {"files": "X"}, None, {"set": {"X": "x"}}),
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


@pytest.mark.parametrize(
    ("name", "passages"),
    [
        ("replace", [(1, 2), (3, 4), (5, 6)]),
        ("insert", [(1, 2), (3, 4), (5, 6)]),
        ("span", [(1, 6)]),
        ("override", []),
        ("frontmatter", [(1, 2), (3, 4), (5, 6)]),
    ],
)
def test_the_passages_that_explain_it(name, passages):
    found = parsed(DECLARED[name])
    assert (found.passages([(1, 2), (3, 4), (5, 6)]), found.passages([])) == (passages, [])


@pytest.mark.parametrize("entry", [DECLARED["replace"], DECLARED["frontmatter"], delta("frontmatter", A, remove=["a"])])
def test_it_gives_its_declaration_back_as_it_was_written(entry):
    assert yaml.safe_load(to_yaml(parsed(entry).declaration())) == entry | {"files": [A]}


def test_the_order_of_new_keys_is_part_of_a_frontmatter_deltas_digest():
    other = delta("frontmatter", A, set={"a": "no", "z": [1]})
    assert parsed(other).digest != parsed(DECLARED["frontmatter"]).digest
