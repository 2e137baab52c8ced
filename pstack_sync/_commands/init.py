"""`init`: start a port that syncs straight away."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pstack_sync._adapters import scaffold
from pstack_sync._adapters.declarations import PORT_FILES, load_spec, relative
from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.git import history
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.hosts import adapter_for
from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.turn import Decision, take_turn
from pstack_sync._commands.sync_upstream.source import BASE_VARIABLE, Source, named_upstream, source_from
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.plan.observe import declaration_changes
from pstack_sync._core.spec import Pin, Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.globs import covering
from pstack_sync._values.hosts import DEFAULT_HOST, NO_HOST
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result

DEFAULT_URL = "https://github.com/cursor/plugins"
_PLUGINS = ("pstack", "cursor-team-kit")
_PARTS = ("skills", "agents", "rules", "docs")
_WORKFLOWS = ("check", "update", "release")


@dataclass(frozen=True)
class Request:
    url: str = DEFAULT_URL
    rev: str | None = None
    folders: Sequence[str] = ()
    output: str = "vendor/port"
    host: str = DEFAULT_HOST
    github: bool = False
    host_file: Tree = field(default_factory=dict)
    base: Source | None = None
    """With it, `url` and `rev` are those of a port to extend, and an empty `host` is that port's."""
    clone: str = ""
    """Where to read `url`."""


@dataclass(frozen=True, kw_only=True)
class InitResult(Result):
    rev: str
    written: tuple[str, ...]

    def _fields(self) -> dict[str, object]:
        return {"rev": self.rev, "written": self.written}


def init_port(
    start: Path,
    directory: str,
    upstream: str | None,
    rev: str | None,
    folders: Sequence[str],
    output: str,
    host: str | None,
    github: bool,
    progress: Callable[[str], None],
    extends: str | None = None,
    base: str | None = None,
) -> InitResult:
    root = (start / directory).resolve()
    if extends is not None and (folders or not extends):
        raise ConfigError("--extends needs a URL, and no --path: the base says what is vendored.")
    if base and not extends and base != named_upstream(None, BASE_VARIABLE):
        raise ConfigError("--base is a clone of the port that --extends names. Give that port's URL with --extends.")
    host, host_file = ("", {}) if extends and not host else scaffold.placed_host(root, start, host or DEFAULT_HOST)
    url, clone, notices = scaffold.address_of(root, start, extends or named_upstream(upstream) or DEFAULT_URL)
    vendored = sorted({relative(folder, "--path") for folder in folders})
    source = source_from(start, upstream, progress, base or clone or None) if extends else None
    request = Request(url, rev, vendored, relative(output, "--output"), host, github, host_file, source, clone)
    spec, written = init(Folder(root), request, progress)
    notices = notices if paths.PORT_FILE in written else ()
    return InitResult(notices=notices, root=root, output=spec.output, rev=spec.followed.rev, written=tuple(written))


def init(folder: Folder, request: Request, progress: Callable[[str], None]) -> tuple[Spec, list[str]]:
    """Returns the port and the files written. In an existing port, `github` adds only the workflows."""
    return take_turn(folder, lambda disk: _decide(disk, request, progress), starting=True)[0]


def _decide(folder: Folder, request: Request, progress: Callable[[str], None]) -> Decision[tuple[Spec, list[str]]]:
    is_port, memo = request.github and not request.base and any(map(folder.read, PORT_FILES)), Memo()
    if request.base:
        files = _extending_port(folder, request, request.base, memo)
    else:
        files = {} if is_port else _new_port(folder, request, progress)
    spec = load_spec(Overlay(folder, files), memo)
    files |= workflows(spec.host) if request.github else {}
    scaffold.refuse_overwriting(folder, files)
    if not is_port:
        old = folder.read(scaffold.ATTRIBUTES) or File(b"")
        gap = b"\n" if old.data and not old.data.endswith(b"\n") else b""
        if old.mode.regular:
            files[scaffold.ATTRIBUTES] = File(old.data + gap + scaffold.attribute_lines(spec).encode(), old.mode)
    return Decision((spec, sorted(files)), declaration_changes(folder, files))


def workflows(host: str) -> dict[str, File]:
    files = {}
    for name in _WORKFLOWS:
        text = scaffold.template(f"workflows/{name}.yml")
        text = text if host != NO_HOST else re.sub(r".*pstack-sync doctor.*\n", "", text)
        files[f".github/workflows/port-{name}.yml"] = File(text.encode())
    return files


def _extending_port(folder: Folder, request: Request, source: Source, memo: Memo) -> dict[str, File]:
    scaffold.refuse_occupied(folder, request.host, extending=True)
    pin = Pin(request.url, "", ())
    pin = pin._replace(rev=source.open_base(pin, folder).resolve(request.rev))
    source.fetch_base(pin, folder, memo)
    return {**scaffold.extending_files(pin, request.output, request.host), **request.host_file}


def _new_port(folder: Folder, request: Request, progress: Callable[[str], None]) -> dict[str, File]:
    scaffold.refuse_occupied(folder, request.host)
    upstream = Upstream(request.url, folder.root, progress, request.clone)
    rev = upstream.resolve(request.rev)
    folders = request.folders or _default_folders(upstream.history(lambda at: list(history.blob_ids(at, rev))))
    files = upstream.snapshot(rev, folders).files
    spec = Spec("", Pin(request.url, rev, tuple(folders)), request.output, {}, host=request.host)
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
    return scaffold.port_files(spec) | scaffold.topic_file("10-package", draft.entries) | own


def _default_folders(listed: Sequence[str]) -> list[str]:
    """Our two plugins where upstream has them, else the folders that look like plugins, else all of it."""
    plugins = sorted({parts[0] for path in listed if len(parts := path.split("/")) > 2 and parts[1] in _PARTS[:2]})
    if any(path.startswith("skills/") for path in listed):
        return [""]
    return [name for name in _PLUGINS if any(paths.within(path, name) for path in listed)] or plugins or [""]


def _mounts(spec: Spec, files: Tree) -> dict[str, str]:
    mounts: dict[str, str] = {}
    for top in spec.pin.paths:
        name = top.rpartition("/")[2] or "upstream"
        inside = {paths.below(path, top).partition("/")[0] for path in files if paths.within(path, top)}
        parts = {paths.join(top, part): part for part in _PARTS if part in inside}
        if parts and "LICENSE" in inside:
            parts[paths.join(top, "LICENSE")] = f"licenses/{name}.txt"
        whole = "" if len(spec.pin.paths) == 1 and spec.output else name
        for source, target in (parts or {top: _place_of(top, name, spec, files) or whole}).items():
            tried = replace(spec, mounts=mounts | {source: target})
            places = [paths.folded(place) for path in files if (place := tried.mounted(path))]
            mounts[source] = target if len(set(places)) == len(places) else paths.join(target, name)
    return mounts


def _place_of(top: str, name: str, spec: Spec, files: Tree) -> str | None:
    """Where a host looks for it, if it is one skill, a folder of skills, or of agents."""
    inside = [paths.below(path, top) for path in files if paths.within(path, top)]
    if spec.host == NO_HOST:
        return None
    if "SKILL.md" in inside:
        return f"skills/{name}"
    return name if name in _PARTS[:2] else "skills" if any(it.endswith("/SKILL.md") for it in inside) else None
