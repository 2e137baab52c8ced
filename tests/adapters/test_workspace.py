"""The maintainer's own files, in the states that cost people their work."""

import json
import os
import shutil
import subprocess

import pytest

from tests.fault_injection import all_executable
from tests.world import BREW, PROGRAM, RINSE, SAMPLE, SCRIPT, Port, cli, commit_all, delta, git, tree_of


def test_a_hand_edit_stops_a_sync_and_points_to_record_and_force(synced):
    synced.append(BREW)
    (finding,) = synced.refuses(1, "sync-upstream").json["findings"]
    assert (finding["code"], finding["path"], finding["line"]) == ("edited", BREW, 14)
    assert "record" in finding["message"]
    assert "--force" in finding["message"]


def test_an_undeclared_file_is_reported_and_never_deleted(synced):
    synced.write("out/skills/mine.md", "Mine.\n")
    assert synced.run("verify-sync").found == [("undeclared", "skills/mine.md")]
    assert synced.refuses(0, "sync-upstream", "--force").noticed == [("undeclared", "skills/mine.md")]


@pytest.mark.parametrize("new", ["skills/mine.md", "skills/mine.md/inner.md"])
def test_an_undeclared_file_blocks_a_write_that_would_land_on_it(synced, new):
    synced.write("out/skills/mine.md", "Mine.\n")
    synced.advance({f"kit/{new}": "Theirs.\n"})
    assert synced.refuses(1, "sync-upstream", "--force").found == [("undeclared", "skills/mine.md")]


def test_a_deleted_file_is_restored_without_force(synced):
    before = synced.tree()
    synced.out(SCRIPT).unlink()
    assert synced.run("verify-sync").found == [("missing", SCRIPT)]
    synced.sync()
    assert synced.tree() == before


def test_a_file_that_upstream_dropped_goes_only_if_it_is_unedited(synced):
    synced.advance({f"kit/{BREW}": None})
    synced.sync()
    assert not synced.out("skills/brew").exists()
    synced.append(RINSE)
    synced.advance({f"kit/{RINSE}": None})
    assert synced.refuses(1, "sync-upstream").found == [("edited", RINSE)]


def test_a_bad_pin_or_a_stale_delta_changes_nothing(synced):
    synced.configure(rev="0" * 39 + "a")
    assert "has no commit" in synced.refuses(2, "sync-upstream").err
    synced.advance({f"kit/{RINSE}": "New.\n"})
    synced.declare(delta("replace", f"kit/{BREW}", find="coffee", with_="tea"))
    assert synced.refuses(1, "sync-upstream").found == [("stale-delta", BREW)]


def test_a_read_only_folder_changes_nothing(synced):
    # Root may write anywhere unless it gives that power up.
    plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if plain_user and (not shutil.which("setpriv") or subprocess.run([*plain_user, "true"]).returncode):
        pytest.skip("root cannot give up its right to write here")
    synced.advance({f"kit/{BREW}": "New.\n", f"kit/{RINSE}": "New.\n"})
    synced.out("skills/rinse").chmod(0o555)
    before = synced.tree()
    done = subprocess.run([*plain_user, *PROGRAM, "-C", synced.root, "sync-upstream"], capture_output=True, text=True)
    synced.out("skills/rinse").chmod(0o755)
    assert (done.returncode, synced.tree()) == (2, before)
    assert f"out/{RINSE}: Permission denied. Nothing was changed." in done.stderr


def test_syncs_at_once_take_turns(cache, port):
    port.advance({f"kit/skills/many/{number}.md": f"{number}\n" for number in range(300)})
    runs = [subprocess.Popen([*PROGRAM, "-C", port.root, "sync-upstream"], stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert port.ok("verify-sync").json["counts"]["identical"] == 303


@pytest.mark.parametrize("output", [".", "out"])
def test_only_owned_paths_are_touched(port, output):
    port.configure(output=output)
    mine = ["README.md", "src/main.py", f"{output}/.git/HEAD", f"{output}/skills/node_modules/a.js"]
    for path in mine:
        port.write(path, "Mine.\n")
    port.sync("--force")
    port.advance({f"kit/{RINSE}": None, f"kit/{SCRIPT}": None})
    port.sync("--force")
    assert [(port.root / path).read_text() for path in mine] == ["Mine.\n"] * 4


@pytest.mark.parametrize(
    "place", ["../outside", "{tmp}/outside", "a/../../outside", ".git/hooks", "deltas/x", "baselines"]
)
@pytest.mark.parametrize("key", ["output", "mount", "path"])
def test_a_place_outside_the_output_is_refused(port, tmp_path, key, place):
    place = place.format(tmp=tmp_path)
    port.write("deltas/files/a.md", "A.\n")
    port.configure(output=place if key == "output" else ".")
    if key == "mount":
        port.configure(mount={"kit/skills": place})
    if key == "path":
        port.declare(delta("add", path=place, from_="files/a.md"))
    assert port.refuses(2, "sync-upstream").err.startswith("error: deltas/")
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize("source", ["../README.md", "{tmp}/secret/key", "files/link", "files/folder/key"])
def test_a_source_outside_deltas_is_refused(port, tmp_path, source):
    port.write("README.md", "Mine.\n")
    port.write("../secret/key", "Secret.\n")
    (port.root / "deltas/files").mkdir()
    (port.root / "deltas/files/link").symlink_to(tmp_path / "secret/key")
    (port.root / "deltas/files/folder").symlink_to(tmp_path / "secret")
    port.declare(delta("add", path="a.md", from_=source.format(tmp=tmp_path)))
    assert "deltas/10-test.yaml:2: a-add" in port.refuses(2, "sync-upstream").err


@pytest.mark.parametrize("link", ["out", "out/skills", "vendor", "vendor/upstream/kit", "baselines", ".pstack-sync"])
def test_nothing_is_written_through_a_symlink(port, tmp_path, link):
    (tmp_path / "outside").mkdir()
    (port.root / link).parent.mkdir(parents=True, exist_ok=True)
    (port.root / link).symlink_to(tmp_path / "outside")
    status = port.run("sync-upstream", "--force").status
    assert list((tmp_path / "outside").iterdir()) == []
    # The snapshot is the tool's own, so a link in it is simply replaced.
    assert (status == 0) == (link == "vendor/upstream/kit")


def test_a_forged_lock_cannot_delete_a_file_outside_the_port(synced, tmp_path):
    shutil.copy(synced.out(BREW), tmp_path / "victim.md")
    lock = synced.root / "baselines/lock.json"
    lock.write_text(lock.read_text().replace(f'"path": "{BREW}"', '"path": "../../victim.md"'))
    synced.sync("--force")
    assert (tmp_path / "victim.md").exists()


def test_a_git_hooks_environment_leaves_the_repository_alone(cache, port, monkeypatch):
    git(port.root, "init", "-q")
    git(port.root, "add", ".")
    before = tree_of(port.root / ".git")
    port.upstream.commit({"kit/skills/.gitignore": "*.log\n"})
    monkeypatch.setenv("GIT_DIR", str(port.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(port.root / ".git/index"))
    port.sync()
    port.ok("update")
    assert tree_of(port.root / ".git") == before


def cloned_with_autocrlf(root):
    git(root, "init", "-q")
    commit_all(root, "The port")
    git(root, "clone", "-q", "-c", "core.autocrlf=true", ".", root.with_name("clone"))
    return Port(root.with_name("clone"))


@pytest.mark.parametrize("how", ["init", "adopt", "adopt beside attributes"])
def test_a_clone_with_autocrlf_verifies(upstream, tmp_path, how):
    port = Port(tmp_path / "my port")
    if how != "init":
        port.write(f"my {BREW}", SAMPLE[f"kit/{BREW}"])
        port.write(f"my {RINSE}", "Mine.\n")
    if how == "adopt beside attributes":
        port.write(".gitattributes", "* text=auto\n")
    port.ok(
        how.split()[0], "--upstream", upstream.path, *([] if how == "init" else ["--mount", "kit/skills=my skills"])
    )
    port.sync()
    assert cloned_with_autocrlf(port.root).run("verify-sync").found == []


def test_without_the_attributes_the_message_names_line_endings(synced):
    findings = cloned_with_autocrlf(synced.root).run("verify-sync").json["findings"]
    assert len(findings) == 3
    assert all("line endings" in finding["message"] for finding in findings)


def test_a_disk_that_shows_no_file_as_executable_gives_no_mode_finding(synced):
    git(synced.root, "init", "-q")
    git(synced.root, "config", "core.fileMode", "false")
    for path in synced.tree():
        (synced.root / path).chmod(0o644)
    assert synced.ok("verify-sync").noticed == [("unchecked", None)]
    assert synced.ok("sync-upstream", "--locked").json["changes"] == []


def test_a_disk_that_shows_every_file_as_executable_gives_no_mode_finding(synced):
    with all_executable():
        assert synced.ok("verify-sync").noticed == [("unchecked", None)]
        assert synced.ok("sync-upstream", "--locked").json["changes"] == []


@pytest.mark.parametrize("in_git", [True, False])
def test_making_the_ports_own_files_executable_does_not_switch_the_check_off(synced, in_git):
    if in_git:
        git(synced.root, "init", "-q")
    for path in [path for path in synced.tree() if not path.startswith("vendor/")]:
        (synced.root / path).chmod(0o755)
    assert synced.run("verify-sync").found == [("mode", BREW), ("mode", RINSE)]


@pytest.mark.parametrize("mount", [{"kit/NOTICE": "."}, {"kit/NOTICE": "NOTICE"}])
def test_a_file_at_the_root_owns_only_its_own_name(port, mount):
    port.advance({"kit/NOTICE": "Free.\n"})
    port.configure(output=".", mount={"kit/skills": "skills"} | mount)
    for path in ("README.md", "src/main.py", "deltas/files/top/docs/a.md", "deltas/files/one.md"):
        port.write(path, "Ours, not Cursor's.\n" if "files" not in path else "Ours.\n")
    port.declare(delta("add", path=".", from_="files/top"), delta("add", id="one", path=".", from_="files/one.md"))
    assert port.sync().noticed == []
    assert [(port.root / path).read_text() for path in ("NOTICE", "docs/a.md", "one.md")] == [
        "Free.\n",
        *["Ours.\n"] * 2,
    ]
    assert port.ok("check-piisms").json["counts"]["files"] == 6
    assert port.refuses(0, "record", "--reason", "r").json["recorded"] == []
    port.write("docs/stray.md", "Stray.\n")
    assert port.run("verify-sync").found == [("undeclared", "docs/stray.md")]


def test_nothing_to_check_is_never_a_pass(port, tmp_path):
    (tmp_path / "empty").mkdir()
    for command in ("verify-sync", "check-piisms", "verify-guards", "parity-report", "doctor"):
        assert port.run(command).status == 2
        assert cli("-C", tmp_path / "empty", command).status == 2
    for command in ("check-piisms", "doctor"):
        assert [cli(command, tmp_path / name).status for name in ("empty", "absent")] == [2, 2]
    port.sync()
    (port.root / "baselines/lock.json").unlink()
    assert port.run("verify-sync").found == [("outdated", "baselines/lock.json")]
    shutil.rmtree(port.out())
    assert (port.run("verify-sync").status, port.run("check-piisms").status) == (1, 2)


def test_a_lock_with_conflict_markers_is_rebuilt_and_accepts_nothing_unseen(port):
    port.declare(delta("span", f"kit/{BREW}", heading="Serve", with_=""))
    port.sync()
    lock = port.root / "baselines/lock.json"
    clean = lock.read_text()
    conflicted = f"<<<<<<< ours\n{clean}=======\n{clean}>>>>>>> theirs\n"
    lock.write_text(conflicted)
    assert "merge-conflict markers" in port.run("verify-sync").json["findings"][0]["message"]
    port.sync()
    assert lock.read_text() == clean
    lock.write_text(conflicted)
    port.advance({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"] + "Unseen.\n"})
    assert port.refuses(1, "sync-upstream").found == [("stale-baseline", BREW)]


@pytest.mark.parametrize(
    "path", ["deltas/port.yaml", "baselines/lock.json", "baselines/accepted.json", "vendor/upstream.proof"]
)
def test_a_newer_format_is_refused(synced, path):
    synced.write(path, json.dumps({"format": 4 if "port" in path else 2, "unknown": True}))
    for command in ("verify-sync", "sync-upstream"):
        assert "Upgrade pstack-sync" in synced.refuses(2, command).err
