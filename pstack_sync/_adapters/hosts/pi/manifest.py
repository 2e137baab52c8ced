"""The Pi packages in a folder, and what each one's manifest declares."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeGuard

from pstack_sync._adapters.hosts.package import Package, read_package, resolve
from pstack_sync._adapters.hosts.pi import patterns
from pstack_sync._text.edits import BOM
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code

MANIFEST = "package.json"
# Extensions come first, since one may load the others itself.
_SUFFIXES = {"extensions": (".js", ".ts"), "skills": (".md",), "prompts": (".md",), "themes": (".json",)}
_KINDS = (*_SUFFIXES, "agents")


def find_packages(root: Path, executables: frozenset[str] | None) -> dict[str, Package]:
    children = sorted(child for child in root.iterdir() if not paths.is_clutter(child.name))
    flat = any(os.path.isfile(it / "SKILL.md") for it in (root, *children))
    inner = [] if flat or _is_package(root) else [child.name for child in children if _is_package(child)]
    return {name: _read(root / name, executables) for name in inner or [""]}


def _is_package(folder: Path) -> bool:
    with suppress(OSError):
        if b'"pi"' in (folder / MANIFEST).read_bytes():
            return True
    return any(os.path.isdir(folder / kind) for kind in _KINDS)


def _read(root: Path, executables: frozenset[str] | None) -> Package:
    package = read_package(root, executables)
    document = package.manifest = _manifest(package)
    given = {kind: value for kind, value in _section(document, "pi").items() if kind in _SUFFIXES}
    lists = {kind: value for kind, value in given.items() if _is_list(value)}
    for kind in sorted(given.keys() - lists.keys()):
        report = package.note if package.has(kind) and not lists else package.fault
        report(Code.MANIFEST, MANIFEST, f"{kind} must be a list of paths. Pi ignores anything else.")
    if not lists and _is_bare(package):
        package.declared, package.bare = {"skills": [""]}, True
        package.note(Code.MANIFEST, None, "These skills are in no package. Pi loads them from ~/.pi/agent/skills/.")
        return package
    # With no list at all, Pi looks in the conventional folders, or else for an extension's index.
    lists = lists or {kind: [kind] for kind in _SUFFIXES if kind in package.folders}
    lists = lists or {"extensions": [name for name in ("index.ts", "index.js") if name in package.files][:1]}
    for kind in _SUFFIXES:
        _declare(package, kind, lists.get(kind))
    _declare_agents(package, document)
    if not package.findings and not package.notices and not any(package.declared.values()):
        raise ConfigError(f"{root} gives Pi nothing to load, so there is nothing to check.")
    if MANIFEST in package.files and not (_is_list(words := document.get("keywords")) and "pi-package" in words):
        package.note(Code.MANIFEST, MANIFEST, "The keyword pi-package is missing, so Pi's gallery will not list it.")
    return package


def _is_bare(package: Package) -> bool:
    skills = [path for path in package.files if f"/{path}".endswith("/SKILL.md") and "/." not in f"/{path}"]
    return "SKILL.md" in skills or (bool(skills) and package.folders.isdisjoint(("skills", "extensions")))


def _section(document: dict[str, Any], key: str) -> dict[str, Any]:
    return document[key] if isinstance(document.get(key), dict) else {}


def _is_list(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)


def _manifest(package: Package) -> dict[str, Any]:
    try:
        file = package.files.get(MANIFEST)
        return {**json.loads(file.data.decode("utf-8-sig", "replace"))} if file else {}
    except (ValueError, TypeError, RecursionError) as error:
        package.fault(Code.MANIFEST, MANIFEST, f"Pi cannot read this manifest: {error}. Correct it.")
        return {}


def _declare(package: Package, kind: str, entries: list[str] | None) -> None:
    if entries is None:
        _unlisted(package, kind, f"pi.{kind}")
        return
    package.declared[kind] = []
    for entry in [entry for entry in entries if not patterns.is_override(entry)]:
        package.declared[kind] += (found := patterns.expanded(package, entry))
        if not found and paths.is_clutter(entry) and any(package.root.glob(resolve("", entry).lstrip("/"))):
            package.note(Code.UNCHECKED, MANIFEST, f"{entry} is in an installed package, and was not read.")
        elif not found:
            package.fault(Code.MANIFEST, MANIFEST, f"{kind} lists {entry}, which does not exist. Pi skips it silently.")
    found, overrides = package.members(kind), patterns.Overrides(entries)
    for entry in overrides.entries:
        if not any(patterns.names(entry, path) for path in found):
            package.note(Code.MANIFEST, MANIFEST, f"{entry} matches none of the {kind} that the list finds.")
    package.excluded[kind] = overrides


def _declare_agents(package: Package, document: dict[str, Any]) -> None:
    """pi-subagents reads the manifest by itself. It knows no pattern, and no conventional folder."""
    sections = (_section(document, "pi-subagents"), _section(_section(document, "pi"), "subagents"))
    given = [section["agents"] for section in sections if "agents" in section]
    if not given:
        _unlisted(package, "agents", "pi.subagents.agents")
        return
    if not all(map(_is_list, given)):
        package.fault(Code.MANIFEST, MANIFEST, "agents must be a list of folders. pi-subagents ignores anything else.")
    entries = [
        it for listed in given if isinstance(listed, list) for it in listed if isinstance(it, str) and it.strip()
    ]
    package.declared["agents"] = [path for entry in entries if (path := resolve("", entry)) in package.folders]
    for entry in entries:
        if resolve("", entry) not in package.folders and not (
            paths.is_clutter(entry) and (package.root / entry).is_dir()
        ):
            message = f"agents lists {entry}, which is no folder. pi-subagents takes neither a file nor a pattern."
            package.fault(Code.MANIFEST, MANIFEST, message)
    if entries and package.files[MANIFEST].data.startswith(BOM.encode()):
        package.unlisted.add("agents")
        package.fault(Code.MANIFEST, MANIFEST, "pi-subagents cannot read a manifest with a BOM. Save it without one.")


def _unlisted(package: Package, kind: str, key: str) -> None:
    """Its files are still checked, since the list is all that they may lack."""
    package.declared[kind] = []
    if any(path.startswith(f"{kind}/") and path.endswith(_SUFFIXES.get(kind, ".md")) for path in package.files):
        has_code = "extensions" not in package.unlisted and package.declared["extensions"]
        report = package.note if has_code else package.fault
        report(
            Code.MANIFEST, MANIFEST, f"{kind}/ is not loaded{' by Pi itself' * bool(has_code)}. List it under {key}."
        )
        package.declared[kind] = [kind]
        package.unlisted.add(kind)
