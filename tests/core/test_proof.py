import json

import pytest

from pstack_sync._core.proof import dump_proof, list_commit, parse_proof
from pstack_sync._values import limits
from pstack_sync._values.files import File, Mode
from tests.core.memory import A, Memory, commit_of, error_of, link, proof_of, said, script, store
from tests.world import delta

EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
RESTORE = "Run sync-upstream to restore the snapshot."
PROOF = "vendor/upstream.proof"


def crafted(*entries):
    objects = {}
    tree = store(objects, "tree", b"".join(entry + b"\0" + bytes.fromhex(EMPTY) for entry in entries))
    return list_commit(store(objects, "commit", f"tree {tree}\n".encode()), [""], objects)


def test_a_listing_holds_the_folders_files_and_only_the_objects_that_lead_to_them():
    names = ("a/kit/z", "a/kit/d/e", "a/beside", "a/kitten/x", "other/y")
    rev, objects = commit_of(
        dict.fromkeys(names, File(b"")) | {"a/kit/s": File(b"", Mode.SUBMODULE), "s": File(b"", Mode.SUBMODULE)}
    )
    listing = list_commit(rev, ["a/kit"], objects)
    assert list(listing.files.items()) == [("a/kit/d/e", ("100644", EMPTY)), ("a/kit/z", ("100644", EMPTY))]
    assert (listing.commit, listing.submodules, len(listing.objects), len(objects)) == (rev, ("a/kit/s",), 5, 7)
    assert [objects[oid].count(b"\0") >= 3 for oid in listing.trees.values()] == [True]
    assert dump_proof(listing.objects) == proof_of(listing.objects)
    assert parse_proof(dump_proof(listing.objects)) == listing.objects


def test_modes_are_read_as_git_reads_them_and_names_keep_their_bytes():
    listing = crafted(b"100664 a", b"100744 b", b"100655 c", b"120000 d", b"100644 \xe9")
    assert {path: mode for path, (mode, _) in listing.files.items()} == {
        "a": "100644",
        "b": "100755",
        "c": "100644",
        "d": "120000",
        "\udce9": "100644",
    }


@pytest.mark.parametrize("name", ["", "..", ".Git", "a/b", "twice"])
def test_an_unsafe_entry_is_refused(name):
    message = f"UpstreamError: Upstream has an entry that is unsafe to write: {name}. Pin another commit."
    assert error_of(lambda: crafted(b"100644 twice", b"100644 " + name.encode())) == message


def test_a_folder_that_upstream_lacks_is_refused():
    port = Memory({A: ""}, paths=["kit", "gone"])
    assert (
        error_of(port.snapshot)
        == f"MissingFolderError: Upstream has no gone at {port.rev[:7]}. Correct upstream.paths in deltas/port.yaml."
    )


@pytest.mark.parametrize(
    ("limit", "enough", "unit"), [("FILES", 4, "files and folders"), ("FOLDER_DEPTH", 2, "levels of folders")]
)
def test_a_listing_may_reach_a_limit_and_not_pass_it(monkeypatch, limit, enough, unit):
    port = Memory({"kit/a/b/c": ""})
    monkeypatch.setattr(limits, limit, enough)
    assert list(port.snapshot().files) == ["kit/a/b/c"]
    monkeypatch.setattr(limits, limit, enough - 1)
    assert (
        error_of(port.snapshot)
        == f"LimitError: Upstream is over the limit of {enough - 1} {unit}. Split it or leave it out."
    )


@pytest.mark.parametrize(
    ("content", "how"),
    [
        (None, "is missing"),
        ("b\n", "does not hash to the pinned commit"),
        (script("a\n"), "is an executable file, and upstream's is a plain file"),
        (link("a\n"), "is a symlink, and upstream's is a plain file"),
        ("a\r\n", "has CRLF line endings, as git's core.autocrlf gives unless .gitattributes marks it -text"),
    ],
)
def test_a_changed_snapshot_file_explains_nothing(content, how):
    port = Memory({A: "a\n", "kit/b": ""}).synced()
    port[f"vendor/upstream/{A}"] = content
    verdict = port.verify()
    assert said(verdict.findings) == [("vendor-tampered", A, f"vendor/upstream/{A} {how}. {RESTORE}")]
    assert verdict.entries == (("a.md", None, "unexplained", ()), ("b", None, "unexplained", ()))
    assert (verdict.spec.upstream.rev, verdict.snapshot, verdict.rendered) == (port.rev, None, None)


def test_a_stray_snapshot_file_is_a_finding_and_clutter_is_not():
    port = Memory({A: ""}).synced()
    port["vendor/upstream/kit/stray"] = port["vendor/upstream/.DS_Store"] = ""
    verdict = port.verify()
    assert said(verdict.findings) == [
        ("vendor-tampered", "kit/stray", f"vendor/upstream/kit/stray is not in the pinned commit. {RESTORE}")
    ]
    assert verdict.entries[0].file_class == "identical"


def test_a_proof_that_does_not_lead_to_the_pin_is_a_finding():
    port = Memory({A: ""}).synced()
    tree = next(iter(port.objects))
    for content, why in (
        (None, "it is missing"),
        ("[", "it is damaged"),
        ('{"format": 1, "objects": []}', "it is damaged"),
        (proof_of({}), f"it holds no commit that hashes to {port.rev}"),
        (proof_of(port.objects | {tree: b""}), f"it holds no tree that hashes to {tree}"),
    ):
        port[PROOF] = content
        assert said(port.verify().findings) == [
            ("vendor-tampered", PROOF, f"The proof does not lead to the pinned commit: {why}. {RESTORE}")
        ]


def test_a_proof_may_have_other_line_endings_and_nothing_more():
    port = Memory({A: ""}).synced()
    port[PROOF] = port[PROOF].replace("\n", "\r\n")
    assert port.verify().findings == ()
    port[PROOF] = proof_of(port.objects | {"0" * 40: b""})
    assert said(port.verify().findings) == [("vendor-tampered", PROOF, f"The proof has been altered. {RESTORE}")]
    port[PROOF] = json.dumps({"format": 2})
    assert (
        error_of(port.verify)
        == f"ConfigError: {PROOF}: format 2 is newer than this release reads (1). Upgrade pstack-sync."
    )


def test_only_plain_versions_are_taken_from_manifests():
    manifests = {"a": "[", "b": '{"version": "1\\"x"}', "c": '{"version": 1}', "d": "{}", "e": '{"version": "1.0+b"}'}
    upstream = {f"{name}/.cursor-plugin/plugin.json": text for name, text in manifests.items()}
    assert Memory(upstream, paths=list(manifests)).snapshot().versions() == {"e": "1.0+b"}


def test_pointers_and_unused_mounts_are_notices():
    upstream = {
        "kit/sub": File(b"", Mode.SUBMODULE),
        "kit/big": "version https://git-lfs.github.com/spec/v1\n",
        "kit/d/e": "",
    }
    mounts = {".": "all", "kit/d": "d", "kit/d/e": "e", "kit/gone": "gone"}
    assert said(Memory(upstream, delta("exclude", "kit/big"), mount=mounts).synced().verify().notices) == [
        ("submodule", "kit/sub", "This is a submodule upstream. Its files are not vendored."),
        ("lfs-pointer", "kit/big", "This is a Git LFS pointer. The pointer is vendored, not the file."),
        ("unused-mount", "kit/gone", "This is mounted, and the snapshot has nothing there."),
    ]
