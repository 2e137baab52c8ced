"""`record` never takes from a source what the output did not show."""

import shutil

import pytest

from tests.commands.test_record import record
from tests.fault_injection import during_the_wait
from tests.world import BREW, RINSE, Port, commit_all, delta, git, tree_of

RECORD = ("record", "--reason", "Mine.")
OURS = "deltas/files/own.md"


def adding(port, *places, source="files/own.md"):
    port.write(OURS, "Ours.\n")
    port.declare(*[delta("add", id=f"own-{n}", path=place, from_=source) for n, place in enumerate(places)])
    port.sync()


def words(folder):
    return b"".join(file[0] for file in tree_of(folder, skip=()).values()).decode()


def cloned(port, ignore):
    port.write(".gitignore", ignore)
    git(port.root, "init", "-q", "-b", "main")
    commit_all(port.root)
    git(port.root, "clone", "-q", ".", port.root.with_name("clone"))
    return Port(port.root.with_name("clone"))


@pytest.mark.parametrize("edit", ["deleted", "edited"])
@pytest.mark.parametrize("kind", ["add", "override"])
def test_a_source_that_was_edited_and_not_synced_is_left_alone(port, kind, edit):
    port.write(OURS, "Ours.\n")
    keys = {"path": RINSE} if kind == "add" else {"files": f"kit/{RINSE}"}
    port.declare(delta(kind, from_="files/own.md", **keys), *[delta("exclude", f"kit/{RINSE}")] * (kind == "add"))
    port.sync()
    port.write(OURS, "Ours.\nAn afternoon's work.\n")
    port.out(RINSE).unlink() if edit == "deleted" else port.append(RINSE)
    assert port.refuses(1, *RECORD).found == [("outdated", RINSE)]


def test_a_file_that_was_there_before_its_add_does_not_replace_the_source(synced):
    synced.write("out/notes.md", "Other words.\n")
    synced.write(OURS, "Ours.\n")
    synced.declare(delta("add", path="notes.md", from_="files/own.md"))
    assert synced.refuses(1, *RECORD).found == [("outdated", "notes.md")]


@pytest.mark.parametrize(
    ("one", "two", "sources"),
    [
        (None, "Ours.\n", ["Ours.\n"]),
        ("One.\n", "Ours.\n", ["One.\n", "Ours.\n"]),
        ("One.\n", "Two.\n", ["One.\n", "Two.\n"]),
        ("Both.\n", "Both.\n", ["Both.\n"]),
        ("One.\n", None, ["One.\n"]),
        (None, None, []),
    ],
)
def test_each_copy_of_one_source_keeps_its_own_edit(port, one, two, sources):
    adding(port, "one.md", "two.md")
    for name, text in (("one.md", one), ("two.md", two)):
        port.out(name).write_text(text) if text else port.out(name).unlink()
    record(port)
    assert sorted(data.decode() for data, _ in tree_of(port.root / "deltas/files").values()) == sources


def test_a_folder_at_two_places_and_a_source_that_an_override_shares(port):
    port.write("deltas/files/set/a.md", "A.\n")
    port.write("deltas/files/set/b.md", "B.\n")
    port.declare(
        *[delta("add", id=name, path=name, from_="files/set") for name in ("one", "two")],
        delta("override", f"kit/{RINSE}", from_="files/set/b.md"),
    )
    port.sync()
    port.out("one/a.md").unlink()
    port.append("two/b.md")
    record(port)
    assert port.out(RINSE).read_text() == "B.\n"


def test_what_a_deletion_takes_from_the_deltas_is_saved_and_named(port):
    adding(port, "notes.md")
    port.out("notes.md").unlink()
    (saved,) = port.ok(*RECORD).json["notices"]
    assert (saved["code"], saved["detail"].split()) == ("saved", ["deltas/10-test.yaml", OURS])
    assert (port.root / saved["path"] / OURS).read_text() == "Ours.\n"


@pytest.mark.parametrize(("text", "saved"), [("Ours.\nMore.\n", 0), ("Other.\n", 1)])
def test_a_source_is_saved_before_it_loses_a_word(port, text, saved):
    adding(port, "notes.md")
    port.out("notes.md").write_text(text)
    assert [(port.root / path / OURS).read_text() for _, path in port.ok(*RECORD).noticed] == ["Ours.\n"] * saved


def test_a_file_that_a_pull_brought_and_no_sync_wrote_is_not_deleted(synced):
    ours = cloned(synced, "/out/\n")
    ours.sync()
    adding(synced, "guide.md")
    commit_all(synced.root)
    git(ours.root, "pull", "-q")
    for path in (BREW, RINSE):  # twice, since the first record writes the journal anew
        ours.append(path)
        assert ours.ok(*RECORD).json["recorded"] == [path]
    ours.sync()
    assert ours.out("guide.md").read_text() == "Ours.\n"


def test_a_clone_whose_output_is_not_committed_has_deleted_nothing(port):
    adding(port, "guide.md")
    assert {code for code, _ in cloned(port, "/out/\n").refuses(1, *RECORD).found} == {"outdated"}


@pytest.mark.parametrize(("ignore", "status"), [("/out/\n", 1), ("", 0)], ids=["output ignored", "output committed"])
def test_an_edit_after_a_pull_is_recorded_only_if_it_began_from_what_was_pulled(port, ignore, status):
    adding(port, "guide.md")
    ours = cloned(port, ignore)
    ours.append(BREW) if not ignore else None  # so that the sync has something to do, and starts a journal
    ours.sync("--force")
    port.append("guide.md", "A colleague's line.\n")
    port.ok(*RECORD)
    commit_all(port.root)
    git(ours.root, "pull", "-q")
    ours.append("guide.md")
    assert ours.run(*RECORD).status == status
    assert "A colleague's line." in (ours.root / OURS).read_text()


def test_recording_one_file_does_not_make_anothers_old_edit_look_new(synced):
    synced.append(BREW)
    synced.append(RINSE)
    synced.declare(delta("replace", f"kit/{BREW}", find="milk", with_="lemon"))
    synced.ok(*RECORD, RINSE)
    assert synced.refuses(1, *RECORD).found == [("outdated", BREW)]


def test_a_copy_of_the_port_with_no_journal_can_record(synced):
    shutil.rmtree(synced.root / ".pstack-sync")
    synced.append(BREW)
    synced.out(RINSE).unlink()
    assert len(record(synced)) == 2


def test_two_records_at_once_keep_both_edits(synced):
    synced.append(BREW, "Rainwater.\n")
    synced.append(RINSE, "Beakers.\n")
    with during_the_wait(lambda: synced.ok(*RECORD, RINSE)):
        synced.ok(*RECORD, BREW)
    synced.ok("verify-sync")
    assert all(
        word in words(place) for word in ("Rainwater", "Beakers") for place in (synced.out(), synced.root / "deltas")
    )


def test_a_source_saved_while_record_waits_is_left_alone(port):
    adding(port, "notes.md")
    port.append("notes.md")
    with during_the_wait(lambda: port.write(OURS, "Just saved.\n")):
        assert port.run(*RECORD).found == [("outdated", "notes.md")]
    assert (port.root / OURS).read_text() == "Just saved.\n"


def test_a_hand_edit_that_a_colleague_committed_can_be_recorded(synced):
    ours = cloned(synced, "")
    synced.declare(delta("replace", f"kit/{BREW}", find="milk", with_="lemon"))
    ours.append(RINSE)
    ours.sync("--force")
    synced.sync()
    synced.append(BREW)
    commit_all(synced.root)
    git(ours.root, "pull", "-q")
    assert len(record(ours)) == 1


def test_record_and_sync_need_no_git_program(synced, monkeypatch):
    monkeypatch.setenv("PATH", "")
    synced.write("out/new.md", "New.\n")
    synced.out(RINSE).unlink()
    assert len(record(synced)) == 2


def test_a_folder_that_became_a_symlink_does_not_stop_a_record_of_another_file(synced):
    synced.out("skills/rinse").rename(synced.root / "elsewhere")
    synced.out("skills/rinse").symlink_to("../../elsewhere")
    synced.append(BREW)
    assert synced.ok(*RECORD, BREW).json["recorded"] == [BREW]
