"""The answers of a host file's `loader` section to what `doctor` and `init` ask of a host."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pstack_sync._adapters.hosts.generic import Adapter
from pstack_sync._adapters.hosts.loader.manifest import KINDS, declare, manifest_path, read_manifest
from pstack_sync._adapters.hosts.loader.resources import SKILL_FILE, read_agents, read_skills
from pstack_sync._adapters.hosts.loader.settings import read_loader
from pstack_sync._adapters.hosts.package import Agent, Package, Skill, package_of, read_package
from pstack_sync._core.host import Host
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code
from pstack_sync._values.parts import Kind


class LoaderAdapter(Adapter):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.settings = read_loader(host)

    def packages(
        self, root: Path, executables: frozenset[str] | None, is_the_ports: Callable[[str], bool] | None
    ) -> dict[str, Package]:
        packages = self.plugins_in(read_package(root, executables))
        for name, package in packages.items():
            _note_symlinks(package)
            if is_the_ports:
                package.checked = frozenset(at for at in package.files if is_the_ports(paths.join(name, at)))
        if not any(map(self._has_something, packages.values())):
            raise ConfigError(f"{root} gives {self.host.name} nothing to load, so there is nothing to check.")
        return packages

    def plugins_in(self, whole: Package) -> dict[str, Package]:
        """Return the folder as one plugin, or else the plugins below the folder.

        A marketplace holds such plugins, and a project has a folder such as `.claude` with `skills/` in it.
        """
        is_plugin = manifest_path(whole, self.settings) or whole.has(Kind.SKILLS) or SKILL_FILE in whole.files
        ends = [f"/{manifest}" for manifest in self.settings.manifests]
        inner = {path.removesuffix(end) for path in whole.files for end in ends if path.endswith(end)}
        inner |= {found[1] for path in whole.files if (found := re.fullmatch(r"([^/]+)/skills/.+/SKILL\.md", path))}
        outer = [] if is_plugin else sorted(name for name in inner if inner.isdisjoint(paths.parents(name)))
        packages = {name: _part_of(whole, name) for name in outer} or {"": whole}
        for package in packages.values():
            self.declare(package)
        return packages

    def _has_something(self, package: Package) -> bool:
        skills = [path for path in package.files if posixpath.basename(path).lower() == SKILL_FILE.lower()]
        others = package.members(Kind.AGENTS) or package.members(Kind.COMMANDS)
        return bool(skills or others or manifest_path(package, self.settings))

    def declare(self, package: Package) -> None:
        declare(package, self.settings)

    def namespace(self, package: Package) -> str:
        name = (read_manifest(package, self.settings) or {}).get("name")
        return f"{name}:" if isinstance(name, str) else ""

    def skill_calls(self, package: Package) -> tuple[str, ...]:
        namespace = self.namespace(package)
        return (self.settings.typed_as + namespace,) if namespace and self.settings.typed_as else ()

    def part_problems(self, package: Package, kind: Kind, path: str) -> Iterable[str]:
        host = self.host.name
        is_loaded = {Kind.AGENTS: self.settings.agent_models, Kind.COMMANDS: self.settings.loads_commands}
        if kind in (Kind.HOOKS, Kind.MCP):
            yield f"{host} reads {kind.nouns} from its own files, which doctor does not check."
        elif kind not in KINDS or not is_loaded.get(kind, True):
            yield f"{host} loads no {kind.nouns} from a plugin."
        elif path not in package.members(kind):
            yield f"{host} does not look for {kind.nouns} there."
        elif not path.endswith(".md"):
            yield f"only .md files are loaded as {kind.nouns}. Mount it under such a name."

    def skills(self, package: Package) -> list[Skill]:
        return read_skills(package, self.settings)

    def agents(self, package: Package, skills: Sequence[Skill]) -> list[Agent]:
        """Without a manifest a plugin has its folder's name. A folder such as `.claude` is no plugin."""
        folder = package.root.name
        is_plugin = self.settings.manifests and folder and not folder.startswith(".")
        return read_agents(package, self.namespace(package) or (f"{folder}:" if is_plugin else ""), self.settings)

    def loads(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent]) -> list[str]:
        """Return the files that the host reads. A skill may hand a child the file of an agent that is not loaded."""
        return [*[skill.path for skill in skills], *[agent.path for agent in agents], *self._commands(package)]

    def commands(self, package: Package) -> set[str]:
        return {posixpath.basename(path).removesuffix(".md") for path in self._commands(package)}

    def _commands(self, package: Package) -> list[str]:
        return [at for at in package.members(Kind.COMMANDS) if at.endswith(".md") and self.settings.loads_commands]


def _part_of(whole: Package, folder: str) -> Package:
    inside = {paths.below(path, folder): file for path, file in whole.files.items() if paths.within(path, folder)}
    package = package_of(whole.root / folder, inside)
    package.links, package.dangling = (
        [paths.below(link, folder) for link in links if paths.within(link, folder)]
        for links in (whole.links, whole.dangling)
    )
    return package


def _note_symlinks(package: Package) -> None:
    """Name the symlinks that may stand for a skill or an agent, and that could not be read."""
    outward = [path for path, file in package.files.items() if file.mode is Mode.LINK]
    for kind, code in ((Kind.SKILLS, Code.SKILL), (Kind.AGENTS, Code.AGENT)):
        for path in [
            at for at in (*package.dangling, *outward) if any(paths.within(at, top) for top in package.declared[kind])
        ]:
            if path in outward:
                package.note(Code.UNCHECKED, path, "This was not read: it is a symlink that leads out of the plugin.")
            else:
                package.fault(code, path, "This is a symlink to nothing. Correct it or delete it.")
