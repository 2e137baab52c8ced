"""A Pi package's files, and what its manifest declares."""

import json
import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pstack_sync._adapters.declarations import PORT_FILES
from pstack_sync._adapters.workspace import Folder
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import Globs

MANIFEST = "package.json"
_KINDS = ("skills", "extensions", "prompts", "themes", "agents")


@dataclass
class Package:
    root: Path
    files: Tree
    folders: frozenset[str]
    declared: dict[str, list[str]] = field(default_factory=dict)
    """The files and folders in which each kind of resource is looked for."""
    excluded: dict[str, Globs] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)

    def has(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def members(self, kind: str) -> list[str]:
        left_out = self.excluded.get(kind, Globs())
        inside = [path for top in self.declared.get(kind, ()) for path in self.files if paths.within(path, top)]
        return [path for path in dict.fromkeys(inside) if not any(map(left_out.matches, (path, *paths.parents(path))))]

    def fault(self, code: Code, path: str, message: str, line: int | None = None) -> None:
        self.findings.append(Finding(code, path, message, line))


def resolve(folder: str, target: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, target))
    return "" if path == "." else path


def find_packages(root: Path, executables: frozenset[str] | None) -> dict[str, Package]:
    if not root.is_dir():
        raise ConfigError(f"{root} is not a folder. Name a Pi package, or run sync-upstream first.")
    names = [""] if _is_package(root) else [child.name for child in sorted(root.iterdir()) if _is_package(child)]
    if not names:
        raise ConfigError(f"{root} has no package.json, skills/ or agents/, so there is nothing to check.")
    return {name: _read(root / name, executables) for name in names}


def _is_package(folder: Path) -> bool:
    return any((folder / name).exists() for name in (MANIFEST, "skills", "agents", "extensions", "prompts"))


def _read(root: Path, executables: frozenset[str] | None) -> Package:
    folder = Folder(root, executables)
    is_port = any(map(folder.read, PORT_FILES))
    listed = folder.walk("", lambda path: paths.is_clutter(path) or (is_port and paths.is_reserved(path)))
    files = {path: file for path in listed if (file := folder.read(path))}
    package = Package(root, files, frozenset(parent for path in files for parent in (*paths.parents(path), "")))
    manifest = _manifest(package)
    for kind in _KINDS:
        _declare(package, kind, manifest)
    if not package.findings and not any(package.members(kind) for kind in _KINDS):
        raise ConfigError(f"{root} gives Pi nothing to load, so there is nothing to check.")
    return package


def _manifest(package: Package) -> dict[str, Any] | None:
    """The `pi` key, with the agents beside the other kinds."""
    if MANIFEST not in package.files:
        return None
    try:
        document = json.loads(package.files[MANIFEST].data)
        agents = document.get("pi-subagents") or document.get("pi", {}).get("subagents", {})
        manifest: dict[str, Any] | None = document["pi"] | agents if "pi" in document else None
        if "pi-package" not in document.get("keywords", ()):
            message = "The keyword pi-package is missing, so Pi's gallery will not list it."
            package.notices.append(Finding(Code.MANIFEST, MANIFEST, message))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        package.fault(Code.MANIFEST, MANIFEST, f"Pi cannot read this manifest: {error}. Correct it.")
        return None
    if manifest is None and agents:
        return {kind: [kind] for kind in _KINDS if package.has(kind)} | dict(agents)
    return manifest


def _declare(package: Package, kind: str, manifest: dict[str, Any] | None) -> None:
    entries = (manifest or {}).get(kind)
    if entries is None:
        package.declared[kind] = [kind] if package.has(kind) else []
        # With no manifest Pi looks in the conventional folders, but pi-subagents never does.
        if package.has(kind) and (manifest is not None or kind == "agents"):
            key = "pi.subagents.agents" if kind == "agents" else f"pi.{kind}"
            package.fault(Code.MANIFEST, MANIFEST, f"{kind}/ is not loaded. List it under {key}.")
        return
    package.declared[kind] = []
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        package.fault(Code.MANIFEST, MANIFEST, f"{kind} must be a list of paths. Pi ignores anything else.")
        return
    package.excluded[kind] = Globs(tuple(resolve("", entry[1:]) for entry in entries if entry.startswith(("!", "-"))))
    for entry in entries:
        if not entry.startswith(("!", "-")):
            found = Globs((resolve("", entry.removeprefix("+")),)).select(sorted({*package.files, *package.folders}))
            package.declared[kind] += found
            if not found and not (paths.is_clutter(entry) and (package.root / entry).exists()):
                package.fault(
                    Code.MANIFEST, MANIFEST, f"{kind} lists {entry}, which does not exist. Pi skips it silently."
                )
