"""The declarations with which a hand-edited port renders as it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pstack_sync._adapters import scaffold
from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.git.history import blob_ids
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.adopt import layout, pi_deltas
from pstack_sync._commands.adopt.accidents import accidents
from pstack_sync._commands.adopt.base_commit import Base, find_base
from pstack_sync._commands.adopt.edits import Edits, tidied
from pstack_sync._commands.adopt.mounts import outermost, vendored_for
from pstack_sync._commands.adopt.pi_deltas import Foreign
from pstack_sync._commands.adopt.reading import UNREAD, read_files, read_port
from pstack_sync._commands.sync_upstream.settle import carry_out, plan_sync
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.render import Rendered, render
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Pin, Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import escape
from pstack_sync._values.hosts import DEFAULT_HOST
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Request:
    url: str
    rev: str | None = None
    mounts: Mapping[str, str] | None = None
    host: str = DEFAULT_HOST
    spec: Foreign | None = None
    accept: Sequence[str] = ()
    dry_run: bool = False
    literal: bool = False
    host_file: Tree = field(default_factory=dict)
    clone: str = ""
    """Where to read `url`."""


@dataclass(frozen=True)
class Adopted:
    base: Base
    plan: Plan


def adopt(folder: Folder, request: Request, progress: Callable[[str], None]) -> Adopted:
    memo = Memo()
    upstream = Upstream(request.url, folder.root, progress, request.clone)
    planned, base = carry_out(folder, lambda disk: _decide(disk, upstream, request, memo), request.dry_run, memo, True)
    return Adopted(base, planned)


def _decide(folder: Folder, upstream: Upstream, request: Request, memo: Memo) -> tuple[Plan, Base]:
    scaffold.refuse_occupied(folder, request.host)
    port, untracked = read_port(folder, request.mounts.values() if request.mounts and not request.spec else [""])
    rev = request.rev or (request.spec.ref if request.spec else None)
    mounts = request.mounts or (request.spec.mounts() if request.spec else {})
    tip = upstream.resolve(rev)
    readable = {path: file for path, file in port.items() if file is not UNREAD}
    base = upstream.history(lambda repository: find_base(repository, tip, readable, mounts, rev is not None))
    folders, snapshot = _vendored(upstream, base, request)

    spec = Spec("", Pin(request.url, base.rev, tuple(folders)), "", base.mounts, host=request.host)
    spec = spec.knowing(snapshot.files)
    spec = replace(spec, mounts={source: to for source, to in spec.mounts.items() if _holds(snapshot, source, request)})
    # A file that git ignores is still the port's if upstream has it.
    port |= read_files(folder, {at for at in map(spec.mounted, snapshot.files) if at and at not in port})
    attributes, warnings = scaffold.new_attributes(folder, spec)
    ignore = layout.ignore_globs(spec, port, untracked)
    ignore += [escape(path) for path in attributes if not paths.is_reserved(path) and spec.claims(path)]
    files = {**scaffold.port_files(spec, ignore), **attributes, **request.host_file}
    notices = [*warnings, *_declare(files, snapshot, port, request, base)]
    if rev is None and upstream.is_shallow():
        message = f"{upstream.shown} is a shallow clone, so the real base may be older. Name it with --rev if it is."
        notices.append(Finding(Code.UNCHECKED, None, message))

    scaffold.refuse_overwriting(folder, files)
    files = files if request.literal else tidied(files, snapshot, memo)
    spec = load_spec(Overlay(folder, files), memo)
    planned = plan_sync(
        folder, spec, snapshot, Options(accept=[it.id for it in spec.deltas if it.baselined]), memo, files
    )
    stale = pi_deltas.stale_overrides(request.spec, snapshot.files, request.accept) if request.spec else ()
    planned = replace(planned, findings=(*planned.findings, *stale), notices=(*notices, *planned.notices))
    if not planned.findings:
        _refuse_changes(planned, files)
    return planned, replace(base, mounts=spec.mounts)


def _vendored(upstream: Upstream, base: Base, request: Request) -> tuple[list[str], Snapshot]:
    listed = upstream.history(lambda repository: blob_ids(repository, base.rev))
    held = [source for source in base.mounts if any(paths.within(path, source) for path in listed)]
    folders = [request.spec.folder] if request.spec else vendored_for(held, listed)
    try:
        return folders, upstream.snapshot(base.rev, folders)
    except LimitError:  # what is too large may lie beside the mounts
        return outermost(held), upstream.snapshot(base.rev, outermost(held))


def _holds(snapshot: Snapshot, source: str, request: Request) -> bool:
    held = any(paths.within(path, source) for path in snapshot.files)
    if not held and request.mounts:
        raise ConfigError(f"--mount {source}: upstream has nothing there. FROM is a whole upstream path.")
    return held


def _declare(files: dict[str, File], snapshot: Snapshot, port: Tree, request: Request, base: Base) -> list[Finding]:
    """Adds the delta files to `files`, each on top of the render of those before it. Returns notices."""
    reason, rules = f"{UNREVIEWED} The port had this edit when it was adopted.", request.spec
    draft, memo = Draft(reason, [rule["id"] for rule in rules.rules] if rules else ()), Memo()

    def write(name: str, entries: list[dict[str, Any]]) -> None:
        for path in [path for path in files if path.startswith(f"deltas/{name}")]:
            del files[path]
        files.update(draft.sources | (scaffold.topic_file(name, entries) if entries else {}))
        draft.entries = []

    def so_far() -> tuple[Spec, Rendered]:
        spec = load_spec(Overlay(None, files), memo)
        return spec, render(spec, snapshot, memo)

    imported = pi_deltas.entries(rules, snapshot.files, port, draft) if rules else []
    write("10-imported", imported)
    spec, rendered = so_far()
    layout.declare_exclusions(spec, snapshot.files, rendered.excluded, port, draft)
    write("20-exclusions", draft.entries)
    spec, rendered = so_far()
    idle = {found.delta for found in rendered.findings if found.code is Code.STALE_DELTA}
    idle |= {add.id for add in spec.adds() if not any(map(add.kept.matches, port))}
    write("10-imported", [entry for entry in imported if entry["id"] not in idle])
    spec, rendered = so_far()
    notices = [
        Finding(Code.STALE_DELTA, None, f"The rule {name} changes nothing, so it was not imported.", delta=name)
        for name in sorted(filter(None, idle))
    ]
    differing = [item for item in rendered.files.values() if item.file != port[item.path]]
    edits, learnt = Edits(rendered, port), []
    if not request.literal:
        edits.declare_rules(draft, f"{UNREVIEWED} The port had this edit in several files when it was adopted.")
        write("25-rules", learnt := draft.entries)
    edits.declare_rest(so_far()[1] if learnt else rendered, draft, request.literal)
    write("30-edits", draft.entries)
    if learnt:  # an override may have voided one
        matches = so_far()[1].matches
        write("25-rules", [entry for entry in learnt if matches[entry["id"]]])
    layout.declare_own_files(spec, rendered.files, port, draft)
    write("40-own-files", draft.entries)
    for item in differing:
        notices += accidents(item, port[item.path], base.other_versions)
        if rules:
            notices.append(Finding(Code.ACCIDENT, item.path, "The rules do not explain this file. It got more deltas."))
    return notices


def _refuse_changes(planned: Plan, files: Tree) -> None:
    for change in planned.changes:
        if change.path not in files and not paths.is_reserved(change.path):
            raise PortError(f"Adopting would {change.action} {change.path}. Nothing was written. Try --mount.")
