"""The snapshot of a source, and the proof that leads from the pinned commit to each vendored file."""

import base64
import json
import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import NamedTuple

from pstack_sync._values import limits, paths
from pstack_sync._values.errors import FORMAT, UpstreamError, refuse_newer
from pstack_sync._values.files import File, Mode, Overlay, Reader, Tree, object_id
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


class Source(NamedTuple):
    url: str
    rev: str
    paths: tuple[str, ...]
    track: str | None = None
    name: str = ""
    """Empty for upstream and for the base."""
    key: str = "upstream"
    """Where `port.yaml` lists the paths."""

    @property
    def root(self) -> str:
        return self.name and self.name + paths.ROOT

    @property
    def folders(self) -> list[str]:
        """The vendored folders, as upstream paths."""
        return [paths.join(self.root, folder) for folder in self.paths]

    @property
    def noun(self) -> str:
        return f"the source {self.name}" if self.name else "upstream"

    @property
    def copy(self) -> "Vendored":
        folder = paths.vendored(self.root)
        return Vendored(folder, f"{folder}.proof", self.noun, self.root)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Say in errors which source is at fault."""
        try:
            yield
        except UpstreamError as error:
            lead = self.name and f"Source {self.name}: "
            raise type(error)(
                *[lead + message.replace("upstream.paths", f"{self.key}.paths") for message in error.messages]
            ) from None


_ENTRY = re.compile(rb"([0-7]+) ([^\0]*)\0(.{20})", re.S)


class ProofError(Exception):
    """The objects do not lead from the pin to the vendored folders."""


class MissingFolderError(UpstreamError):
    """The commit lacks a folder that is to be vendored."""


class Listing(NamedTuple):
    """What the pinned commit holds in the vendored folders. Every id has been recomputed."""

    commit: str
    trees: Mapping[str, str]
    files: Mapping[str, tuple[Mode, str]]
    submodules: tuple[str, ...]
    objects: Mapping[str, bytes]
    """The commit and the trees that were needed, and no others."""


Wanted = Callable[[str], bool]
"""For a base: which files of the folders count. A folder need not exist then."""


def owner_of(wanted: Wanted | None) -> str:
    return "The base" if wanted else "Upstream"


def list_commit(
    rev: str, folders: Sequence[str], objects: Mapping[str, bytes], wanted: Wanted | None = None
) -> Listing:
    owner = owner_of(wanted)
    used: dict[str, bytes] = {}
    trees: dict[str, str] = {}
    files: dict[str, tuple[Mode, str]] = {}
    submodules = []

    def load(kind: str, oid: str) -> bytes:
        if oid not in objects or object_id(kind, objects[oid]) != oid:
            raise ProofError(f"it holds no {kind} that hashes to {oid}")
        return used.setdefault(oid, objects[oid])

    pending = [("", Mode.FOLDER, load("commit", rev)[5:45].decode())]
    for visited, (path, mode, oid) in enumerate(pending):
        limits.enforce(visited, limits.FILES, "files and folders", owner)
        if path in folders:
            trees[path] = oid
        vendored = any(paths.within(path, folder) for folder in folders)
        if mode is Mode.FOLDER and (vendored or any(paths.within(folder, path) for folder in folders)):
            limits.enforce(path.count("/"), limits.FOLDER_DEPTH, "levels of folders", owner)
            pending += _entries(path, load("tree", oid), owner)
        elif vendored and mode is Mode.SUBMODULE:
            submodules.append(path)
        elif vendored and (wanted is None or wanted(path)):
            files[path] = (mode, oid)
    for folder in folders:
        if folder not in trees and wanted is None:
            raise MissingFolderError(
                f"Upstream has no {folder} at {rev[:7]}. Correct upstream.paths in deltas/port.yaml."
            )
    return Listing(rev, trees, dict(sorted(files.items())), tuple(sorted(submodules)), used)


def _entries(folder: str, tree: bytes, owner: str) -> Iterator[tuple[str, Mode, str]]:
    seen = set()
    for bits, raw_name, oid in _ENTRY.findall(tree):
        name = raw_name.decode(errors="surrogateescape")
        path = paths.join(folder, name)
        if not name or "/" in name or name in seen or not paths.is_safe(name):
            raise UpstreamError(f"{owner} has an entry that is unsafe to write: {path}. Pin another commit.")
        seen.add(name)
        yield path, _mode(int(bits, 8)), oid.hex()


def _mode(bits: int) -> Mode:
    """Read a mode as git does. Old repositories hold modes such as 100664."""
    special = {0o04: Mode.FOLDER, 0o12: Mode.LINK, 0o16: Mode.SUBMODULE}
    return special.get(bits >> 12) or (Mode.EXECUTABLE if bits & 0o100 else Mode.FILE)


def dump_proof(objects: Mapping[str, bytes]) -> bytes:
    encoded = {oid: base64.b64encode(data).decode() for oid, data in objects.items()}
    return json.dumps({"format": FORMAT, "objects": encoded}, indent=1, sort_keys=True).encode() + b"\n"


def parse_proof(data: bytes, where: str = paths.PROOF) -> dict[str, bytes]:
    try:
        document = json.loads(data)
        refuse_newer(document["format"], where)
        return {oid: base64.b64decode(text) for oid, text in document["objects"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ProofError("it is damaged") from None


def as_spelt_on_disk(reader: Reader, asked: Iterable[str]) -> list[str]:
    """Return the files at these paths in any letter case, as the disk spells them."""
    way = {paths.folded(part) for path in asked for part in (path, *paths.parents(path))}
    return reader.walk("", lambda path: paths.folded(path) not in way) if way else []


def case_sensitive(
    reader: Reader, wanted: Collection[str], others: Collection[str], written: Container[str] = ()
) -> Reader:
    """Return a reader in which a wanted path and another spelling of that path are never the same file.

    Otherwise a rename in letter case alone would find the new file in place, and then remove it as the old file.
    """
    by_fold = {paths.folded(path): path for path in wanted} if others else {}
    twins = {other: by_fold[key] for other in others if (key := paths.folded(other)) in by_fold}
    listed = set(as_spelt_on_disk(reader, twins))
    hidden = [other for other in twins if other not in listed]
    for other, path in twins.items():
        if other in listed and path not in listed and reader.read(path):
            # A folder that also holds other files keeps its old spelling, and the file in it is then in its place.
            renamed = other in written or other.rpartition("/")[2] != path.rpartition("/")[2]
            hidden.append(path if renamed else other)
    return Overlay(reader, dict.fromkeys(hidden)) if hidden else reader


_RESTORE = "Run sync-upstream to restore the snapshot."


MANIFESTS = (".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json")
"""Where a plugin has its manifest: for Cursor, for Claude Code, and by the Agent Plugins standard."""


class Snapshot(NamedTuple):
    """The files of all sources. The files of a named source are under `NAME://`."""

    listing: Listing
    """Upstream's."""
    files: Tree
    named: Mapping[str, Listing] = MappingProxyType({})

    @classmethod
    def of(cls, parts: Mapping[Source, "Snapshot"]) -> "Snapshot":
        """Join the snapshots of single sources. Upstream is first."""
        (_, first), *others = parts.items()
        files = {pin.root + path: file for pin, part in others for path, file in part.files.items()}
        return cls(first.listing, {**first.files, **files}, {pin.name: part.listing for pin, part in others})

    def part(self, pin: Source) -> "Snapshot":
        """Return one source's snapshot, with paths as the source's repository has them."""
        held = [(path, file) for path, file in self.files.items() if paths.within(path, pin.root)]
        return Snapshot(self.listings()[pin.root], {paths.below(path, pin.root): file for path, file in held})

    def listings(self) -> dict[str, Listing]:
        """Return each source's listing, by the root of the source's upstream paths."""
        return {"": self.listing} | {name + paths.ROOT: listing for name, listing in self.named.items()}

    def trees(self) -> dict[str, str]:
        """Return the id of each vendored folder, by upstream path."""
        listings = self.listings().items()
        return {root + folder: oid for root, listing in listings for folder, oid in sorted(listing.trees.items())}

    def versions(self, manifests: Sequence[str] = MANIFESTS) -> dict[str, str]:
        """Return each vendored folder's version, if the folder has a plugin manifest with a plain version."""
        found: dict[str, str] = {}
        for folder, manifest in [(folder, manifest) for folder in self.trees() for manifest in manifests]:
            try:
                version = json.loads(self.files[paths.join(folder, manifest)].data)["version"]
                # Templates paste it into JSON and Markdown, so upstream gets no punctuation to play with.
                if re.fullmatch(r"[\w.+-]+", version):
                    found.setdefault(folder, version)
            except (KeyError, ValueError, TypeError, RecursionError):
                continue
        return found

    def notices(self) -> list[Finding]:
        """Return a notice for each submodule and each Git LFS pointer."""
        submodules = [
            Finding(Code.SUBMODULE, root + path, "This is a submodule upstream. Its files are not vendored.")
            for root, listing in self.listings().items()
            for path in listing.submodules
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
    shown_as: str
    """What stands for the folder in the path of a finding."""

    def read(self, pin: Source, reader: Reader, memo: Memo, wanted: Wanted | None = None) -> "VendoredCopy":
        stored = reader.read(self.proof)
        try:
            if stored is None:
                raise ProofError("it is missing")
            listing = memo.of(
                ("listing", self.folder, pin.rev, pin.paths, stored.sha256),
                lambda: list_commit(pin.rev, pin.paths, parse_proof(stored.data, self.proof), wanted),
            )
        except ProofError as error:
            return VendoredCopy(None, {}, [self._of_proof(f"does not lead to the pinned commit: {error}")])
        files, findings = {}, []
        for path, (mode, blob) in listing.files.items():
            file = reader.read(at := f"{self.folder}/{path}")
            if file and (file.mode, file.blob) == (mode, blob):
                files[path] = file
            else:
                findings.append(self._tampered(at, self._difference(file, mode, blob)))
        return VendoredCopy(listing, files, findings)

    def surplus(self, listing: Listing, reader: Reader, memo: Memo) -> Iterator[Finding]:
        """Find the extra files in the folder, and the extra objects in the proof."""
        pinned = {f"{self.folder}/{path}" for path in listing.files}
        others = [path for path in reader.walk(self.folder, paths.is_clutter) if path not in pinned]
        for path in filter(case_sensitive(reader, pinned, others).read, others):
            yield self._tampered(path, "is not in the pinned commit")
        expected = memo.of(("proof", *listing.objects), lambda: dump_proof(listing.objects))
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
        shown = paths.join(self.shown_as, paths.below(at, self.folder))
        return Finding(Code.VENDOR_TAMPERED, shown, f"{at} {how}. {_RESTORE}")

    def _of_proof(self, how: str) -> Finding:
        return Finding(Code.VENDOR_TAMPERED, self.proof, f"The proof {how}. {_RESTORE}")


class VendoredCopy(NamedTuple):
    listing: Listing | None
    files: Tree
    findings: list[Finding]

    @property
    def snapshot(self) -> Snapshot | None:
        """If every file of it is authentic."""
        return Snapshot(self.listing, self.files) if self.listing and not self.findings else None


OF_BASE = Vendored(paths.BASE, paths.BASE_PROOF, "the base", paths.BASE)


def read_source(pin: Source, reader: Reader, memo: Memo) -> tuple[Snapshot | None, list[Finding]]:
    """Return one source's snapshot if every file is authentic, and the findings about the copy."""
    with pin.in_errors():
        copy = pin.copy.read(pin, reader, memo)
    return copy.snapshot, [*copy.findings, *(pin.copy.surplus(copy.listing, reader, memo) if copy.listing else ())]


def read_snapshot(pins: Sequence[Source], reader: Reader, memo: Memo) -> tuple[Snapshot | None, list[Finding]]:
    """Return the snapshot of all sources if every file is authentic, and the findings about the copies."""
    read = {pin: read_source(pin, reader, memo) for pin in pins}
    parts = {pin: part for pin, (part, _) in read.items() if part}
    kept = {path for pin in pins for path in (pin.copy.folder, pin.copy.proof)}
    strays = [
        Finding(Code.VENDOR_TAMPERED, at, f"This file is of no source that the port declares. {_RESTORE}")
        for at in reader.walk(paths.SOURCES, lambda at: paths.is_clutter(at) or not kept.isdisjoint(_tops(at)))
    ]
    findings = [*[finding for _, found in read.values() for finding in found], *strays]
    return Snapshot.of(parts) if len(parts) == len(read) else None, findings


def _tops(path: str) -> tuple[str, ...]:
    return path, *paths.parents(path)
