"""What `record` calls its deltas, and where it puts them."""

import pytest

from tests.world import BREW, RINSE, SCRIPT, commit_all, delta, git, tree_of

UP_BREW = f"kit/{BREW}"


def test_purpose_id_and_file_are_as_asked(port):
    port.write("deltas/20-style.yaml", "# Our style.\ndeltas:\n")
    port.sync()
    port.edit(BREW, "milk", "lemon")
    port.edit(RINSE, "hot", "cold")
    ran = port.ok("record", "--reason", "Ours.", "--purpose", "policy", "--id", "taste", "--to", "20-style.yaml")
    assert [(it["id"], it["purpose"]) for it in port.deltas()] == [("taste", "policy"), ("taste-2", "policy")]
    assert [it["path"] for it in ran.json["changes"] if "deltas/" in it["path"]] == ["deltas/20-style.yaml"]
    assert (port.root / "deltas/20-style.yaml").read_text().startswith("# Our style.\n")
    port.ok("verify-sync")


def test_a_delta_for_an_earlier_file_is_anchored_in_the_text_that_it_will_get(port):
    port.declare(delta("replace", UP_BREW, find="Add", with_="Stir in"), name="50-later")
    port.sync()
    port.edit(BREW, "milk", "lemon")
    port.ok("record", "--reason", "Ours.", "--to", "deltas/10-early.yaml")
    assert [it["with"] for it in port.deltas()] == ["Add lemon", "Stir in"]
    port.edit(BREW, "Stir in", "Whisk in")
    assert "Name a later file" in port.refuses(2, "record", "--reason", "Ours.", "--to", "10-early.yaml").err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--id", "a-replace"], "already used at deltas/10-test.yaml:2"),
        (["--id", " "], "one line of text"),
        (["--to", "port.yaml"], "no delta file"),
        (["--to", "../a.yaml"], "no delta file"),
        (["--to", "files/a.yaml"], "no delta file"),
        (["--to", "a.txt"], "no delta file"),
        (["--purpose", "taste"], "policy"),
    ],
)
def test_an_option_that_cannot_be_met_is_named(port, options, cause):
    port.declare(delta("replace", UP_BREW, find="Add", with_="Stir in"))
    port.sync()
    port.append(RINSE)
    assert cause in port.refuses(2, "record", "--reason", "Ours.", *options).err


EDITS = {
    "a word": lambda port, path: port.edit(path, "water", "rain"),
    "an override": lambda port, path: port.out(path).write_bytes(b"\0" + path.encode()),
    "a new file": lambda port, path: port.write(f"out/{path.replace('SKILL', 'notes')}", path),
    "a deletion": lambda port, path: port.out(path).unlink(),
    "a mode": lambda port, path: port.out(path).chmod(0o755),
}


@pytest.mark.parametrize("edit", EDITS)
def test_two_branches_that_record_different_files_conflict_in_the_lock_at_most(synced, edit):
    git(synced.root, "init", "-q", "-b", "main")
    synced.edit(SCRIPT, "rinsed", "done")
    synced.ok("record", "--reason", "Earlier.")
    commit_all(synced.root)
    for branch, path in (("one", BREW), ("two", RINSE)):
        git(synced.root, "checkout", "-q", "-b", branch, "main")
        synced.sync()
        EDITS[edit](synced, path)
        synced.ok("record", "--reason", f"On {branch}.")
        commit_all(synced.root)
    (synced.root / ".git/info").mkdir(exist_ok=True)
    synced.write(".git/info/attributes", "baselines/lock.json merge=ours\n")
    git(synced.root, "-c", "merge.ours.driver=true", "merge", "-q", "--no-edit", "one")
    merged = tree_of(synced.out())
    synced.sync()
    assert tree_of(synced.out()) == merged
    assert {it["reason"] for it in synced.deltas()} == {"Earlier.", "On one.", "On two."}
