"""`--tracked`, with which the commit hooks pass over drafts."""

import shlex

import pytest
import yaml

from tests.world import BREW, PROGRAM, PROJECT, SCRIPT, commit_all, git

HOOKS = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
COMMANDS = [[*hook["entry"].split()[1:], *hook["args"]] for hook in HOOKS]


@pytest.fixture
def committed(synced):
    git(synced.root, "init", "-q")
    commit_all(synced.root)
    return synced


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("draft", ["out/skills/new/draft.md", "deltas/99-draft.yaml"])
def test_a_draft_counts_once_it_is_added(committed, command, draft):
    committed.write(draft, "Check with AskQuestion.\n")
    assert committed.ok(*command).json["notices"][0]["detail"] == draft
    assert committed.run(command[0]).status
    git(committed.root, "add", "--intent-to-add", draft)
    assert committed.run(*command).status


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("ignored", ["", "/out/\n/vendor/\n"])
def test_an_output_that_is_not_committed_is_still_checked(synced, command, ignored):
    synced.write(".gitignore", ignored)
    git(synced.root, "init", "-q")
    git(synced.root, "add", "deltas")
    assert synced.ok(*command).json["notices"] == []
    synced.append(BREW, "Check with AskQuestion.\n")
    assert [path for _, path in synced.run(*command).found] == [BREW]


@pytest.mark.parametrize(
    ("forgotten", "code"),
    [
        ("vendor/upstream/kit/skills/new.md", "vendor-tampered"),
        ("out/skills/new.md", "missing"),
        ("baselines/lock.json", "outdated"),
        ("vendor/upstream.proof", "vendor-tampered"),
    ],
)
def test_a_commit_that_lacks_a_part_of_an_update_does_not_pass(committed, forgotten, code):
    committed.upstream.commit({"kit/skills/new.md": "Stir.\n"})
    committed.ok("update")
    git(committed.root, "add", "-A", ".", f":!{forgotten}")
    ran = committed.run("verify-sync", "--tracked")
    assert (ran.status, ran.found[0][0], ran.json["notices"][0]["detail"]) == (1, code, forgotten)
    git(committed.root, "add", forgotten)
    assert committed.ok("verify-sync", "--tracked").json["notices"] == []


@pytest.mark.parametrize("part", ["out", "vendor", "vendor/upstream", "baselines"])
def test_a_part_may_be_ignored_whole_but_not_forgotten(synced, part):
    git(synced.root, "init", "-q")
    git(synced.root, "add", ".", f":!{part}")
    ran = synced.run("verify-sync", "--tracked")
    assert ran.status and "a clone would not" in ran.out
    synced.write(".gitignore", f"/{part}/\n")
    synced.ok("verify-sync", "--tracked")


def test_a_commit_that_lacks_one_ignored_file_or_an_executable_bit_does_not_pass(committed):
    git(committed.root, "update-index", "--chmod=-x", f"out/{SCRIPT}")
    git(committed.root, "rm", "-q", "--cached", f"out/{BREW}")
    committed.write(".gitignore", "SKILL.md\n")
    assert sorted(committed.run("verify-sync", "--tracked").found) == [("missing", BREW), ("mode", SCRIPT)]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_fault_that_is_staged_and_then_undone_on_disk_does_not_pass(committed, command):
    committed.append(BREW, "Check with AskQuestion.\n")
    git(committed.root, "add", ".")
    committed.edit(BREW, "Check with AskQuestion.\n", "")
    assert [path for _, path in committed.run(*command).found] == [BREW]


def test_a_hook_judges_the_index_that_git_commit_names(committed):
    committed.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {shlex.join(PROGRAM)} verify-sync --tracked\n")
    (committed.root / ".git/hooks/pre-commit").chmod(0o755)
    committed.upstream.commit({"kit/skills/new.md": "Stir.\n"})
    committed.ok("update")
    with pytest.raises(AssertionError, match="a clone would not"):
        git(committed.root, "commit", "-am", "Update")
    git(committed.root, "add", "out", "vendor/upstream")
    assert "Update" in git(committed.root, "commit", "-am", "Update")


def test_it_needs_a_repository_and_a_whole_port(synced):
    assert "not a git repository" in synced.refuses(2, "verify-sync", "--tracked").err
    assert "whole port" in synced.refuses(2, "check-piisms", "--tracked", "out").err


def test_the_hooks_run_at_the_commit_stage_only():
    assert [hook["stages"] for hook in HOOKS] == [["pre-commit"]] * 2
