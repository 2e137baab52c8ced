"""History as GitPython reads it, on what its own objects cannot hold and where git's settings are in the way."""

import os

from pstack_sync._adapters.git import history
from tests.world import BREW, SAMPLE, commit_all, git, tree_of

LINES = "".join(f"This is line {number} of a file that moves.\n" for number in range(30))


def test_a_subject_is_the_first_paragraph_and_only_commits_in_the_folders_count(upstream):
    old = upstream.head
    upstream.commit({"elsewhere.txt": "Changed.\n"})
    new = upstream.commit({"k*t/a": "A.\n"}, "Two\nlines\n\nA body.")
    upstream.commit({"kit/a": "A.\n"})
    assert history.commits_between(upstream.path, old, "main", ["k*t"]) == [history.Commit(new, "Two lines")]
    assert history.commits_between(upstream.path, "1" * 40, "main", ["kit"]) == []


def test_a_rename_keeps_the_bytes_of_its_names(upstream):
    old = upstream.commit({"kit/caf\udce9\n": LINES})
    new = upstream.commit({"kit/caf\udce9\n": None, "kit/:th\udce9": LINES + "One more.\n", "kit/new": "New.\n"})
    assert history.renames_between(upstream.path, old, new, ["kit"]) == [("kit/caf\udce9\n", "kit/:th\udce9")]


def test_git_names_the_moves_of_an_update_too_large_to_compare(port, monkeypatch):
    monkeypatch.setattr("pstack_sync._commands.update.files._COMPARED_BYTES", 0)
    port.advance({"kit/skills/a.md": LINES})
    port.sync()
    port.upstream.commit({"kit/skills/a.md": None, "kit/skills/b.md": LINES + "One more.\n"})
    assert [(it["action"], it["from"]) for it in port.ok("update").json["upstream_files"]] == [
        ("moved", "kit/skills/a.md")
    ]


def test_a_hooks_variables_point_no_question_elsewhere_and_are_put_back(cache, synced, tmp_path, monkeypatch):
    git(synced.root, "init", "-q")
    commit_all(synced.root)
    git(tmp_path, "init", "-q", "--bare", "other")
    synced.upstream.commit({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"] + "More.\n"}, "More")
    before = tree_of(tmp_path / "other")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "other/objects"))
    assert [commit["subject"] for commit in synced.ok("update").json["commits"]] == ["More"]
    assert synced.ok("parity-report", "--against", "HEAD").json["against"]["rewritten"] == [BREW]
    assert (os.environ["GIT_DIR"], tree_of(tmp_path / "other")) == (str(tmp_path / "other"), before)


def test_without_git_the_error_says_so(synced, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert synced.run("parity-report", "--against", "HEAD").err == "error: git is not on the PATH. Install it.\n"
