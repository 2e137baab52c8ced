"""`check-piisms`: find Cursor-only text in a port's output, or in any files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import typed_host
from pstack_sync._adapters.workspace.folder import open_port
from pstack_sync._services.scan import CheckResult, check_paths, check_port
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.memo import Memo


def check_piisms(start: Path, given: Sequence[str], host: str | None, tracked: bool) -> CheckResult:
    if host and not given:
        raise ConfigError(f"--host is for paths. A port names its host in {paths.PORT_FILE}.")
    if given and tracked:
        raise ConfigError("--tracked is for a whole port. Leave it out, or the paths.")
    if given:
        return check_paths(start, given, typed_host(start, host) if host else None)
    folder = open_port(start)
    if tracked:
        from pstack_sync._services.committed import check_committed  # a plain check runs no git

        return replace(check_committed(folder, check_port), root=folder.root)
    return replace(check_port(folder, Memo()), root=folder.root)
