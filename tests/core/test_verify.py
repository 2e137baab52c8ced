import json

import pytest

from pstack_sync._core import baselines
from pstack_sync._core.lock import dump_journal
from pstack_sync._core.verify import count_classes
from pstack_sync._values.files import File, Mode
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, error_of, link, said, script
from tests.world import delta

KEEP = "Keep it with `record --reason TEXT`, or drop it with `sync-upstream --force`."
OUTDATED = "This file is out of date: a sync would write other bytes now. Run sync-upstream."
UNDECLARED = "This file has no source. Declare it with `record` or an add delta, or move it away."
ENDINGS = (
    "Only the line endings differ. If git's core.autocrlf did that, mark the port -text in .gitattributes; "
    "then run `sync-upstream --force`."
)
SWAP = delta("replace", A, "swap", find="tea", with_="pot")
JOURNAL = ".pstack-sync/journal.json"


def of_files(port):
    return [row for row in said(port.verify().findings) if row[1] != "baselines/lock.json"]


@pytest.fixture
def port():
    return Memory({A: "one\ntea\n", "kit/b": "b"}, SWAP).synced()


def test_every_file_gets_its_class():
    adds = [
        delta("add", id="new", path="n", from_="n"),
        delta("add", id="kept", path="k/*"),
        delta("add", id="too", path="k/1"),
    ]
    port = Memory(
        {A: "tea", "kit/b": "", "kit/x": ""},
        SWAP,
        delta("exclude", "kit/x", "drop"),
        *adds,
        sources={"n": ""},
        ignore="*.tmp",
    )
    port["out/k/1"] = port["out/a.tmp"] = port["out/node_modules/x"] = port["elsewhere"] = ""
    assert port.synced().verify().findings == ()
    port["out/c"] = ""
    verdict = port.verify()
    assert [entry.as_json() for entry in verdict.entries] == [
        {"path": "a.md", "upstream": A, "class": "translated", "deltas": ["swap"]},
        {"path": "b", "upstream": "kit/b", "class": "identical", "deltas": []},
        {"path": "c", "upstream": None, "class": "unexplained", "deltas": []},
        {"path": "k/1", "upstream": None, "class": "pi-only", "deltas": ["kept", "too"]},
        {"path": "kit/x", "upstream": "kit/x", "class": "excluded", "deltas": ["drop"]},
        {"path": "n", "upstream": None, "class": "pi-only", "deltas": ["new"]},
    ]
    assert count_classes(verdict.entries) == {
        "identical": 1,
        "translated": 1,
        "pi-only": 2,
        "excluded": 1,
        "unexplained": 1,
    }
    assert said(verdict.findings) == [("undeclared", "c", UNDECLARED)]
    assert (verdict.spec.output, list(verdict.snapshot.files), list(verdict.rendered.files)) == (
        "out",
        [A, "kit/b", "kit/x"],
        ["a.md", "b", "n"],
    )


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        (None, "missing", "This file is missing. Run sync-upstream to restore it, or `record` to exclude it."),
        ("one\ncup\n", "edited", f"This file was edited by hand. {KEEP}"),
        (script("one\ncup\n"), "edited", f"This file was edited by hand. {KEEP}"),
        (b"\0", "edited", f"This file was edited by hand, and is not text. {KEEP}"),
        ("one\r\npot\r\n", "edited", ENDINGS),
        (script("one\npot\n"), "mode", f"This is an executable file and should be a plain file. {KEEP}"),
        (link("b"), "mode", f"This is a symlink and should be a plain file. {KEEP}"),
        (File(b"", Mode.FOLDER), "mode", f"This is a folder and should be a plain file. {KEEP}"),
    ],
)
def test_each_difference_has_its_code(port, content, code, message):
    port["out/a.md"] = content
    verdict = port.verify()
    assert said(verdict.findings) == [(code, "a.md", message)]
    assert verdict.entries[0] == ("a.md", A, "unexplained", ("swap",))


@pytest.mark.parametrize(
    ("upstream", "message"), [("a\r\n", ENDINGS), (b"\0", f"This file was edited by hand, and is not text. {KEEP}")]
)
def test_a_crlf_or_binary_file_saved_as_plain_text_is_edited(upstream, message):
    port = Memory({A: upstream}).synced()
    port["out/a.md"] = "a\n"
    assert said(port.verify().findings) == [("edited", "a.md", message)]


def test_an_edit_comes_with_its_line_and_a_diff(port):
    port["out/a.md"] = "one\ncup\n"
    (finding,) = port.verify().findings
    assert (finding.line, finding.detail) == (2, "- pot\n+ cup")


def test_what_the_lock_or_the_journal_vouches_for_is_only_outdated(port):
    port.declare()
    assert of_files(port) == [("outdated", "a.md", OUTDATED)]
    port["out/a.md"], port["out/left"] = "Journalled.", "Left."
    journal = {"out/a.md": [File(b"Journalled.").fingerprint], "out/left": [File(b"Left.").fingerprint]}
    port[JOURNAL] = dump_journal(journal | {"../x": [], "deltas/a.yaml": []})
    port["../x"] = ""
    assert of_files(port) == [("outdated", "a.md", OUTDATED), ("outdated", "left", OUTDATED)]
    port[JOURNAL] = "["
    assert [row[:2] for row in of_files(port)] == [("edited", "a.md"), ("undeclared", "left")]


def test_a_file_that_no_longer_ships_is_outdated_until_it_is_edited_or_gone(port):
    port.declare(delta("exclude", A))
    port["out/z"] = ""
    stray = ("undeclared", "z", UNDECLARED)
    assert of_files(port) == [("outdated", "a.md", OUTDATED), stray]
    port["out/a.md"] = "Mine."
    message = (
        "This file was edited by hand and is no longer shipped. Move it away, or drop it with `sync-upstream --force`."
    )
    assert of_files(port) == [("edited", "a.md", message), stray]
    port["out/a.md"] = None
    assert of_files(port) == [stray]


def test_a_sync_removes_a_file_that_no_longer_ships(port):
    port.declare(delta("exclude", A))
    assert port.synced().files["out/a.md"] is None


def test_a_sync_stops_at_an_edited_file_that_no_longer_ships(port):
    port.declare(delta("exclude", A))
    port["out/a.md"] = "Mine."
    assert [(finding.code, finding.path) for finding in port.planned().findings] == [("edited", "a.md")]


def test_a_former_output_folder_is_reported_from_the_root(port):
    port["deltas/port.yaml"] = port["deltas/port.yaml"].replace('"out"', '"new"')
    assert [row[:2] for row in of_files(port)] == [
        ("missing", "a.md"),
        ("missing", "b"),
        ("outdated", "out/a.md"),
        ("outdated", "out/b"),
    ]


def test_in_the_root_only_mount_targets_are_owned():
    port = Memory({A: ""}, delta("add", path="mine.md"), output=".", mount={"kit": "skills"})
    port["mine.md"] = port["other.md"] = port["skills/stray"] = ""
    assert [row[:2] for row in of_files(port.synced())] == [("undeclared", "skills/stray")]


def test_an_add_that_keeps_nothing_is_stale(port):
    port.declare(SWAP, delta("add", id="kept", path="k/*"))
    assert of_files(port) == [
        (
            "stale-delta",
            "k/*",
            "deltas/a.yaml:3: kept keeps files by hand, and no file matches. Create such a file, or delete the delta.",
        )
    ]


def test_a_moved_pin_is_named(port):
    port["deltas/port.yaml"] = port["deltas/port.yaml"].replace(port.rev, "a" * 40)
    message = "The pin is aaaaaaa, and the lock is for another commit. Run sync-upstream."
    assert said(port.verify().findings)[1:] == [("outdated", "baselines/lock.json", message)]


def test_nothing_to_check_is_an_error(port):
    unsynced = Memory({A: ""})
    unsynced["vendor/upstream/.DS_Store"] = ""
    assert (
        error_of(unsynced.verify) == "ConfigError: There is no snapshot to verify against yet. Run sync-upstream first."
    )
    port["out/a.md"] = port["out/b"] = None
    port.declare(delta("exclude", "**"))
    assert (
        error_of(port.verify) == "ConfigError: The port ships no file, so there is nothing to check. Mount something."
    )
    port.declare(delta("exclude", "**"), SWAP)
    assert [row[0] for row in of_files(port)] == ["stale-delta"]
    port[f"vendor/upstream/{A}"] = port["vendor/upstream/kit/b"] = None
    assert [row[0] for row in of_files(port)] == ["vendor-tampered"] * 2


def test_a_shared_memo_never_hides_a_change(port):
    memo = Memo()
    other = Memory({A: "tea tea", "kit/big": "version https://git-lfs.github.com/spec/"}, SWAP).synced()
    changes = [
        {},
        other.files,
        {"baselines/lock.json": File(b"[")},
        {JOURNAL: File(b"{}"), "out/b": File(b"x")},
        {JOURNAL: File(json.dumps({"out/b": [File(b"x").fingerprint]}).encode()), "out/b": File(b"x")},
        {"vendor/upstream.proof": File(b"[")},
    ]
    clean = port.files
    for change in changes:
        port.files = change if change is other.files else clean | change
        shared, alone = port.verify(memo), port.verify()
        assert (shared.findings, shared.notices) == (alone.findings, alone.notices)


def test_an_open_merge_is_the_one_finding_beside_its_markers(port):
    port[".pstack-sync/merge.json"] = "{}"
    port["out/a.md"] = "one\n<<<<<<< the port\npot\n=======\ncup\n>>>>>>> upstream\n"
    port["out/b"] = "edited"
    verdict = port.verify()
    assert [(it.code, it.path, it.line) for it in verdict.findings] == [
        ("open-merge", None, None),
        ("conflict", "a.md", 2),
    ]
    assert "update --continue" in verdict.findings[0].message
    assert (verdict.spec.deltas[0].id, len(verdict.entries), verdict.notices) == ("swap", 2, ())
    assert (list(verdict.rendered.files), list(verdict.snapshot.files)) == (["a.md", "b"], [A, "kit/b"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "body",
    [
        ' "accepted": [\n  {"path": "a", "hash": "1"}\n  {"path": "b", "hash": "2"},\n ]\n',
        ' "accepted": [\n  {"path": "a", "hash": "1"}\n ]\n "accepted": [\n  {"path": "b", "hash": "2"}\n ]\n',
        ' "accepted": []\n "accepted": [\n  {"path": "a", "hash": "1"},\n  {"path": "b", "hash": "2"}\n ]\n',
    ],
)
def test_baselines_that_git_has_united_are_all_read(body, newline):
    united = File(f'{{\n "format": 1,\n{body}}}\n'.replace("\n", newline).encode())
    assert baselines.parse(united) == {("a", "1"), ("b", "2")}
