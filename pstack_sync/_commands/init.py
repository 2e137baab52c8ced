"""`init`: start a port that syncs straight away. For a host with a starter, sync the port too."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import host_of
from pstack_sync._adapters.declarations.layer import PORT_FILES, relative
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._adapters.workspace.transaction import Decision, write_under_lock
from pstack_sync._core.plan import Options, Plan, declaration_changes
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._services.mirrors import BASE_VARIABLE, mirrors_from, named_upstream
from pstack_sync._services.scaffold import (
    ATTRIBUTES,
    DEFAULT_URL,
    InitRequest,
    NewPort,
    address_of,
    attribute_lines,
    extending_port,
    new_port,
    placed_host,
    refuse_overwriting,
)
from pstack_sync._services.starter import install_commands
from pstack_sync._services.sync import SyncResult, apply_plan, plan_sync
from pstack_sync._services.workflows import package_source, workflows
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Overlay
from pstack_sync._values.findings import Result
from pstack_sync._values.hosts import DEFAULT_HOST
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class InitResult(Result):
    rev: str
    written: tuple[str, ...]
    """The declarations and the workflows."""
    counts: Mapping[str, int] | None = None
    """The classes of the output's files, if the port was synced."""
    install: tuple[str, ...] = ()
    """The host's commands that install the output, to run in the process's working folder."""

    def _fields(self) -> dict[str, object]:
        return {"rev": self.rev, "written": self.written, "counts": self.counts, "install": self.install}


def init(
    start: Path,
    directory: str,
    upstream: str | None,
    rev: str | None,
    folders: Sequence[str],
    output: str,
    host: str | None,
    github: bool,
    progress: Callable[[str], None],
    extends: str | None,
    base: str | None,
    package: str | None,
) -> InitResult:
    root = (start / directory).resolve()
    if extends is not None and (folders or not extends):
        raise ConfigError("--extends needs a URL, and no --path: the base says what is vendored. add-source adds more.")
    if base and not extends and base != named_upstream(None, BASE_VARIABLE):
        raise ConfigError("--base is a clone of the port that --extends names. Give that port's URL with --extends.")
    if package is not None and not github:
        raise ConfigError("--package is what the workflows install. Add --github, or leave it out.")
    source, installs = package_source(package) if github else (None, None)
    host, host_file = ("", {}) if extends and not host else placed_host(root, start, host or DEFAULT_HOST)
    url, clone, notices = address_of(root, start, extends or named_upstream(upstream) or DEFAULT_URL)
    vendored = sorted({relative(folder, "--path") for folder in folders})
    mirrors = mirrors_from(start, upstream, progress, base or clone or None) if extends else None
    request = InitRequest(url, rev, vendored, relative(output, "--output"), host, source, host_file, mirrors, clone)
    memo = Memo()
    spec, new = write_under_lock(Folder(root), lambda disk: _decide(disk, request, progress, memo), starting=True)[0]
    notices = (*(notices if paths.PORT_FILE in new.files else ()), *new.notices, *filter(None, [installs]))
    written = tuple(sorted(new.files))
    result = InitResult(notices=notices, root=root, output=spec.output, rev=spec.followed.rev, written=written)
    if not new.snapshot:
        return result
    synced = _sync(root, new.snapshot, memo)
    result = replace(result, findings=synced.findings, notices=(*notices, *synced.notices))
    commands = install_commands(host_of(spec), new.plugin, root / spec.output)
    return result if synced.findings else replace(result, counts=synced.counts, install=tuple(commands))


def _sync(root: Path, snapshot: Snapshot, memo: Memo) -> SyncResult:
    def decide(disk: Folder) -> tuple[Plan, SyncResult]:
        planned = plan_sync(disk, load_spec(disk, memo).with_file_mounts(snapshot.files), snapshot, Options(), memo)
        return planned, SyncResult.of(planned, root, dry_run=False)

    return apply_plan(open_port(root), decide, False, memo)


def _decide(
    folder: Folder, request: InitRequest, progress: Callable[[str], None], memo: Memo
) -> Decision[tuple[Spec, NewPort]]:
    """Return the port, and what to write. In an existing port, `--github` adds only the workflows."""
    is_port = request.package and not request.base and any(map(folder.read, PORT_FILES))
    if request.base:
        new = NewPort(extending_port(folder, request, request.base, memo))
    else:
        new = NewPort({}) if is_port else new_port(folder, request, progress, memo)
    spec = load_spec(Overlay(folder, files := new.files), memo)
    files |= workflows(spec.host, request.package) if request.package else {}
    refuse_overwriting(folder, files)
    if not is_port:
        old = folder.read(ATTRIBUTES) or File(b"")
        gap = b"\n" if old.data and not old.data.endswith(b"\n") else b""
        if old.mode.regular:
            files[ATTRIBUTES] = File(old.data + gap + attribute_lines(spec).encode(), old.mode)
    return Decision((spec, new._replace(files=files)), declaration_changes(folder, files))
