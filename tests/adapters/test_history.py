"""Reading history, with unusual names and where git's settings are in the way."""

import os

from pstack_sync._adapters.git.objects import Commit, commits_between
from tests.world import BREW, SAMPLE, commit_all, git, tree_of


def test_a_subject_is_the_first_paragraph_and_only_commits_in_the_folders_count(upstream):
    old = upstream.head
    upstream.commit({"elsewhere.txt": "Changed.\n"})
    new = upstream.commit({"k*t/a": "A.\n"}, "Two\nlines\n\nA body.")
    upstream.commit({"kit/a": "A.\n"})
    assert commits_between(upstream.path, old, "main", ["k*t"]) == [Commit(new, "Two lines")]
    assert commits_between(upstream.path, "1" * 40, "main", ["kit"]) == []


def test_a_hooks_variables_point_no_question_elsewhere(cache, synced, tmp_path, monkeypatch):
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
