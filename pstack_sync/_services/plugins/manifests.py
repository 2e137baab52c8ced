"""The plugins in vendored folders and their parts, by the manifests of Cursor, Claude Code and Agent Plugins."""

import json
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pstack_sync._core.proof import MANIFESTS
from pstack_sync._core.reconcile.draft import slug
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.globs import Globs
from pstack_sync._values.parts import Kind

MARKETPLACES = (".cursor-plugin/marketplace.json", ".claude-plugin/marketplace.json")
_CURSOR, _CLAUDE, _STANDARD = MANIFESTS
_KEYS = {kind: "mcpServers" if kind is Kind.MCP else kind.value for kind in Kind}
_DEFAULTS = {kind: (kind.value,) for kind in Kind} | {
    Kind.HOOKS: ("hooks/hooks.json",),
    Kind.MCP: ("mcp.json", ".mcp.json"),
}
# With these keys Claude Code reads the default place too. Any other key, and any key of Cursor's, replaces the default.
_ADDED_BY_CLAUDE = (Kind.SKILLS, Kind.HOOKS, Kind.MCP)
_TEXTS = (".md", ".mdc", ".markdown")
_SUFFIXES = {Kind.SKILLS: ("/SKILL.md",), Kind.AGENTS: _TEXTS, Kind.RULES: _TEXTS, Kind.COMMANDS: (*_TEXTS, ".txt")}


class Part(NamedTuple):
    kind: Kind
    tops: Sequence[str]
    """The files and folders that hold the part. A manifest is among them if the part is written in the manifest."""
    files: Sequence[str]
    """Each skill, agent, rule or command, or each file that declares hooks or servers."""
    faults: Sequence[str]
    """Why something that the manifest declares cannot be read."""


class Plugin(NamedTuple):
    """All paths are upstream paths."""

    folder: str
    name: str
    manifest: str | None
    parts: Sequence[Part]


class Listed(NamedTuple):
    """A plugin in a marketplace."""

    marketplace: str
    folder: str | None
    """None if the plugin is in another repository."""
    entry: Mapping[str, Any]

    @property
    def declares_parts(self) -> bool:
        return any(key in self.entry for key in _KEYS.values())


def name_of(folder: str) -> str:
    """Return a folder's last name, or else the name of its source."""
    return paths.below(folder, paths.root_of(folder)).rpartition("/")[2] or paths.source_of(folder) or "upstream"


def _document(files: Tree, path: str) -> dict[str, Any] | None:
    try:
        document = json.loads(files[path].data)
    except (KeyError, ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def declared_name(plugin: Plugin, files: Tree) -> str:
    """Return the name in a plugin's manifest, by which upstream's text knows the plugin, or else its folder's name."""
    name = (_document(files, plugin.manifest or "") or {}).get("name")
    return name if isinstance(name, str) else plugin.folder.rpartition("/")[2]


def _under(folder: str, typed: str) -> str | None:
    """Return the path that a manifest names, or None if the path leads out of the folder."""
    path = posixpath.normpath(typed)
    return folder if path == "." else paths.join(folder, path) if paths.is_safe(path) else None


def listed_plugins(files: Tree, top: str) -> list[Listed]:
    """Return the entries of the marketplaces in a folder."""
    found = []
    for path in [paths.join(top, name) for name in MARKETPLACES]:
        document = _document(files, path) or {}
        entries, metadata = document.get("plugins"), document.get("metadata")
        prefix = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
        for entry in [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else ():
            source = entry.get("source")
            source = source.get("path") if isinstance(source, dict) and source.keys() == {"path"} else source
            if not isinstance(source, str) or ":" in source:
                found.append(Listed(path, None, entry))
                continue
            home = _under(top, prefix) if isinstance(prefix, str) else top
            folder = _under(top, source)
            is_whole = home is None or (folder is not None and paths.within(folder, home))
            found.append(Listed(path, folder if is_whole or home is None else _under(home, source), entry))
    return found


def _manifest_in(folder: str, files: Tree) -> str | None:
    """Return a folder's manifest. Other programs use the name plugin.json too, so the standard's must give a name."""
    for name in [name for name in MANIFESTS if paths.join(folder, name) in files]:
        if name != _STANDARD or "name" in (_document(files, paths.join(folder, name)) or {}):
            return name
    return None


def manifest_folders(listed: Collection[str], top: str) -> list[str]:
    """Return the outermost folders under `top` that have a host's manifest. A skill's samples do not count."""
    found = {
        path.removesuffix(f"/{name}")
        for path in listed
        for name in (_CURSOR, _CLAUDE)
        if path.endswith(f"/{name}") and paths.within(path, top)
    }
    return sorted(
        folder
        for folder in found
        if not any(above in found or f"{above}/SKILL.md" in listed for above in paths.parents(folder))
    )


def find_plugins(files: Tree, tops: Sequence[str]) -> list[Plugin]:
    """Return the plugins at or below the vendored folders. A folder with no manifest counts if it has a part."""
    listed = [
        entry
        for top in {*tops, *map(paths.root_of, tops)}
        for entry in listed_plugins(files, top)
        if entry.folder is not None
    ]
    folders = set(tops).difference(files)
    for top in [top for top in folders if not _manifest_in(top, files)]:
        folders.update(manifest_folders(files, top))
    held = {folder for path in files for folder in (*paths.parents(path), paths.root_of(path))}
    folders |= {
        entry.folder
        for entry in listed
        if entry.folder is not None and entry.folder in held and any(paths.within(entry.folder, top) for top in tops)
    }
    # A skill may have a folder called rules or agents, and a folder of skills a skill of such a name.
    folders = {
        folder
        for folder in folders
        if _manifest_in(folder, files)
        or not (paths.join(folder, "SKILL.md") in files or name_of(folder) == Kind.SKILLS)
    }
    plugins = [
        _plugin(folder, files, [entry for entry in listed if entry.folder == folder]) for folder in sorted(folders)
    ]
    return [plugin for plugin in plugins if plugin.manifest or plugin.parts]


def _plugin(folder: str, files: Tree, entries: Sequence[Listed]) -> Plugin:
    flavor = _manifest_in(folder, files)
    manifest = paths.join(folder, flavor) if flavor else None
    document = _document(files, manifest) if manifest else {}
    # The standard has fixed places, and no key that names another place.
    declarations = [(manifest, document)] if manifest and document and flavor != _STANDARD else []
    if flavor != _CURSOR or not entries or entries[0].marketplace.endswith(MARKETPLACES[0]):
        declarations += [
            (entry.marketplace, dict(entry.entry)) for entry in entries if entry.marketplace == entries[0].marketplace
        ]
    inside = sorted(path for path in files if paths.within(path, folder))
    parts = []
    for kind in Kind:
        declared = [(path, keys[_KEYS[kind]]) for path, keys in declarations if keys.get(_KEYS[kind]) is not None]
        by_default = not declared or (flavor == _CLAUDE and kind in _ADDED_BY_CLAUDE)
        defaults = _DEFAULTS[kind] if by_default else ()
        if kind is Kind.SKILLS and manifest and not declared and not _has(paths.join(folder, kind), inside):
            defaults = ("",) if paths.join(folder, "SKILL.md") in files else ()  # the plugin is one skill
        part = _part(kind, folder, declared, defaults, inside, files)
        if document is None and kind in (Kind.HOOKS, Kind.MCP):
            part = part._replace(
                faults=[*part.faults, f"{manifest} is not valid JSON, so what it declares is unknown."]
            )
        parts += [part] if part.tops or part.faults else []
    return Plugin(folder, slug(name_of(folder)) or "plugin", manifest, parts)


def _part(
    kind: Kind,
    folder: str,
    declared: Sequence[tuple[str, Any]],
    defaults: Sequence[str],
    inside: list[str],
    files: Tree,
) -> Part:
    tops, inline, faults = [paths.join(folder, name) for name in defaults], [], []
    for manifest, value in declared:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and kind not in _SUFFIXES:
                inline += [manifest] if item else []
            elif isinstance(item, str) and (found := list(_expanded(folder, item, inside))):
                tops += found
            elif not (isinstance(item, str) and _under(folder, item) == paths.join(folder, kind.value)):
                what = item if isinstance(item, str) else "something other than a path"
                faults.append(f"{manifest} gives {what} as its {_KEYS[kind]}, and the plugin has no such file.")
    if kind is Kind.SKILLS:
        tops = [next(paths.parents(top), paths.root_of(top)) if top.endswith("/SKILL.md") else top for top in tops]
    members = {
        top: [path for path in inside if paths.within(path, top) and _is_one(kind, path, top, files)] for top in tops
    }
    members |= {manifest: [manifest] for manifest in inline}
    held = list(dict.fromkeys(path for found in members.values() for path in found))
    is_there = {top: bool(members[top]) or (kind in _SUFFIXES and _has(top, inside)) for top in members}
    return Part(kind, list(filter(is_there.get, members)), held, faults)


def _has(folder: str, inside: Sequence[str]) -> bool:
    return any(paths.within(path, folder) for path in inside)


def _expanded(folder: str, typed: str, inside: list[str]) -> Iterator[str]:
    """Yield the files and folders that a path or a glob names."""
    if (path := _under(folder, typed)) is not None:
        everything = {at for file in inside for at in (file, *paths.parents(file), folder) if paths.within(at, folder)}
        matches = set(Globs((path,)).select(sorted(everything)) if "*" in typed else everything & {path})
        yield from sorted(at for at in matches if matches.isdisjoint(paths.parents(at)))


def _is_one(kind: Kind, path: str, top: str, files: Tree) -> bool:
    if kind in _SUFFIXES:
        return f"/{path}".endswith(_SUFFIXES[kind]) and not path.endswith("/README.md")
    # A file that declares no hook or server is no part. A file that cannot be read may declare any.
    document = _document(files, path) if path == top else {}
    return document is None or bool(document.get(_KEYS[kind], document.keys() - {"version", "$schema"}))
