"""The declarations with which a hand-made port renders as it is."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pstack_sync._adapters.declarations.hosts import rules_for
from pstack_sync._adapters.declarations.write import DeltaFiles
from pstack_sync._adapters.git.objects import blob_ids
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.git.working_copy import ignored, ignored_folders
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._core.plan import Plan
from pstack_sync._core.proof import Snapshot, Source
from pstack_sync._core.reconcile.draft import Draft, Label, short_name
from pstack_sync._core.reconcile.engine import Policy, reconcile
from pstack_sync._core.reconcile.pending import PendingPort, Revision
from pstack_sync._core.reconcile.places import excluding, mounts_for
from pstack_sync._core.renames import find_copies
from pstack_sync._core.render import Shipped
from pstack_sync._core.spec import Layer, Spec, stack
from pstack_sync._services.adopt.base_commit import BaseCommit, find_base, outermost, vendored_for
from pstack_sync._services.adopt.history import OTHER_EDITS, History
from pstack_sync._services.adopt.pi_deltas import Foreign, imported_entries
from pstack_sync._services.scaffold import new_attributes, port_files
from pstack_sync._text.diff import likeness
from pstack_sync._text.edits import BOM
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.files import File, Mode, Overlay, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import Globs, covering, escape
from pstack_sync._values.memo import Memo

_UNEXPLAINED = f"{UNREVIEWED} The port had this edit when it was adopted."
_NOT_MOUNTED = Label(f"{UNREVIEWED} The port has no folder for these.", first_topic="deltas/20-exclusions.yaml")
_LEFT_OUT = Label(f"{UNREVIEWED} The port lacks these.", first_topic="deltas/20-left-out.yaml")
_OWN = Label(f"{UNREVIEWED} The port has this, and upstream does not.", first_topic="deltas/40-own-files.yaml")
_REST = Label(_UNEXPLAINED, first_topic=OTHER_EDITS)

_Declared = Iterator[tuple[Label, str, dict[str, Any]]]
"""For each new delta: its label, its name and its keys."""


class AdoptRequest(NamedTuple):
    url: str
    rev: str | None
    mounts: Mapping[str, str]
    host: str
    host_file: Tree
    foreign: Foreign | None
    """The `pi-deltas.json` to import."""
    accept: Sequence[str]
    literal: bool


class Origin(NamedTuple):
    """A hand-made port, and the upstream files that the port was taken from."""

    base: BaseCommit
    spec: Spec
    """The pin and the mounts, with no deltas yet."""
    snapshot: Snapshot
    files: Tree
    ignored: Collection[str]
    """The port's files and folders that git ignores. A folder ends in a slash."""
    notices: Sequence[Finding]


def find_origin(folder: Folder, upstream: Upstream, request: AdoptRequest) -> Origin:
    foreign = request.foreign
    files, ignored = read_port(folder, request.mounts.values() if request.mounts and not foreign else [""])
    rev, mounts = (
        (request.rev or foreign.ref, request.mounts or foreign.mounts()) if foreign else (request.rev, request.mounts)
    )
    tip, readable = upstream.resolve(rev), {path: file for path, file in files.items() if file is not UNREAD}
    base = upstream.history(lambda repository: find_base(repository, tip, readable, mounts, rev is not None))
    spec, snapshot = _first_spec(upstream, base, request)
    # A file that git ignores is still the port's if upstream has that file.
    files |= read_files(folder, {path for path in map(spec.mounted, snapshot.files) if path and path not in files})
    spec = spec if foreign else _with_copies(spec, snapshot.files, readable, bool(request.mounts))
    message = f"{upstream.shown} is a shallow clone, so the real base may be older. Name it with --rev if it is."
    notices = [Finding(Code.UNCHECKED, None, message)] if rev is None and upstream.is_shallow() else []
    return Origin(base, spec, snapshot, files, ignored, notices)


def _first_spec(upstream: Upstream, base: BaseCommit, request: AdoptRequest) -> tuple[Spec, Snapshot]:
    folders, snapshot = _vendored(upstream, base, request)
    layer = Layer(sources=(Source(request.url, base.rev, tuple(folders)),), mounts=base.mounts, host=request.host)
    spec = stack([layer]).with_file_mounts(snapshot.files)
    mounts = {source: target for source, target in spec.mounts.items() if _holds(snapshot, source, request)}
    return replace(spec, mounts=mounts), snapshot


def _with_copies(spec: Spec, upstream: Tree, port: Tree, only_mounted: bool) -> Spec:
    """Mount each upstream file that the port keeps under another name, such as `a.agent.md` for `a.md`."""
    places = {path: place for path in upstream if (place := spec.mounted(path)) in port and place}
    missing = [path for path in upstream if path not in places and (spec.mounted(path) or not only_mounted)]
    own = port.keys() - places.values()
    copies = find_copies({path: upstream[path] for path in missing}, {path: port[path] for path in own})
    return replace(spec, mounts=mounts_for(spec, places | copies)) if copies else spec


def _vendored(upstream: Upstream, base: BaseCommit, request: AdoptRequest) -> tuple[list[str], Snapshot]:
    listed = upstream.history(lambda repository: blob_ids(repository, base.rev))
    held = [source for source in base.mounts if any(paths.within(path, source) for path in listed)]
    folders = [request.foreign.folder] if request.foreign else vendored_for(held, listed)
    try:
        return folders, upstream.snapshot(base.rev, folders)
    except LimitError:  # what is too large may lie beside the mounts
        return outermost(held), upstream.snapshot(base.rev, outermost(held))


def _holds(snapshot: Snapshot, source: str, request: AdoptRequest) -> bool:
    held = any(paths.within(path, source) for path in snapshot.files)
    if not held and request.mounts:
        raise ConfigError(f"--mount {source}: upstream has nothing there. FROM is a whole upstream path.")
    return held


def declare_port(
    folder: Folder, origin: Origin, request: AdoptRequest, memo: Memo
) -> tuple[PendingPort, list[Finding]]:
    """Return the port with all its declarations, and notices. Each topic file builds on the render of those before."""
    attributes, notices = new_attributes(folder, origin.spec)
    ignore = ignore_globs(origin.spec, origin.files, origin.ignored)
    ignore += [escape(path) for path in attributes if not paths.is_reserved(path) and origin.spec.claims(path)]
    settings = {**port_files(origin.spec, ignore), **attributes, **request.host_file}
    port = PendingPort.of(DeltaFiles(), Overlay(None, {}), origin.snapshot, memo, settings)
    draft = Draft(_UNEXPLAINED, [rule["id"] for rule in request.foreign.rules] if request.foreign else ())
    if request.foreign:
        draft.entries = imported_entries(request.foreign, origin.snapshot.files, origin.files, draft)
        port = _with_topic(port, "deltas/10-imported.yaml", draft)
    edited = [path for path, item in port.rendered.files.items() if origin.files.get(path, item.file) != item.file]
    history = History(folder.root, origin.files, edited)
    exclusions = _exclusions(port.spec, origin.snapshot.files, port.rendered.excluded, origin.files, history)
    port, idle = _without_idle_imports(_with_deltas(port, exclusions, draft), origin.files)
    port = _with_deltas(port, _own_files(port.spec, port.rendered.files, origin.files, history), draft)
    notices += [*idle, *_unexplained(port, origin, bool(request.foreign))]
    policy = Policy(authors=history, label=_REST, literal=True)
    if not request.literal:
        policy = Policy(
            authors=history, rules=history.of_rule, label=_REST, simplify=True, flagged=rules_for(port.spec)
        )
    return reconcile(port, {path: origin.files[path] for path in port.rendered.files}, policy).port, notices


def _with_deltas(port: PendingPort, declared: _Declared, draft: Draft) -> PendingPort:
    by_label: dict[Label, list[tuple[str, dict[str, Any]]]] = {}
    for label, name, keys in declared:
        by_label.setdefault(label, []).append((name, keys))
    for label, deltas in by_label.items():
        for name, keys in deltas:
            draft.declare(name, keys, label.reason)
        port = _with_topic(port, label.first_topic or "", draft)
    return port


def _with_topic(port: PendingPort, topic: str, draft: Draft) -> PendingPort:
    """Move the draft's entries into a topic file."""
    revision = Revision(files=draft.files, entries=draft.entries, topic=topic)
    draft.entries, draft.files = [], {}
    return port.revised(revision)


def _without_idle_imports(port: PendingPort, files: Tree) -> tuple[PendingPort, list[Finding]]:
    idle = {finding.delta for finding in port.rendered.findings if finding.code is Code.STALE_DELTA and finding.delta}
    idle |= {add.id for add in port.spec.adds() if not any(map(add.kept.matches, files))}
    notices = [
        Finding(Code.STALE_DELTA, None, f"The rule {name} changes nothing, so it was not imported.", delta=name)
        for name in sorted(idle)
    ]
    return port.revised(Revision(dict.fromkeys(idle, ()))), notices


def _unexplained(port: PendingPort, origin: Origin, has_imports: bool) -> Iterator[Finding]:
    for item in port.rendered.files.values():
        if item.file != origin.files[item.path]:
            yield from accidents(item, origin.files[item.path], origin.base.other_versions)
            if has_imports:
                yield Finding(Code.ACCIDENT, item.path, "The rules do not explain this file. It got more deltas.")


def refuse_changes(planned: Plan, files: Tree) -> None:
    for change in planned.changes:
        if change.path not in files and not paths.is_reserved(change.path):
            raise PortError(f"Adopting would {change.action} {change.path}. Nothing was written. Try --mount.")


UNREAD = File(b"", Mode.SPECIAL)
"""Stands for a file that is too large or forbidden to read. It cannot be upstream's, but it can be kept by hand."""


def read_port(folder: Folder, tops: Iterable[str]) -> tuple[dict[str, File], set[str]]:
    """Return the files at or below `tops`, and the files and folders there that git ignores.

    A folder ends in a slash.
    """
    closed = {path for path in ignored_folders(folder.root) if not _is_skipped(path)}
    tops = set(tops)

    open_tops = [top for top in tops if closed.isdisjoint((top, *paths.parents(top)))]
    listed = {path for top in open_tops for path in folder.walk(top, lambda at: at in closed or _is_skipped(at))}
    hidden = set(ignored(folder.root, listed))
    files = read_files(folder, sorted(listed - hidden))
    return files, hidden | {f"{path}/" for path in closed | tops.difference(open_tops)}


def _is_skipped(path: str) -> bool:
    return paths.is_clutter(path) or paths.is_reserved(path)


def read_files(folder: Folder, listed: Collection[str]) -> dict[str, File]:
    def read(path: str) -> File | None:
        try:
            return folder.read(path)
        except (LimitError, PermissionError):
            return UNREAD

    return {path: file for path in listed if (file := read(path)) and file.mode is not Mode.FOLDER}


def _exclusions(spec: Spec, upstream: Tree, excluded: Collection[str], port: Tree, history: History) -> _Declared:
    def closeness(path: str, here: str) -> tuple[bool, float]:
        return upstream[path].data == port[here].data, likeness(upstream[path].text() or "", port[here].text() or "")

    unmounted, origins = [], dict[str, str]()
    for path in sorted(upstream.keys() - set(excluded)):
        here = spec.mounted(path)
        if here is None:
            unmounted.append(path)
        elif here in port and _can_become(upstream[path], port[here]):
            rival = origins.get(here)
            origins[here] = rival if rival and closeness(rival, here) >= closeness(path, here) else path
    shipped = set(origins.values())
    dropped = upstream.keys() - {*excluded, *unmounted, *shipped}
    # A whole vendored folder is never excluded at a stroke, so that a new part of it is still a question.
    unmounted_globs = covering(unmounted, {*shipped, *dropped, *[f"{folder}/" for folder in spec.upstream.paths]})
    if unmounted_globs:
        yield _NOT_MOUNTED, "not-mounted", {"kind": "exclude", "files": unmounted_globs}
    by_label: dict[Label, list[str]] = {}
    for glob in excluding(dropped, shipped, spec.mounts):
        places = [spec.mounted(path) or "" for path in Globs((glob,)).select(sorted(dropped))]
        by_label.setdefault(history.of_presence(at for at in places if at not in port) or _LEFT_OUT, []).append(glob)
    yield from ((label, "left-out", {"kind": "exclude", "files": globs}) for label, globs in by_label.items())


def _can_become(upstream: File, found: File) -> bool:
    """Tell whether deltas can turn one file into the other. No delta edits a symlink or makes a symlink."""
    return upstream == found or (upstream.mode.regular and found.mode.regular)


def ignore_globs(spec: Spec, port: Tree, untracked: Collection[str]) -> list[str]:
    """Return globs for what git ignores in the port's folders. A folder in `untracked` ends in a slash."""
    skipped = [path for path in untracked if path not in port and spec.claims(path.removesuffix("/"))]
    globs = covering(skipped, {*port, *[f"{top}/" for top in spec.owned()]})
    return [f"{glob}**" if glob.endswith("/") else glob for glob in globs]


def _own_files(spec: Spec, shipped: Collection[str], port: Iterable[str], history: History) -> _Declared:
    own = sorted(path for path in port if path not in shipped and spec.owns(path) and not spec.keeps(path))
    for glob in covering(own, {*shipped, *[f"{top}/" for top in spec.owned()]}):
        label = history.of_presence(Globs((glob,)).select(own)) or _OWN
        yield label, f"own-{short_name(glob.removesuffix('/**'))}", {"kind": "add", "path": glob}


def accidents(item: Shipped, found: File, other_versions: Mapping[str, str]) -> Iterator[Finding]:
    for what in _oddities(item.file, found, other_versions.get(item.upstream or "")):
        yield Finding(Code.ACCIDENT, item.path, f"{what} It is declared as it stands; undo it if it was an accident.")


def _oddities(upstream: File, found: File, other_commit: str | None) -> Iterator[str]:
    if upstream.mode != found.mode:
        lost = upstream.mode is Mode.EXECUTABLE and found.mode is Mode.FILE
        yield "This file lost its executable bit." if lost else f"This is {found.mode.noun}, unlike upstream's."
    if other_commit:
        yield f"This file is upstream's version from {other_commit[:7]}, and not the base's."
    if upstream.data and not found.data:
        yield "This file is empty."
    old, new = upstream.text(), found.text()
    if old and new:
        if ("\r\n" in old) != ("\r\n" in new):
            yield "This file has other line endings than upstream's."
        if new.startswith(BOM) and not old.startswith(BOM):
            yield "This file gained a BOM."
        if old.endswith("\n") and not new.endswith("\n"):
            yield "This file lost its last newline."
        if "\n<<<<<<< " in new and "\n<<<<<<< " not in old:
            yield "This file has merge-conflict markers."
