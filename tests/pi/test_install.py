"""The two forms that a release publishes, each installed in an empty home."""

import shutil
import subprocess
import tarfile

import pytest

from pstack_sync._adapters.hosts.pi.program import scratch_environment
from tests.pi.standin import cast, launch, steps
from tests.world import PROJECT, commit_all, git, tree_of

BRANCH = "git:git.invalid/owner/port@pi-package"


def pack(repository, message):
    command = [PROJECT / ".github/pack.sh", "vendor/pi-pstack", "pi-pstack.tgz", message]
    subprocess.run(command, cwd=repository, check=True)


def use_local_release(pi, release):
    """Pi takes only a git source with a host, so git is told that this one is the local repository."""
    (pi.home / ".gitconfig").write_text(f'[url "{release}"]\ninsteadOf = https://git.invalid/owner/port\n')
    pi.environment |= {"npm_config_offline": "true"}


@pytest.fixture
def release(package, tmp_path):
    """A repository that ignores its built package, as this one does."""
    shutil.copytree(package, tmp_path / "vendor/pi-pstack")
    (tmp_path / ".gitignore").write_text("/vendor\n*.tgz\n")
    git(tmp_path, "init", "-q", "-b", "main")
    commit_all(tmp_path)
    for key, value in (("user.name", "A"), ("user.email", "a@example.com")):
        git(tmp_path, "config", key, value)
    pack(tmp_path, "Release v1")
    assert git(tmp_path, "status", "--short") == ""
    return tmp_path


@pytest.mark.parametrize("form", ["branch", "tarball"])
def test_it_installs_whole_and_works(start, modules, package, release, form):
    pi = start()
    use_local_release(pi, release)
    source, folder = {
        "branch": (BRANCH, "git/git.invalid/owner/port"),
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


def test_pi_update_brings_the_next_release_of_the_branch(start, release):
    pi = start()
    use_local_release(pi, release)
    pi.pi("install", BRANCH)
    (release / "vendor/pi-pstack/NOTICE.md").write_text("The next release.\n")
    pack(release, "Release v2")
    # Offline, Pi would skip the update. Git still reads the local repository.
    del pi.environment["PI_OFFLINE"]
    pi.pi("update", "--extensions")
    assert (pi.agent_folder / "git/git.invalid/owner/port/NOTICE.md").read_text() == "The next release.\n"


def test_npm_would_publish_every_output_file(package, tmp_path):
    command = ["npm", "pack", "--offline", "--silent", str(package)]
    subprocess.run(command, cwd=tmp_path, env=scratch_environment(str(tmp_path)), check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    assert tree_of(tmp_path / "package") == tree_of(package)
