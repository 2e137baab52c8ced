"""The files that a new port starts with: what is vendored, mounted and left out, and the settings for git."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.declarations.document import DATA, schema_text
from pstack_sync._adapters.declarations.hosts import built_in, typed_host
from pstack_sync._adapters.declarations.layer import PORT_FILES, is_topic
from pstack_sync._adapters.declarations.write import SCHEMA_POINTER, topic_files
from pstack_sync._adapters.git.objects import blob_ids
from pstack_sync._adapters.git.upstream import Upstream, remote_of
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.proof import Source
from pstack_sync._core.reconcile.draft import Draft
from pstack_sync._core.spec import Layer, Spec, stack
from pstack_sync._services.mirrors import Mirrors
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import covering
from pstack_sync._values.hosts import DEFAULT_HOST, HOSTS, NO_HOST
from pstack_sync._values.memo import Memo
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


def port_files(spec: Spec, ignore: Sequence[str] = ()) -> dict[str, File]:
    """Return `port.yaml` at the oldest format that holds it, and the schemas that editors are pointed at."""
    pin = {"url": redact(spec.upstream.url), "rev": spec.upstream.rev, "track": spec.upstream.track}
    document = {
        "format": 1 if spec.host in (DEFAULT_HOST, NO_HOST) else 2,
        "upstream": {key: value for key, value in pin.items() if value}
        | {"paths": [at or "." for at in spec.upstream.paths]},
        "output": spec.output or ".",
        "mount": {source or ".": target or "." for source, target in spec.mounts.items()},
        "host": spec.host,
    }
    return _with_schemas(document | ({"ignore": list(ignore)} if ignore else {}))


def extending_files(base: Source, output: str, host: str) -> dict[str, File]:
    """Return `port.yaml` and the schemas, for a port that extends another port."""
    document = {"format": 2, "extends": {"url": redact(base.url), "rev": base.rev}, "output": output or "."}
    return _with_schemas(document | ({"host": host} if host else {}))


def _with_schemas(settings: Mapping[str, object]) -> dict[str, File]:
    text = SCHEMA_POINTER.format("port") + to_yaml(settings)
    schemas = {f"deltas/schemas/{name}.json": File(schema_text(name).encode()) for name in ("port", "deltas")}
    return {**schemas, paths.PORT_FILE: File(text.encode())}


def topic_file(name: str, entries: Sequence[Entry]) -> dict[str, File]:
    return topic_files(f"deltas/{name}", entries, has_schema=True)


def attribute_lines(spec: Spec) -> str:
    tops = [spec.output] if spec.output else spec.owned()
    return _raw([*_RECORDS, *((paths.BASE, paths.BASE_PROOF) if spec.extends else ()), *tops])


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
_PLUGINS = ("pstack", "cursor-team-kit")
_PARTS = ("skills", "agents", "rules", "docs")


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


def new_port(folder: Folder, request: InitRequest, progress: Callable[[str], None]) -> dict[str, File]:
    refuse_occupied(folder, request.host)
    upstream = Upstream(request.url, folder.root, progress, request.clone)
    rev = upstream.resolve(request.rev)
    folders = request.folders or _default_folders(upstream.history(lambda at: list(blob_ids(at, rev))))
    files = upstream.snapshot(rev, folders).files
    spec = stack([Layer(sources=(Source(request.url, rev, tuple(folders)),), output=request.output, host=request.host)])
    spec = replace(spec, mounts=_mounts(spec, files))

    draft = Draft("The host loads nothing from these. Mount any that the port should ship.")
    unmounted = [path for path in files if spec.mounted(path) is None]
    if globs := covering(unmounted, {*files, *[f"{top}/" for top in folders]} - set(unmounted)):
        draft.declare("not-shipped", {"kind": "exclude", "files": globs})
    places = [place for path in files if (place := spec.mounted(path))]
    own = dict(request.host_file)
    needed = {} if request.host_file else adapter_for(built_in(spec.host)).own_files(places)
    for path, (name, why, file) in needed.items():
        if path not in places and not folder.read(paths.join(spec.output, path)):
            draft.declare(name, {"kind": "add", "path": path, "from": f"files/{path}", "template": True}, why)
            own[f"{paths.DELTAS}/files/{path}"] = file
    return port_files(spec) | topic_file("10-package", draft.entries) | own


def _default_folders(listed: Sequence[str]) -> list[str]:
    """Return pstack and cursor-team-kit, else the folders that look like plugins, else the whole repository."""
    plugins = sorted({parts[0] for path in listed if len(parts := path.split("/")) > 2 and parts[1] in _PARTS[:2]})
    if any(path.startswith("skills/") for path in listed):
        return [""]
    return [name for name in _PLUGINS if any(paths.within(path, name) for path in listed)] or plugins or [""]


def _mounts(spec: Spec, files: Tree) -> dict[str, str]:
    mounts: dict[str, str] = {}
    for top in spec.upstream.paths:
        name = top.rpartition("/")[2] or "upstream"
        inside = {paths.below(path, top).partition("/")[0] for path in files if paths.within(path, top)}
        parts = {paths.join(top, part): part for part in _PARTS if part in inside}
        if parts and "LICENSE" in inside:
            parts[paths.join(top, "LICENSE")] = f"licenses/{name}.txt"
        whole = "" if len(spec.upstream.paths) == 1 and spec.output else name
        for source, target in (parts or {top: _place_of(top, name, spec, files) or whole}).items():
            tried = replace(spec, mounts=mounts | {source: target})
            places = [paths.folded(place) for path in files if (place := tried.mounted(path))]
            mounts[source] = target if len(set(places)) == len(places) else paths.join(target, name)
    return mounts


def _place_of(top: str, name: str, spec: Spec, files: Tree) -> str | None:
    """Return where a host looks for a folder that is one skill, a folder of skills, or a folder of agents."""
    inside = [paths.below(path, top) for path in files if paths.within(path, top)]
    if spec.host == NO_HOST:
        return None
    if "SKILL.md" in inside:
        return f"skills/{name}"
    return name if name in _PARTS[:2] else "skills" if any(path.endswith("/SKILL.md") for path in inside) else None
