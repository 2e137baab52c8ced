"""Pi's answers to what `doctor` and `init` ask of a host."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from types import MappingProxyType

from pstack_sync._adapters.declarations.document import DATA
from pstack_sync._adapters.hosts.generic import Adapter, OwnFile
from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._adapters.hosts.pi.agents import read_agents
from pstack_sync._adapters.hosts.pi.manifest import MANIFEST, declare, find_packages, note_unpublished, supplied
from pstack_sync._adapters.hosts.pi.parts import part_problems
from pstack_sync._adapters.hosts.pi.program import Pi, compare_with_loaded
from pstack_sync._adapters.hosts.pi.skills import HOST_ID, check_scripts, read_skills
from pstack_sync._core.piisms import readable
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.parts import PLUGINS, Kind

_COMMAND = re.compile(r"""(?:registerCommand\(\s*["'`]|[\s"'`]/)([a-z][a-z0-9]*(?:-[a-z0-9]+)*)""")
_TOOL = re.compile(r"""(?:\bname["']?:|\b(?:const|let|var) \w+ =|registerTool\()\s*["'`]([\w.-]+)["'`]""")
_CODE = (".js", ".ts")


class PiAdapter(Adapter):
    host_id = HOST_ID
    part_folders = MappingProxyType({**Adapter.part_folders, Kind.COMMANDS: "prompts"})

    def packages(
        self, root: Path, executables: frozenset[str] | None, is_the_ports: Callable[[str], bool] | None
    ) -> dict[str, Package]:
        return find_packages(root, executables)

    def declare(self, package: Package) -> None:
        declare(package)

    def skill_calls(self, package: Package) -> tuple[str, ...]:
        return ("/skill:",)

    def part_problems(self, package: Package, kind: Kind, path: str) -> Iterable[str]:
        return part_problems(package, kind, path)

    def plugin_variables(self, package: Package) -> Collection[str]:
        return supplied(package, "variables")

    def skills(self, package: Package) -> list[Skill]:
        return read_skills(package)

    def agents(self, package: Package, skills: Sequence[Skill]) -> list[Agent]:
        return read_agents(package, skills)

    def loads(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent]) -> list[str]:
        """Return the files that Pi reads.

        Pi loads no rules, so a package's extension is taken to load the package's rules.
        """
        code = [path for path in package.members("extensions") if path.endswith(_CODE)]
        rules = [path for path in package.files if code and path.startswith("rules/") and path.endswith(".mdc")]
        prompts = [path for path in package.members("prompts") if path.endswith(".md")]
        return [*[skill.path for skill in skills], *[agent.path for agent in agents], *prompts, *rules, *code]

    def commands(self, package: Package) -> set[str]:
        """Return the prompts' names, and the commands that an extension's code registers or mentions."""
        prompts = {posixpath.basename(path).removesuffix(".md") for path in package.members("prompts")}
        folders = {posixpath.dirname(path) for path in package.members("extensions")}
        code = [path for path in package.files if path.endswith(_CODE) and posixpath.dirname(path) in folders]
        return prompts | {name for path in code for name in _COMMAND.findall(readable(package.files[path]) or "")}

    def tools(self, package: Package) -> set[str]:
        """Return the names in the code of each folder that registers a tool. A name may be passed on before that."""
        code = {path: readable(file) or "" for path, file in package.files.items() if path.endswith(_CODE)}
        folders = {posixpath.dirname(path) for path, text in code.items() if "registerTool" in text}
        own = [text for path, text in code.items() if any(paths.within(path, folder) for folder in folders)]
        return {name for text in own for name in _TOOL.findall(text)}

    def loader(self, program: str, beside: Path | None) -> Pi:
        return Pi(program, beside)

    def try_out(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent], loader: Pi | None) -> None:
        check_scripts(package, skills)
        run = [path for path in package.files if paths.within(path, PLUGINS) and "pluginParts" in package.manifest]
        note_unpublished(package, {*self.loads(package, skills, agents), *(package.checked or ()), *run})
        if loader:
            compare_with_loaded(package, loader, skills, agents)

    def own_files(self, places: Collection[str]) -> dict[str, OwnFile]:
        lines = (DATA / "hosts" / "pi-package.json").read_text("utf-8").splitlines(keepends=True)
        absent = {
            f'"./{top}"' for top in {"skills", "agents", "prompts"} - {place.partition("/")[0] for place in places}
        }
        manifest = File("".join(line for line in lines if not any(entry in line for entry in absent)).encode())
        why = "It tells Pi what to load, and records the upstream revision."
        return {MANIFEST: OwnFile("package-manifest", why, manifest)}
