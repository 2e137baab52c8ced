import json

import pytest

from pstack_sync._adapters.workspace.stage import StagingArea
from pstack_sync._adapters.workspace.transaction import Decision, write_under_lock
from pstack_sync._values.files import Change, File
from pstack_sync._values.findings import Finding
from tests.core.memory import error_of
from tests.fault_injection import during_the_wait, killed
from tests.world import tree_of

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

OLD, NEW, MID = File(b"old"), File(b"new"), File(b"mid")
RESUMED = Finding("resumed", None, "An earlier run was interrupted. Its changes are now complete.")
RECORD = [
    Change("journal", OLD, MID),
    Change("deltas/a", OLD, NEW),
    Change("deltas/gone", OLD, None),
    Change("deltas/b", None, NEW),
    Change("out", OLD, NEW),
    Change("dropped", OLD, None),
    Change("journal", MID, NEW),
]
ADOPT = [
    Change("journal", None, MID),
    Change("attributes", OLD, NEW),
    Change("deltas/port.yaml", None, NEW),
    Change("vendor/a", None, NEW),
    Change("journal", MID, NEW),
]


def texts(root):
    return {path: data.decode() for path, (data, _) in tree_of(root).items()}


def doubling(disk):
    old = disk.read("a")
    return Decision(old.data, [Change("a", old, File(old.data * 2))])


def idle(folder, **options):
    return write_under_lock(folder, lambda disk: Decision(texts(disk.root)), **options)


def kill(folder, changes, at, **more):
    assert killed(lambda: write_under_lock(folder, lambda _: Decision(None, changes, **more)), at)


@pytest.mark.parametrize("refuses", [True, False])
def test_a_run_that_writes_nothing_leaves_no_trace(root, folder, refuses):
    assert write_under_lock(folder, lambda _: Decision("result", refuses=refuses)) == ("result", [])
    assert list(root.iterdir()) == []


@pytest.mark.parametrize(("meanwhile", "times", "result"), [({"other": ""}, 1, "x"), ({"a": "y"}, 2, "y")])
def test_it_decides_anew_only_if_what_it_read_has_changed(root, folder, put, meanwhile, times, result):
    put(a="x")
    calls = []
    with during_the_wait(lambda: put(**meanwhile)):
        assert write_under_lock(folder, lambda disk: calls.append(1) or doubling(disk)) == (result.encode(), [])
    assert (len(calls), texts(root)["a"]) == (times, result * 2)


@pytest.mark.parametrize("meanwhile", [{"a": "y"}, {".pstack-sync__writing.json": "[]", "a": "x"}])
@pytest.mark.parametrize("refuses", [True, False])
def test_a_refusal_is_checked_under_the_lock_if_someone_else_was_writing(root, folder, put, meanwhile, refuses):
    put(a="x")

    def decide(disk):
        disk.read("a")
        put(**meanwhile)
        return Decision(None, refuses=refuses)

    write_under_lock(folder, decide)
    assert (root / ".pstack-sync/.gitignore").exists() == refuses


def test_what_is_displaced_is_saved_and_named(root, folder):
    files = {f"f{number}": OLD for number in range(21)}
    _, notices = write_under_lock(folder, lambda _: Decision(None, [Change("a", None, NEW)], files))
    message = "Overwrote your edits in 21 files. Backups are in .pstack-sync/saved/1/."
    assert notices == [Finding("saved", ".pstack-sync/saved/1", message, detail="\n".join(list(files)[:20]))]
    assert texts(root / ".pstack-sync/saved/1") == dict.fromkeys(files, "old")


@pytest.fixture
def before(root, put):
    put(journal="old", deltas__a="old", deltas__gone="old", out="old", dropped="old")
    return texts(root)


@pytest.mark.parametrize("starting", [False, True])
@pytest.mark.parametrize("at", [3, 4, 5])
def test_a_killed_run_that_had_begun_on_the_declarations_is_finished(root, folder, before, at, starting):
    kill(folder, RECORD, at)
    after = dict.fromkeys(("journal", "deltas/a", "deltas/b", "out"), "new")
    assert idle(folder, starting=starting) == (after, [RESUMED])
    assert (idle(folder), {it.name for it in (root / ".pstack-sync").iterdir()} - {"lock"}) == (
        (after, []),
        {".gitignore"},
    )


def test_one_that_had_not_is_dropped_and_its_saved_copies_are_named(folder, before):
    kill(folder, RECORD, 2, displaced={"out": OLD})
    notice = Finding("saved", ".pstack-sync/saved/1", "An interrupted run saved your edits in .pstack-sync/saved/1/.")
    assert idle(folder) == (before | {"journal": "mid"}, [notice])


@pytest.mark.parametrize("changes", [RECORD, ADOPT])
@pytest.mark.parametrize("starting", [False, True])
def test_so_is_one_whose_files_someone_has_changed_since(root, folder, put, before, changes, starting):
    put(attributes="old")
    (root / "journal").unlink() if changes is ADOPT else None
    kill(folder, changes, 4)
    put(journal="mine")
    left = texts(root)
    assert idle(folder, starting=starting) == (left, [])


@pytest.mark.parametrize("at", [1, 2, 3, 4, 5])
def test_a_killed_start_is_taken_back_for_the_next_start(root, folder, put, at):
    put(attributes="old")
    kill(folder, ADOPT, at)
    assert idle(folder, starting=True) == ({"attributes": "old"}, [])


def test_it_is_finished_for_any_other_command_and_left_if_its_old_bytes_are_gone(root, folder, put):
    put(attributes="old")
    kill(folder, ADOPT, 5)
    after = dict.fromkeys(("journal", "attributes", "deltas/port.yaml", "vendor/a"), "new")
    assert idle(folder) == (after, [RESUMED])
    steps = [[0, "deltas/port.yaml", None, NEW.sha256], [1, "attributes", OLD.sha256, NEW.sha256]]
    put(**{".pstack-sync__writing.json": json.dumps(["", steps])})
    assert idle(folder, starting=True) == (after, [])


@pytest.mark.parametrize(
    "text",
    ['["", [[0, "del', "7", json.dumps(["x", [[0, "deltas/a", None, OLD.sha256], [1, "../victim", OLD.sha256, None]]])],
)
def test_a_list_that_is_cut_short_or_leads_outside_is_ignored(root, folder, put, before, text):
    put(**{".pstack-sync__writing.json": text, "..__victim": "old"})
    assert idle(folder) == (before, [])
    assert (root.parent / "victim").exists()


def test_the_stage_may_not_be_a_link(root, folder, put):
    put(**{".pstack-sync__writing.json": "[]"})
    (root / ".pstack-sync/stage").symlink_to(root.parent)
    assert error_of(lambda: idle(folder)).startswith("ConfigError: .pstack-sync/stage is a symlink")


def test_a_step_that_was_taken_is_not_taken_again_though_someone_put_its_file_back(root, folder, put, before):
    kill(folder, RECORD, 5)
    put(deltas__a="old")
    assert idle(folder)[0] == dict.fromkeys(("journal", "deltas/b", "out"), "new") | {"deltas/a": "old"}


def test_the_next_run_reads_the_steps_back_and_names_its_own_copies_too(root, folder, before):
    (root / ".pstack-sync").mkdir()
    steps = StagingArea(folder).fill(RECORD[:1], "there")
    assert StagingArea(folder).left() == (steps, "there") == ([(0, "journal", OLD.sha256, MID.sha256)], "there")
    _, notices = write_under_lock(folder, lambda _: Decision(None, RECORD[:1], {"out": OLD}))
    assert [notice.path for notice in notices] == ["there", ".pstack-sync/saved/1"]


MERGE = [Change("copy", None, NEW), Change(".pstack-sync/merge.json", None, NEW), Change("out", OLD, NEW)]


@pytest.mark.parametrize(("at", "finished"), [("/copy", False), ("/merge.json", True), ("/out", True)])
def test_a_merge_that_had_written_anything_is_finished(folder, before, at, finished):
    kill(folder, MERGE, at)
    assert idle(folder) == ((before | {"copy": "new", "out": "new"}, [RESUMED]) if finished else (before, []))
