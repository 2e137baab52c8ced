"""The Pi packages in a folder, and what each one's manifest declares."""

import json
from pathlib import Path
from typing import Any

from pstack_sync._adapters.hosts.package import Package, read_package, resolve
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import Globs

MANIFEST = "package.json"
_KINDS = ("skills", "extensions", "prompts", "themes", "agents")


def find_packages(root: Path, executables: frozenset[str] | None) -> dict[str, Package]:
    names = [""] if _is_package(root) else [child.name for child in sorted(root.iterdir()) if _is_package(child)]
    if not names:
        raise ConfigError(f"{root} has no package.json, skills/ or agents/, so there is nothing to check.")
    return {name: _read(root / name, executables) for name in names}


def _is_package(folder: Path) -> bool:
    return any((folder / name).exists() for name in (MANIFEST, "skills", "agents", "extensions", "prompts"))


def _read(root: Path, executables: frozenset[str] | None) -> Package:
    package = read_package(root, executables)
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
