"""The files that a new port starts with: what is vendored, mounted and left out, and the settings for git."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.declarations.document import DATA, schema_text
from pstack_sync._adapters.declarations.hosts import built_in, read_host, typed_host
from pstack_sync._adapters.declarations.layer import PORT_FILES, is_topic
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.declarations.write import SCHEMA_POINTER, topic_files
from pstack_sync._adapters.git.upstream import Upstream, remote_of
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.proof import MANIFESTS, Snapshot, Source
from pstack_sync._core.reconcile.draft import Draft, slug
from pstack_sync._core.render import render
from pstack_sync._core.spec import Layer, Spec, stack
from pstack_sync._services.mirrors import Mirrors
from pstack_sync._services.plugins.folders import Repository
from pstack_sync._services.plugins.layout import NOT_SHIPPED, Layout
from pstack_sync._services.plugins.manifests import Plugin, declared_name
from pstack_sync._services.plugins.parts import planned_package, planned_parts
from pstack_sync._services.starter import starter_files
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.files import File, Overlay, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.hosts import DEFAULT_HOST, HOST_FILES, HOSTS, NO_HOST
from pstack_sync._values.memo import Memo
from pstack_sync._values.parts import Kind
from pstack_sync._values.urls import is_local, redact, refuse_unsafe_url

ATTRIBUTES = ".gitattributes"
_WHY_RAW = "# pstack-sync compares bytes, so git must not change line endings here.\n"
_RECORDS = (paths.DELTAS, paths.SNAPSHOT, paths.PROOF, paths.LOCK, paths.ACCEPTED)
"""The tool's own files. A port may have other files in `vendor/` and `baselines/`."""


def template(name: str) -> str:
    return (DATA / "templates" / name).read_text("utf-8")


class Address(NamedTuple):
    url: str
    """The URL to record in `port.yaml`."""
    clone: str = ""
    """Where to read it this time, if not there."""
    notices: tuple[Finding, ...] = ()


def address_of(root: Path, start: Path, typed: str) -> Address:
    """Return the URL to record. A relative path is typed from the working folder, and recorded from the port's root."""
    refuse_unsafe_url(typed)
    path = os.path.expanduser(typed)
    if not is_local(typed) and not typed.startswith("file:"):
        return Address(typed)
    clone = str((start / path).resolve()) if is_local(typed) else typed
    if url := remote_of(clone):
        message = f"The url is {redact(url)}, that clone's remote. It must have the pinned commit too."
        return Address(url, clone, (Finding(Code.URL, None, message),))
    url = os.path.relpath(clone, root) if is_local(typed) and not os.path.isabs(path) else typed
    message = f"The url is a local path, {url}, which other machines may lack. Put a remote's in {paths.PORT_FILE}."
    return Address(url, notices=(Finding(Code.URL, None, message),))


def placed_host(root: Path, start: Path, typed: str) -> tuple[str, dict[str, File]]:
    """Return what `port.yaml` calls the host, and any host file. A file outside `deltas/` is copied there."""
    if typed_host(start, typed).id in HOSTS:
        return typed, {}
    file = (start / typed).resolve()
    inside = file.is_relative_to(root / paths.DELTAS)
    path = file.relative_to(root).as_posix() if inside else f"{paths.DELTAS}/hosts/{file.stem}.yaml"
    return path, {path: File(file.read_bytes())}


def refuse_occupied(folder: Folder, host: str = "", extending: bool = False) -> None:
    if any(map(folder.read, PORT_FILES)):
        raise ConfigError(
            "This folder is a port already. Run sync-upstream, or delete deltas/, baselines/ and vendor/upstream* "
            "to start again."
        )
    used = [path for path in folder.walk(paths.DELTAS, paths.is_clutter) if is_topic(path) and path != host]
    used += [
        *folder.walk(paths.SNAPSHOT, paths.is_clutter),
        *filter(folder.read, (paths.PROOF, paths.LOCK, paths.ACCEPTED)),
    ]
    used += [*folder.walk(paths.BASE, paths.is_clutter), *filter(folder.read, [paths.BASE_PROOF])] if extending else []
    if used:
        raise ConfigError(f"{used[0]} is where a port keeps its own files. Move it away.")


def refuse_overwriting(folder: Folder, files: dict[str, File]) -> None:
    for path, file in files.items():
        if folder.read(path) not in (None, file):
            raise ConfigError(f"{path} exists already, and would be overwritten. Move it away.")


def port_files(spec: Spec, ignore: Sequence[str] = (), least: int = 1) -> dict[str, File]:
    """Return `port.yaml` at the oldest format that holds it, and the schemas that editors are pointed at."""
    pin = {"url": redact(spec.upstream.url), "rev": spec.upstream.rev, "track": spec.upstream.track}
    document = {
        "format": max(least, _format_for(spec.host)),
        "upstream": {key: value for key, value in pin.items() if value}
        | {"paths": [at or "." for at in spec.upstream.paths]},
        "output": spec.output or ".",
        "mount": {source or ".": target or "." for source, target in spec.mounts.items()},
        "host": spec.host,
    }
    return _with_schemas(document | ({"ignore": list(ignore)} if ignore else {}))


def extending_files(base: Source, output: str, host: str) -> dict[str, File]:
    """Return `port.yaml` and the schemas, for a port that extends another port."""
    pin = {"url": redact(base.url), "rev": base.rev}
    document = {"format": max(2, _format_for(host)), "extends": pin, "output": output or "."}
    return _with_schemas(document | ({"host": host} if host else {}))


def _format_for(host: str) -> int:
    return 3 if host in HOST_FILES else 1 if host in (DEFAULT_HOST, NO_HOST) else 2


def _with_schemas(settings: Mapping[str, object]) -> dict[str, File]:
    text = SCHEMA_POINTER.format("port") + to_yaml(settings)
    schemas = {f"deltas/schemas/{name}.json": File(schema_text(name).encode()) for name in ("port", "deltas")}
    return {**schemas, paths.PORT_FILE: File(text.encode())}


def topic_file(name: str, entries: Sequence[Entry]) -> dict[str, File]:
    return topic_files(f"deltas/{name}", entries, has_schema=True)


def attribute_lines(spec: Spec) -> str:
    tops = [spec.output] if spec.output else spec.owned()
    return _raw([*_RECORDS, *((paths.BASE, paths.BASE_PROOF) if spec.extends else ()), *tops])


def with_attributes(folder: Folder, before: Spec, after: Spec) -> dict[str, File]:
    """Return `.gitattributes` with lines for what a port has gained, if the port has such a file."""
    old = folder.read(ATTRIBUTES)
    tops = [*([paths.SOURCES] if len(after.sources) > 1 else []), *sorted({*after.owned()} - {*before.owned()})]
    lines = [f"{pattern} -text".encode() for pattern in _patterns(tops)]
    if not (old and old.mode.regular and (lines := [line for line in lines if line not in old.data.splitlines()])):
        return {}
    gap = b"" if old.data.endswith(b"\n") else b"\n"
    return {ATTRIBUTES: File(old.data + gap + b"".join(line + b"\n" for line in lines), old.mode)}


def _raw(tops: Iterable[str]) -> str:
    return _WHY_RAW + "".join(f"{pattern} -text\n" for pattern in dict.fromkeys(_patterns(tops)))


def _patterns(tops: Iterable[str]) -> Iterable[str]:
    for top in tops:
        # `?` stands for what an attributes file would read as a space, a quote or a wildcard.
        name = "".join("?" if character in ' \t\n"\\[]*' else character for character in top)
        yield from (f"/{name}", f"/{name}/**") if name else ("*",)


def new_attributes(folder: Folder, spec: Spec) -> tuple[dict[str, File], list[Finding]]:
    """Return new `.gitattributes` files, and a notice if new files cannot cover everything."""
    if folder.read(ATTRIBUTES) is None:
        return {ATTRIBUTES: File(attribute_lines(spec).encode())}, []
    homes = {top: top.partition("/")[0] for top in _RECORDS} | {top: top for top in spec.owned()}
    free: dict[str, list[str]] = {}
    for top, home in homes.items():
        if home and (top in _RECORDS or folder.is_folder(home)) and not folder.read(f"{home}/{ATTRIBUTES}"):
            free.setdefault(home, []).append(paths.below(top, home))
    files = {f"{home}/{ATTRIBUTES}": File(_raw(tops).encode()) for home, tops in free.items()}
    lines = "\n".join(f"{pattern} -text" for pattern in _patterns(top for top in homes if homes[top] not in free))
    message = "This file was left as it is. Add these lines, or a clone with core.autocrlf will not verify."
    return files, [Finding(Code.UNCHECKED, ATTRIBUTES, message, detail=lines)] if lines else []


DEFAULT_URL = "https://github.com/cursor/plugins"


class InitRequest(NamedTuple):
    url: str
    rev: str | None
    folders: Sequence[str]
    output: str
    host: str
    package: str | None
    """Set for `--github`: what the workflows install."""
    host_file: Tree
    base: Mirrors | None
    """Set for `--extends`. `url` and `rev` are then those of the base, and an empty `host` means the base's host."""
    clone: str
    """Where to read `url`, if that is a local clone."""


def extending_port(folder: Folder, request: InitRequest, mirrors: Mirrors, memo: Memo) -> dict[str, File]:
    refuse_occupied(folder, request.host, extending=True)
    pin = Source(request.url, "", ())
    pin = pin._replace(rev=mirrors.open_base(pin, folder).resolve(request.rev))
    mirrors.fetch_base(pin, folder, memo)
    return {**extending_files(pin, request.output, request.host), **request.host_file}


class NewPort(NamedTuple):
    files: dict[str, File]
    notices: Sequence[Finding] = ()
    """About the parts that will not work."""
    snapshot: Snapshot | None = None
    plugin: str = ""
    """Both are set if the host has a starter, which gives a package that is ready to install."""


def new_port(folder: Folder, request: InitRequest, progress: Callable[[str], None], memo: Memo) -> NewPort:
    refuse_occupied(folder, request.host)
    upstream = Upstream(request.url, folder.root, progress, request.clone)
    rev = upstream.resolve(request.rev)
    repository = Repository(upstream, rev)
    folders = request.folders or repository.default_folders()
    folders = [*folders, *repository.marketplaces_for(folders)]
    snapshot = upstream.snapshot(rev, folders)
    spec = stack([Layer(sources=(Source(request.url, rev, tuple(folders)),), output=request.output, host=request.host)])
    host = read_host(spec.host, request.host_file[spec.host]) if request.host_file else built_in(spec.host)
    adapter = adapter_for(host)
    layout = Layout(spec, snapshot.files, folders, adapter)
    spec, draft = layout.spec, Draft(NOT_SHIPPED)
    if globs := layout.exclusions():
        draft.declare("not-shipped", {"kind": "exclude", "files": globs})
    places = [place for path in snapshot.files if (place := spec.mounted(path))]
    own = dict(request.host_file)
    for path, (name, why, file) in adapter.own_files(places).items():
        if path not in places and not folder.read(paths.join(spec.output, path)):
            draft.declare(name, {"kind": "add", "path": path, "from": f"files/{path}", "template": True}, why)
            own[f"{paths.DELTAS}/files/{path}"] = file
    files = port_files(spec, least=3 if host.starter or any(map(_needs_format_3, layout.plugins)) else 1)
    files |= topic_file("10-package", draft.entries) | own
    notices = list(repository.left_out(request.folders) if request.folders else repository.elsewhere())
    plugin = _plugin_name(layout.plugins, snapshot.files, folder.root) if host.starter else ""

    def declared() -> Spec:
        return load_spec(Overlay(folder, dict(files)), memo).with_file_mounts(snapshot.files)

    if host.starter:
        files |= starter_files(host, plugin, declared(), snapshot, folder, memo)
    with suppress(UpstreamError):  # the first sync says what it refuses to write
        package = planned_package(spec := declared(), render(spec, snapshot, memo), folder)
        notices += planned_parts(spec, snapshot.files, layout.plugins, package)
    return NewPort(files, notices, snapshot if host.starter else None, plugin)


def _plugin_name(plugins: Sequence[Plugin], files: Tree, root: Path) -> str:
    """Name the port's plugin for the upstream plugin with the most files, or else for the port's folder."""
    largest = max(plugins, key=lambda plugin: sum(len(part.files) for part in plugin.parts), default=None)
    return slug(declared_name(largest, files) if largest else "") or slug(root.name) or "port"


def _needs_format_3(plugin: Plugin) -> bool:
    """Older formats lock only the version in Cursor's manifest, and let doctor pass without these parts."""
    is_cursors = plugin.manifest is None or plugin.manifest.endswith(MANIFESTS[0])
    return not is_cursors or any(part.kind in (Kind.COMMANDS, Kind.HOOKS, Kind.MCP) for part in plugin.parts)
