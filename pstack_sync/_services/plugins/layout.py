"""The mounts and exclusions with which newly vendored folders ship."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pstack_sync._adapters.declarations.hosts import checked_as
from pstack_sync._adapters.hosts.generic import Adapter
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._core.proof import MANIFESTS
from pstack_sync._core.render import exclusions
from pstack_sync._core.spec import Spec
from pstack_sync._services.plugins.manifests import MARKETPLACES, Part, Plugin, find_plugins, name_of
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.globs import covering
from pstack_sync._values.hosts import NO_HOST
from pstack_sync._values.parts import PLUGINS, Kind

NOT_SHIPPED = "The host loads nothing from these. Mount any that the port should ship."
_RUN = (Kind.HOOKS, Kind.MCP)
# In a plugin's own folder: what only a marketplace shows, and the names that would be run though no manifest says so.
_NOT_FOR_THE_PLUGIN = re.compile(
    r"(?i)\.[^/]+(?:/.*)?|(?:readme|changelog)[^/]*|assets/.*\.(?:svg|png|jpe?g|gif|webp)"
    r"|plugin\.json|(?:hooks/hooks|mcp)(?:\.\d+)?\.json"
)


def is_notice(path: str) -> bool:
    """Tell whether a file is a license, or a notice that a license may demand."""
    return paths.is_license(path) or bool(re.search(r"(?:^|/)NOTICE(?:\.txt|\.md)?\Z", path))


class Layout:
    """Places the files of `tops`, beside what `spec` ships from its other folders."""

    def __init__(
        self, spec: Spec, files: Tree, tops: Sequence[str], adapter: Adapter, taken: Collection[str] = ()
    ) -> None:
        """`taken` are the output paths that are in use. A skill that needs such a path collides, and no other file."""
        self._spec, self._files, self._taken = spec, files, set(map(paths.folded, taken))
        self._is_adding = bool(taken)
        self._new = [path for path in files if any(paths.within(path, top) for top in tops)]
        self._new = [path for path in self._new if spec.mounted(path) is None]
        self._tops, self._left_out = tops, set[str]()
        self._folders = adapter.part_folders
        self.mounts: dict[str, str] = {}
        self.plugins = [
            plugin
            for plugin in find_plugins(files, spec.folders)
            if any(paths.within(plugin.folder, top) for top in tops)
        ]
        for plugin in self.plugins:
            self._place_plugin(plugin)
        for top in tops:
            if not any(paths.within(plugin.folder, top) or paths.within(top, plugin.folder) for plugin in self.plugins):
                self._place_folder(top)
            elif not any(top == plugin.folder and _has_skills(plugin) for plugin in self.plugins):
                self._place_loose_skills(top)

    @property
    def spec(self) -> Spec:
        return replace(self._spec, mounts={**self._spec.mounts, **self.mounts})

    def exclusions(self) -> list[str]:
        """Return globs for the new files that do not ship, and that no delta excludes yet."""
        spec, excluded = self.spec, exclusions(self._spec, sorted(self._new))
        out = {path for path in self._new if path in self._left_out or spec.mounted(path) is None}
        others = {*self._files, *[paths.join(top, "/") for top in self._tops]} - out
        return covering(out.difference(excluded), others)

    def skills(self) -> list[str]:
        """Return the folders of the new skills that ship."""
        spec = self.spec
        shipped = [path for path in self._new if paths.within(spec.mounted(path) or "", Kind.SKILLS)]
        return _skill_folders(shipped)

    def _mount(self, source: str, target: str, name: str) -> None:
        """Mount a file or folder, in a subfolder if one of its files would take a path that is in use."""
        held = [path for path in self._new if paths.within(path, source)]
        places = {paths.folded(paths.join(target, paths.below(path, source))) for path in held}
        may_collide = self._is_adding and paths.within(target, Kind.SKILLS)
        if not (may_collide or self._taken.isdisjoint(places)):
            folder, _, last = target.rpartition("/")
            target = paths.join(paths.join(folder, name), last) if source in self._files else paths.join(target, name)
        if may_collide and target == Kind.SKILLS:  # a README beside the skills is no reason to refuse them
            beside = [path for path in held if "/" not in paths.below(path, source)]
            self._left_out.update(at for at in beside if paths.folded(f"{target}/{name_of(at)}") in self._taken)
        if held and source not in self.mounts:
            self.mounts[source] = target
            self._taken |= {paths.folded(paths.join(target, paths.below(path, source))) for path in held}

    def _place_plugin(self, plugin: Plugin) -> None:
        name = name_of(plugin.folder)
        if any(part.kind in _RUN and part.files for part in plugin.parts):
            home = f"{PLUGINS}/{plugin.name}"
            while any(paths.within(path, home) for path in self._taken):
                home += "-2"
            self.mounts[plugin.folder] = home
            self._taken.add(home)
            inside = [path for path in self._new if paths.within(path, plugin.folder)]
            self._left_out |= {at for at in inside if _NOT_FOR_THE_PLUGIN.fullmatch(paths.below(at, plugin.folder))}
            for source, target in _run_files(plugin):
                self._left_out.discard(source)
                self.mounts |= {} if paths.below(source, plugin.folder) == target else {source: f"{home}/{target}"}
        for part in [part for part in plugin.parts if part.kind not in _RUN]:
            for source, target in self._places(part):
                self._mount(source, target, name)
        self._mount(paths.join(plugin.folder, "docs"), "docs", name)
        notices = [path for path in self._new if next(paths.parents(path), paths.root_of(path)) == plugin.folder]
        for path in filter(is_notice, notices):
            self._mount_license(path, name)

    def _place_loose_skills(self, top: str) -> None:
        """Place the skills that lie beside a folder's plugins."""
        others = [plugin.folder for plugin in self.plugins if plugin.folder != top]
        loose = [at for at in self._new if paths.within(at, top) and not any(paths.within(at, it) for it in others)]
        for folder in _skill_folders(loose):
            self._mount(folder, f"{Kind.SKILLS}/{name_of(folder)}", name_of(top))

    def _places(self, part: Part) -> Iterator[tuple[str, str]]:
        folder = self._folders[part.kind]
        for top in part.tops:
            is_one = top in self._files or (part.kind is Kind.SKILLS and paths.join(top, "SKILL.md") in self._files)
            yield top, f"{folder}/{name_of(top)}" if is_one else folder

    def _mount_license(self, path: str, name: str) -> None:
        stem = name_of(path).removesuffix(".txt").removesuffix(".md")
        self._mount(path, f"licenses/{name}{'' if stem.upper() in ('LICENSE', 'LICENCE') else f'-{stem}'}.txt", name)

    def _place_folder(self, top: str) -> None:
        """Place a file or folder that is no plugin: one skill, a folder of skills or of agents, or anything else."""
        name, spec = name_of(top), self._spec
        inside = [paths.below(path, top) for path in self._new if paths.within(path, top)]
        if top in self._files and is_notice(top) and len(self._tops) + self._is_adding > 1:
            self._mount_license(top, name_of(next(paths.parents(top), paths.root_of(top))))
        elif top in self._files and top.endswith(MARKETPLACES):
            pass
        elif any(path.startswith("docs/") for path in inside) and "SKILL.md" not in inside:
            self._place_plugin(Plugin(top, name, None, ()))
        elif spec.host != NO_HOST and "SKILL.md" in inside:
            self._mount(top, f"skills/{name}", name)
        elif spec.host != NO_HOST and name in (Kind.SKILLS, Kind.AGENTS, Kind.RULES, Kind.COMMANDS):
            self._mount(top, self._folders[Kind(name)], name)
        elif spec.host != NO_HOST and any(path.endswith("/SKILL.md") for path in inside):
            self._mount(top, "skills", name)
        else:
            self._mount(top, "" if len(self._tops) == 1 and spec.output and not self._is_adding else name, name)


def mounts_for_parts(spec: Spec, files: Tree, unplaced: Sequence[str], taken: Collection[str]) -> dict[str, str]:
    """Return the mounts that `add-source` would give these files, if they hold commands, hooks or servers."""
    tops = [
        plugin.folder
        for plugin in find_plugins(files, spec.folders)
        if any(part.kind in (*_RUN, Kind.COMMANDS) and set(part.files).intersection(unplaced) for part in plugin.parts)
    ]
    mounts = Layout(spec, files, tops, adapter_for(checked_as(spec)), taken).mounts if tops else {}
    return {source: place for source, place in mounts.items() if any(paths.within(at, source) for at in unplaced)}


def _has_skills(plugin: Plugin) -> bool:
    return any(part.kind is Kind.SKILLS for part in plugin.parts)


def _skill_folders(files: Sequence[str]) -> list[str]:
    """Return the folders that are skills. A skill inside another skill is that skill's sample."""
    folders = {next(paths.parents(at), paths.root_of(at)) for at in files if f"/{at}".endswith("/SKILL.md")}
    return sorted(at for at in folders if not any(at != other and paths.within(at, other) for other in folders))


def _run_files(plugin: Plugin) -> Iterator[tuple[str, str]]:
    """Yield each file that declares hooks or servers, with the path in the plugin's folder at which it is read."""
    for part in [part for part in plugin.parts if part.kind in _RUN]:
        stem = "hooks/hooks" if part.kind is Kind.HOOKS else "mcp"
        own = [path for path in part.files if path != plugin.manifest and not path.endswith(MARKETPLACES)]
        yield from (
            (path, f"{stem}.{number}.json" if number > 1 else f"{stem}.json") for number, path in enumerate(own, 1)
        )
        yield from ((path, MANIFESTS[-1]) for path in part.files if path == plugin.manifest)
