"""Which files on disk are the port's, under which spelling, and which of them this working copy has had."""

import pytest

from pstack_sync._core import baselines
from pstack_sync._core.lock import parse_lock, read_records
from pstack_sync._core.verify import owned_paths
from pstack_sync._services.verify import verify
from pstack_sync._values.files import File, Overlay
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory
from tests.world import delta


class Caseless(Overlay):
    def read(self, path):
        return next((file for name, file in self.files.items() if name.lower() == path.lower() and file), None)


def found(port, reader=Overlay):
    return [(finding.code, finding.path) for finding in verify(reader(None, port.files), Memo()).findings]


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ("out/b/a.md", "out/b/A.md", [("missing", "b/a.md"), ("undeclared", "b/A.md")]),
        ("out/b/a.md", "out/B/a.md", []),
        ("vendor/upstream/kit/b/a.md", "vendor/upstream/kit/B/a.md", []),
    ],
)
def test_where_case_is_ignored_a_files_own_name_counts_and_its_folders_does_not(old, new, findings):
    port = Memory({"kit/b/a.md": "A"}).synced()
    port[new] = port.files.pop(old)
    assert found(port, Caseless) == findings


def test_but_a_folder_that_a_sync_wrote_under_another_spelling_is_out_of_date():
    port = Memory({A: "A"}, mount={"kit": "b"}).synced()
    port["deltas/port.yaml"] = port["deltas/port.yaml"].replace('"b"', '"B"')
    assert found(port, Caseless)[:2] == [("missing", "B/a.md"), ("outdated", "b/a.md")]


def test_files_at_the_root_own_their_names_also_when_the_snapshot_is_damaged():
    added = delta("add", path=".", from_="files/deep/b.md")
    port = Memory({A: "A"}, added, sources={"files/deep/b.md": "B"}, output=".", mount={A: "."}).synced()
    port["README.md"] = "Ours."
    assert ([entry.path for entry in port.verify().entries], found(port)) == (["a.md", "b.md"], [])
    port[f"vendor/upstream/{A}"] = "Other."
    assert [entry.path for entry in port.verify().entries] == ["a.md", "b.md"]
    port["baselines/lock.json"] = None
    assert found(port) == [("vendor-tampered", A), ("outdated", "baselines/lock.json")]


def test_a_caller_may_look_past_ignore():
    port = Memory({A: "A"}, delta("add", path="mine/*"), output=".", mount={"kit": "s"}, ignore=["**/*.tmp"])
    port["s/a.tmp"] = port["mine/b.tmp"] = ""
    assert owned_paths(port.spec(), port.reader, lambda _: False) == {"s/a.tmp", "mine/b.tmp"}


def test_the_lock_says_what_was_here_only_until_there_is_a_journal():
    port = Memory({A: "A"}).synced()

    def here():
        return [read_records(port.reader, Memo()).written_here(path) for path in ("out/a.md", "out/b.md")]

    assert here() == [[File(b"A").fingerprint], []]
    port[".pstack-sync/journal.json"] = '{"out/b.md": ["seen"]}'
    assert here() == [[], ["seen"]]


def test_the_lock_knows_which_deltas_hide_text_and_an_accepted_id_is_not_stale():
    deltas = [delta("replace", A, find="A", with_="B"), delta("span", A, from_="B", to="C", with_="")]
    port = Memory({A: "A C"}, *deltas).synced()
    assert parse_lock(port.files["baselines/lock.json"].data).baselined == {"a-span"}
    stale = [len(baselines.unknown(port.render(), frozenset(), ids)) for ids in ([], ["a-span"])]
    assert stale == [1, 0]
