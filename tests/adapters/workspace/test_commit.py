import errno
import os
from pathlib import Path

import pytest

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.transaction import commit, exclusive, locked, save, write_files
from pstack_sync._values import limits
from pstack_sync._values.files import Change, File
from tests.core.memory import error_of, link, script
from tests.fault_injection import before_renaming
from tests.world import tree_of

OLD, NEW = File(b"old"), File(b"new")
OVERTAKEN = "PortError: {} was changed during this run, so the run was rolled back. Run it again."
CHANGES = [
    Change("gone/deep/a", OLD, None),
    Change("made/deep/b", None, NEW),
    Change("c", OLD, NEW),
    Change("d", OLD, NEW),
]


def committed(folder, changes, *saved):
    with exclusive(folder) as current:
        commit(current, changes, *saved)


def entries(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.name not in ("lock", ".gitignore"))


@pytest.fixture
def before(root, put):
    put(gone__deep__a="old", c="old", d="old")
    return tree_of(root)


def full():
    raise OSError(errno.ENOSPC, "Full")


def test_changes_are_made_with_their_modes_and_nothing_is_left_over(root, folder, before):
    (root / "was/a/folder").mkdir(parents=True)
    more = [Change("was", None, script("run")), Change("gone/link", None, link("nowhere"))]
    umask = os.umask(0o002)
    committed(folder, [*CHANGES, *more])
    os.umask(umask)
    assert tree_of(root) == dict.fromkeys(("made/deep/b", "c", "d"), (b"new", False)) | {
        "was": (b"run", True),
        "gone/link": "nowhere",
    }
    assert [(root / name).stat().st_mode & 0o777 for name in ("c", "was")] == [0o664, 0o775]
    assert entries(root) == [".pstack-sync", "c", "d", "gone", "gone/link", "made", "made/deep", "made/deep/b", "was"]


@pytest.mark.parametrize("place", ["made/deep/b", "d"])
def test_a_failed_write_is_taken_back(root, folder, before, place):
    with before_renaming(f"port/{place}", full):
        error = error_of(lambda: committed(folder, CHANGES))
    assert error == f"PortError: Cannot write {place}: Full. Nothing was changed. Fix that and run it again."
    assert (tree_of(root), entries(root)) == (before, [".pstack-sync", "c", "d", "gone", "gone/deep", "gone/deep/a"])


def test_a_failure_while_staging_names_the_state_folder(root, folder, before, monkeypatch):
    monkeypatch.setattr(os, "symlink", lambda *_: full())
    error = error_of(lambda: committed(folder, [*CHANGES, Change("e", None, link("x"))]))
    assert (error.startswith("PortError: Cannot write .pstack-sync: Full. Nothing"), tree_of(root)) == (True, before)


@pytest.mark.parametrize(("saved", "named"), [([], ""), (["here"], " Your edits are in here/.")])
def test_a_disk_that_stays_broken_is_said_to(folder, before, monkeypatch, saved, named):
    monkeypatch.setattr(os, "replace", lambda *_: full())
    assert error_of(lambda: committed(folder, CHANGES, *saved)) == (
        f"PortError: Cannot write made/deep/b: Full. Some files could not be put back.{named} "
        "Fix that and run it again."
    )


def test_an_interrupt_is_taken_back_too(root, folder, before):
    def interrupt():
        raise KeyboardInterrupt

    with before_renaming("port/d", interrupt), pytest.raises(KeyboardInterrupt):
        committed(folder, CHANGES)
    assert tree_of(root) == before


@pytest.mark.parametrize(("when", "path"), [("c", "d"), ("d", "d"), ("first", "made/deep/b"), ("first", "gone/deep/a")])
def test_a_file_that_is_no_longer_what_was_read_stops_it(root, folder, put, before, when, path):
    with before_renaming(f"port/{when}", lambda: put(**{path: "mine"})):
        assert error_of(lambda: committed(folder, [Change("first", None, NEW), *CHANGES])) == OVERTAKEN.format(path)
    assert tree_of(root) == before | {path: (b"mine", False)}


def test_taking_back_spares_a_file_that_was_saved_after_its_rename(root, folder, put, before):
    with before_renaming("port/d", lambda: [put(c="mine"), full()]):
        error_of(lambda: committed(folder, CHANGES))
    assert tree_of(root) == before | {"c": (b"mine", False)}


def test_a_disk_with_no_hard_links_and_no_modes_is_written_too(root, before, monkeypatch):
    monkeypatch.setattr(os, "link", lambda *_, **__: full())
    committed(Folder(root, frozenset({"c"})), [Change("c", script("old"), NEW)])
    assert (root / "c").read_text() == "new"


def test_nothing_is_written_through_a_link_even_one_just_made(root, folder, put):
    put(real__x="", a__old="old")
    changes = [Change("a/old", OLD, None), Change("a", None, link("real")), Change("a/b/c", None, NEW)]
    assert error_of(lambda: committed(folder, changes)) == (
        "ConfigError: a is a symlink, and a/b/c would be written through it. Remove the link."
    )
    assert tree_of(root) == {"real/x": (b"", False), "a/old": (b"old", False)}


def test_files_that_need_no_plan_replace_what_is_there(root, put):
    write_files(Folder(root / "new/port"), {"a": OLD, "b": OLD})
    write_files(Folder(root / "new/port"), {"a": NEW, "b": None, "never/was": None})
    assert tree_of(root) == {"new/port/a": (b"new", False)}


def test_each_save_gets_a_new_folder(root, folder):
    places = [save(folder, {"a/b": file, "a/c": file}) for file in (OLD, NEW)]
    assert places == [".pstack-sync/saved/1", ".pstack-sync/saved/2"]
    assert [(root / place / "a/b").read_text() for place in places] == ["old", "new"]


@pytest.mark.parametrize("path", [".pstack-sync", ".pstack-sync/saved"])
def test_the_state_folder_may_not_be_a_link(root, folder, path):
    (root / path).parent.mkdir(exist_ok=True)
    (root / path).symlink_to(root.parent)
    action = (lambda: save(folder, {})) if "saved" in path else (lambda: committed(folder, []))
    assert error_of(action).startswith(f"ConfigError: {path} is a symlink")


def test_the_state_folder_ignores_itself_and_one_writer_has_it_at_a_time(root, folder, put, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.01)
    put(**{".pstack-sync__.gitignore": "Changed."})
    committed(folder, [])
    assert (root / ".pstack-sync/.gitignore").read_text() == "*\n"
    with locked(root / ".pstack-sync/lock", "it"):
        assert error_of(lambda: committed(folder, [])) == (
            "PortError: Another pstack-sync is using this port. Try again when it has finished."
        )


def test_a_file_that_someone_made_just_as_it_was_to_be_is_not_taken_back(root, folder, put):
    with before_renaming("port/first", lambda: put(second="new")):
        error_of(lambda: committed(folder, [Change("first", None, NEW), Change("second", None, NEW)]))
    assert tree_of(root) == {"second": (b"new", False)}


def test_a_run_that_cannot_clear_up_has_still_done_its_work(root, folder, monkeypatch):
    unlink = os.unlink
    monkeypatch.setattr(os, "unlink", lambda path, **keys: full() if "writing" in str(path) else unlink(path, **keys))
    committed(folder, [Change("a", None, NEW)])
    assert tree_of(root) == {"a": (b"new", False)}


@pytest.fixture
def flushes(tmp_path, monkeypatch):
    """Each flush and each rename, in order. A flushed file is told by its bytes, and a folder by its path."""
    events, fsync, replace = [], os.fsync, os.replace

    def flushing(descriptor):
        path = Path(os.readlink(f"/proc/self/fd/{descriptor}"))
        events.append(path.read_bytes() if path.is_file() else os.path.relpath(path, tmp_path))
        fsync(descriptor)

    def renaming(source, target):
        events.append(f"> {os.path.relpath(target, tmp_path)}")
        replace(source, target)

    monkeypatch.setattr(os, "fsync", flushing)
    monkeypatch.setattr(os, "replace", renaming)
    return events


def test_declarations_are_on_the_disk_before_the_output_changes(tmp_path, flushes):
    names = ["deltas/files/a", "baselines/accepted.json", "out/a"]
    write_files(Folder(tmp_path), {name: File(name.encode()) for name in names})
    assert flushes == [
        *(b"deltas/files/a", b"baselines/accepted.json"),
        *("> deltas/files/a", "deltas/files", "deltas", "."),
        *("> baselines/accepted.json", "baselines", "."),
        "> out/a",
    ]


def test_a_saved_copy_is_on_the_disk_before_its_file_is_replaced(tmp_path, flushes):
    save(Folder(tmp_path), {"a": File(b"mine")})
    assert flushes == [b"mine", ".pstack-sync/saved/1", ".pstack-sync/saved", ".pstack-sync", "."]


def test_a_folder_that_cannot_be_flushed_does_not_stop_a_write(tmp_path):
    write_files(Folder(tmp_path), {"deltas/files/a": File(b"a")})
    write_files(Folder(tmp_path), {"deltas/files/a": None})
    assert not (tmp_path / "deltas").exists()
