"""The records of earlier syncs: the lock, which is derived from the render, and this working copy's journal."""

import json
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from pstack_sync._core.deltas.registry import KINDS
from pstack_sync._core.proof import MANIFESTS, Snapshot, Source
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Base, Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import FORMAT, refuse_newer
from pstack_sync._values.files import File, Mode, Reader
from pstack_sync._values.findings import Code, FileClass, Finding, plural
from pstack_sync._values.memo import Memo


class DamagedError(Exception):
    """A record that the tool wrote can no longer be read."""


class Lock(NamedTuple):
    commit: str
    fingerprints: Mapping[str, str]
    """What each output file was, by path from the port's root."""
    blobs: Mapping[str, str]
    """Each snapshot file's blob id, by path from the port's root."""
    executables: frozenset[str]
    """The output, snapshot and source files that were executable."""
    deltas: Mapping[str, tuple[str, Mapping[str, int]]]
    """Each delta's digest and matches."""
    baselined: frozenset[str] = frozenset()
    base: str | None = None
    """The commit of the port that it extends."""
    folders: tuple[str, ...] = ()
    """The folders that were vendored, as upstream paths."""
    places: Mapping[str, str] = MappingProxyType({})
    """The output path of each upstream file that shipped."""
    sources: Mapping[str, str] = MappingProxyType({})
    """The commit of each source that `port.yaml` names."""

    def moved_pin(self, spec: Spec) -> Source | None:
        """Return a pin of `port.yaml` for which the lock has another commit."""
        locked = {"": self.base or self.commit, **self.sources}
        return next((pin for name, pin in spec.pins.items() if locked.get(name, pin.rev) != pin.rev), None)


def dump_rows(document: Mapping[str, Any]) -> bytes:
    """Write JSON with one list item on each line, so that git diffs and merges by item."""
    members = []
    for key, value in document.items():
        if isinstance(value, list) and value:
            members.append(f' "{key}": [\n' + ",\n".join(f"  {json.dumps(row)}" for row in value) + "\n ]")
        else:
            members.append(f' "{key}": {json.dumps(value)}')
    return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def load_record(data: bytes, where: str) -> Any:
    try:
        document = json.loads(data)
        refuse_newer(document["format"], where)
    except (ValueError, TypeError, KeyError, RecursionError):
        has_markers = re.search(rb"^(?:<{7}|>{7}|={7})", data, re.M)
        raise DamagedError("has merge-conflict markers" if has_markers else "is damaged") from None
    return document


def dump_lock(spec: Spec, snapshot: Snapshot, rendered: Rendered) -> bytes:
    files = []
    for item in rendered.files.values():
        source = item.copied_from
        origin = _origin(item.upstream, item.original) if item.original and not source else {"source": source}
        shipped = {"mode": item.file.mode, "sha256": item.file.sha256}
        files.append({"path": item.path, "class": item.file_class()} | origin | shipped)
    for path in sorted(rendered.excluded.keys() - rendered.added.keys()):
        files.append({"path": path, "class": FileClass.EXCLUDED} | _origin(path, snapshot.files[path]))
    deltas = [
        {
            "id": delta.id,
            "kind": delta.kind,
            "purpose": delta.purpose,
            "digest": delta.digest,
            "matches": dict(sorted(rendered.matches[delta.id].items())),
        }
        for delta in spec.deltas
    ]
    return dump_rows(
        {
            "format": FORMAT,
            "commit": snapshot.listing.commit,
            "trees": snapshot.trees(),
            # The locks of older formats have only the versions in Cursor's manifests, and must stay as they are.
            "versions": snapshot.versions(MANIFESTS if spec.top.format > 2 else MANIFESTS[:1]),
            **({"sources": own} if (own := {name: pin.rev for name, pin in spec.pins.items() if name}) else {}),
            **({"base": _of_base(spec.base)} if spec.base else {}),
            "output": spec.output,
            "files": files,
            "deltas": deltas,
        }
    )


def _of_base(base: Base) -> dict[str, object]:
    executables = [path for path, file in base.files.items() if file.mode is Mode.EXECUTABLE]
    return {"commit": base.listing.commit, "executables": executables}


def _origin(path: str | None, file: File) -> dict[str, str | None]:
    return {"upstream": path, "blob": file.blob, "upstream_mode": file.mode}


def parse_lock(data: bytes) -> Lock:
    document = load_record(data, paths.LOCK)
    fingerprints, blobs, modes = {}, {}, {}
    try:
        for row in document["files"]:
            if "upstream" in row:
                vendored = paths.vendored(row["upstream"])
                blobs[vendored], modes[vendored] = row["blob"], row["upstream_mode"]
            elif not paths.in_base(row["source"]):
                modes[row["source"]] = row["mode"]
            if row["class"] != FileClass.EXCLUDED:
                path = paths.join(document["output"], row["path"])
                # Sync deletes what the lock lists, so a lock may list nothing but output.
                if not paths.is_safe(path) or paths.is_reserved(path, "base" in document):
                    raise DamagedError(f"lists {path}, which cannot be output")
                fingerprints[path], modes[path] = f"{row['mode']} {row['sha256']}", row["mode"]
        deltas = {row["id"]: (row["digest"], dict(row["matches"])) for row in document["deltas"]}
        base = document.get("base", {"commit": None, "executables": ()})
        modes |= dict.fromkeys(base["executables"], Mode.EXECUTABLE)
        executables = frozenset(path for path, mode in modes.items() if mode == Mode.EXECUTABLE)
        hiding = [name for name, kind in KINDS.items() if kind.baselined]
        baselined = frozenset(row["id"] for row in document["deltas"] if row["kind"] in hiding)
        shipped = [row for row in document["files"] if "upstream" in row and row["class"] != FileClass.EXCLUDED]
        layout = tuple(document["trees"]), {row["upstream"]: row["path"] for row in shipped}
        commit, sources = document["commit"], dict(document.get("sources", ()))
        return Lock(commit, fingerprints, blobs, executables, deltas, baselined, base["commit"], *layout, sources)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise DamagedError("is damaged") from None


def changed_hits(lock: Lock, spec: Spec, rendered: Rendered) -> Iterator[Finding]:
    """Yield a notice for each file where an unchanged delta now has other hits under a wildcard."""
    for delta in spec.own():
        if delta.id not in lock.deltas or lock.deltas[delta.id][0] != delta.digest:
            continue
        before, now = lock.deltas[delta.id][1], rendered.matches[delta.id]
        for path in sorted({*before, *now}.difference(delta.files.named())):
            if before.get(path) != now.get(path):
                shown = path if delta.drops_files else spec.mounted(path)
                hits = plural(before.get(path, 0), "hit")
                yield delta.finding(Code.COUNT, shown, f"had {hits} here and now has {now.get(path, 0)}.")


Journal = Mapping[str, list[str]]
"""The fingerprints that sync wrote, or was about to write, at each path from the port's root."""


class Records(NamedTuple):
    lock: Lock | None
    lock_bytes: bytes | None
    """The lock with LF endings, whatever git's settings did to the file."""
    lock_fault: str | None
    journal: Journal

    def written(self, path: str, file: File) -> bool:
        """Tell whether a sync put exactly this file there, so that replacing the file loses nothing."""
        locked = self.lock and file.fingerprint == self.lock.fingerprints.get(path)
        return bool(locked) or file.fingerprint in self.journal.get(path, ())

    def written_here(self, path: str) -> list[str]:
        """Return the fingerprints that this working copy's syncs put at a path.

        Before the first sync, return the lock's.
        """
        if self.journal or not self.lock:
            return self.journal.get(path, [])
        return [self.lock.fingerprints[path]] if path in self.lock.fingerprints else []

    def upstream(self) -> list[str]:
        return list(map(paths.unvendored, self.lock.blobs)) if self.lock else []

    def outputs(self) -> set[str]:
        journalled = {path for path in self.journal if not paths.is_reserved(path)}
        return journalled.union(self.lock.fingerprints if self.lock else ())


def read_records(reader: Reader, memo: Memo) -> Records:
    stored = reader.read(paths.JOURNAL)
    journal = memo.of(("journal", stored.sha256), lambda: _parse_journal(stored.data)) if stored else {}
    file = reader.read(paths.LOCK)
    if file is None:
        return Records(None, None, "is missing", journal)
    data = file.data.replace(b"\r\n", b"\n") if b"\r" in file.data else file.data
    try:
        return Records(memo.of(("lock", file.sha256), lambda: parse_lock(data)), data, None, journal)
    except DamagedError as error:
        return Records(None, data, str(error), journal)


def dump_journal(journal: Journal) -> File:
    return File(json.dumps(journal).encode())


def _parse_journal(data: bytes) -> Journal:
    """Read the journal. A journal only ever excuses files, so an unreadable journal is safely taken as empty."""
    try:
        return {path: list(map(str, seen)) for path, seen in json.loads(data).items() if paths.is_safe(path)}
    except (ValueError, TypeError, AttributeError):
        return {}
