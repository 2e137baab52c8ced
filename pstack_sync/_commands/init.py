"""`init`: start a port that syncs straight away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.declarations.layer import PORT_FILES, relative
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.transaction import Decision, write_under_lock
from pstack_sync._core.plan import declaration_changes
from pstack_sync._core.spec import Spec
from pstack_sync._services.mirrors import BASE_VARIABLE, mirrors_from, named_upstream
from pstack_sync._services.scaffold import (
    ATTRIBUTES,
    DEFAULT_URL,
    InitRequest,
    address_of,
    attribute_lines,
    extending_port,
    new_port,
    placed_host,
    refuse_overwriting,
)
from pstack_sync._services.workflows import package_source, workflows
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Overlay
from pstack_sync._values.findings import Finding, Result
from pstack_sync._values.hosts import DEFAULT_HOST
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class InitResult(Result):
    rev: str
    written: tuple[str, ...]

    def _fields(self) -> dict[str, object]:
        return {"rev": self.rev, "written": self.written}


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
    decided = write_under_lock(Folder(root), lambda disk: _decide(disk, request, progress), starting=True)[0]
    spec, written, parts = decided
    notices = (*(notices if paths.PORT_FILE in written else ()), *parts, *filter(None, [installs]))
    return InitResult(notices=notices, root=root, output=spec.output, rev=spec.followed.rev, written=tuple(written))


def _decide(
    folder: Folder, request: InitRequest, progress: Callable[[str], None]
) -> Decision[tuple[Spec, list[str], list[Finding]]]:
    """Return the port, the files to write, and notices. In an existing port, `--github` adds only the workflows."""
    is_port, memo = request.package and not request.base and any(map(folder.read, PORT_FILES)), Memo()
    if request.base:
        files, notices = extending_port(folder, request, request.base, memo), list[Finding]()
    else:
        files, notices = ({}, []) if is_port else new_port(folder, request, progress, memo)
    spec = load_spec(Overlay(folder, files), memo)
    files |= workflows(spec.host, request.package) if request.package else {}
    refuse_overwriting(folder, files)
    if not is_port:
        old = folder.read(ATTRIBUTES) or File(b"")
        gap = b"\n" if old.data and not old.data.endswith(b"\n") else b""
        if old.mode.regular:
            files[ATTRIBUTES] = File(old.data + gap + attribute_lines(spec).encode(), old.mode)
    return Decision((spec, sorted(files), notices), declaration_changes(folder, files))
