"""The README, the hooks and the workflows under the real tools. These install from a package registry."""

import os
import shutil
import subprocess

import pytest
import yaml

from tests.world import BREW, FULL_UPSTREAM, PROJECT, bash_blocks, commit_all, git

pytestmark = pytest.mark.skipif(
    "ECOSYSTEM" not in os.environ, reason="needs the tools that `nox -s ecosystem` installs"
)


@pytest.fixture
def clone(tmp_path):
    """The project as a fresh clone of the working tree would be."""
    folder = tmp_path / "clone"
    for name in git(PROJECT, "ls-files", "--cached", "--others", "--exclude-standard").split("\n"):
        if (PROJECT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    git(folder, "init", "-q")
    commit_all(folder)
    return folder


def test_the_readmes_commands_work_with_an_empty_home(clone, tmp_path):
    demo, _, sync = bash_blocks("README.md")
    (tmp_path / "home").mkdir()
    environment = os.environ | {"HOME": str(tmp_path / "home"), "PSTACK_SYNC_UPSTREAM": FULL_UPSTREAM or ""}
    del environment["PSTACK_SYNC_CACHE"]
    done = subprocess.run(
        ["bash", "-ec", demo + sync * bool(FULL_UPSTREAM)], cwd=clone, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert ("Verified: 185 upstream files" if FULL_UPSTREAM else "That is the flow.") in done.stdout
    assert git(clone, "status", "--short") == ""


def test_the_real_pre_commit_runs_both_hooks(synced, clone, tmp_path):
    config = {"repo": str(clone), "hooks": [{"id": "verify-sync"}, {"id": "check-piisms"}]}
    git(synced.root, "init", "-q")
    commit_all(synced.root)
    synced.write(
        ".pre-commit-config.yaml", yaml.safe_dump({"repos": [config | {"rev": git(clone, "rev-parse", "HEAD")}]})
    )

    def outcomes(*options, add="."):
        git(synced.root, "add", add)
        environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        done = subprocess.run(
            ["pre-commit", "run", *options], cwd=synced.root, env=environment, capture_output=True, text=True
        )
        return [line.split(".")[-1] for line in done.stdout.split("\n") if "......" in line] or done.stdout

    assert outcomes() == ["Passed", "Passed"]
    synced.write("out/skills/draft.md", "Use AskQuestion.\n")
    assert outcomes(add="deltas") == ["Passed", "Passed"]
    assert outcomes("--hook-stage=pre-push", "--all-files") == ""
    assert outcomes() == ["Failed", "Failed"]
    git(synced.root, "rm", "-qf", "out/skills/draft.md")
    synced.append(BREW, "Use AskQuestion.\n")
    assert outcomes() == ["Failed", "Failed"]


@pytest.mark.parametrize("host", ["pi", "none"])
def test_the_workflows_are_clean_under_actionlint(port, host):
    port.configure(host=host)
    written = [port.root / path for path in port.ok("init", "--github").json["written"]]
    done = subprocess.run(
        ["actionlint", *written, *PROJECT.glob(".github/workflows/*")], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert any("doctor" in path.read_text() for path in written) == (host == "pi")
