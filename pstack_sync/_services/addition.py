"""New folders for a port: the pin that they come from, and the declarations with which they ship."""

import re
from collections.abc import Collection, Sequence
from itertools import count, filterfalse
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.declarations.hosts import checked_as, rules_for
from pstack_sync._adapters.declarations.layer import port_file, refuse_source_name
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.declarations.write import DeltaFiles, at_format_3, with_folders, with_source
from pstack_sync._adapters.git.upstream import SourceRepository, Upstream
from pstack_sync._adapters.hosts.package import Package
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.proof import Snapshot, Source
from pstack_sync._core.reconcile.draft import Draft, files_key, slug
from pstack_sync._core.reconcile.pending import Revision
from pstack_sync._core.render import exclusions
from pstack_sync._core.spec import Spec
from pstack_sync._services.mirrors import Mirrors, refuse_unknown_source
from pstack_sync._services.plugins.folders import Repository
from pstack_sync._services.plugins.layout import NOT_SHIPPED, Layout
from pstack_sync._services.plugins.manifests import name_of
from pstack_sync._services.plugins.prefix import renames
from pstack_sync._services.scaffold import address_of
from pstack_sync._services.scan import allowances_for, scan_file
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Overlay, Reader, Writes
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.parts import PLUGINS
from pstack_sync._values.urls import redact


class Request(NamedTuple):
    url: str | None
    folders: Sequence[str]
    name: str | None
    rev: str | None
    prefix: str


class Addition(NamedTuple):
    pin: Source
    """The source, with the folders that it had before."""
    remote: Upstream
    folders: Sequence[str]
    """What the source gains: the folders that were asked for, and the files that belong with them."""
    notices: Sequence[Finding]

    @property
    def tops(self) -> list[str]:
        return [paths.join(self.pin.root, folder) for folder in self.folders]

    @property
    def name(self) -> str:
        return slug(self.pin.name or "".join(map(name_of, self.tops[:1]))) or "more"


def addition_for(request: Request, spec: Spec, start: Path, disk: Folder, mirrors: Mirrors) -> Addition:
    pin, remote, notices = _opened(request, spec, start, disk, mirrors)
    repository = Repository(remote, pin.rev)
    asked = request.folders or repository.default_folders()
    folders = [folder for folder in asked if request.prefix or folder not in pin.paths]
    for folder in folders:
        if not repository.has(folder):
            raise ConfigError(f"{remote.shown} has no {folder} at {pin.rev[:7]}. Give --path one of its folders.")
        if any(paths.within(folder, top) or paths.within(top, folder) for top in pin.paths):
            raise ConfigError(
                f"The port has files of {folder or 'that repository'} already. "
                f"Change {pin.key}.paths and the mounts in {paths.PORT_FILE} instead."
            )
    beside = [*repository.licenses_for(folders), *repository.marketplaces_for(folders)]
    folders += [path for path in beside if not any(paths.within(path, top) for top in pin.paths)]
    return Addition(
        pin, remote, folders, [*notices, *(repository.left_out(asked) if request.folders else repository.elsewhere())]
    )


def _opened(
    request: Request, spec: Spec, start: Path, disk: Folder, mirrors: Mirrors
) -> tuple[Source, Upstream, Sequence[Finding]]:
    if request.url is None:
        if request.name:
            refuse_unknown_source(request.name, spec.top.sources, "--name")
        pin = spec.pins[request.name] if request.name else spec.upstream
        return pin, mirrors.open_source(pin, spec, disk), ()
    url, clone, notices = address_of(disk.root, start, request.url)
    name = request.name or slug(re.split(r"[/:\\]", redact(url).rstrip("/").removesuffix(".git").rstrip("/"))[-1])
    refuse_source_name(name, "--name")
    if any(source.name == name for source in spec.sources):
        raise ConfigError(
            f"The port has a source called {name}. Give another --name, "
            f"or add folders of that source with `add-source --name {name} --path FOLDER`."
        )
    mirror = mirrors.named.get(name)
    remote = SourceRepository(name, mirror or url, disk.root, mirrors.progress, "" if mirror else clone)
    return Source(redact(url), remote.resolve(request.rev), (), name=name, key=f"sources.{name}"), remote, notices


def with_pin(disk: Reader, spec: Spec, addition: Addition) -> Writes:
    """Return the settings with the new folders, in format 3, which has doctor demand every part of a plugin."""
    if not addition.folders:
        return {}
    files, pin = at_format_3(disk, spec), addition.pin
    path, file = port_file(Overlay(disk, files))
    if declared := spec.pins.get(pin.name):
        return {**files, path: with_folders(path, file, declared, [*declared.paths, *addition.folders])}
    return {**files, path: with_source(path, file, pin._replace(paths=tuple(addition.folders)))}


def with_layout(disk: Reader, snapshot: Snapshot, addition: Addition, prefix: str, memo: Memo) -> tuple[Writes, Layout]:
    """Return the mounts, the exclusions and the renames for the new folders. `disk` has the new pin."""
    spec, tops = load_spec(disk, memo), addition.tops
    excluded = exclusions(spec, sorted(snapshot.files))
    taken = [place for path in snapshot.files if path not in excluded and (place := spec.mounted(path))]
    taken += [path for add in spec.adds() for path in add.targets()]
    layout = Layout(spec, snapshot.files, tops, adapter_for(checked_as(spec)), taken)
    name = addition.name
    draft = Draft(NOT_SHIPPED, [*[delta.id for delta in spec.deltas], *spec.top.drop])
    if globs := layout.exclusions():
        draft.declare(f"{name}-not-shipped", {"kind": "exclude", "files": globs})
    if prefix:
        if not (skills := layout.skills()):
            raise ConfigError("--prefix renames skills, and the new folders have none. Leave it out.")
        older = [*addition.pin.folders, *([paths.ADDED] if spec.base and not addition.pin.name else [])]
        for delta_id, keys in renames(prefix, skills, older):
            draft.declare(delta_id, dict(keys), f"The prefix {prefix} tells the skills of {name} from others.")
    mounts = {**spec.top.mounts, **layout.mounts}
    revision = Revision(
        entries=draft.entries, topic=f"{paths.DELTAS}/10-{name}.yaml", mounts=mounts if layout.mounts else None
    )
    return DeltaFiles().write(disk, spec, revision), layout


def with_set_variables(
    disk: Reader, spec: Spec, addition: Addition, package: Package, places: Collection[str | None]
) -> Writes:
    """Return allowances for the variables that the package sets, in the programs that get those variables."""
    supplied, rules = adapter_for(checked_as(spec)).plugin_variables(package), rules_for(spec)
    users: dict[str, set[str]] = {}
    for path in [path for path in package.files if path in places and paths.within(path, PLUGINS)]:
        scan = None if is_markdown(path) else scan_file(path, package.files[path], rules, allowances_for(spec, path))
        for finding in scan.findings if scan else ():
            if finding.text and finding.text in supplied:
                users.setdefault(finding.text, set()).add(path)
    reason = "The package's extension sets this variable for a plugin's hooks and MCP servers."
    rows = [{"files": files_key(sorted(users[text])), "text": text, "reason": reason} for text in sorted(users)]
    topics = (f"{paths.DELTAS}/10-{addition.name}-variables{f'-{number}' * (number > 1)}.yaml" for number in count(1))
    return {next(filterfalse(disk.read, topics)): File(to_yaml({"allow": rows}).encode())} if rows else {}
