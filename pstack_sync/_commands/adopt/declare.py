"""The declarations with which a hand-edited port renders as it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pstack_sync._adapters import scaffold
from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.git.working_copy import ignored
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.adopt import layout, pi_deltas
from pstack_sync._commands.adopt.accidents import accidents
from pstack_sync._commands.adopt.base_commit import Base, find_base
from pstack_sync._commands.adopt.pi_deltas import Foreign
from pstack_sync._commands.sync_upstream.settle import settle
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._core.derive import derive
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.render import Rendered, render
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Pin, Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import covering, escape
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Request:
    url: str
    rev: str | None = None
    mounts: Mapping[str, str] | None = None
    host: str = "pi"
    spec: Foreign | None = None
    accept: Sequence[str] = ()
    dry_run: bool = False


@dataclass(frozen=True)
class Adopted:
    base: Base
    plan: Plan


def adopt(folder: Folder, request: Request, progress: Callable[[str], None]) -> Adopted:
    scaffold.refuse_occupied(folder)
    listed = folder.walk("", lambda path: paths.is_clutter(path) or paths.is_reserved(path))
    untracked = ignored(folder.root, listed)
    port = {path: file for path in listed if path not in untracked and (file := folder.read(path))}
    upstream = Upstream(request.url, folder.root, progress)
    rev = request.rev or (request.spec.ref if request.spec else None)
    mounts = request.mounts or (request.spec.mounts() if request.spec else {})
    tip = upstream.resolve(rev)
    base = upstream.history(lambda repository: find_base(repository, tip, port, mounts, rev is not None))
    folders = [request.spec.folder] if request.spec else sorted({source.partition("/")[0] for source in base.mounts})
    snapshot = upstream.snapshot(base.rev, folders)

    mounts = {source: target for source, target in base.mounts.items() if _holds(snapshot, source, request)}
    spec = Spec("", Pin(request.url, base.rev, tuple(folders)), "", mounts, host=request.host)
    # A file that git ignores is still the port's if upstream has it.
    port |= {
        at: file for at in map(spec.mounted, snapshot.files) if at in untracked and at and (file := folder.read(at))
    }
    skipped = [path for path in untracked if path not in port and spec.claims(path)]
    attributes, warnings = scaffold.new_attributes(folder, spec)
    ignore = covering(skipped, {*port, *[f"{top}/" for top in spec.owned()]})
    ignore += [escape(path) for path in attributes if not paths.is_reserved(path) and spec.claims(path)]
    files = scaffold.port_files(spec, ignore) | attributes
    notices = [*warnings, *_declare(files, snapshot, port, request.spec, base)]

    scaffold.refuse_overwriting(folder, files)
    memo = Memo()
    spec = load_spec(Overlay(folder, files), memo)
    planned = settle(folder, spec, snapshot, Options(dry_run=True), memo, files)
    stale = pi_deltas.stale_overrides(request.spec, snapshot.files, request.accept) if request.spec else ()
    planned = replace(planned, findings=(*planned.findings, *stale))
    if not planned.findings:
        _refuse_changes(planned, files)
        planned = settle(folder, spec, snapshot, Options(request.dry_run), memo, files)
    return Adopted(replace(base, mounts=mounts), replace(planned, notices=(*notices, *planned.notices)))


def _holds(snapshot: Snapshot, source: str, request: Request) -> bool:
    held = any(paths.within(path, source) for path in snapshot.files)
    if not held and request.mounts:
        raise ConfigError(f"--mount {source}: upstream has nothing there. FROM is a whole upstream path.")
    return held


def _declare(
    files: dict[str, File], snapshot: Snapshot, port: Tree, rules: Foreign | None, base: Base
) -> list[Finding]:
    """Adds the delta files to `files`, each on top of the render of those before it. Returns notices."""
    reason = f"{UNREVIEWED} The port had this edit when it was adopted."
    draft, memo = Draft(reason, [rule["id"] for rule in rules.rules] if rules else ()), Memo()

    def write(name: str, entries: list[dict[str, Any]]) -> None:
        files.pop(f"deltas/{name}.yaml", None)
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
    pairs = {item.upstream: (item.file, port[item.path]) for item in differing if item.upstream}
    derive(pairs, draft, {item.upstream for item in differing if item.upstream and item.steps})
    write("30-edits", draft.entries)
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
