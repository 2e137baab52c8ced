"""What a sync decides to write, in which order, and what forbids the write."""

import json

import pytest

from pstack_sync._core.plan import Options, journalled, plan, with_backups
from pstack_sync._values.files import Change, File, Mode, Overlay
from pstack_sync._values.memo import Memo
from pstack_sync._values.paths import ACCEPTED, BASE_PROOF, JOURNAL, LOCK, PROOF
from tests.core.memory import A, Memory, as_file, error_of, said
from tests.core.test_extending import Extending, base_port
from tests.core.test_ownership import Caseless
from tests.world import delta

B, VENDORED, FOLDER = "kit/b.md", f"vendor/upstream/{A}", File(b"", Mode.FOLDER)
IN_THE_WAY = "This file has no source, and a write would land on it. Move it away; --force spares it."
HIDE = delta("span", A, id="hide", from_="one", to="two", with_="")


def planned(port, declarations=None, reader=Overlay, vendored=(), **options):
    spec, snapshot = port.spec(), port.snapshot()
    return plan(reader(None, port.files), spec, snapshot, Options(**options), Memo(), declarations or {}, *vendored)


def synced(upstream=None, *deltas, **settings):
    port = Memory(upstream or {A: "A"}, *deltas, **settings)
    return written(port)


def written(port, **options):
    decided = planned(port, **options)
    assert decided.findings == ()
    port.files |= {change.path: change.new for change in decided.changes}
    port[JOURNAL] = json.dumps(decided.journal)
    return port


def moved(port, upstream, *deltas):
    """The same working copy, with another pin."""
    new = Memory(upstream, *deltas)
    new.files = port.files | new.files
    return new


def actions(decided):
    return [(change.action, change.path) for change in decided.changes]


def codes(findings):
    return [(finding.code, finding.path) for finding in findings]


def classes(decided):
    return {entry.path: entry.file_class for entry in decided.entries}


def test_a_first_sync_writes_the_snapshot_the_output_and_then_the_records():
    port = Memory({A: "A", B: "B"}, delta("replace", B, find="B", with_="C"))
    decided = planned(port)
    paths = [VENDORED, f"vendor/upstream/{B}", "out/a.md", "out/b.md", PROOF, ACCEPTED, LOCK]
    assert actions(decided) == [("create", path) for path in paths]
    assert classes(decided) == {"a.md": "identical", "b.md": "translated"}
    assert decided.journal == {change.path: [change.new.fingerprint] for change in decided.changes[:4]}
    assert (decided.displaced, decided.notices, decided.auto_accepted) == ({}, (), ())
    assert (decided.spec.digest, decided.stored) == (
        port.spec().digest,
        dict.fromkeys([PROOF, ACCEPTED, LOCK, JOURNAL]),
    )


def test_a_second_sync_changes_nothing_even_if_git_gave_the_records_crlf():
    port = synced()
    port[LOCK] = port[LOCK].replace("\n", "\r\n")
    assert planned(port, locked=True).changes == ()


def test_a_snapshot_that_was_just_read_from_vendor_is_not_compared_again():
    assert ("create", VENDORED) not in actions(planned(Memory({A: "A"}), vendored=[True]))


def test_removals_come_before_writes_and_a_file_that_a_sync_wrote_needs_no_backup():
    port = moved(synced({A: "A", B: "B"}), {A: "New"})
    port[JOURNAL] = None
    decided = planned(port)
    removed = [("remove", f"vendor/upstream/{B}"), ("remove", "out/b.md")]
    assert actions(decided) == [*removed, *[("change", path) for path in (VENDORED, "out/a.md", PROOF, LOCK)]]
    assert [change.old for change in decided.changes] == [port.files[change.path] for change in decided.changes]
    assert (decided.displaced, classes(decided)) == ({}, {"a.md": "identical"})


def test_declarations_go_first_with_copied_files_before_topics_and_removals_last():
    port = synced(sources={"gone.yaml": "deltas: []"})
    names = ["deltas/gone.yaml", "deltas/port.yaml", "deltas/b.yaml", "deltas/files/c.md", "deltas/a.yaml"]
    writes = dict(zip(names, [None, File(b"1"), File(b"2"), File(b"3"), port.files[names[4]]], strict=True))
    port["out/a.md"] = None
    assert planned(port, writes).changes == (
        *[Change(name, port.files.get(name), writes[name]) for name in names[3::-1]],
        Change("out/a.md", None, File(b"A")),
    )


def test_a_port_that_ships_nothing_is_refused_unless_it_keeps_a_file_by_hand():
    port = Memory({A: "A"}, delta("exclude", A), delta("add", path="mine.md"))
    port["out/mine.md"] = "Mine."
    assert classes(planned(port))["mine.md"] == "pi-only"
    refusal = error_of(lambda: planned(Memory({A: "A"}, delta("exclude", A))))
    assert refusal == "ConfigError: The port ships no file, so there is nothing to sync. Mount something."


def test_a_hand_edit_forbids_the_write_and_force_saves_it_first():
    port = synced()
    port["out/a.md"] = "Mine."
    assert (codes(planned(port).findings), planned(port).changes) == ([("edited", "a.md")], ())
    forced = planned(port, force=True)
    assert (forced.findings, forced.changes) == ((), (Change("out/a.md", File(b"Mine."), File(b"A")),))
    assert forced.displaced == {"out/a.md": File(b"Mine.")}


def test_a_spared_edit_stays_unexplained_and_keeps_the_fingerprint_that_it_began_from():
    port = moved(synced({A: "A", B: "B"}), {A: "A2", B: "B2", "kit/c.md": "C"})
    port["out/a.md"] = "Mine."
    decided = planned(port, spare=True)
    assert [path for _, path in actions(decided) if path.startswith("out")] == ["out/b.md", "out/c.md"]
    assert (decided.findings, codes(decided.notices)) == ((), [("edited", "a.md")])
    assert classes(decided) == {"a.md": "unexplained", "b.md": "identical", "c.md": "identical"}
    assert decided.journal["out/a.md"] == [File(b"A").fingerprint]


def test_a_stray_file_is_a_notice_and_is_not_journalled():
    port = synced()
    port["out/stray.md"] = "Mine."
    decided = planned(port, force=True)
    assert (decided.changes, codes(decided.notices)) == ((), [("undeclared", "stray.md")])
    assert "out/stray.md" not in decided.journal


def test_an_edited_or_stray_file_of_the_snapshot_is_saved_and_clutter_stays():
    port = synced({A: "A", B: "B"})
    mine = {VENDORED: File(b"Mine."), "vendor/upstream/stray": File(b"Stray.")}
    port.files |= mine | {"vendor/upstream/.DS_Store": File(b""), f"vendor/upstream/{B}": FOLDER}
    decided = planned(port)
    assert decided.displaced == mine
    assert actions(decided) == [
        ("remove", "vendor/upstream/stray"),
        ("change", VENDORED),
        ("create", f"vendor/upstream/{B}"),
    ]


def test_a_file_of_the_base_is_saved_only_if_the_stored_proof_does_not_name_it():
    old = written(Extending(base_port()))
    new = Extending(base_port(delta("replace", A, id="other", find="one", with_="three")))
    new.files = old.files | new.files
    new["vendor/base/deltas/x.md"] = "Mine."
    decided = planned(new)
    assert ("change", "vendor/base/deltas/a.yaml") in actions(decided)
    assert list(decided.displaced) == ["vendor/base/deltas/x.md"]
    new[BASE_PROOF] = "Damaged."
    assert "vendor/base/deltas/a.yaml" in planned(new).displaced


@pytest.mark.parametrize(
    ("files", "blocked"),
    [
        ({"out/new/b.md": "Mine."}, "new/b.md"),
        ({"out/new": "Mine."}, "new"),
        ({"out/new/b.md": FOLDER, "out/new/b.md/.DS_Store": "Mine."}, "new/b.md/.DS_Store"),
    ],
)
def test_force_does_not_write_over_a_file_with_no_source(files, blocked):
    port = moved(synced(), {A: "A", "kit/new/b.md": "B"})
    port.files |= {path: as_file(content) for path, content in files.items()}
    assert ("undeclared", blocked, IN_THE_WAY) in said(planned(port, force=True, spare=True).findings)


def test_force_does_not_write_over_a_special_file():
    port = synced()
    port["out/a.md"] = File(b"", Mode.SPECIAL)
    assert said(planned(port, force=True).findings) == [("undeclared", "a.md", IN_THE_WAY)]


@pytest.mark.parametrize(("name", "reader"), [("a.md", Overlay), ("A.md", Caseless)])
def test_a_file_that_the_sync_removes_is_not_in_the_way_of_a_folder(name, reader):
    decided = planned(moved(synced(), {f"kit/{name}/b.md": "B"}), reader=reader)
    assert decided.findings == ()
    assert actions(decided).index(("remove", "out/a.md")) < actions(decided).index(("create", f"out/{name}/b.md"))


def test_locked_forbids_only_changes_of_the_records():
    port = synced()
    port.declare(delta("replace", A, find="A", with_="B"))
    message = "--locked forbids the change that this file needs. Run sync-upstream without it, and commit baselines/."
    assert said(planned(port, locked=True).findings) == [("outdated", LOCK, message)]


def test_a_delta_that_does_not_fit_is_the_only_finding():
    port = synced()
    port["out/a.md"] = "Mine."
    port.declare(delta("replace", A, find="absent", with_="B"))
    assert codes(planned(port, locked=True).findings) == [("stale-delta", "a.md")]


class TestNewBaselines:
    def accepted(self, port, **options):
        decided = planned(port, **options)
        return [entry.delta for entry in decided.auto_accepted], codes(decided.findings)

    def with_a_new_span(self):
        port = synced({A: "one and two"})
        port.declare(HIDE)
        return port

    def test_the_author_of_a_new_span_has_seen_its_text(self):
        assert self.accepted(Memory({A: "one and two"}, HIDE)) == (["hide"], [])
        assert self.accepted(self.with_a_new_span()) == (["hide"], [])

    def test_so_has_the_author_of_a_changed_span(self):
        port = synced({A: "one and two three"}, HIDE)
        port.declare(HIDE | {"to": "three"})
        assert self.accepted(port) == (["hide"], [])

    def test_new_text_of_upstreams_must_be_accepted(self):
        port = moved(synced({A: "one and two"}, HIDE), {A: "one or two"}, HIDE | {"with": "x"})
        port[JOURNAL] = None
        assert self.accepted(port) == ([], [("stale-baseline", "a.md")])
        assert self.accepted(port, accept=["hide"]) == ([], [])

    def test_so_must_text_that_this_working_copy_has_not_had(self):
        port = self.with_a_new_span()
        port[JOURNAL] = json.dumps({VENDORED: [File(b"Older.").fingerprint]})
        assert self.accepted(port) == ([], [("stale-baseline", "a.md")])

    @pytest.mark.parametrize("lost", [ACCEPTED, LOCK])
    def test_one_lost_record_accepts_nothing(self, lost):
        port = synced({A: "one and two"}, HIDE)
        port[ACCEPTED] = '{"format": 1, "accepted": []}'
        port[lost] = None
        assert self.accepted(port) == ([], [("stale-baseline", "a.md")])

    def test_nor_do_baselines_that_the_lock_does_not_account_for(self):
        port = self.with_a_new_span()
        port[ACCEPTED] = json.dumps({"format": 1, "accepted": [{"path": A, "hash": "0"}]})
        assert self.accepted(port) == ([], [("stale-baseline", "a.md")])


def test_the_journal_vouches_for_old_and_new_files_while_the_changes_are_made():
    stored, new = File(b"{}"), File(b"New")
    changes = [Change("a", None, new), Change("b", None, new), Change("c", new, None), Change("d", None, new)]
    first, *between, last = journalled(changes, stored, {"a": ["old"]}, {"a": ["1"], "b": ["2"], "c": ["3"]})
    assert (between, first.path, first.old, last.path, last.old) == (changes, JOURNAL, stored, JOURNAL, first.new)
    assert json.loads(first.new.data) == {"a": ["old", new.fingerprint], "b": [new.fingerprint], JOURNAL: []}
    assert json.loads(last.new.data) == {"a": ["1"], "b": ["2"], "c": ["3"]}


@pytest.mark.parametrize(
    ("writes", "new", "saved"),
    [
        ({"deltas/a.yaml": "# Changed"}, [], []),
        ({"deltas/a.yaml": "# Changed"}, ["an-add"], ["deltas/a.yaml"]),
        ({"deltas/x.md": "two three one one"}, [], []),
        ({"deltas/x.md": "two\none one"}, [], []),
        ({"deltas/x.md": "one two"}, [], ["deltas/x.md"]),
        ({"deltas/x.md": None}, [], ["deltas/x.md"]),
    ],
)
def test_a_declaration_that_may_lose_words_is_saved(writes, new, saved):
    port = synced(None, delta("add", id="an-add", path="x.md", from_="x.md"), sources={"x.md": "one one two"})
    port[VENDORED] = "Mine."
    decided = planned(port, {path: content and as_file(content) for path, content in writes.items()})
    assert with_backups(decided, port.spec(), new).displaced == {path: port.files[path] for path in [VENDORED, *saved]}
