"""The record of an open merge, and the markers that are left in a file."""

import json

import pytest

from pstack_sync._core.merge.open_merge import OpenMerge, changes_to, read_merge, record_changes
from pstack_sync._core.verify import marker_findings
from pstack_sync._values.files import Change, File, Mode, Overlay
from tests.core.memory import as_file, error_of, link, script

RECORD = ".pstack-sync/merge.json"
BEFORE = {"deltas/a.yaml": as_file("a"), "out/b": script("b"), "out/c": None}
STATE = OpenMerge("old", "new", None, [], [], [], BEFORE, {"out/c": link("b")}, None, [], [["a", "b"]], "hash", 3)
STATE = STATE._replace(sided=[["out/b", "100644 hash"]], always=["milk"], source="tea", mirrors=[["tea", "clone"]])


def stored(state=STATE, files=None):
    files = dict(files or {})
    return files | {change.path: change.new for change in record_changes(Overlay(None, files), state)}


def test_a_record_is_read_as_it_was_written_and_leaves_nothing_when_removed():
    files = stored(files={".pstack-sync/merge/stale": as_file("x")})
    assert read_merge(Overlay(None, files)) == STATE
    assert sorted(file.data for path, file in files.items() if file and path != RECORD) == [b"a", b"b"]
    assert json.loads(files[RECORD].data)["format"] == 1
    assert record_changes(Overlay(None, files), STATE) == []
    assert stored(None, files | {"out/b": script("b")})["out/b"] == script("b")
    removed = stored(None, files)
    assert (any(removed.values()), read_merge(Overlay(None, removed))) == (False, None)


def altered(**fields):
    files = stored()
    return Overlay(None, files | {RECORD: as_file(json.dumps(json.loads(files[RECORD].data) | fields))})


@pytest.mark.parametrize(
    "fields",
    [
        {"before": {"../a": None}},
        {"before": {"baselines/lock.json": None}},
        {"written": {"a": "100644 absent"}},
        {"written": {"a": "100644 ../merge.json"}},
        {"unknown": 1},
    ],
)
def test_a_damaged_record_is_refused(fields):
    assert error_of(lambda: read_merge(altered(**fields))) == (
        f"ConfigError: The record of the open merge is damaged. Delete {RECORD}, then run `sync-upstream --force`."
    )


def test_a_copy_with_other_bytes_and_a_newer_format_are_refused():
    files = {path: file if path == RECORD else as_file("other") for path, file in stored().items()}
    assert "is damaged" in error_of(lambda: read_merge(Overlay(None, files)))
    assert error_of(lambda: read_merge(altered(format=99))).startswith(f"ConfigError: {RECORD}")


def test_the_renames_that_the_first_release_guessed_are_not_read():
    assert read_merge(altered(moved={"a": "b"})) == STATE


def test_a_folder_in_a_files_place_counts_as_no_file():
    reader = Overlay(None, {"a": File(b"", Mode.FOLDER), "b": as_file("b")})
    assert changes_to(reader, {"a": as_file("a"), "b": None}) == [
        Change("a", None, as_file("a")),
        Change("b", as_file("b"), None),
    ]


CONFLICT = "<<<<<<< a\nb\n=======\nc\n>>>>>>> d\n"


@pytest.mark.parametrize(
    ("had", "has", "dividers", "expected"),
    [
        (None, f"{CONFLICT}\n{CONFLICT}", False, [1, 7]),
        ("a\n", "a\n>>>>>>> d\n|||||||\n", False, [2]),
        ("a\n", "a\n=======\n", False, []),
        ("a\n", "a\n=======\n", True, [2]),
        (CONFLICT, f"a\n{CONFLICT}", True, []),
        (CONFLICT, CONFLICT * 2, False, [1, 6]),
        (CONFLICT, (CONFLICT + CONFLICT.replace("a", "e")).replace("\n", "\r\n"), False, [6]),
        ("a\n", f"\0\n{CONFLICT}", False, []),
        ("a\n", link(CONFLICT), False, []),
        (CONFLICT, None, False, []),
    ],
)
def test_markers_that_a_file_did_not_have_are_found(had, has, dividers, expected):
    found = list(marker_findings("a.md", had and as_file(had), has and as_file(has), dividers))
    message = "This file has a merge-conflict marker. Resolve the conflict, and delete the markers."
    assert [(it.code, it.path, it.message, it.line) for it in found] == [
        ("conflict", "a.md", message, at) for at in expected
    ]
