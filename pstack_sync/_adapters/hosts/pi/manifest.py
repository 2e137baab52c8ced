"""The Pi packages in a folder: what each manifest declares, and what npm would publish."""

import json
import os
import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeGuard

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from pstack_sync._adapters.hosts.package import Package, read_package, resolve
from pstack_sync._text.edits import BOM
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, LimitError
from pstack_sync._values.findings import Code, plural
from pstack_sync._values.parts import PLUGINS, Kind

MANIFEST = "package.json"
# Extensions come first, since one may load the others itself.
_SUFFIXES = {"extensions": (".js", ".ts"), "skills": (".md",), "prompts": (".md",), "themes": (".json",)}
_KINDS = (*_SUFFIXES, "agents")


def find_packages(root: Path, executables: frozenset[str] | None) -> dict[str, Package]:
    children = sorted(child for child in root.iterdir() if not paths.is_clutter(child.name))
    flat = any(os.path.isfile(folder / "SKILL.md") for folder in (root, *children))
    inner = [] if flat or _is_package(root) else [child.name for child in children if _is_package(child)]
    return {name: _read(root / name, executables) for name in inner or [""]}


def _is_package(folder: Path) -> bool:
    with suppress(OSError):
        if b'"pi"' in (folder / MANIFEST).read_bytes():
            return True
    return any(os.path.isdir(folder / kind) for kind in _KINDS)


def _read(root: Path, executables: frozenset[str] | None) -> Package:
    declare(package := read_package(root, executables))
    if not (package.findings or package.notices or any(package.declared.values()) or PLUGINS in package.folders):
        raise ConfigError(f"{root} gives Pi nothing to load, so there is nothing to check.")
    words = package.manifest.get("keywords")
    if MANIFEST in package.files and not package.bare and not (_is_list(words) and "pi-package" in words):
        package.note(Code.MANIFEST, MANIFEST, "The keyword pi-package is missing, so Pi's gallery will not list it.")
    return package


def declare(package: Package) -> None:
    """Note in the package where Pi looks for each kind of resource."""
    document = package.manifest = _manifest(package)
    lists = _lists(package, document)
    if not lists and _is_bare(package):
        package.declared, package.bare = {"skills": [""]}, True
        package.note(Code.MANIFEST, None, "These skills are in no package. Pi loads them from ~/.pi/agent/skills/.")
        return
    # With no list at all, Pi looks in the conventional folders, or else for an extension's index.
    lists = lists or {kind: [kind] for kind in _SUFFIXES if kind in package.folders}
    lists = lists or {"extensions": [name for name in ("index.ts", "index.js") if name in package.files][:1]}
    for kind in _SUFFIXES:
        _declare(package, kind, lists.get(kind))
    _declare_agents(package, document)


def supplied(package: Package, key: str) -> list[str]:
    """Return a list of `pluginParts`, in which a package says what its own extension does for plugins."""
    listed = _section(dict(package.manifest), "pluginParts").get(key)
    has_code = "extensions" not in package.unlisted and package.members("extensions")
    return listed if has_code and _is_list(listed) else []


def _lists(package: Package, document: dict[str, Any]) -> dict[str, list[str]]:
    """Return the manifest's list for each kind of resource."""
    given = {kind: value for kind, value in _section(document, "pi").items() if kind in _SUFFIXES}
    lists = {kind: value for kind, value in given.items() if _is_list(value)}
    for kind in sorted(given.keys() - lists.keys()):
        report = package.note if package.has(kind) and not lists else package.fault
        report(Code.MANIFEST, MANIFEST, f"{kind} must be a list of paths. Pi ignores anything else.")
    return lists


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
    if entries is None and kind == "prompts" and Kind.COMMANDS in supplied(package, "kinds"):
        entries = [kind] if kind in package.folders else []
    if entries is None:
        _unlisted(package, kind, f"pi.{kind}")
        return
    package.declared[kind] = []
    for entry in [entry for entry in entries if not is_override(entry)]:
        package.declared[kind] += (found := expanded(package, entry))
        if not found and paths.is_clutter(entry) and any(package.root.glob(resolve("", entry).lstrip("/"))):
            package.note(Code.UNCHECKED, MANIFEST, f"{entry} is in an installed package, and was not read.")
        elif not found:
            package.fault(Code.MANIFEST, MANIFEST, f"{kind} lists {entry}, which does not exist. Pi skips it silently.")
    found, overrides = package.members(kind), Overrides(entries)
    for entry in overrides.entries:
        if not any(override_names(entry, path) for path in found):
            package.note(Code.MANIFEST, MANIFEST, f"{entry} matches none of the {kind} that the list finds.")
    package.excluded[kind] = overrides


def _declare_agents(package: Package, document: dict[str, Any]) -> None:
    """Find the agents' folders. pi-subagents reads the manifest itself, and knows no patterns or default folders."""
    sections = (_section(document, "pi-subagents"), _section(_section(document, "pi"), "subagents"))
    given = [section["agents"] for section in sections if "agents" in section]
    if not given:
        _unlisted(package, "agents", "pi.subagents.agents")
        return
    if not all(map(_is_list, given)):
        package.fault(Code.MANIFEST, MANIFEST, "agents must be a list of folders. pi-subagents ignores anything else.")
    entries = [
        entry
        for listed in given
        if isinstance(listed, list)
        for entry in listed
        if isinstance(entry, str) and entry.strip()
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
        package.fault(
            Code.MANIFEST, MANIFEST, "pi-subagents cannot read a manifest with a BOM. Save the file without a BOM."
        )


def _unlisted(package: Package, kind: str, key: str) -> None:
    """Report files that the manifest does not list.

    The files are still checked, since the listing may be all they lack.
    """
    package.declared[kind] = []
    if any(path.startswith(f"{kind}/") and path.endswith(_SUFFIXES.get(kind, ".md")) for path in package.files):
        has_code = "extensions" not in package.unlisted and package.declared["extensions"]
        report = package.note if has_code else package.fault
        report(
            Code.MANIFEST, MANIFEST, f"{kind}/ is not loaded{' by Pi itself' if has_code else ''}. List it under {key}."
        )
        package.declared[kind] = [kind]
        package.unlisted.add(kind)


_OVERRIDES = ("!", "+", "-")


def is_match(path: str, pattern: str, flags: int = 0) -> bool:
    try:
        return glob.globmatch(path, pattern, flags=glob.BRACE | glob.EXTGLOB | glob.GLOBSTAR | glob.FORCEUNIX | flags)
    except PatternLimitException:
        raise LimitError(f"The braces of {pattern} in package.json give too many patterns. Use fewer.") from None


def is_override(entry: str) -> bool:
    return entry.startswith(_OVERRIDES)


def expanded(package: Package, entry: str) -> list[str]:
    """Expand an entry. Braces count only beside `*` or `?`, and no wildcard enters a dot-folder or a symlink."""
    path = resolve("", entry)
    if "*" not in entry and "?" not in entry:
        return [path] if package.has(path) else []
    among = package.folders if entry.endswith("/") else {*package.files, *package.folders}
    shown = {
        candidate: f"{candidate}/" if candidate in package.folders else candidate
        for candidate in among
        if "/." not in f"/{candidate}"
    }
    found = [candidate for candidate in shown if (is_match(shown[candidate], path) if candidate else path == "**")]
    links = tuple(f"{link}/" for link in package.links if not paths.within(path, link))
    return sorted(
        candidate
        for candidate in found
        if not (shown[candidate] if entry.endswith("/") else candidate).startswith(links)
    )


class Overrides:
    """The entries that choose among the files found. In any order, `+` beats `!`, and `-` beats both."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.entries = [entry for entry in entries if is_override(entry)]

    def matches(self, path: str) -> bool:
        """Tell whether the file is left out."""
        signs = {entry[0] for entry in self.entries if override_names(entry, path)}
        return "-" in signs or signs == {"!"}


def override_names(override: str, path: str) -> bool:
    """Tell whether an override names a file. A skill also goes by its folder, and after `!` a base name is enough."""
    spellings = [path, posixpath.dirname(path)] if posixpath.basename(path) == "SKILL.md" else [path]
    if override[0] != "!":
        return override[1:].removeprefix("./") in spellings
    return any(
        is_match(spelling, override[1:]) for whole in spellings for spelling in (whole, posixpath.basename(whole))
    )


def note_unpublished(package: Package, loaded: Iterable[str]) -> None:
    listed = package.manifest.get("files")
    if package.bare or not package.manifest or package.manifest.get("private"):
        return
    loaded = sorted(loaded)
    if linked := [path for path in loaded if path in package.real]:
        _note(package, linked, "npm publishes no symlink", "Put the files themselves there.")
    if isinstance(listed, list):
        entries = [entry for entry in (*listed, package.manifest.get("main")) if isinstance(entry, str)]
        if left_out := [path for path in loaded if not _is_listed(path, entries)]:
            _note(package, left_out, "npm publishes only what files lists", "Add their folders to files.")


def _note(package: Package, left_out: list[str], cause: str, step: str) -> None:
    amount = plural(len(left_out), "file")
    message = f"{cause}, so an install from npm lacks {amount} that Pi reads, such as {left_out[0]}. {step}"
    package.note(Code.MANIFEST, MANIFEST, message)


def _is_listed(path: str, entries: list[str]) -> bool:
    """Tell whether npm's `files` has a path. The last match decides. A folder matches by name, or by a trailing `*`."""
    for entry in reversed(entries):
        pattern = resolve("", entry.removeprefix("!").lstrip("/")) or "*"
        folders = [folder for folder in paths.parents(path) if folder == pattern or pattern.endswith("*")]
        if any(is_match(place, pattern, glob.DOTGLOB) for place in (path, *folders)):
            return not entry.startswith("!")
    return False
