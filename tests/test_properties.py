from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync import provenance
from pstack_sync.textdiff import blocks, joined, word_edits
from pstack_sync.values.edits import Edit, splice
from tests.strategies import contents, texts, words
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


@given(texts, texts, st.integers(0, 20))
def test_word_edits_turn_one_text_into_the_other(old, new, gap):
    assert splice(old, joined(old, word_edits(old, new), gap)) == new


@given(st.randoms(), st.sampled_from([2, 30, 5000]))
@settings(max_examples=30)
def test_blocks_of_long_sequences_turn_one_into_the_other(chance, variety):
    old = [str(chance.randrange(variety)) for _ in range(300)]
    new = [item if number % 37 else "x" for number, item in enumerate(old) if number % 53]
    rebuilt = list(old)
    for start, end, new_start, new_end in reversed(blocks(old, new)):
        rebuilt[start:end] = new[new_start:new_end]
    assert rebuilt == new


@settings(max_examples=300)
@given(st.lists(words, min_size=2, max_size=5))
def test_composed_changes_lead_from_the_first_text_to_the_last(versions):
    steps = [(str(index), old, word_edits(old, versions[index + 1])) for index, old in enumerate(versions[:-1])]
    edits = [Edit(it.old_start, it.old_end, versions[-1][it.start : it.end]) for it in provenance.changes(steps)]
    assert splice(versions[0], edits) == versions[-1]
