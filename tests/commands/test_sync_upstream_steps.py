"""A sync reads once, decides purely and writes once, and still sees what happens while it waits for its turn."""

from collections import Counter
from contextlib import ExitStack

import pytest

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.verify import survey
from tests.fault_injection import before_renaming, during_the_wait
from tests.world import BREW, RINSE, SAMPLE, delta

STEEP = delta("replace", f"kit/{BREW}", find="3 minutes", with_="4 minutes")


@pytest.fixture
def reads(monkeypatch):
    seen, read = Counter(), Folder.read
    monkeypatch.setattr(Folder, "read", lambda self, path: seen.update([path]) or read(self, path))
    return seen


@pytest.fixture
def meanwhile():
    with ExitStack() as stack:
        yield lambda event: stack.enter_context(during_the_wait(event))


def test_a_sync_with_nothing_to_do_reads_each_file_once(synced, reads):
    synced.ok("sync-upstream")
    assert (reads.keys() >= synced.tree().keys(), set(reads.values())) == (True, {1})


def test_a_sync_that_writes_reads_all_again_under_the_lock_and_what_it_replaces_once_more(synced, reads):
    synced.declare(STEEP)
    synced.ok("sync-upstream")
    shipped = {path: times for path, times in reads.items() if path.endswith("SKILL.md")}
    assert shipped == {f"out/{BREW}": 3, f"out/{RINSE}": 2} | {f"vendor/upstream/kit/{it}": 2 for it in (BREW, RINSE)}


@pytest.mark.parametrize("when", [BREW, RINSE], ids=["before its turn", "just after its check"])
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_an_edit_saved_while_it_writes_stays_and_the_run_is_taken_back(synced, when, force):
    synced.declare(delta("replace", "**", find="water", with_="milk"))
    before = synced.tree()
    with before_renaming(f"out/{when}", lambda: synced.append(RINSE)):
        ran = synced.run("sync-upstream", *force)
    assert (ran.status, f"out/{RINSE} was changed during this run" in ran.err) == (2, True)
    assert synced.tree() == before | {f"out/{RINSE}": (before[f"out/{RINSE}"][0] + b"My own line.\n", False)}
    assert synced.run("sync-upstream").found == [("edited", RINSE)]


def test_an_edit_of_port_yaml_saved_during_an_update_stays(synced, meanwhile):
    settings = synced.root / "deltas/port.yaml"
    new = synced.upstream.commit({f"kit/{RINSE}": "New.\n"})
    meanwhile(lambda: settings.write_text(f"# My note.\n{settings.read_text()}"))
    synced.ok("update")
    assert settings.read_text().startswith("# My note.\n")
    assert new in settings.read_text()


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


def test_a_delta_changed_during_the_wait_is_what_it_syncs(synced, meanwhile):
    synced.declare(STEEP)
    meanwhile(lambda: synced.declare(STEEP | {"with": "5 minutes"}))
    synced.sync()
    assert "5 minutes" in synced.out(BREW).read_text()


def test_a_pin_moved_during_the_wait_is_fetched(synced, meanwhile):
    synced.declare(STEEP)
    meanwhile(lambda: synced.advance({f"kit/{RINSE}": "New.\n"}))
    synced.sync()
    assert synced.out(RINSE).read_text() == "New.\n"


def test_what_another_run_writes_while_it_reads_is_not_taken_for_a_stray_file(port, monkeypatch):

    def overtaken_survey(*arguments):
        monkeypatch.setattr("pstack_sync._core.plan.survey", survey)
        found = survey(*arguments)
        port.sync()
        return found

    port.sync()
    port.out(BREW).unlink()
    monkeypatch.setattr("pstack_sync._core.plan.survey", overtaken_survey)
    assert port.sync().json["changes"] == []
