"""Git at work in the port while a merge is open."""

import shutil

import pytest

from tests.commands.test_update_merge import MILK, TEXT, UP_BREW, UP_RINSE, diverge
from tests.merging import OURS, THEIRS, resolve
from tests.world import BREW, PROJECT, RINSE, SAMPLE, Port, commit_all, git, tree_of

CRACKED = TEXT.replace("milk last.", "honey last. Never use a cracked cup.")


def opened(port, files):
    diverge(port, [MILK], files)
    git(port.root, "init", "-q", "-b", "main")
    commit_all(port.root)
    assert port.run("update", "--merge").status == 1
    return port


@pytest.mark.parametrize("command", ["stash", "reset --hard", "checkout -- .", "restore out"])
@pytest.mark.parametrize("path", [BREW, RINSE])
def test_a_file_that_git_put_back_is_no_resolution(port, command, path):
    opened(port, {UP_BREW: CRACKED, UP_RINSE: "Rinse twice.\n"})
    resolve(port.out(BREW), THEIRS)
    other = port.out(RINSE if path == BREW else BREW)
    kept = other.read_bytes()
    git(port.root, *command.split())
    other.write_bytes(kept)
    assert port.refuses(1, "update", "--continue", "--reason", "Ours.").found == [("conflict", path)]
    port.ok("update", "--abort")
    assert git(port.root, "status", "--short") == ""


def test_nor_is_it_after_a_further_edit(port):
    opened(port, {UP_BREW: CRACKED})
    git(port.root, "reset", "--hard")
    port.edit(BREW, "cream", "oat cream")
    assert port.refuses(1, "update", "--continue").found == [("conflict", BREW)]


def test_a_new_file_that_git_cleaned_away_is_not_excluded(port):
    opened(port, {"kit/skills/new.md": "Restart Cursor.\n"})
    git(port.root, "clean", "-fd")
    assert port.refuses(1, "update", "--continue", "--reason", "Ours.").found == [("conflict", "skills/new.md")]
    port.ok("update", "--continue", "--reason", "Not for us.", "--accept", "skills/new.md")


def test_the_merge_goes_on_after_a_stash_is_popped_and_an_unrelated_commit(port):
    opened(port, {UP_BREW: CRACKED, UP_RINSE: "Rinse twice.\n"})
    git(port.root, "stash")
    port.write("NOTES.md", "Unrelated.\n")
    commit_all(port.root)
    git(port.root, "stash", "pop")
    resolve(port.out(BREW), THEIRS)
    git(port.root, "add", ".")
    port.ok("update", "--continue")
    assert port.out(BREW).read_text() == CRACKED


def test_taking_our_side_is_a_resolution_though_git_has_the_same_bytes(port):
    opened(port, {UP_BREW: CRACKED})
    resolve(port.out(BREW), OURS)
    port.refuses(0, "update", "--continue", "--dry-run")
    git(port.root, "add", ".")  # After this, the index cannot tell who saved the file.
    assert f"--accept {BREW}" in port.refuses(1, "update", "--continue").json["findings"][0]["message"]
    port.ok("update", "--continue", "--accept", BREW)
    assert port.out(BREW).read_text() == TEXT.replace("milk", "cream")


@pytest.mark.parametrize("ignored", ["", "/out/\n/vendor/\n"], ids=["committed output", "ignored output"])
def test_after_a_pull_continue_refuses_and_abort_keeps_the_colleagues_work(port, tmp_path, ignored):
    port.write(".gitignore", ignored)
    opened(port, {UP_BREW: CRACKED})
    git(tmp_path, "clone", "-q", port.root, "colleague")
    colleague = Port(tmp_path / "colleague")
    colleague.sync()
    colleague.edit(RINSE, "hot", "spring")
    colleague.ok("record", "--reason", "Theirs.")
    commit_all(colleague.root)
    git(port.root, "pull", "-q", colleague.root, "main")
    resolve(port.out(BREW), "My resolution.\n")
    assert port.refuses(1, "update", "--continue").found == [("conflict", "baselines/lock.json")]
    assert {code for code, _ in port.ok("update", "--abort").noticed} == {"unchecked", "saved"}
    assert git(port.root, "status", "--short") == ""
    port.sync()
    assert tree_of(port.out()) == tree_of(colleague.out())
    assert "My resolution." in (port.root / ".pstack-sync/saved/1/out" / BREW).read_text()


def test_abort_on_a_branch_that_has_the_update_already_changes_nothing(port):
    opened(port, {UP_BREW: CRACKED, UP_RINSE: "Rinse twice.\n"})
    resolve(port.out(BREW), THEIRS)
    port.ok("update", "--continue")
    git(port.root, "switch", "-qc", "updated")
    commit_all(port.root)
    git(port.root, "switch", "-q", "main")
    port.run("update", "--merge")
    git(port.root, "switch", "-qf", "updated")
    port.refuses(1, "update", "--continue")
    port.ok("update", "--abort")
    assert git(port.root, "status", "--short") == ""
    port.ok("verify-sync")


def test_abort_takes_back_a_merge_that_was_committed_with_its_markers(port):
    opened(port, {UP_BREW: CRACKED})
    commit_all(port.root)
    port.ok("update", "--abort")
    port.ok("verify-sync")


@pytest.mark.parametrize("end", ["--continue", "--abort"])
def test_a_merge_that_release_7ec79dd_left_open_can_be_ended(tmp_path, upstream, end):
    upstream.commit({UP_BREW: CRACKED, UP_RINSE: None, "kit/skills/rinse/GUIDE.md": SAMPLE[UP_RINSE]})
    port = Port(shutil.copytree(PROJECT / "tests/fixtures/open-merge", tmp_path / "port"))
    resolve(port.out(BREW), "Pour it. Add jam last.\n")
    port.ok("update", end)
    port.ok("verify-sync")
    word, rinse = ("jam", "skills/rinse/GUIDE.md") if end == "--continue" else ("cream", RINSE)
    assert port.out(BREW).read_text() == TEXT.replace("milk", word)
    assert "warm water" in port.out(rinse).read_text()
