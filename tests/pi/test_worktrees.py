"""`worktree: true`, and the script that says which worktrees may go."""

import os
import re
import shutil
import subprocess
import time

import pytest

from tests.pi.standin import bash, cast, launch, steps
from tests.world import git

COMMIT = "cat ../which.txt; echo x > new.txt; git add .; git -c user.name=A -c user.email=a@example.com commit -qm"


def test_a_workers_commits_outlast_it_on_a_branch_that_the_parent_is_told(pi, repository):
    (pi.work / "part").mkdir()
    (pi.work / "part/unfinished.txt").write_text("Work in progress.\n")
    tasks = [{"agent": "pstack-worker", "task": "BOTH"}] * 2
    top = steps(
        launch("ONE", cwd="part", worktree=True, options={"baseRef": repository}),
        (
            "subagent",
            {"workflow": "parallel", "args": {"tasks": tasks}, "cwd": "part", "worktree": True, "async": False},
        ),
    )
    pi.script = cast(TOP=top, ONE=steps(bash(f"{COMMIT} one")), BOTH=steps(bash(f"{COMMIT} both")))
    pi.ask("TOP")
    told = re.findall(r"Branch: (\S+), from \w+, without your uncommitted changes", pi.of("TOP")[-1].heard)
    logs = [git(pi.work, "log", "--format=%s", branch).split() for branch in told]
    assert logs == [["one", "first"], ["both", "second", "first"], ["both", "second", "first"]]
    assert "first commit" in pi.of("ONE")[1].heard
    assert git(pi.work, "status", "--short") == "?? part/"
    git(pi.work, "merge", "--no-edit", told[0])
    assert (pi.work / "part/new.txt").exists()


def test_a_launch_that_fails_leaves_no_worktree_or_branch(pi, repository):
    launches = [
        launch("CHILD", worktree=True, options={"baseRef": "nowhere"}),
        launch("CHILD", worktree=True, model="x/y"),
    ]
    pi.script = cast(TOP=steps(*launches))
    no_base, no_model = pi.ask("TOP")[-1].texts("tool")
    assert "no worktree could be made from nowhere" in no_base
    assert "x/y" in no_model and "Branch:" not in no_model
    assert git(pi.work, "branch") == "* main"
    assert len(git(pi.work, "worktree", "list").splitlines()) == 1


@pytest.fixture
def audit(pi, package, repository):
    """Runs the audit on one merged worktree with an untracked file, and returns its last chat and its bucket."""
    script = package / "skills/poteto-mode/scripts/worktree-audit.sh"
    if not script.exists():
        pytest.skip("the corpus has no scripts")
    git(pi.work, "remote", "add", "origin", str(pi.work))
    git(pi.work, "worktree", "add", "-q", str(pi.home / "tree"))
    (pi.home / "tree/notes.txt").write_text("Not committed.\n")
    (pi.home / "bin").mkdir()
    environment = pi.environment | {"PATH": f"{pi.home / 'bin'}:{pi.environment['PATH']}"}

    def audit(*broken, **more):
        for program in ("gh", "rg", *broken):
            (pi.home / "bin" / program).write_text("#!/bin/sh\nexit 2\n")
            (pi.home / "bin" / program).chmod(0o755)
        table = subprocess.check_output(["bash", script], cwd=pi.work, env=environment | more, text=True)
        return tuple(table.splitlines()[1].split("\t")[6:8])

    return audit


def test_the_audit_holds_a_worktree_that_a_chat_has_just_used(pi, audit):
    assert audit() == ("-", "safe")
    pi.script = steps(bash(f"cd {pi.home / 'tree'} && ls"))
    pi.ask("Hello.")
    (chat,) = pi.agent_folder.glob("sessions/*/*.jsonl")
    assert audit() == (time.strftime("%F", time.localtime(chat.stat().st_mtime)), "verify-recent-chat")
    (pi.home / "other chats").mkdir()
    elsewhere = shutil.copy(chat, pi.home / "other chats")
    os.utime(chat, (0, 86400 * 365.5))
    assert audit(TZ="UTC") == ("1971-01-01", "safe")
    assert audit(PI_SESSION_FILE=elsewhere)[1] == "verify-recent-chat"
    assert audit("grep") == ("unknown", "verify-recent-chat")


def test_any_agent_keeps_its_worktree_and_branch_also_one_that_git_ignores(pi, repository):
    (pi.work / ".git/info/exclude").write_text(".pi\n")
    (pi.work / ".pi/agents").mkdir(parents=True)
    (pi.work / ".pi/agents/mine.md").write_text("---\nname: mine\ndescription: Mine.\n---\nWork.\n")
    top = steps(launch("CHILD", "worker", worktree=True), launch("CHILD", "mine", wait=True, isolation="worktree"))
    pi.script = cast(TOP=top, CHILD=steps(bash(f"{COMMIT} kept")))
    pi.ask("--approve", "TOP")
    told = re.findall(r"Worktree: (\S+)\nBranch: (\S+),", pi.of("TOP")[-1].heard)
    kept = [
        (os.path.exists(f"{path}/new.txt"), git(pi.work, "log", "-1", "--format=%s", branch)) for path, branch in told
    ]
    assert kept == [(True, "kept")] * 2
