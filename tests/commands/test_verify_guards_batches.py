"""On a larger port mutants share runs, and each is still judged by a finding of its own."""

import pytest

from pstack_sync._adapters.workspace.folder import open_port
from pstack_sync._core.render import misfits
from pstack_sync._core.verify import survey
from pstack_sync._services.guards.trials import read_clean, run_trials
from tests.world import Port, Repository, delta, in_this_process


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batches")
    upstream = Repository(folder / "upstream")
    upstream.commit({f"kit/skills/{number}.md": f"Tea {number}, hot.\n" for number in range(8)})
    port = Port(folder / "port", upstream)
    port.declare(
        *[delta("replace", f"kit/skills/{it}.md", f"d{it}", find="Tea", with_="Cha") for it in range(6)],
        delta("replace", "**/*.md", "everywhere", find="hot", with_="warm"),
    )
    port.sync()
    return port


@pytest.fixture(autouse=True)
def four_to_a_run(monkeypatch):
    monkeypatch.setattr("pstack_sync._services.guards.mutant._RUNS", 2)


def trials(port, singly=False):
    return run_trials(read_clean(open_port(port.root)), in_this_process, lambda _: None, None, singly)


def test_the_mutants_and_their_outcomes_are_those_of_single_runs(port):
    shared, single = trials(port), trials(port, singly=True)
    assert sorted((it.name, it.outcome) for it in shared) == sorted((it.name, it.outcome) for it in single)
    assert [it.name for it in shared if it.why] == []
    assert all(it.alone for it in single)
    assert [it.alone for it in shared if it.kind == "forged together"] == [True] + [False] * 7


def test_deltas_that_edit_one_file_do_not_share_a_run(port):
    alone = [it.name for it in trials(port) if it.kind == "delta deleted" and it.alone]
    assert sorted(alone) == ["delta deleted: d0", "delta deleted: d5", "delta deleted: everywhere"]


def test_a_file_that_the_checker_passes_over_is_not_hidden_by_its_neighbours(port, monkeypatch):
    def blind(*arguments):
        found = survey(*arguments)
        return found._replace(differences=tuple(it for it in found.differences if it.path != "skills/2.md"))

    monkeypatch.setattr("pstack_sync._core.verify.survey", blind)
    missed = [it.name for it in trials(port) if it.why and it.kind in ("output deleted", "replacement changed")]
    assert sorted(missed) == [
        "output deleted: skills/2.md",
        "replacement changed: d2",
        "replacement changed: everywhere",
    ]


def test_nor_is_a_delta(port, monkeypatch):
    monkeypatch.setattr(
        "pstack_sync._core.render.misfits", lambda *given: [it for it in misfits(*given) if it.delta != "d3"]
    )
    assert sorted(it.name for it in trials(port) if it.why) == ["anchor broken: d3", "count wrong: d3"]


@pytest.mark.slow
def test_the_command_counts_them_and_singly_has_none(port):
    assert port.refuses(0, "verify-guards").json["counts"]["among_others"] > 50
    assert port.refuses(0, "verify-guards", "--singly").json["counts"]["among_others"] == 0
