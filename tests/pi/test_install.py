"""The two forms that a release publishes, each installed in an empty home."""

import shutil
import subprocess
import tarfile

import pytest

from pstack_sync._adapters.hosts.pi.program import scratch_environment
from tests.pi.standin import cast, launch, steps
from tests.world import PROJECT, commit_all, git, tree_of


@pytest.fixture
def release(package, tmp_path):
    """A repository that ignores its built package, as this one does."""
    shutil.copytree(package, tmp_path / "vendor/pi-pstack")
    (tmp_path / ".gitignore").write_text("/vendor\n*.tgz\n")
    git(tmp_path, "init", "-q", "-b", "main")
    commit_all(tmp_path)
    for key, value in (("user.name", "A"), ("user.email", "a@example.com")):
        git(tmp_path, "config", key, value)
    command = [PROJECT / ".github/pack.sh", "vendor/pi-pstack", "pi-pstack.tgz", "Release v1"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert git(tmp_path, "status", "--short") == ""
    return tmp_path


@pytest.mark.parametrize("form", ["branch", "tarball"])
def test_it_installs_whole_and_works(start, modules, package, release, form):
    pi = start()
    # Pi takes only a git source with a host, so git is told that this one is the local repository.
    (pi.home / ".gitconfig").write_text(f'[url "{release}"]\ninsteadOf = https://git.invalid/owner/port\n')
    pi.environment |= {"npm_config_offline": "true"}
    source, folder = {
        "branch": ("git:git.invalid/owner/port@pi-package", "git/git.invalid/owner/port"),
        "tarball": (f"npm:pi-pstack@file:{release / 'pi-pstack.tgz'}", "npm/node_modules/pi-pstack"),
    }[form]
    pi.pi("install", source)
    installed = pi.agent_folder / folder
    (installed / "package-lock.json").unlink(missing_ok=True)
    assert tree_of(installed) == tree_of(package)
    assert "pi install npm:pi-subagents" in pi.tell("/pstack status")

    pi.pi("install", str(modules / "pi-subagents"))
    pi.script = cast(**{"<skill": steps(launch("CHILD", "pstack-reader"))}, CHILD=steps("It is installed."))
    first, *_, last = pi.ask("/how x")
    assert str(installed / "skills/how/SKILL.md") in first.said("user")
    assert "pstack_todo" in pi.of("CHILD")[0].tools
    assert "It is installed." in last.heard


def test_npm_would_publish_every_output_file(package, tmp_path):
    command = ["npm", "pack", "--offline", "--silent", str(package)]
    subprocess.run(command, cwd=tmp_path, env=scratch_environment(str(tmp_path)), check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    assert tree_of(tmp_path / "package") == tree_of(package)
