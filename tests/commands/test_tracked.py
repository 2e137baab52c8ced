"""`--tracked`, with which the commit hooks pass over drafts."""

import pytest
import yaml

from tests.world import BREW, PROJECT, commit_all, git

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


def test_it_needs_a_repository_and_a_whole_port(synced):
    assert "not a git repository" in synced.refuses(2, "verify-sync", "--tracked").err
    assert "whole port" in synced.refuses(2, "check-piisms", "--tracked", "out").err


def test_the_hooks_run_at_the_commit_stage_only():
    assert [hook["stages"] for hook in HOOKS] == [["pre-commit"]] * 2
