"""A sync reads once, decides purely and writes once, and still sees what happens while it waits for its turn."""

from collections import Counter
from contextlib import contextmanager

import pytest

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream import settle
from pstack_sync._core.plan import observe
from tests.world import BREW, RINSE, SAMPLE, delta

STEEP = delta("replace", f"kit/{BREW}", find="3 minutes", with_="4 minutes")


@pytest.fixture
def reads(monkeypatch):
    seen, read = Counter(), Folder.read
    monkeypatch.setattr(Folder, "read", lambda self, path: seen.update([path]) or read(self, path))
    return seen


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen after the sync has decided, and before it gets the lock."""

    def arrange(happening, exclusive=settle.exclusive):
        @contextmanager
        def later(folder):
            monkeypatch.setattr(settle, "exclusive", exclusive)
            happening()
            with exclusive(folder) as current:
                yield current

        monkeypatch.setattr(settle, "exclusive", later)

    return arrange


def test_a_sync_with_nothing_to_do_reads_each_file_once(synced, reads):
    synced.ok("sync-upstream")
    assert (reads.keys() >= synced.tree().keys(), set(reads.values())) == (True, {1})


def test_a_sync_that_writes_looks_again_only_at_declarations_records_and_what_it_replaces(synced, reads):
    synced.declare(STEEP)
    synced.ok("sync-upstream")
    shipped = {path: times for path, times in reads.items() if path.endswith("SKILL.md")}
    assert shipped == {f"out/{BREW}": 2, f"out/{RINSE}": 1} | {f"vendor/upstream/kit/{it}": 1 for it in (BREW, RINSE)}


def test_an_edit_saved_during_the_wait_stops_it(synced, meanwhile):
    synced.declare(STEEP)
    meanwhile(lambda: synced.append(BREW))
    assert synced.run("sync-upstream").found == [("edited", BREW)]
    assert synced.out(BREW).read_text() == SAMPLE[f"kit/{BREW}"] + "My own line.\n"


def test_a_file_saved_where_one_was_to_be_created_stops_it(synced, meanwhile):
    synced.advance({"kit/skills/new.md": "Theirs.\n"})
    meanwhile(lambda: synced.write("out/skills/new.md", "Mine.\n"))
    assert synced.run("sync-upstream").found == [("undeclared", "skills/new.md")]
    assert synced.out("skills/new.md").read_text() == "Mine.\n"


def test_another_run_that_came_first_leaves_it_nothing_to_do(synced, meanwhile):
    synced.declare(STEEP)
    meanwhile(synced.sync)
    assert synced.sync().json["changes"] == []


def test_a_delta_changed_during_the_wait_stops_it(synced, meanwhile):
    synced.declare(STEEP)
    meanwhile(synced.declare)
    assert "changed during this run" in synced.run("sync-upstream").err
    synced.ok("verify-sync")


def test_what_another_run_writes_while_it_reads_is_not_taken_for_a_stray_file(port, monkeypatch):
    survey = observe.survey

    def overtaken_survey(*arguments):
        monkeypatch.setattr(observe, "survey", survey)
        found = survey(*arguments)
        port.sync()
        return found

    port.sync()
    port.out(BREW).unlink()
    monkeypatch.setattr(observe, "survey", overtaken_survey)
    assert port.sync().json["changes"] == []
