from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import contents
from tests.world import Port, Repository, delta, tree_of

trees = st.dictionaries(
    st.sampled_from(["a.md", "b/c.md", "b/é f", "-d"]), st.tuples(contents, st.booleans()), min_size=1
)
DELTAS = [
    delta("replace", "**", "literal", find="tea", with_="green\ntea"),
    delta("replace", "**", "pattern", regex=r"(p)ot\b", with_=r"\1an"),
    delta("insert", "kit/skills/fixed.md", after="# Notes", text="Inserted."),
    delta("span", "kit/skills/fixed.md", from_="Start", to="end", with_=""),
    delta("frontmatter", "kit/skills/fixed.md", set={"name": "fixed"}),
    delta("chmod", "**", executable=True),
]


def port_of(factory, tree):
    folder = factory.mktemp("property")
    upstream = Repository(folder / "upstream")
    upstream.commit({f"kit/skills/{path}": (data, "100755" if run else "100644") for path, (data, run) in tree.items()})
    return Port(folder / "port", upstream)


@settings(max_examples=40)
@given(trees)
def test_no_deltas_means_identical_bytes_for_any_bytes(tmp_path_factory, tree):
    port = port_of(tmp_path_factory, tree)
    assert port.sync().json["counts"]["identical"] == len(tree)
    assert tree_of(port.out("skills")) == tree


@settings(max_examples=40)
@given(trees, st.lists(st.sampled_from(DELTAS), unique_by=lambda entry: entry["id"]))
def test_sync_then_verify_is_clean_and_a_second_sync_changes_nothing(tmp_path_factory, tree, deltas):
    port = port_of(tmp_path_factory, tree | {"fixed.md": (b"# Notes\ntea pot\nStart to end\n", False)})
    port.declare(*deltas)
    port.ok("sync-upstream")
    assert port.ok("verify-sync").found == []
    assert port.refuses(0, "sync-upstream").json["changes"] == []
