import hashlib
import json

import pytest

from pstack_sync._core.lock import parse_lock, read_records
from pstack_sync._values.files import File
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, error_of, said, script
from tests.world import delta

LOCK, ACCEPTED = "baselines/lock.json", "baselines/accepted.json"
SWAP = delta("replace", "**", "swap", find="tea", with_="pot")
CUT = delta("span", A, "cut", from_="[", to="]", with_="")


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def port():
    deltas = (
        SWAP | {"purpose": "policy"},
        delta("exclude", "kit/0", "drop"),
        delta("add", id="new", path="n", from_="n"),
    )
    return Memory({A: script("tea"), "kit/0": ""}, *deltas, sources={"n": script("")}).synced()


def test_the_lock_is_one_row_a_line(port):
    tea, empty = File(b"tea").blob, File(b"").blob
    digests = [
        sha('[{"files": ["**"], "find": "tea", "kind": "replace", "with": "pot"}, {}]')[:16],
        sha('[{"files": ["kit/0"], "kind": "exclude"}, {}]')[:16],
        sha(f'[{{"from": "n", "kind": "add", "path": "n"}}, {{"deltas/n": "100755 {sha("")}"}}]')[:16],
    ]
    assert port[LOCK].split("\n") == [
        "{",
        ' "format": 1,',
        f' "commit": "{port.rev}",',
        f' "trees": {{"kit": "{next(iter(port.objects))}"}},',
        ' "versions": {},',
        ' "output": "out",',
        ' "files": [',
        f'  {{"path": "a.md", "class": "translated", "upstream": "{A}", "blob": "{tea}", "upstream_mode": "100755", '
        f'"mode": "100755", "sha256": "{sha("pot")}"}},',
        f'  {{"path": "n", "class": "pi-only", "source": "deltas/n", "mode": "100755", "sha256": "{sha("")}"}},',
        f'  {{"path": "kit/0", "class": "excluded", "upstream": "kit/0", "blob": "{empty}", '
        '"upstream_mode": "100644"}',
        " ],",
        ' "deltas": [',
        f'  {{"id": "swap", "kind": "replace", "purpose": "policy", "digest": "{digests[0]}", '
        f'"matches": {{"{A}": 1}}}},',
        f'  {{"id": "drop", "kind": "exclude", "purpose": "host", "digest": "{digests[1]}", '
        '"matches": {"kit/0": 1}},',
        f'  {{"id": "new", "kind": "add", "purpose": "host", "digest": "{digests[2]}", "matches": {{"n": 1}}}}',
        " ]",
        "}",
        "",
    ]
    assert port[ACCEPTED] == '{\n "format": 1,\n "accepted": []\n}\n'


def test_a_lock_is_read_back_by_path_from_the_root(port):
    read = parse_lock(port[LOCK].encode())
    assert (read.commit, read.deltas["swap"][1]) == (port.rev, {A: 1})
    assert read.fingerprints == {"out/a.md": f"100755 {sha('pot')}", "out/n": f"100755 {sha('')}"}
    assert read.blobs == {f"vendor/upstream/{A}": File(b"tea").blob, "vendor/upstream/kit/0": File(b"").blob}
    assert read.executables == {"out/a.md", "out/n", "deltas/n", f"vendor/upstream/{A}"}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"policy"', '"host"', "is not what a sync would write"),
        (' "output"', '=======\n "output"', "has merge-conflict markers"),
        ("{", "[", "is damaged"),
        ('"files"', '"other"', "is damaged"),
        ('"path": "n"', '"path": "../n"', "lists out/../n, which cannot be output"),
        ('"out"', '"deltas"', "lists deltas/a.md, which cannot be output"),
        (None, None, "is missing"),
    ],
)
def test_a_lock_that_is_wrong_is_outdated_with_its_cause(port, old, new, fault):
    port[LOCK] = old and port[LOCK].replace(old, new, 1)
    assert said(port.verify().findings) == [("outdated", LOCK, f"The lock {fault}. Run sync-upstream to rebuild it.")]


def test_line_endings_of_the_lock_and_a_new_reason_change_nothing(port):
    port[LOCK] = port[LOCK].replace("\n", "\r\n")
    port["deltas/a.yaml"] = port["deltas/a.yaml"].replace("A test.", " Another. ")
    verdict = port.verify()
    assert (verdict.findings, verdict.spec.deltas[0].reason) == ((), "Another.")


def test_a_damaged_lock_is_not_taken_for_a_first_sync(port):
    port[LOCK] = "["
    assert read_records(port.reader, Memo()).lock_bytes == b"["


@pytest.mark.parametrize("path", [LOCK, ACCEPTED])
def test_a_newer_record_is_refused(port, path):
    port[path] = '{"format": 2}'
    assert (
        error_of(port.verify)
        == f"ConfigError: {path}: format 2 is newer than this release reads (1). Upgrade pstack-sync."
    )


def test_changed_hits_under_a_wildcard_are_notices():
    deltas = [delta("exclude", "**/*.png", "drop"), SWAP | {"files": ["**", "kit/named"]}]
    other = delta("replace", "**", "changed", find="pot", with_="cup")
    old = Memory(
        {A: "tea", "kit/b": "tea", "kit/named": "tea", "kit/same": "tea", "kit/1.png": ""},
        other | {"find": "a", "with": "a!"},
        *deltas,
    ).synced()
    upstream = {
        A: "tea tea",
        "kit/c": "tea",
        "kit/named": "tea tea",
        "kit/same": "tea pot",
        "kit/1.png": "",
        "kit/2.png": "",
    }
    new = Memory(upstream, other | {"id": "unlocked", "with": "pot pot"}, other, *deltas).synced()
    new[LOCK] = old[LOCK]
    assert said(new.verify().notices) == [
        ("count", "kit/2.png", "deltas/a.yaml:4: drop had 0 hits here and now has 1."),
        ("count", "a.md", "deltas/a.yaml:5: swap had 1 hit here and now has 2."),
        ("count", "b", "deltas/a.yaml:5: swap had 1 hit here and now has 0."),
        ("count", "c", "deltas/a.yaml:5: swap had 0 hits here and now has 1."),
    ]


def test_hidden_text_must_be_accepted_and_nothing_else_may_be():
    port = Memory({A: "a [b] c"}, CUT).synced()
    row = {"path": A, "hash": sha("[b]")}
    assert json.loads(port[ACCEPTED]) == {"format": 1, "accepted": [row]}
    stale = (
        "stale-baseline",
        "a.md",
        f"deltas/a.yaml:2: cut hides text of {A} that nobody has accepted. Read it, then pass --accept cut.",
    )
    outdated = ("outdated", ACCEPTED, "This file is not what a sync would write. Run sync-upstream.")
    for rows, expected in (([], [stale]), ([row, row | {"path": "kit/b"}], [outdated]), (None, [stale, outdated])):
        port[ACCEPTED] = rows if rows is None else json.dumps({"format": 1, "accepted": rows})
        assert said(port.verify().findings) == expected


@pytest.mark.parametrize(
    ("text", "how"), [("<<<<<<< ours\n", "has merge-conflict markers"), ('{"format": 1}', "is damaged")]
)
def test_damaged_baselines_cannot_be_rebuilt(port, text, how):
    port[ACCEPTED] = text
    assert error_of(port.verify) == (
        f"ConfigError: {ACCEPTED} {how}. It records decisions, so sync cannot rebuild it: "
        "restore it from git, or keep the entries of both sides."
    )
