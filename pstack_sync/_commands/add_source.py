"""`add-source`: pin, mount and sync more folders, of a new repository or of one that the port has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations.layer import load_own, relative
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.proof import Source
from pstack_sync._core.render import render_once
from pstack_sync._services.addition import Request, addition_for, with_layout, with_pin, with_set_variables
from pstack_sync._services.mirrors import Mirrors, whole_snapshot
from pstack_sync._services.plugins.parts import planned_package, planned_parts
from pstack_sync._services.plugins.prefix import checked_prefix, old_names_left
from pstack_sync._services.powers import PowerChange, power_changes
from pstack_sync._services.scaffold import with_attributes
from pstack_sync._services.sync import SyncResult, apply_plan, plan_sync
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Overlay
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class AddSourceResult(SyncResult):
    source: str | None
    """None for more folders of upstream."""
    mounts: Mapping[str, str]
    can_run: tuple[PowerChange, ...]
    """What the new files can run or reach."""

    def _fields(self) -> dict[str, object]:
        can_run = [change.as_json() for change in self.can_run]
        return super()._fields() | {"source": self.source, "rev": self.rev, "mounts": self.mounts, "can_run": can_run}


def request_of(
    url: str | None, folders: Sequence[str], name: str | None, rev: str | None, prefix: str | None
) -> Request:
    if not (url or folders):
        raise ConfigError("Give a repository's URL, or --path with a folder of the port's upstream.")
    if rev and not url:
        raise ConfigError("--rev goes with a URL. More folders of a source come at its pin, which update moves.")
    tops = {relative(folder, "--path") for folder in folders}
    outer = sorted(top for top in tops if not any(top != other and paths.within(top, other) for other in tops))
    return Request(url or None, outer, name, rev, "" if prefix is None else checked_prefix(prefix))


def add_source(start: Path, request: Request, mirrors: Mirrors, dry_run: bool) -> AddSourceResult:
    folder, memo = open_port(start), Memo()

    def decide(disk: Folder) -> tuple[Plan, AddSourceResult]:
        if extends := load_own(disk, memo).extends:
            mirrors.fetch_base(extends, disk, memo)
        before = load_spec(disk, memo)
        addition = addition_for(request, before, start, disk, mirrors)
        files = dict(with_pin(disk, before, addition))
        spec = load_spec(Overlay(disk, dict(files)), memo)
        mirrors.refuse_unknown(spec)

        def remote_of(pin: Source) -> Upstream:
            return addition.remote if pin.name == addition.pin.name else mirrors.open_source(pin, spec, disk)

        snapshot = whole_snapshot(spec.sources, disk, remote_of, memo)
        declared, layout = with_layout(Overlay(disk, dict(files)), snapshot, addition, request.prefix, memo)
        spec = load_spec(Overlay(disk, files := files | dict(declared)), memo).with_file_mounts(snapshot.files)
        package = planned_package(spec, render_once(spec, snapshot, memo), disk)
        new = sorted(path for path in snapshot.files if any(paths.within(path, top) for top in addition.tops))
        places = set(map(spec.mounted, new))
        files |= with_set_variables(Overlay(disk, dict(files)), spec, addition, package, places)
        spec = load_spec(Overlay(disk, files), memo).with_file_mounts(snapshot.files)
        planned = plan_sync(disk, spec, snapshot, Options(), memo, files | with_attributes(disk, before, spec))

        parts = planned_parts(spec, snapshot.files, layout.plugins, package)
        notices = (*planned.notices, *addition.notices, *parts, *old_names_left(spec, new, package.files))
        planned = replace(planned, notices=() if planned.findings else notices)
        old = {path: file for path, file in package.files.items() if path not in places}
        fields = {"source": addition.pin.name or None, "mounts": layout.mounts, "rev": addition.pin.rev}
        can_run = tuple(power_changes(old, package.files, {}))
        return planned, AddSourceResult.of(planned, folder.root, dry_run, can_run=can_run, **fields)

    return apply_plan(folder, decide, dry_run, memo)
