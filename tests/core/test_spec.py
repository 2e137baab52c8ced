"""How layers combine, and which paths a spec claims."""

import pytest

from pstack_sync._core.proof import Source
from pstack_sync._core.spec import Capability, Layer, mounted, stack
from pstack_sync._values.findings import Place
from pstack_sync._values.paths import ADDED
from tests.core.memory import A, Memory
from tests.world import delta

KIT, BASE = Source("kit", "1", ("kit",)), Source("base", "2", ())


def capability(name, *provides, inherited=False):
    place = Place("vendor/base/deltas/a.yaml" if inherited else "deltas/a.yaml")
    return Capability(name, "", "", "", "", place, provides)


def deltas(*declared):
    return Memory({A: "A"}, *declared).spec().deltas


def replacing(name, text="B"):
    return delta("replace", A, id=name, find="A", with_=text)


@pytest.mark.parametrize(
    ("upstream", "path"),
    [
        ("kit/a.md", "a.md"),
        ("kit/deep/a.md", "other/a.md"),
        ("kitchen/a.md", "rest/kitchen/a.md"),
        ("more/deep/one.md", "one.md"),
        (f"{ADDED}kit/a.md", "kit/a.md"),
        (f"{ADDED}moved/a.md", "here/a.md"),
    ],
)
def test_the_longest_mount_places_a_file(upstream, path):
    mounts = {"": "rest", "kit": "", "kit/deep": "other", "more/deep/one.md": "", f"{ADDED}moved": "here"}
    assert (mounted(mounts, upstream), mounted({"kit": ""}, "other/a.md")) == (path, None)


def test_an_upper_layer_replaces_in_place_drops_and_adds():
    lower = Layer(sources=(KIT,), deltas=deltas(*map(replacing, "abc")), mounts={"kit": "", "x": "1"}, ignore=("*.a",))
    own = deltas(replacing("d"), replacing("a", "C"))
    upper = Layer(extends=BASE, deltas=own, drop=("b",), mounts={"x": "2"}, ignore=("*.b",), digest="top", output="o")
    spec = stack([lower, upper])
    assert spec.deltas == (own[1], lower.deltas[2], own[0])
    assert (spec.mounts, spec.ignore.patterns) == ({"kit": "", "x": "2"}, ("*.a", "*.b"))
    assert (spec.sources, spec.upstream, spec.followed, spec.output, spec.digest) == ((KIT,), KIT, BASE, "o", "top")
    assert spec.base_ids() == {"a", "c"}
    assert spec.delta("c") is lower.deltas[2]


@pytest.mark.parametrize(
    ("lower", "upper", "host", "provided"),
    [
        ("", "", "pi", {"low", "high"}),
        ("", "pi", "pi", {"low", "high"}),
        ("none", "", "none", {"low", "high"}),
        ("", "none", "none", {"high"}),
        ("none", "pi", "pi", {"high"}),
    ],
)
def test_the_highest_named_host_holds_and_a_base_provides_only_on_its_own_host(lower, upper, host, provided):
    layers = [
        Layer(host=lower, own_host=lower, capabilities=(capability("a", "low", inherited=True), capability("b", "x"))),
        Layer(host=upper, own_host=upper, capabilities=(capability("b", "high"), capability("c"))),
    ]
    spec = stack(layers)
    assert (spec.host, spec.own_host, spec.provided()) == (host, upper or lower, provided)
    assert [row.id for row in spec.providers()] == ["b"]


def test_versions_rules_and_allowances_come_from_every_layer():
    old, kept, new = capability("a", "old"), capability("b"), capability("a", "new")
    lower = Layer(tested_with={"a": "1", "b": "1"}, forbid=(old, kept), allow=("x",))
    spec = stack([lower, Layer(tested_with={"a": "2"}, forbid=(new,), allow=("y",))])
    assert (spec.tested_with, spec.forbid, spec.allow) == ({"a": "2", "b": "1"}, (new, kept), ("x", "y"))


def test_other_deltas_give_another_digest():
    spec = Memory({A: "A"}).spec()
    changed = [spec.with_deltas(iter(deltas(replacing("a", text)))) for text in "BC"]
    assert len({spec.digest, *[other.digest for other in changed]}) == 3
    assert [delta.id for delta in changed[0].deltas] == ["a"]


def test_a_mounted_file_owns_only_its_own_name():
    mounts = {"kit": "", "more/deep/a.md": "", "more/b.md": "c.md", "": "", f"{ADDED}d": ""}
    spec = stack([Layer(mounts=mounts)])
    assert spec.with_file_mounts([A, "more/deep/a.md"]).mounts == mounts | {"more/deep/a.md": "a.md"}
    assert spec.with_file_mounts([]).mounts == mounts


def test_a_port_at_the_root_claims_its_mounts_its_added_files_and_what_it_ignores():
    added = [delta("add", id="kept", path="mine/*.md"), delta("add", id="copied", path=".", from_="files")]
    settings = {"output": ".", "mount": {"kit": "skills"}, "ignore": ["build"]}
    spec = Memory({A: "A"}, *added, sources={"files/top/deep/b.md": "B"}, **settings).spec()
    claimed = ["skills/x", "top/x", "mine/a.md", "build/deep/x", "deltas/x", "other/.DS_Store"]
    assert list(filter(spec.claims, [*claimed, "skillset/x", "mine/a.txt", "README.md"])) == claimed
    assert list(filter(spec.keeps, claimed)) == ["mine/a.md"]


def test_a_port_with_an_output_folder_owns_all_of_it_and_ignores_by_paths_inside_it():
    spec = Memory({A: "A"}, ignore=["build"]).spec()
    assert spec.owns("any/file")
    assert list(filter(spec.skips, ["out/build/x", "out/a/build", "out/a.md"])) == ["out/build/x"]


def test_the_folder_of_the_base_is_reserved_only_in_a_port_that_extends_another():
    assert [stack([Layer(extends=pin)]).reserves("vendor/base/a") for pin in (None, BASE)] == [False, True]
