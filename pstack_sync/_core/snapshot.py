"""The snapshot: upstream's files at the pin, and the check that a copy on disk is exactly that."""

import json
import re
from typing import NamedTuple

from pstack_sync._core import proof
from pstack_sync._core.proof import Listing, ProofError
from pstack_sync._core.spec import Pin
from pstack_sync._core.spelling import exact
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode, Reader, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_RESTORE = "Run sync-upstream to restore the snapshot."


class Snapshot(NamedTuple):
    listing: Listing
    files: Tree

    def versions(self) -> dict[str, str]:
        """Each vendored folder's version, where it has a plugin manifest with a plain one."""
        found = {}
        for folder in sorted(self.listing.trees):
            try:
                version = json.loads(self.files[paths.join(folder, ".cursor-plugin/plugin.json")].data)["version"]
                # Templates paste it into JSON and Markdown, so upstream gets no punctuation to play with.
                if re.fullmatch(r"[\w.+-]+", version):
                    found[folder] = version
            except (KeyError, ValueError, TypeError, RecursionError):
                continue
        return found

    def notices(self) -> list[Finding]:
        """What upstream's blobs only point to."""
        submodules = [
            Finding(Code.SUBMODULE, path, "This is a submodule upstream. Its files are not vendored.")
            for path in self.listing.submodules
        ]
        return submodules + [
            Finding(Code.LFS_POINTER, path, "This is a Git LFS pointer. The pointer is vendored, not the file.")
            for path, file in self.files.items()
            if file.data.startswith(b"version https://git-lfs.github.com/spec/")
        ]


def read_snapshot(pin: Pin, reader: Reader, memo: Memo) -> tuple[Snapshot | None, list[Finding]]:
    """The snapshot if every file of it is authentic, and whatever is wrong with the copy."""
    stored = reader.read(paths.PROOF)
    try:
        if stored is None:
            raise ProofError("it is missing")
        listing = memo.of(
            ("listing", pin.rev, pin.paths, stored.sha256),
            lambda: proof.list_commit(pin.rev, pin.paths, proof.parse(stored.data)),
        )
    except ProofError as error:
        message = f"The proof does not lead to the pinned commit: {error}. {_RESTORE}"
        return None, [Finding(Code.VENDOR_TAMPERED, paths.PROOF, message)]

    files, findings = {}, []
    for path, (mode, blob) in listing.files.items():
        file = reader.read(f"{paths.SNAPSHOT}/{path}")
        if file and (file.mode, file.blob) == (mode, blob):
            files[path] = file
        else:
            findings.append(_tampered(path, _difference(file, mode, blob)))
    snapshot = None if findings else Snapshot(listing, files)
    pinned = {f"{paths.SNAPSHOT}/{path}" for path in listing.files}
    others = [path for path in reader.walk(paths.SNAPSHOT, paths.is_clutter) if path not in pinned]
    for path in filter(exact(reader, pinned, others).read, others):
        findings.append(_tampered(paths.below(path, paths.SNAPSHOT), "is not in the pinned commit"))
    if stored.data.replace(b"\r\n", b"\n") != memo.of(
        ("proof", pin.rev, pin.paths), lambda: proof.dump(listing.objects)
    ):
        findings.append(Finding(Code.VENDOR_TAMPERED, paths.PROOF, f"The proof has been altered. {_RESTORE}"))
    return snapshot, findings


def _difference(file: File | None, mode: Mode, blob: str) -> str:
    if file is None:
        return "is missing"
    if file.mode != mode:
        return f"is {file.mode.noun}, and upstream's is {mode.noun}"
    if File(file.data.replace(b"\r\n", b"\n")).blob == blob:
        return "has CRLF line endings, as git's core.autocrlf gives unless .gitattributes marks it -text"
    return "does not hash to the pinned commit"


def _tampered(path: str, how: str) -> Finding:
    return Finding(Code.VENDOR_TAMPERED, path, f"{paths.join(paths.SNAPSHOT, path)} {how}. {_RESTORE}")
