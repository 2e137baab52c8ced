"""A new span records its own baseline, but never over words that its author did not see."""

import shutil
import subprocess

import pytest

from tests.world import BREW, IDENTITY, RINSE, SAMPLE, Port, commit_all, delta, git

UP_BREW = f"kit/{BREW}"
SPAN = delta("span", UP_BREW, heading="Serve", with_="Drink.")
UNSEEN = {UP_BREW: SAMPLE[UP_BREW] + "Ask about allergies.\n"}
ASKS = [("stale-baseline", BREW)]


@pytest.fixture
def tracked(synced):
    git(synced.root, "init", "-q", "-b", "main")
    commit_all(synced.root)
    return synced


def may_conflict(port, *arguments):
    subprocess.run(["git", *IDENTITY, "-C", port.root, *arguments], capture_output=True)


def diverge(port, upstream_change, sync=True):
    """A span on the branch `side`, and an update on main."""
    git(port.root, "checkout", "-qb", "side")
    port.declare(SPAN)
    port.sync() if sync else None
    commit_all(port.root)
    git(port.root, "checkout", "-q", "main")
    port.upstream.commit(upstream_change)
    port.ok("update")
    commit_all(port.root)


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    ("joining", "ours"),
    [
        ("merge side", "baselines/lock.json"),
        ("merge side", "baselines"),
        ("merge -X ours side", None),
        ("merge --squash side", "baselines"),
        ("cherry-pick -n side", "baselines"),
    ],
)
def test_a_span_from_an_older_pin_asks_however_git_brought_it(tracked, joining, ours, committed):
    diverge(tracked, UNSEEN)
    may_conflict(tracked, *joining.split())
    if ours:
        git(tracked.root, "checkout", "HEAD", "--", ours, "out")
        commit_all(tracked.root) if committed else None
    assert tracked.refuses(1, "sync-upstream").found == ASKS
    tracked.sync("--accept", "a-span")


def test_it_asks_where_there_is_no_history_but_the_baseline_came_along(tracked):
    diverge(tracked, UNSEEN)
    git(tracked.root, "checkout", "side", "--", "deltas/10-test.yaml", "baselines/accepted.json")
    shutil.rmtree(tracked.root / ".git")
    assert tracked.refuses(1, "sync-upstream").found == ASKS


def test_it_asks_for_a_span_that_was_never_synced(tracked):
    diverge(tracked, UNSEEN, sync=False)
    git(tracked.root, "merge", "-q", "side")
    assert tracked.refuses(1, "sync-upstream").found == ASKS


@pytest.mark.parametrize("sync", [True, False])
def test_it_does_not_ask_if_upstream_changed_another_file(tracked, sync):
    diverge(tracked, {f"kit/{RINSE}": "New.\n"}, sync)
    may_conflict(tracked, "merge", "side")
    git(tracked.root, "checkout", "main", "--", "baselines/lock.json")
    tracked.sync()


@pytest.mark.parametrize("synced_first", [True, False])
def test_a_span_beside_a_pulled_pin_asks_unless_a_sync_came_between(tracked, synced_first):
    ours = Port(shutil.copytree(tracked.root, tracked.root.with_name("ours")))
    tracked.upstream.commit(UNSEEN)
    tracked.ok("update")
    commit_all(tracked.root)
    git(ours.root, "pull", "-q", tracked.root, "main")
    if synced_first:
        assert ours.sync().json["changes"] == []
    ours.declare(SPAN)
    assert ours.run("sync-upstream").found == ([] if synced_first else ASKS)


@pytest.mark.parametrize("gone", ["baselines", "baselines/accepted.json"])
def test_deleting_the_records_accepts_nothing(tracked, gone):
    tracked.declare(SPAN)
    tracked.sync()
    commit_all(tracked.root)
    tracked.advance(UNSEEN)
    git(tracked.root, "rm", "-rq", gone)
    shutil.rmtree(tracked.root / ".pstack-sync")
    assert tracked.refuses(1, "sync-upstream").found == ASKS


def test_at_one_pin_a_span_may_be_added_committed_widened_and_preceded_with_no_question(tracked):
    tracked.upstream.commit(UNSEEN)
    tracked.ok("update")
    tracked.declare(SPAN)
    commit_all(tracked.root)
    tracked.sync()
    tracked.upstream.commit({UP_BREW: SAMPLE[UP_BREW]})
    tracked.ok("update", "--accept", "a-span")
    commit_all(tracked.root)
    tracked.declare(delta("replace", "**", find="milk", with_="lemon"), name="05-first")
    tracked.sync()
    tracked.declare(SPAN | {"heading": "Brew"})
    tracked.sync()
    assert "Boil" not in tracked.out(BREW).read_text()
