"""The snapshot: upstream's files at the pin, and the check that a copy on disk is exactly that."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pstack_sync._core import proof
from pstack_sync._core.proof import Listing, ProofError, Wanted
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


class Vendored(NamedTuple):
    """Where a commit's files and their proof are kept."""

    folder: str
    proof: str
    owner: str
    shown_from: str
    """The folder from which a finding gives its path."""

    def read(self, pin: Pin, reader: Reader, memo: Memo, wanted: Wanted | None = None) -> "Copy":
        stored = reader.read(self.proof)
        try:
            if stored is None:
                raise ProofError("it is missing")
            listing = memo.of(
                ("listing", self.folder, pin.rev, pin.paths, stored.sha256),
                lambda: proof.list_commit(pin.rev, pin.paths, proof.parse(stored.data, self.proof), wanted),
            )
        except ProofError as error:
            return Copy(None, {}, [self._of_proof(f"does not lead to the pinned commit: {error}")])
        files, findings = {}, []
        for path, (mode, blob) in listing.files.items():
            file = reader.read(at := f"{self.folder}/{path}")
            if file and (file.mode, file.blob) == (mode, blob):
                files[path] = file
            else:
                findings.append(self._tampered(at, self._difference(file, mode, blob)))
        return Copy(listing, files, findings)

    def surplus(self, listing: Listing, reader: Reader, memo: Memo) -> Iterator[Finding]:
        """What the folder and the proof hold beside what they must."""
        pinned = {f"{self.folder}/{path}" for path in listing.files}
        others = [path for path in reader.walk(self.folder, paths.is_clutter) if path not in pinned]
        for path in filter(exact(reader, pinned, others).read, others):
            yield self._tampered(path, "is not in the pinned commit")
        expected = memo.of(("proof", *listing.objects), lambda: proof.dump(listing.objects))
        if (stored := reader.read(self.proof)) and stored.data.replace(b"\r\n", b"\n") != expected:
            yield self._of_proof("has been altered")

    def _difference(self, file: File | None, mode: Mode, blob: str) -> str:
        if file is None:
            return "is missing"
        if file.mode != mode:
            return f"is {file.mode.noun}, and {self.owner}'s is {mode.noun}"
        if File(file.data.replace(b"\r\n", b"\n")).blob == blob:
            return "has CRLF line endings, as git's core.autocrlf gives unless .gitattributes marks it -text"
        return "does not hash to the pinned commit"

    def _tampered(self, at: str, how: str) -> Finding:
        return Finding(Code.VENDOR_TAMPERED, paths.below(at, self.shown_from), f"{at} {how}. {_RESTORE}")

    def _of_proof(self, how: str) -> Finding:
        return Finding(Code.VENDOR_TAMPERED, self.proof, f"The proof {how}. {_RESTORE}")


class Copy(NamedTuple):
    listing: Listing | None
    files: Tree
    findings: list[Finding]

    @property
    def snapshot(self) -> Snapshot | None:
        """If every file of it is authentic."""
        return Snapshot(self.listing, self.files) if self.listing and not self.findings else None


OF_UPSTREAM = Vendored(paths.SNAPSHOT, paths.PROOF, "upstream", paths.SNAPSHOT)
OF_BASE = Vendored(paths.BASE, paths.BASE_PROOF, "the base", "")


def read_snapshot(pin: Pin, reader: Reader, memo: Memo) -> tuple[Snapshot | None, list[Finding]]:
    """The snapshot if every file of it is authentic, and whatever is wrong with the copy."""
    copy = OF_UPSTREAM.read(pin, reader, memo)
    return copy.snapshot, [*copy.findings, *(OF_UPSTREAM.surplus(copy.listing, reader, memo) if copy.listing else ())]
