"""Clones, defaults and versions of git, as people have them."""

import os
import shutil
import stat
import subprocess

import pytest
import yaml

from tests.world import BREW, PROGRAM, RINSE, SAMPLE, cli, commit_all, git

PARTIAL = {
    "shallow": ["--depth=1"],
    "blobless": ["--filter=blob:none"],
    "shallow and blobless": ["--depth=1", "--filter=blob:none", "--sparse"],
    "sparse": ["--filter=blob:none", "--sparse"],
}
REMOTE = "https://host.invalid/team/kit"


@pytest.fixture
def cloned(upstream, tmp_path):
    def clone(*options, name="a clone"):
        git(upstream.path, "config", "uploadpack.allowFilter", "true")
        git(tmp_path, "clone", "-q", *options, upstream.path.as_uri(), name)
        if "--sparse" in options:
            git(tmp_path / name, "sparse-checkout", "set", "kit")
        git(tmp_path / name, "remote", "set-url", "origin", REMOTE)  # and so offline
        return tmp_path / name

    return clone


def url_in(folder):
    return yaml.safe_load((folder / "deltas/port.yaml").read_text())["upstream"]["url"]


@pytest.mark.parametrize("kind", PARTIAL)
def test_a_partial_clone_starts_a_port_and_moves_one(cache, synced, cloned, tmp_path, kind):
    for words in ("One.\n", "Two.\n"):
        rev = synced.upstream.commit({f"kit/{BREW}": words, "far/away.md": words}, words)
    clone = cloned(*PARTIAL[kind])
    assert cli("init", tmp_path / "new", "--upstream", clone, "--format", "json").json["rev"] == rev
    assert cli("-C", tmp_path / "new", "sync-upstream").status == 0
    ran = synced.ok("update", "--merge", "--upstream", clone)
    assert synced.out(BREW).read_text() == "Two.\n"
    shallow = "shallow" in kind
    assert [it["subject"] for it in ran.json["commits"]] == ([] if shallow else ["One.", "Two."])
    assert any("shallow clone" in it["message"] for it in ran.json["notices"]) == shallow
    shutil.rmtree(synced.root / "vendor")
    shutil.rmtree(cache)
    synced.sync("--locked", "--upstream", clone.as_uri())


@pytest.mark.parametrize("kind", PARTIAL)
def test_a_partial_clone_is_read_anew_when_it_has_moved(cache, synced, cloned, kind):
    for words in ("One.\n", "Two.\n"):
        synced.upstream.commit({f"kit/{BREW}": words})
        clone = cloned(*PARTIAL[kind])
        synced.ok("update", "--upstream", clone)
        assert synced.out(BREW).read_text() == words
        shutil.rmtree(clone)


def test_a_shallow_clone_that_is_behind_the_pin_is_refused(cache, synced, cloned):
    clone = cloned("--depth=1")
    synced.upstream.commit({f"kit/{BREW}": "Later.\n"})
    synced.ok("update")
    assert "behind the pin" in synced.refuses(2, "update", "--upstream", clone).err


def test_files_that_a_blobless_clone_lacks_are_named_as_the_cause(cache, port, cloned):
    port.upstream.commit({f"kit/{BREW}": "Later.\n"})
    assert "partial clone lacks" in port.refuses(2, "sync-upstream", "--upstream", cloned("--filter=blob:none")).err


@pytest.mark.parametrize("command", ["init", "adopt"])
@pytest.mark.parametrize("remote", [REMOTE, "git@host.invalid:kit", "https://me:s3cret@host.invalid/kit", "../kit", ""])
def test_a_clones_remote_is_recorded_and_a_local_path_is_named(cloned, tmp_path, command, remote):
    clone, new = cloned("--depth=1"), tmp_path / "new"
    git(clone, "remote", *(["set-url", "origin", remote] if remote else ["remove", "origin"]))
    (new / RINSE).parent.mkdir(parents=True)
    (new / RINSE).write_text(SAMPLE[f"kit/{RINSE}"])
    ran = cli("-C", new, command, "--upstream", "../a clone", "--format", "json")
    wanted = remote.replace("me:s3cret@", "") if ":" in remote else "../a clone"
    (said,) = [it["message"] for it in ran.json["notices"] if it["code"] == "url"]
    assert (url_in(new), wanted in said, "local path" in said) == (wanted, True, ":" not in remote)
    assert ("may be older" in ran.out) == (command == "adopt")
    assert cli("-C", new, "sync-upstream").status == 0


def test_new_repositories_may_default_to_sha256(cache, port, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    port.sync()
    git(port.root, "init", "-q")
    commit_all(port.root)
    assert len(git(port.root, "rev-parse", "HEAD")) == 64
    assert port.text("parity-report", "--against", "HEAD").status == 0


def test_an_upstream_in_sha256_is_refused_for_that(port, tmp_path):
    git(tmp_path, "init", "-q", "--object-format=sha256", "long")
    git(tmp_path / "long", "commit", "-qm", "First", "--allow-empty")
    assert "SHA-256" in cli("init", tmp_path / "new", "--upstream", tmp_path / "long").err


@pytest.mark.parametrize("version, works", [("2.29.3", False), ("1.99.0", False), ("2.30.0.windows.1", True)])
def test_a_git_that_is_too_old_is_named(cache, port, monkeypatch, tmp_path, version, works):
    script = f'case "$*" in *--version) echo git version {version};; *) exec "{shutil.which("git")}" "$@";; esac'
    (tmp_path / "git").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    ran = port.text("sync-upstream")
    assert (ran.status, "Install git 2.30 or newer" in ran.err) == ((0, False) if works else (2, True))


def test_a_repository_of_another_user_is_named_with_gits_remedy(cache, synced, monkeypatch, tmp_path):
    git(synced.root, "init", "-q")
    commit_all(synced.root)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    if not subprocess.run(["git", "-C", synced.root, "status"], capture_output=True).returncode:
        pytest.skip("this git does not check who owns a repository")
    remedy = "git config --global --add safe.directory"
    synced.ok("verify-sync")
    for command in (["parity-report", "--against", "HEAD"], ["verify-sync", "--tracked"]):
        assert remedy in synced.refuses(2, *command).err
    ran = synced.run("update")  # newer gits fetch from anyone's repository
    assert ran.status == 0 or remedy in ran.err
    synced.out(BREW).unlink()
    assert remedy in synced.sync().json["notices"][-1]["message"]


def test_a_cache_is_rebuilt_where_read_only_files_cannot_be_deleted(cache, synced, monkeypatch):
    def unlink(path, *, dir_fd=None, real=os.unlink):
        if not os.lstat(path, dir_fd=dir_fd).st_mode & stat.S_IWUSR:
            raise PermissionError(13, "Access is denied", path)
        real(path, dir_fd=dir_fd)

    next(cache.glob("*/repository/HEAD")).write_text("damaged")
    shutil.rmtree(synced.root / "vendor")
    monkeypatch.setattr(os, "unlink", unlink)
    synced.sync("--locked")


@pytest.mark.parametrize(
    "console", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}]
)
def test_files_and_pages_are_utf8_whatever_the_console_uses(port, console):
    def printed(*words):
        done = subprocess.run([*PROGRAM, *words], cwd=port.root, env=os.environ | console, capture_output=True)
        assert done.stderr == b""
        return done.stdout

    port.advance({"kit/skills/чай.md": "Café.\n"})
    printed("sync-upstream")
    port.upstream.commit({"kit/skills/чай.md": "Thé.\n"}, "Чай")
    git(port.upstream.path, "config", "i18n.logOutputEncoding", "KOI8-R")
    assert "чай.md" in printed("parity-report", "--format", "html").decode()
    assert "| Чай |" in printed("update", "--dry-run", "--format", "md").decode()
    port.out("skills/чай.md").unlink()
    assert "чай.md" in printed("verify-sync", "--format", "github").decode()
    assert rb"\u0447" in printed("verify-sync")
