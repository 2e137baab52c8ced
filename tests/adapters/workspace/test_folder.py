import os
import tempfile

import pytest

from pstack_sync._adapters.workspace.folder import (
    Folder,
    TrackedFolder,
    find_root,
    keeps_modes,
    open_port,
    output_paths,
)
from pstack_sync._values import limits
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Finding
from tests.core.memory import Memory, error_of, link, script
from tests.fault_injection import all_executable

OVER = "is over the limit of {} {}. Split it or leave it out."


def never(path):
    return False


def test_each_kind_of_entry_is_read_as_it_is_and_no_link_is_followed(root, folder, put):
    put(a__plain="A", a__run="R")
    (root / "a/run").chmod(0o744)
    (root / "a/plain").chmod(0o655)
    (root / "link").symlink_to("a")
    os.mkfifo(root / "pipe")
    assert [folder.read(path) for path in ("a/plain", "a/run", "link", "a", "pipe")] == [
        File(b"A"),
        script("R"),
        link("a"),
        File(b"", Mode.FOLDER),
        File(b"", Mode.SPECIAL),
    ]
    assert [folder.read(path) for path in ("link/plain", "a/plain/x", "a/none", "no/such")] == [None] * 4


def test_a_walk_lists_all_but_folders_in_order_and_does_not_enter_what_is_skipped(root, folder, put):
    put(b__c__d__e="", b__a="", a="", skip__x="", **{"b__.hidden": ""})
    (root / "b/link").symlink_to("c")
    (root / "b/empty").mkdir()
    assert folder.walk("", lambda path: path == "skip") == ["a", "b/.hidden", "b/a", "b/c/d/e", "b/link"]
    assert [folder.walk(top, never) for top in ("b/c", "a", "b/link", "none")] == [["b/c/d/e"], ["a"], ["b/link"], []]
    assert folder.walk("a", lambda path: path == "a") == []


def test_limits_name_the_place(folder, put, monkeypatch):
    put(a__b="123", a__c="12")
    monkeypatch.setattr(limits, "FILE_BYTES", 2)
    monkeypatch.setattr(limits, "FILES", 1)
    assert folder.read("a/c") == File(b"12")
    assert error_of(lambda: folder.read("a/b")) == f"LimitError: a/b {OVER.format(2, 'bytes')}"
    assert error_of(lambda: folder.walk("a", never)) == f"LimitError: a {OVER.format(1, 'files')}"
    assert error_of(lambda: folder.walk("", never)) == f"LimitError: The folder {OVER.format(1, 'files')}"


def test_a_folder_to_write_into_must_be_a_real_one(root, folder, put):
    put(real__file="")
    (root / "link").symlink_to("real")
    folder.refuse_links("", "real", "absent/too")
    step = "Replace it with a real folder."
    assert error_of(lambda: folder.refuse_links("real/file")) == f"ConfigError: real/file is a file. {step}"
    assert error_of(lambda: folder.refuse_links("link/in")) == (
        f"ConfigError: link is a symlink, which could lead outside the port. {step}"
    )


@pytest.mark.parametrize("view", [Folder.fresh, TrackedFolder])
def test_a_list_of_executables_stands_in_for_the_bit_and_is_mentioned(root, folder, put, view):
    put(a="A", b="B")
    (root / "b").chmod(0o755)
    listed = view(Folder(root, frozenset({"a"})))
    message = "Executable bits were not checked: this file system does not keep them, or core.fileMode is false."
    assert (listed.read("a"), listed.read("b")) == (script("A"), File(b"B"))
    assert (listed.notices(), folder.notices()) == ([Finding("unchecked", None, message)], [])


@pytest.mark.parametrize(
    ("config", "kept"),
    [("[core]\n\tfileMode = false\n", False), ("filemode=FALSE", False), ("# filemode = false\nfilemode = true", True)],
)
def test_the_nearest_repository_says_whether_modes_are_kept(root, put, config, kept):
    put(**{".git__config": config, "in__.git": "gitdir: elsewhere"})
    assert (keeps_modes(root), keeps_modes(root / "deep/er"), keeps_modes(root / "in")) == (kept, kept, True)


@pytest.mark.parametrize("name", ["port.yaml", "port.yml"])
def test_otherwise_the_disk_itself_is_asked_and_only_if_there_is_cause(root, put, monkeypatch, name):
    put(**{f"deltas__{name}": ""})
    with all_executable():
        assert not keeps_modes(root)
    asked = []

    def read_only(dir):
        asked.append(dir)
        raise PermissionError

    (root / "deltas" / name).chmod(0o755)
    assert keeps_modes(root)
    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)
    assert keeps_modes(root)
    (root / "deltas" / name).chmod(0o644)
    assert (keeps_modes(root), asked) == (True, [root])


def test_the_port_is_found_from_below_and_takes_modes_from_its_lock_where_it_must(root, put):
    assert find_root(root) is None
    assert error_of(lambda: open_port(root)) == (
        f"ConfigError: No deltas/port.yaml in {root} or above it. Go to a port, or start one with init or adopt."
    )
    put(**{"deltas__port.yml": "", "out__a": ""})
    assert (open_port(root / "out").root, open_port(root).executables) == (root, None)
    put(**{".git__config": "filemode = false"})
    assert (open_port(root).root, open_port(root).executables) == (root, frozenset())
    put(**{"baselines__lock.json": Memory({"kit/a": script("")}).synced()["baselines/lock.json"]})
    assert open_port(root).executables == {"out/a", "vendor/upstream/kit/a"}


def test_a_typed_path_is_from_the_working_folder_or_else_the_output(root, folder):
    assert output_paths(folder, "out", root / "out/a", "./b/../c") == ["a/c", "c"]
    assert output_paths(folder, "out", root, "out/a") == ["a", "out/a"]
    assert output_paths(folder, "out", root, "../../x") == []


@pytest.mark.parametrize("changed", [{"deltas__a": "2"}, {"out__a": "2"}, {"out__none": ""}, {"walked__b": ""}, {}])
def test_a_watched_folder_knows_when_what_it_read_has_changed(folder, put, changed):
    put(deltas__a="1", out__a="1", walked__a="")
    seen = TrackedFolder(folder)
    assert [seen.read(path) for path in ("deltas/a", "out/a", "out/none")] == [File(b"1"), File(b"1"), None]
    seen.walk("walked", lambda path: path == "walked/skipped").clear()
    put(**changed, unread="", walked__skipped="")
    assert seen.is_current() == (not changed)


def test_it_keeps_declarations_as_first_read_and_output_as_it_is(folder, put):
    put(deltas__a="1", out__a="1")
    seen = TrackedFolder(folder)
    first = [seen.read(path) for path in ("deltas/a", "out/a")]
    put(deltas__a="2", out__a="2")
    assert [*first, *map(seen.read, ("deltas/a", "out/a"))] == [File(b"1")] * 3 + [File(b"2")]


def test_a_file_that_goes_while_it_is_read_is_absent(root, folder, put, monkeypatch):
    put(a="A")
    monkeypatch.setattr(limits, "enforce", lambda *_: (root / "a").unlink())
    assert folder.read("a") is None
