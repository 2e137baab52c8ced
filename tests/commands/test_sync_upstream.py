import json
import shutil
import subprocess

import pytest

from tests.world import BREW, PROGRAM, RINSE, SAMPLE, SCRIPT, Port, delta, git, tree_of

UP_BREW = f"kit/{BREW}"
STEEP = delta("replace", UP_BREW, find="3 minutes", with_="4 minutes")
SERVE = delta("span", UP_BREW, heading="Serve", with_="Drink it.")


def test_a_sync_vendors_the_pinned_folders_and_renders_them(port):
    port.declare(STEEP)
    ran = port.sync()
    assert ran.json["counts"] == {"identical": 2, "translated": 1, "pi-only": 0, "excluded": 0, "unexplained": 0}
    assert set(tree_of(port.root / "vendor/upstream")) == {f"kit/{path}" for path in (BREW, RINSE, SCRIPT)}
    assert (port.root / "vendor/upstream" / UP_BREW).read_text() == SAMPLE[UP_BREW]
    assert "Steep for 4 minutes.\n" in port.out(BREW).read_text()


def test_the_lock_holds_gits_own_ids(synced):
    lock = json.loads((synced.root / "baselines/lock.json").read_text())
    assert lock["trees"] == {"kit": git(synced.upstream.path, "rev-parse", "main:kit")}
    assert lock["files"][0]["blob"] == git(synced.upstream.path, "rev-parse", f"main:{UP_BREW}")


def test_a_second_sync_needs_no_upstream_no_cache_and_no_git(cache, synced, monkeypatch):
    shutil.rmtree(synced.upstream.path)
    shutil.rmtree(cache)
    monkeypatch.setenv("PATH", "")
    stamps = {path: path.stat().st_mtime_ns for path in synced.root.rglob("*")}
    assert synced.sync().json["changes"] == []
    assert {path: path.stat().st_mtime_ns for path in synced.root.rglob("*")} == stamps


def test_every_mirror_gives_the_same_files(synced, tmp_path, monkeypatch):
    git(synced.upstream.path, "bundle", "create", tmp_path / "mirror.bundle", "main")
    other = Port(tmp_path / "other", synced.upstream)
    monkeypatch.setenv("PSTACK_SYNC_UPSTREAM", str(tmp_path / "mirror.bundle"))
    shutil.rmtree(synced.upstream.path)
    other.sync()
    assert other.tree() == synced.tree()


def test_a_dry_run_lists_the_changes_and_makes_none(synced):
    synced.declare(STEEP)
    changes = synced.refuses(0, "sync-upstream", "--dry-run").json["changes"]
    assert changes == [{"path": path, "action": "change"} for path in (f"out/{BREW}", "baselines/lock.json")]


def test_locked_fills_a_fresh_clone_and_refuses_a_change_of_the_lock(synced):
    shutil.rmtree(synced.root / "vendor")
    shutil.rmtree(synced.out())
    synced.sync("--locked")
    synced.declare(STEEP)
    assert synced.refuses(1, "sync-upstream", "--locked").found == [("outdated", "baselines/lock.json")]


def test_editing_a_delta_or_pulling_a_colleagues_needs_no_force(synced, tmp_path):
    colleague = Port(tmp_path / "colleague", synced.upstream)
    colleague.declare(STEEP)
    colleague.sync()
    for folder in ("deltas", "baselines"):
        shutil.copytree(colleague.root / folder, synced.root / folder, dirs_exist_ok=True)
    assert synced.run("verify-sync").found == [("outdated", BREW)]
    synced.sync()
    assert synced.tree() == colleague.tree()


def test_force_saves_the_edit_that_it_replaces(synced):
    synced.append(BREW)
    edited = synced.out(BREW).read_bytes()
    (notice,) = synced.sync("--force").json["notices"]
    assert (synced.root / notice["path"] / "out" / BREW).read_bytes() == edited
    assert synced.out(BREW).read_text() == SAMPLE[UP_BREW]


def test_forging_snapshot_output_and_lock_together_still_fails(synced, tmp_path):
    honest = synced.upstream.head
    synced.upstream.commit({UP_BREW: "Forged.\n"})
    forger = Port(tmp_path / "forger", synced.upstream)
    forger.sync()
    for name in ("deltas/port.yaml", "baselines/lock.json", "vendor/upstream.proof"):
        forger.write(name, (forger.root / name).read_text().replace(synced.upstream.head, honest))
    assert forger.refuses(1, "verify-sync").found == [("vendor-tampered", "vendor/upstream.proof")]


def test_a_tampered_snapshot_is_restored_and_the_edit_saved(synced):
    synced.write(f"vendor/upstream/{UP_BREW}", "Mine.\n")
    assert synced.run("verify-sync").found == [("vendor-tampered", UP_BREW)]
    saved = synced.sync().json["notices"][0]["path"]
    assert (synced.root / saved / "vendor/upstream" / UP_BREW).read_text() == "Mine.\n"


def test_hidden_text_that_upstream_changed_needs_accepting_under_any_id(port):
    port.declare(SERVE)
    port.sync()
    port.advance({UP_BREW: SAMPLE[UP_BREW] + "Warn that it is hot.\n"})
    assert port.refuses(1, "sync-upstream", "--force").found == [("stale-baseline", BREW)]
    port.declare(SERVE | {"id": "renamed"})
    assert port.refuses(1, "sync-upstream").found == [("stale-baseline", BREW)]
    assert "names no span" in port.refuses(2, "sync-upstream", "--accept", "a-span").err
    port.sync("--accept", "renamed")


def test_a_shape_rule_before_a_span_absorbs_a_change(port):
    port.declare(delta("replace", "**", regex=r"Add \w+ last", with_="Add it last"), SERVE)
    port.sync()
    port.advance({UP_BREW: SAMPLE[UP_BREW].replace("milk", "lemon")})
    assert port.sync().json["findings"] == []


def test_changed_hits_under_a_wildcard_are_a_notice(port):
    port.declare(delta("replace", "**/*.md", find="water", with_="spring water"))
    port.sync()
    port.advance({f"kit/{RINSE}": "Use water, then more water.\n"})
    assert port.sync().noticed == [("count", RINSE)]


def test_a_file_kept_by_hand_is_never_written_or_hashed(port):
    port.declare(delta("add", path="mine/**"))
    port.write("out/mine/notes.md", "One.\n")
    port.sync()
    port.append("mine/notes.md")
    assert port.sync("--force", "--locked").json["changes"] == []
    assert port.out("mine/notes.md").read_text() == "One.\nMy own line.\n"


def test_a_file_may_become_a_folder_and_back(synced):
    synced.advance({f"kit/{RINSE}": None, f"kit/{RINSE}/inner.md": "Inside.\n"})
    synced.sync()
    synced.advance({f"kit/{RINSE}/inner.md": None, f"kit/{RINSE}": "Back.\n"})
    synced.sync()
    assert synced.out(RINSE).read_text() == "Back.\n"


def test_moving_the_output_leaves_nothing_behind(synced):
    synced.configure(output="elsewhere/port")
    synced.sync()
    assert not (synced.root / "out").exists()


def test_a_stray_file_in_an_authentic_snapshot_is_saved_and_removed(synced):
    stray = "vendor/upstream/kit/stray.md"
    synced.write(stray, "Mine.\n")
    ran = synced.sync()
    assert ran.json["changes"] == [{"path": stray, "action": "remove"}]
    assert (synced.root / ran.json["notices"][0]["path"] / stray).read_text() == "Mine.\n"


@pytest.mark.parametrize(
    "keys", [{"find": "t", "with": "tt"}, {"find": "\n", "with": "\n\n"}, {"regex": "t", "with": "t" * 200}]
)
def test_deltas_that_multiply_the_text_are_refused_at_the_limit_in_little_memory(port, keys):
    port.advance({f"kit/{RINSE}": "tea\n" * 4096})
    port.declare(*[delta("replace", f"kit/{RINSE}", f"again-{number}", **keys) for number in range(40)])
    capped = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", *PROGRAM, "-C", port.root, "sync-upstream"]
    done = subprocess.run(capped, capture_output=True, text=True)
    assert (done.returncode, "the result is over the limit of 67,108,864 bytes" in done.stderr) == (2, True)
